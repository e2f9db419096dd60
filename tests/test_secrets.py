"""Masking. Tokens are put together from parts, so that no scanner takes this file for a leak."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mnemolog.ledger.events import FactAsserted
from mnemolog.ledger.secrets import _SHAPES, Masker, _has_cue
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
}
WHOLE = ["".join(parts) for parts in SAMPLES.values()]


def test_every_shape_has_a_sample():
    assert list(SAMPLES) == [kind for kind, _, _ in _SHAPES]


@pytest.mark.parametrize("cue", [cue for _, cues, _ in _SHAPES for cue in cues])
def test_the_scan_of_long_texts_misses_no_cue(cue):
    assert _has_cue(cue) and _has_cue(f"a{cue}b") and not _has_cue(cue[:-1])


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
        ("postgres://app:{0}@db/x?password={0}&pwd={0}", "hunter2"),
        ("jdbc:sqlserver://db;app=My App;password={}", "hunter2"),
        ("mysql://root:{}@db/x", "$ecret99"),
        ("mysql://root:{}@db/x", "*Xk9zz"),
        ("jdbc:postgresql://db/x?user=a&password={}&ssl=true", "hunter2"),
        ("jdbc:sqlserver://db:1433;Password={};encrypt=true", "hunter2"),
    ],
)
def test_an_awkward_password_goes_whole(url, password):
    assert Masker().text(url.format(password)) == url.format("[masked URL password]")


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
    ],
)
def test_no_false_alarm(text):
    assert Masker().text(text) == text


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*WHOLE, BEGIN, END, *" \n-_:@a", "://"]), max_size=5).map("".join))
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
    starts = [cue for _, cues, _ in _SHAPES for cue in cues]
    starts += [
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
size = 1_000_000
for start in sys.argv[1:]:
    for text in (start * (size // len(start)), start + "a" * size, start + " " * size):
        Masker().text(text)
print("done")
"""
    run = subprocess.run([sys.executable, "-c", script, *starts], capture_output=True, timeout=60)
    assert run.stdout == b"done\n", run.stderr
