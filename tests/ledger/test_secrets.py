"""Masking. Tokens are put together from parts, so that no scanner takes this file for a leak."""

import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mnemolog.ledger.events import FactAsserted
from mnemolog.ledger.secrets import Masker
from support.bulk_model import WordEmbedder, memory_with
from support.facts import tell
from support.ledgers import files_in

BODY = "q7zk2mw9xv4t"
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))

# Kind: what stays before it, the secret, what stays after it.
SAMPLES = {
    "private key": ("", f"{BEGIN}\n{BODY * 5}\n{END}", ""),
    "URL password": ("postgres://app:", BODY + "@!", "@db.example/app"),
    "AWS key": ("", "AK" + "IA" + (BODY * 2)[:16].upper(), ""),
    "AWS secret": ("aws_secret_access_key = ", (BODY * 4)[:40], ""),
    "GitHub token": ("", "gh" + "p_" + BODY * 3, ""),
    "GitLab token": ("", "gl" + "pat-" + BODY * 2, ""),
    "Slack token": ("", "xo" + "xb-1234-" + BODY, ""),
    "Slack webhook": ("hooks.slack.com" + "/services/", f"T0/B0/{BODY * 2}", ""),
    "API key": ("", "sk" + "-ant-" + BODY * 3, ""),
    "Stripe key": ("", "sk" + "_live_" + BODY * 2, ""),
    "Google key": ("", "AI" + "za" + (BODY * 3)[:35], ""),
    "Hugging Face token": ("", "hf" + "_" + BODY * 3, ""),
    "package token": ("", "np" + "m_" + BODY * 3, ""),
    "JWT": ("", ".".join(["ey" + "J" + BODY] * 2 + [BODY]), ""),
    "bearer token": ("Authorization: Bearer ", BODY * 3, ""),
    "password": ("DB_PASSWORD=", BODY, ""),
    "secret": ('"client_secret": "', BODY, '"'),
    "token": ("https://example.com/?access_token=", BODY, "&page=2"),
    "URL token": ("nats://", BODY, "@example.com"),
    "cookie": ("Cookie: theme=dark; sid=", BODY * 2, ""),
    "bot token": ("123456789:", "A" + "A" + (BODY * 3)[:33], ""),
    "Azure secret": ("", "abc8" + "Q~" + (BODY * 3)[:33], ""),
}
WHOLE = ["".join(parts) for parts in SAMPLES.values()]


@pytest.mark.parametrize("prose", ["", " and so on" * 40], ids=["short", "long"])
@pytest.mark.parametrize("kind", SAMPLES)
def test_the_secret_goes_and_its_surroundings_stay(kind, prose):
    before, secret, after = SAMPLES[kind]
    masker, after = Masker(), after + prose
    masked = masker.text(f"use {before}{secret}{after} here")
    assert masked == f"use {before}[masked {kind}]{after} here"
    assert masker.found == {kind: 1}


@pytest.mark.parametrize(
    ("url", "password"),
    [
        ("postgres://app:{}@db.internal/prod", "Xk9/Qm2+zz"),
        ("postgres://app:{}@db/prod?owner=al@example.com", "p@ss/w0rd"),
        ("postgres://al@example.com:{}@db/prod", "hunter2"),
        ("https://al:{}@example.com/users/@me", "hunter2"),
        ("mssql+pyodbc://sa:{}@db/x", "ab/cdEF12"),
        ("POSTGRES://app:{}@db/x", "ab/cdEF12"),
        ("postgres://app:{}@db/x", "7>kQ9zXw"),
        ("postgres://app:{}@db/x", "12été"),
        ("mysql://root:{}@db/x", "$ecret99"),
        ("mysql://root:{}@db/x", "*Xk9zz"),
    ],
)
def test_an_awkward_password_goes_whole(url, password):
    assert Masker().text(url.format(password)) == url.format("[masked URL password]")


SETTINGS = r"""
DB_PASSWORD=«hunter2»
DB_PASSWORD=«swordfish»
DB_PASSWORD=«p@ss;w0rd&(x»
JWT_SECRET=«keyboard-cat»
export API_TOKEN='«abcdefgh»'
  password: «swordfish»
  password: «hunter2» # for now
password = «swordfish»
passphrase = "«correct horse battery staple»"
password: "«ab\"cd1»"
api_key        = «q7zk2mw9xv4t»
curl -u admin:«hunter2» https://example.com
curl -H "X-API-Key: «q7zk2mw9xv4t»" https://example.com
mysql -u root -p«hunter2» shop
psql --password «hunter2» -h db
postgres://db/x?password=«hunter2»&pwd=«hunter2»
jdbc:sqlserver://db;app=My App;password=«hunter2»
jdbc:postgresql://db/x?user=a&password=«hunter2»&ssl=true
Server=db;Password=«swordfish»;Encrypt=true
<password>«swordfish»</password>
connect(user="app", password="«swordfish»")
password: str = "«swordfish»"
{\"SecretAccessKey\": \"«q7zk2mw9xv4t/q7zk2mw9xv4t»\"}
A=1\nDB_PASSWORD=«hunter2»\nB=2
ALTER USER app IDENTIFIED BY '«swordfish»';
the admin password is «hunter2», as before
""".strip().split("\n")


def unmarked(setting):
    return setting.replace("«", "").replace("»", "")


def masks_in(text):
    return re.sub(r"\[masked [\w ]+]|«.*?»", "■", text)


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_value_goes_and_its_name_stays(setting):
    assert masks_in(Masker().text(unmarked(setting))) == masks_in(setting)


@pytest.mark.parametrize("setting", [each for each in SETTINGS if "\\" not in each])
def test_a_setting_in_the_arguments_of_a_tool_is_masked_alike(setting):
    masked = Masker().text(json.dumps({"content": f"# settings\n{unmarked(setting)}\n"}))
    assert masks_in(json.loads(masked)["content"]) == f"# settings\n{masks_in(setting)}\n"


@pytest.mark.parametrize("before", ["\\n", "\\t", "\\\\n", "\x1b[32m", "\\u001b[1;32m", "%3D"])
@pytest.mark.parametrize("kind", ["AWS key", "API key", "Stripe key", "Google key", "JWT"])
def test_a_token_is_found_straight_after_an_escape(kind, before):
    assert Masker().text(f"first{before}{SAMPLES[kind][1]}") == f"first{before}[masked {kind}]"


@pytest.mark.parametrize(
    "prefix", ["{:6}\t", "{:6}→", "{}: ", "> ", "id_rsa:{}:", "web_1 | 2026-01-05T10:00:0{}Z "]
)
@pytest.mark.parametrize("head, foot", [([BEGIN], []), ([BEGIN], ["Ab==", END]), ([], [END])])
def test_a_key_in_a_listing_goes_though_an_end_is_cut_off(prefix, head, foot):
    lines = [*head, *[(BODY * 6)[:64]] * 3, *foot]
    listing = "".join(f"{prefix.format(n)}{line}\n" for n, line in enumerate(lines, 1))
    masked = Masker().text(listing + "and so on")
    assert masked == f"{prefix.format(1)}[masked private key]\nand so on"


def test_a_number_in_json_is_masked_as_a_string():
    masked = Masker().text('{"password": 48151623, "port": 5432}')
    assert masked == '{"password": "[masked password]", "port": 5432}'


def test_a_key_that_was_cut_off_goes_and_the_prose_stays():
    assert Masker().text(f"{BEGIN}\n{BODY * 5}\nand so on") == "[masked private key]\nand so on"


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "sha256:" + "9f86d081" * 8,
        "123e4567-e89b-12d3-a456-426614174000",
        "postgres://app:${PASSWORD}@db and mysql://app:<password>@db and redis://app:***@db",
        "http://localhost:8080/users/@me and http://localhost:8080?to=al@example.com",
        "ssh://git@example.com:22/repo and git+ssh://git@example.com:org/repo.git@main",
        "postgres://app:$PASSWORD@db, redis://app:$pass@db and postgres://db?password=$PG_PASS2",
        "http://localhost:PORT/npm/left-pad@1.3 and docker://node:18@sha256:9f86d081",
        "cd /tmp;PWD=/srv/app make # see https://a.test",
        "webpack://app:src/node_modules/@babel/core and ws://localhost:PORT/@vite/client",
        "pip install git+ssh://example.com:org/repo.git@v1.2",
        "[http://localhost:8025](mailto:ops@example.com) |http://localhost:8025|ops@example.com|",
        "http://localhost:8080，联系admin@example.com",
        "the bearer src/auth/middleware/oauth2_bearer.py handles it",
        "file://C:/Users/al@example.com and redis://[::1]:6379/a@b",
        "Authorization: Bearer $TOKEN, or Bearer YOUR_ACCESS_TOKEN_GOES_RIGHT_HERE",
        "risk-assessmentforthenextquarter, sk-learn, sk-..., hf_hub_download, npm_config_cache",
        f"the file starts with {BEGIN} as usual",
        f"A key starts with {BEGIN} and ends with {END}, each on its own line.",
        "git switch sk-admin-dashboard-redesign-phase-2",
        "Bearer token-authentication-with-oauth2",
        "s3://bucket:prefix/user@example.com/file",
        "DB_PASSWORD=$DB_PASSWORD\nJWT_SECRET=${JWT_SECRET}\nAPI_KEY=$(cat key)\nPASSWORD=\nA=1",
        "password: ${{ secrets.PASSWORD }}\ntoken: '{{ vault_token }}'\nsecret: !Ref DbSecret",
        "API_KEY=<your key>\nAPI_KEY=your-api-key-here\nPASSWORD=changeme\nPASSWORD=********",
        'password = os.environ["DB_PASSWORD"]\ntoken = process.env.API_TOKEN2',
        "class Login:\n    password: str\n    api_key: SecretStr\n    secret: bytes | None = None",
        "interface Login { password: string; token: Ed25519Token }",
        "    self.password = password\n    login(password=password1, token=new_token)",
        "    password = db.Column(db.String(128), nullable=False)",
        'input("Password: ") or fail("no password")',
        '{"password": "Password is required", "max_tokens": 4096, "token_type": "bearer"}',
        f'{{"key": "{BODY * 2}", "next_page_token": "{BODY * 2}", "key_id": "{BODY * 2}"}}',
        "PASSWORD_FILE=/run/secrets/db\nPRIVATE_KEY=~/.ssh/id_ed25519\nPASSWORD_MIN_LENGTH=12",
        "The password is base64-encoded. Password: see the wiki. Use --password to give one.",
        "**Password Hashing**: use argon2\n--- PASS: TestLogin2 (0.00s)",
        "arn:aws:secretsmanager:eu-west-1:123456789012:secret:shop-db-a1b2c3",
        "docker run --name mongo -p 27017:27017 mongo; curl -u admin:$PASS host",
    ],
)
def test_no_false_alarm(text):
    assert Masker().text(text) == text


PIECES = [*WHOLE, *map(unmarked, SETTINGS), BEGIN, END, *" \n-_:@a=\"'\\é", "://", "password"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
DOCUMENTS = st.recursive(
    TEXTS | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner) | inner.map(json.dumps),
    max_leaves=5,
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(DOCUMENTS.map(json.dumps))
def test_json_stays_json_of_the_same_type(document):
    masked = Masker().text(document)
    assert type(json.loads(masked)) is type(json.loads(document))
    assert Masker().text(masked) == masked


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(TEXTS)
def test_masking_twice_changes_nothing(text):
    once = Masker().text(text)
    assert Masker().text(once) == once


def test_the_gate_masks_lists_of_texts_too():
    ids = dict.fromkeys(("id", "source", "target"), "0" * 16)
    event = FactAsserted(**ids, relation="uses", evidence=("ok", SAMPLES["JWT"][1]))
    assert Masker().event(event).evidence == ("ok", "[masked JWT]")


@pytest.mark.parametrize(
    ("metadata", "stored"),
    [
        ({"env": [SAMPLES["JWT"][1]]}, {"env": ["[masked JWT]"]}),
        ({SAMPLES["JWT"][1]: 1}, {"[masked JWT]": 1}),
        ({"SecretAccessKey": BODY * 4}, {"SecretAccessKey": "[masked AWS secret]"}),
        # These hold no secret, but their JSON spelling looks as if it did.
        ({"first": [BEGIN], "last": END}, None),
        ({"text": "\npm_" + BODY * 3}, None),
    ],
)
def test_metadata_stays_json(memory, metadata, stored):
    memory.remember(source_text="settings", metadata=metadata)
    assert memory.recall("settings").chunks[0].metadata == (stored or metadata)


def test_a_repeat_with_a_secret_in_its_metadata_writes_nothing(memory):
    note = {"source_text": "settings", "note_key": "db", "metadata": {"password": "hunter2"}}
    assert memory.remember(**note).seq == memory.remember(**note).seq


def test_no_file_holds_a_secret_and_the_reply_says_so(data_dir):
    memory, text = memory_with(WordEmbedder()), "canary " + " ".join(WHOLE)
    token = SAMPLES["GitHub token"][1]
    reply = memory.remember(source_text=text, summary=text, source=token, metadata={token: text})
    tell(memory, f"{token}:System --uses--> b:System", description=text, evidence=text)
    memory.session_add_turn(session_id=token, role="user", text=text, speaker=token)
    memory.index()

    (warning,) = reply.warnings
    assert "masked" in warning and all(kind in warning for kind in SAMPLES)
    everything = b"".join(files_in(data_dir).values()).lower()
    assert b"canary" in everything
    assert BODY.encode() not in everything
    assert memory.remember(source_text="nothing to hide").warnings == []


def test_no_pattern_is_quadratic():
    """Each text takes a linear pattern a moment, and a quadratic one far beyond the time-out."""
    starts = [
        *("password=", 'password="', "password=$", "key:", "cookie:a=", "curl ", "curl -u ", "@"),
        *("eyJ", "sk-", "sk-admin-a-", "1//0", "\\", "\x1b[", f"{BODY * 6}\n", '"password": 1234,'),
        BEGIN,
        "://a:",
        "://a:/",
        "://?pwd=",
        "://a:$a",
        "Bearer ",
        "secret_access_key",
        "eyJaaaaaaaaa.",
        "sk-ant-",
    ]
    script = """
import sys
from mnemolog.ledger.secrets import Masker
size = 30_000
for start in sys.argv[1:]:
    for text in (start * (size // len(start)), start + "a" * 10 * size, start + " " * 10 * size):
        Masker().text(text + " @ -u a1b2c3d4e5f6g7h8i9j0 PRIVATE KEY")
print("done")
"""
    run = subprocess.run([sys.executable, "-c", script, *starts], capture_output=True, timeout=60)
    assert run.stdout == b"done\n", run.stderr
