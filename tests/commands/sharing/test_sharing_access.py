"""Passwords, credentials files and TLS, against real servers."""

import base64
import json
import os
import shutil
import stat
import subprocess

import nkeys
import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.errors import Conflict, InvalidInput, Offline
from support import nats
from support.ledgers import dataset_of
from support.prerequisites import missing


@pytest.fixture
def serve(tmp_path):
    started = []

    def start(settings):
        started.append(nats.Server(tmp_path / "nats", settings).start())
        return f"127.0.0.1:{started[0].port}"

    yield start
    for server in started:
        server.stop()


@pytest.mark.parametrize(
    ("setting", "right"),
    [('user: al, password: "p@ss/w"', "al:p%40ss%2Fw"), ("token: hush", "hush")],
)
def test_a_password_or_token_is_needed_and_never_shown(serve, setting, right):
    host, memory = serve(f"authorization {{ {setting} }}"), Memory()
    with pytest.raises(Offline, match="Authorization") as refusal:
        memory.share(url=f"nats://al:guessed@{host}")
    assert "guessed" not in str(refusal.value) and memory.list_datasets().datasets == []
    result = memory.share(url=f"nats://{right}@{host}")
    assert not memory.remember(source_text="tea").queued
    assert right not in str((result, memory.health()))
    assert stat.S_IMODE(dataset_of(memory).store.share.stat().st_mode) == 0o600


def certificate(folder, name):
    if not shutil.which("openssl"):
        missing("openssl is not installed")
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = [*request.split(), *subject, "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return str(cert), str(key)


def test_both_ends_show_a_certificate(serve, tmp_path):
    (ca, server_key), (cert, key) = certificate(tmp_path, "server"), certificate(tmp_path, "client")
    files = f'cert_file: "{ca}", key_file: "{server_key}", ca_file: "{cert}"'
    url, memory = f"tls://{serve(f'tls {{ {files}, verify: true }}')}", Memory()
    with pytest.raises(Offline, match="certificate"):
        memory.share(url=url, cert=cert, key=key)
    with pytest.raises(Offline):
        memory.share(url=url, ca=ca)
    with pytest.raises(InvalidInput, match="not a file"):
        memory.share(url=url, ca="nowhere.pem")
    memory.share(url=url, ca=ca, cert=cert, key=key)
    assert not Memory().remember(source_text="tea").queued


def test_tls_does_not_fall_back_to_plain_text(serve):
    with pytest.raises(Offline, match="secure"):
        Memory().share(url=f"tls://{serve('')}")


def key_pair(prefix):
    return nkeys.from_seed(bytearray(nkeys.encode_seed(os.urandom(32), prefix)))


def test_an_nkey_signs_in(serve, tmp_path):
    user = key_pair(nkeys.PREFIX_BYTE_USER)
    url = f"nats://{serve(f'authorization {{ users: [{{ nkey: {user.public_key.decode()} }}] }}')}"
    (tmp_path / "user.nk").write_bytes(user.seed)
    (tmp_path / "junk").write_text("no key in here\n")
    for wrong, cause in ((None, "Authorization"), (str(tmp_path / "junk"), "neither a .creds")):
        with pytest.raises(Offline, match=cause):
            Memory().share(url=url, credentials=wrong)
    assert Memory().share(url=url, credentials=str(tmp_path / "user.nk")).sent == 1


def jwt(issuer, subject, kind, **claims):
    def encoded(part):
        return base64.urlsafe_b64encode(part).rstrip(b"=")

    names = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode()}
    body = names | {"nats": {"type": kind, "version": 2, **claims}}
    parts = ({"typ": "JWT", "alg": "ed25519-nkey"}, body)
    signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + encoded(issuer.sign(signed))).decode()


def test_a_creds_file_signs_in(serve, tmp_path):
    operator, user = key_pair(nkeys.PREFIX_BYTE_OPERATOR), key_pair(nkeys.PREFIX_BYTE_USER)
    system, team = (key_pair(nkeys.PREFIX_BYTE_ACCOUNT) for _ in range(2))
    free = dict.fromkeys(("subs", "data", "payload"), -1)
    room = free | dict.fromkeys(("conn", "disk_storage", "streams"), -1)
    accounts = {
        system.public_key.decode(): jwt(operator, system, "account"),
        team.public_key.decode(): jwt(operator, team, "account", limits=room),
    }
    host = serve(
        f'operator: "{jwt(operator, operator, "operator")}"\nresolver: MEMORY\n'
        f"system_account: {system.public_key.decode()}\nresolver_preload: {json.dumps(accounts)}"
    )
    lines = ("-----BEGIN NATS USER JWT-----", jwt(team, user, "user", **free), "")
    lines += ("-----BEGIN USER NKEY SEED-----", user.seed.decode(), "")
    (tmp_path / "user.creds").write_text("\r\n".join(lines))
    assert Memory().share(url=f"nats://{host}", credentials=str(tmp_path / "user.creds")).sent == 1


def test_an_account_that_demands_a_limit_on_each_stream(serve, tmp_path):
    limits = "jetstream { max_bytes_required: true, max_file: 100MB }"
    host = serve(f"accounts {{ team {{ {limits}, users: [{{user: al, password: pw}}] }} }}")
    url, memory, other = f"nats://al:pw@{host}/team", Memory(), Memory(tmp_path / "other")
    memory.remember(source_text="tea")
    with pytest.raises(Conflict, match="--stream-mib"):
        memory.share(url=url)
    assert memory.share(url=url, stream_mib=1).warnings == []
    other.join(url=url)
    assert [row.text for row in other.recall("tea").chunks] == ["tea"]
    streams = nats.ask(f"nats://al:pw@{host}", lambda jetstream: jetstream.streams_info())
    assert sorted(each.config.max_bytes for each in streams) == [1 << 20, 8 << 20]
    notes = (memory.remember(source_text=f"{n} {os.urandom(99_000).hex(' ')}") for n in range(20))
    assert any(each.queued for each in notes), "a write waits once the stream is full"
