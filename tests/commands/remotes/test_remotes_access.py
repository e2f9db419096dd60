"""Adding a machine, installing on it, and what each end refuses of the other."""

import json
import os
import subprocess
import sys
import time
import tomllib
import zipfile
from io import BytesIO

import pytest

from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.remotes import dataset_matching, install, ssh
from mnemolog.commands.remotes import fan_out as spreading
from mnemolog.commands.remotes.protocol import MARK
from mnemolog.ledger.errors import InvalidInput
from mnemolog.ledger.settings import Settings
from support.cli import mnemolog, output_of
from support.facts import tell
from support.prerequisites import REPOSITORY
from support.ssh import START_SECONDS_MAX, link, new_key, reply_of, script

FACT = "billing:System --uses--> Redis:Technology"


@pytest.fixture
def dev(network):
    return network.machine("dev")


def answer(request):
    given = request if isinstance(request, bytes) else json.dumps({"protocol": 1} | request)
    reply = json.loads(output_of("remote answer", stdin=given).strip().removeprefix(MARK.decode()))
    (report,) = reply["reports"]
    return report


def test_add_list_and_remove_despite_a_bare_path_and_a_talkative_login(dev, data_dir):
    dev.log_in("echo 'Welcome {'; printf 'no newline'; echo grumble >&2")
    assert output_of("remote add box dev").startswith("Added box: mnemolog 0.")
    assert output_of("remote relay on") == "Relaying is on.\n"
    assert Settings(data_dir).remotes.stat().st_mode & 0o777 == 0o600
    listed = output_of("remote list").splitlines()
    assert listed[0].split()[:3] == ["box", "dev", "ok"] and listed[1] == "This machine relays."
    assert "did you mean" in mnemolog("remote remove boxx").err
    output_of("remote remove box")
    output_of("remote relay off")
    assert not Settings(data_dir).remotes.exists()


def test_a_name_keeps_its_destination_until_it_is_removed(network, dev):
    other = network.machine("other")
    output_of("remote add box dev")
    assert output_of("remote add box dev").startswith("Updated box")
    for words in ("box other", "box other --install", "box"):
        assert "remote remove box" in mnemolog(f"remote add {words}").err
    [row] = mnemolog("remote list --json").json["machines"]
    assert (row["host"], row["destination"], other.logins) == ("box", "dev", 0)


def test_a_command_elsewhere_is_a_path_and_not_shell(dev):
    dev.program.rename(dev.home / "my $(tools); x")
    assert "--install or --command" in mnemolog("remote add dev").err
    assert mnemolog("remote add dev --json --command", "~/my $(tools); x").json["status"] == "ok"


@pytest.mark.parametrize(
    "words", ["x -- -oProxyCommand=false", "x 'dev false'", "x 'dev;'", "x ''", "all", "a/b dev"]
)
def test_a_bad_name_or_destination_never_reaches_ssh(network, words):
    outcome = mnemolog(f"remote add --json {words}")
    assert json.loads(outcome.err)["code"] == "invalid_input" and not network.calls()


def test_a_changed_host_key_is_refused(network, dev, data_dir):
    other = new_key(network.folder / "other")
    (network.folder / "known_hosts").write_text(f"[127.0.0.1]:{dev.port} {other}\n")
    assert "Host key verification failed" in mnemolog("remote add dev").err
    assert dev.logins == 0 and not Settings(data_dir).remotes.exists()


def test_a_key_with_a_forced_command_can_ask_and_nothing_else(network, dev):
    dev.stop()
    forced = f"MNEMOLOG_DATA_DIR={dev.data_dir} {dev.program} remote answer"
    dev.keys.write_text(f'restrict,command="{forced}" {network.public_key}\n')
    dev.start(network.sshd, forced_by_key=True)
    assert output_of("remote add dev").startswith("Added dev")
    assert "may only ask questions" in mnemolog("remote add dev --install").err


def test_each_kind_of_bad_machine_is_skipped_and_named(network, memory, data_dir, monkeypatch):
    monkeypatch.setattr(ssh, "REPLY_BYTES_MAX", 100_000)
    expected = {
        "no-verb": ("echo 'No such command' >&2; exit 2", "outdated", "cannot answer other"),
        "protocol": (reply_of(protocol=7), "outdated", "protocol 7"),
        "endless": ("exec yes", "failed", "its reply has over"),
        "crash": (r"printf 'Boom\033[2J\n' >&2; exit 1", "failed", "Boom [2J"),
        "shape": (reply_of({"status": "ok", "result": {"hits": 3}}), "failed", "result cannot"),
        "route": (reply_of({"status": "ok", "route": ["-x"]}), "failed", "reply cannot"),
    }
    for name, (body, _, _) in expected.items():
        script(network.machine(name).program, body)
    link(data_dir, *network.machines)
    found = memory.search_sessions(query="backoff")
    assert len(found.warnings) == len(found.coverage) - 1 == len(expected)
    for row in found.coverage[1:]:
        assert row.status == expected[row.host][1] and expected[row.host][2] in row.problem


def test_a_slow_machine_is_given_less_time_and_leaves_no_ssh(
    network, dev, memory, data_dir, monkeypatch
):
    script(dev.program, "cat > request; while echo; do sleep 0.1; done")
    link(data_dir, dev)
    monkeypatch.setenv("MNEMOLOG_REMOTE_SECONDS", "3")
    (row,) = memory.list_remotes().machines
    assert (row.status, row.problem) == ("timeout", "no answer within 3.0 seconds")
    assert json.loads((dev.home / "request").read_text())["seconds"] == 2
    (process,) = network.calls()
    with pytest.raises(ProcessLookupError):
        os.killpg(process, 0)


def test_an_interrupted_call_leaves_no_ssh(network, dev, data_dir):
    script(dev.program, "touch reached; while echo; do sleep 0.1; done")
    link(data_dir, dev)

    def interrupt():
        deadline = time.monotonic() + START_SECONDS_MAX
        while not (dev.home / "reached").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        raise KeyboardInterrupt

    neighbours = spreading.Network(open_workspace())
    with pytest.raises(KeyboardInterrupt):
        neighbours.gather(neighbours.request("ping", {}, ["all"]), interrupt)
    (process,) = network.calls()
    with pytest.raises(ProcessLookupError):
        os.killpg(process, 0)


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"tool": "forget", "arguments": {"entity": "billing"}}, "refused", "not 'forget'"),
        ({"tool": "export"}, "refused", "not 'export'"),
        ({"tool": "recall", "arguments": {"query": "x", "new": 1}}, "outdated", "argument 'new'"),
        ({"tool": "search_sessions", "arguments": {"limit": 0}}, "failed", "limit"),
        ({"tool": "ping", "protocol": 2}, "failed", "protocol 1, and not 2"),
        ({"tool": "ping", "seen": ["x"]}, "failed", "cannot be read"),
        (b"\xff", "failed", "cannot be read"),
        (b"", "failed", "cannot be read"),
    ],
)
def test_the_far_end_answers_only_its_few_reads(memory, request_, status, cause):
    tell(memory, FACT)
    before = memory.log(limit=1).seq
    report = answer(request_)
    assert report["status"] == status and cause in report["problem"]
    assert memory.log(limit=1).seq == before


def test_an_argument_cannot_make_a_machine_relay(network, dev, data_dir):
    link(data_dir, dev)
    request = {"tool": "search_sessions", "arguments": {"query": "x", "host": "dev"}}
    assert answer(request | {"hosts": ["all"], "hops": 3, "seconds": 9})["status"] == "ok"
    assert not network.calls()


def test_a_replica_is_found_under_another_name(memory, data_dir, tmp_path):
    for name in ("ours", "unrelated"):
        tell(memory, FACT, dataset=name)
        open_workspace().dataset(name).store.share.write_text("{}")
    sought = dataset_matching.sought(open_workspace(), "ours")
    (data_dir / "datasets" / "ours").rename(data_dir / "datasets" / "theirs")
    assert dataset_matching.counterparts(open_workspace(), [sought]) == ["theirs"]


@pytest.mark.parametrize(
    "content", [b"", b"\xff", b"[]", b'{"remotes": [{"name": "a", "destination": "-oX=y"}]}']
)
def test_bad_settings_are_named_and_a_local_search_still_works(network, memory, data_dir, content):
    data_dir.mkdir()
    (data_dir / "remotes.json").write_bytes(content)
    with pytest.raises(InvalidInput, match=r"remotes\.json.*mend it"):
        memory.search_sessions(query="x")
    assert memory.search_sessions(query="x", host="local").hits == []


def test_install_puts_this_code_in_a_venv_of_its_own(dev):
    venv = dev.home / ".local/lib/mnemolog/venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(p for p in sys.path if "-packages" in p))
    dev.program.unlink()
    python = os.path.dirname(sys.executable)  # noqa: PTH120
    dev.log_in(f"export PATH={python}:$PATH PIP_NO_INDEX=1 PIP_NO_COMPILE=0")
    assert output_of("remote add dev --install").startswith("Added dev")
    (remote,) = json.loads(open_workspace().settings.remotes.read_text())["remotes"]
    assert remote["command"] == str(venv / "bin" / "mnemolog")
    assert (packages / "mnemolog" / "commands" / "remotes" / "server.py").exists()


@pytest.mark.parametrize(
    ("body", "cause"),
    [('[ "$1" = -V ] && echo Python 3.8.10; exit 1', "has Python 3.8.10;"), ("", "has no python3")],
)
def test_install_names_a_missing_or_old_python(dev, body, cause):
    (tools := dev.home / "tools").mkdir()
    (tools / "sh").symlink_to("/bin/sh")
    if body:
        script(tools / "python3", body)
    dev.log_in(f"export PATH={tools}")
    assert cause in mnemolog("remote add dev --install").err


def test_the_wheel_has_every_package_and_its_data():
    declared = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["tool"]["setuptools"]
    names = zipfile.ZipFile(BytesIO(install.wheel()[1])).namelist()
    packed = {".".join(name.split("/")[:2]) for name in names if name.startswith("mnemolog/")}
    assert packed == {*declared["package-dir"]}
    assert "mnemolog/cli/plugin/.claude-plugin/plugin.json" in names
