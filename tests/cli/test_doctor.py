"""`doctor` names each fault, touches nothing, and gives a command that clears the finding."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mnemolog.commands.admin import dataset_health, health
from mnemolog.ledger import log
from mnemolog.ledger.lock import Lock
from mnemolog.ledger.settings import state_dir
from mnemolog.projections.vectors import index
from support.agent_logs import claude_session
from support.cli import COMMAND, mnemolog, output_of, spawned
from support.hosts import write
from support.model_folders import cache_models_in
from support.prerequisites import missing
from support.threads import let_tantivy_rest
from support.tiny_onnx import write_model

SCRIPTS = Path(sys.executable).parent
SETPRIV = shutil.which("setpriv")


@pytest.fixture(autouse=True)
def plain_machine(monkeypatch, tmp_path):
    """With our command, and none of the agents that this machine may have."""
    tools = tmp_path / "a tool's folder"
    tools.mkdir()
    for name in ("sh", "env", "mv", "rm", "chmod"):
        (tools / name).symlink_to(shutil.which(name))
    (tools / "mnemolog").symlink_to(SCRIPTS / "mnemolog")
    monkeypatch.setenv("PATH", str(tools))
    return tools


@pytest.fixture
def shop(data_dir):
    output_of("remember -d shop 'billing:System --owned_by--> Ines:Person'")
    output_of("index -d shop")
    return data_dir / "datasets" / "shop"


@pytest.fixture
def model(real_model, tmp_path):
    """Makes a model that loads in no time."""

    def make(name):
        (place := tmp_path / name).mkdir()
        (place / "tokenizer.json").symlink_to(real_model.tokenizer)
        table = np.random.default_rng(0).normal(size=(30_522, 8)).astype(np.float32)
        write_model(place / "model.onnx", table)
        return str(place)

    return make


def files():
    paths = Path.cwd().parent.rglob("*")
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


def examine():
    before = files()
    outcome, text = mnemolog("doctor --json"), mnemolog("doctor")
    assert files() == before
    report = json.loads(outcome.out)
    assert outcome.code == text.code == any(each["serious"] for each in report["findings"])
    assert all(f"\n  {each['fix']}\n" in text.out for each in report["findings"] if each["fix"])
    return report


def found(code):
    return [each for each in examine()["findings"] if each["code"] == code]


def mend(code, *, serious, monkeypatch=None):
    """Runs the fix in a shell. Given `monkeypatch`, what it does to the variables lasts."""
    [finding] = found(code)
    assert finding["serious"] == serious
    script = f"{finding['fix']} >&2 && env -0"
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    if monkeypatch:
        after = dict(pair.split("=", 1) for pair in done.stdout.split("\0")[:-1])
        monkeypatch.setenv("PATH", after["PATH"])
        for name in {name for name in os.environ if name.startswith("MNEMOLOG_")} - after.keys():
            monkeypatch.delenv(name)
    assert found(code) == []


def row(name="shop"):
    [dataset] = (each for each in examine()["datasets"] if each["name"] == name)
    states = {each["name"]: (each["state"], each["lag"]) for each in dataset["projections"]}
    return dataset | states


def test_a_new_machine_is_well_and_stays_empty(data_dir):
    report = examine()
    assert report["ok"] and report["findings"] == report["datasets"] == []
    assert report["data_folder"]["writable"] and not report["data_folder"]["exists"]
    assert report["dataset"] == mnemolog("datasets --json").json["default"]
    assert output_of("doctor").endswith("Nothing needs mending.\n")


def test_lag_is_counted_in_events_and_is_only_advice(shop):
    assert examine()["findings"] == []
    output_of("remember -d shop 'billing --uses--> Redis:Technology'")
    assert row()["graph"] == row()["sessions"] == ("current", 0)
    assert row()["fulltext"] == ("behind", 2)
    assert "fulltext 2 events behind" in output_of("doctor")
    mend("index_behind", serious=False)


def test_a_ledger_restored_alone_gains_not_even_a_lock(shop):
    shutil.rmtree(shop / "projections")
    shutil.rmtree(shop / "locks")
    assert row()["graph"] == ("missing", 4)
    mend("tables_behind", serious=False)


@pytest.mark.parametrize("name", ["graph", "sessions", "fulltext", "vectors"])
def test_a_damaged_projection(shop, name, model):
    if name == "vectors":
        output_of("rebuild -d shop --model", model("tiny"))
    [place] = shop.glob(f"projections/{name}.v*")
    for path in place.iterdir():
        let_tantivy_rest()
        path.write_bytes(b"rubbish")
    mend("projection_damaged", serious=True)


def test_a_projection_of_another_ledger(shop):
    output_of("remember -d other --text 'Something else.'")
    shutil.copytree(shop.parent / "other" / "projections", shop / "projections", dirs_exist_ok=True)
    assert row()["graph"] == ("damaged", None)


@pytest.mark.parametrize("left", [0, 100, 9_000])
def test_a_damaged_ledger_hides_no_other_and_is_set_aside_whole(shop, data_dir, left):
    output_of("remember -d user --text 'Answer briefly.'")
    (data_dir / "shop.damaged-1").mkdir()
    os.truncate(shop / "ledger" / "data.mdb", left)
    assert (row()["ledger"], row("user")["ledger"]) == ("damaged", "ok")
    mend("ledger_damaged", serious=True)
    assert (data_dir / "shop.damaged-2" / "ledger" / "data.mdb").stat().st_size == left


def test_what_no_command_can_mend_says_so(shop, monkeypatch, tmp_path):
    monkeypatch.setattr(log, "FORMAT", 0)
    monkeypatch.setattr(health, "FREE_BYTES_MIN", 1 << 70)
    fixes = {each["code"]: each["fix"] for each in examine()["findings"]}
    assert fixes == {"disk_full": None, "ledger_newer_format": None}
    (tmp_path / "file").touch()
    monkeypatch.setenv("MNEMOLOG_DATA_DIR", str(tmp_path / "file" / "data"))
    assert found("folder_is_a_file")


def test_a_held_lock_is_reported_and_not_waited_out(shop, monkeypatch):
    monkeypatch.setattr(dataset_health, "LOCK_WAIT_SECONDS", 0.01)
    with Lock(shop / "locks" / ".." / "locks" / "ledger").exclusive():  # as another holder would
        assert row()["ledger"] == "busy"


def test_an_open_data_folder(shop, data_dir):
    data_dir.chmod(0o755)
    mend("folder_open", serious=False)


@pytest.mark.parametrize(
    ("path", "mode", "code"),
    [
        (".", 0o500, "folder_unwritable"),
        ("datasets", 0, "folder_unreadable"),
        ("datasets/shop", 0, "ledger_inaccessible"),
        ("datasets/shop/ledger/data.mdb", 0o400, "ledger_inaccessible"),
    ],
)
def test_missing_permissions(shop, data_dir, path, mode, code):
    humbly = []
    if os.getuid() == 0:  # who may write anywhere, unless it gives that up
        humbly = [SETPRIV or missing("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]

    def findings():
        done = subprocess.run([*humbly, *COMMAND, "doctor", "--json"], capture_output=True)
        return json.loads(done.stdout)["findings"]

    (data_dir / path).chmod(mode)
    [finding] = findings()
    assert (finding["code"], finding["serious"]) == (code, True)
    subprocess.run(["sh", "-c", finding["fix"]], check=True)
    assert findings() == []


def test_pending_embeddings(shop, model, monkeypatch):
    monkeypatch.setattr(index, "READ_BACKLOG_MAX", 1)
    monkeypatch.setenv("MNEMOLOG_MODEL", model("tiny"))
    pending = mnemolog("recall -d shop billing --json").json["pending"]
    assert row()["pending_embeddings"] == pending > 0
    mend("index_behind", serious=False)
    assert row()["pending_embeddings"] == 0


def test_a_model_other_than_the_pinned_one(shop, model, monkeypatch):
    output_of("rebuild -d shop --model", model("first"))
    monkeypatch.setenv("MNEMOLOG_MODEL", model("the second's"))
    mend("model_mismatch", serious=True)


def test_a_model_whose_folder_is_gone(shop, model, monkeypatch):
    output_of("rebuild -d shop --model", place := model("tiny"))
    shutil.rmtree(place)
    mend("model_gone", serious=True)
    monkeypatch.setenv("MNEMOLOG_MODEL", f"{place}-typo")
    mend("model_gone", serious=True, monkeypatch=monkeypatch)


@pytest.mark.usefixtures("served")
def test_a_download_that_is_due_and_then_fails(monkeypatch):
    monkeypatch.setenv("MNEMOLOG_MODEL", "some/model")
    [due] = found("model_missing")
    assert spawned("index --download", HF_HUB_OFFLINE="1").code == 1
    [failed] = found("model_failed")
    assert "cannot download" in failed["message"] and failed["fix"] == due["fix"]
    mend("model_failed", serious=True)
    assert examine()["findings"] == []


def test_a_model_that_datasets_share_is_named_once(real_model, shop, monkeypatch, data_dir):
    cache_models_in(data_dir.with_name("empty"), monkeypatch)
    shutil.rmtree(state_dir() / "models")
    assert row()["model"] == examine()["model"]["name"]
    assert len(found("model_missing")) == 1


def test_an_endpoint_is_never_called(shop, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/v1?model=some"
        monkeypatch.setenv("MNEMOLOG_MODEL", url)
        assert examine()["model"] == {"name": url, "state": "endpoint"}
        with pytest.raises(BlockingIOError):
            server.accept()


def test_conversations_that_were_never_synced(scratch_home):
    claude_session(scratch_home, "talk", [("user", "Mind the jitter.")])
    assert examine()["last_sync"] is None
    mend("logs_unread", serious=False)
    report = examine()
    assert report["last_sync"] and report["transcripts"][0]["logs"] == 1


def test_a_store_of_logs_that_cannot_be_read(scratch_home):
    (place := scratch_home / ".local" / "share" / "opencode").mkdir(parents=True)
    (place / "opencode.db").write_bytes(b"rubbish" * 100)
    mend("logs_unreadable", serious=False)


def test_the_command_is_not_on_path(plain_machine, monkeypatch):
    (plain_machine / "mnemolog").unlink()
    mend("not_on_path", serious=True, monkeypatch=monkeypatch)


def test_a_host_that_is_not_connected_and_then_loses_a_skill(scratch_home):
    (scratch_home / ".claude").mkdir()
    mend("host_not_connected", serious=False)
    shutil.rmtree(scratch_home / ".claude" / "skills" / "mnemolog")
    mend("host_broken", serious=True)


def test_an_install_in_the_project_is_seen_from_a_subfolder(scratch_home, tmp_path, monkeypatch):
    (scratch_home / ".claude").mkdir()
    project = write(tmp_path / "Jo's `app`" / ".git/HEAD", "").parent.parent
    monkeypatch.chdir(write(project / "src/a.py", "").parent)
    output_of("install claude --project ..")
    assert examine()["findings"] == []
    assert f"claude  (installed in {project})" in output_of("doctor")
    assert "not connected" not in output_of("doctor")
    shutil.rmtree(project / ".claude/skills/mnemolog")
    mend("host_broken", serious=True)
    write(project / ".claude/settings.local.json", '{"enabledPlugins": {"mnemolog@x": true}}')
    mend("host_broken", serious=True)
    assert [*(scratch_home / ".claude").iterdir()] == []


@pytest.mark.parametrize("option", ["", "--project ."])
def test_a_claude_code_with_all_hooks_disabled(scratch_home, option):
    settings = write(scratch_home / ".claude/settings.json", '{"disableAllHooks": true}')
    told = f"{settings} sets disableAllHooks"
    assert told in mnemolog(f"install claude {option}").err and told in output_of("status")
    [finding] = found("host_hooks_disabled")
    assert told in finding["message"] and not finding["serious"]
    write(Path(".claude/settings.local.json"), '{"disableAllHooks": false}')
    assert found("host_hooks_disabled") == []


def test_the_plugin_counts_as_connected_and_clashes_with_an_install(scratch_home):
    (scratch_home / ".claude").mkdir()
    settings = {"enabledPlugins": {"mnemolog@mnemolog": True}}
    (scratch_home / ".claude" / "settings.json").write_text(json.dumps(settings))
    assert [each["code"] for each in examine()["findings"]] == ["host_stops_commands"]
    output_of("setup")
    assert examine()["findings"] == []
    output_of("install claude")
    mend("host_broken", serious=True)


def test_hooks_that_are_off(monkeypatch):
    output_of("hook off prompt")
    assert examine()["hooks_off"] == ["prompt"]
    mend("hooks_off", serious=False)
    monkeypatch.setenv("MNEMOLOG_HOOKS", "off")
    mend("hooks_all_off", serious=False, monkeypatch=monkeypatch)


def test_a_hook_that_failed():
    assert spawned("hook prompt", stdin=b"not JSON").code == 0
    assert "not a JSON object" in found("hook_failed")[0]["message"]
    mend("hook_failed", serious=True)


@pytest.mark.parametrize("line", ["hook", "hook stauts"])
def test_a_slip_is_a_failure_only_if_a_host_made_it(line):
    for stdin in (b"", b"hello\n", b'{"prompt": "hello"}'):
        outcome = spawned(line, stdin=stdin)
        assert outcome.code == 0 and "choose from session-start" in outcome.err
    assert examine()["findings"] == []
    assert spawned(line, stdin=b'{"session_id": "c1"}').code == 0
    [finding] = found("hook_failed")
    assert finding["message"].startswith("a host's call of a hook failed")
    assert finding["fix"] == "mnemolog hook clear"


def test_an_old_failure_is_only_advice(shop, data_dir):
    failure = {"at": "2020-01-02T03:04:05Z", "event": "stop", "cause": "slow"}
    (data_dir / "hook-failure.json").write_text(json.dumps(failure))
    mend("hook_failed", serious=False)
