"""What an install allows a host, and what `doctor` says of settings that would stop us."""

import json
import os
import shlex
import shutil
import subprocess
import tomllib
from functools import reduce
from pathlib import Path

import pytest

from mnemolog.cli.hosts.permissions import EVERYDAY_VERBS
from support.cli import mnemolog, output_of
from support.hosts import PROGRAM, read_json, status_of, tree, write
from support.prerequisites import missing

SANDBOXES = {
    "claude": (".claude/settings.json", "sandbox.filesystem.allowWrite"),
    "codex": (".codex/config.toml", "sandbox_workspace_write.writable_roots"),
    "cursor": (".cursor/sandbox.json", "additionalReadwritePaths"),
    "gemini": (".gemini/settings.json", "tools.sandboxAllowedPaths"),
    "copilot": (".copilot/settings.json", "sandbox.userPolicy.filesystem.readwritePaths"),
}


def writable(host):
    path, keys = Path.home() / SANDBOXES[host][0], SANDBOXES[host][1].split(".")
    parse = tomllib.loads if path.suffix == ".toml" else json.loads
    settings = parse(path.read_text()) if path.exists() else {}
    return reduce(lambda value, key: value.get(key, {}), keys, settings) or []


def told(host):
    findings = json.loads(mnemolog("doctor --json").out)["findings"]
    return "\n".join(f["message"] for f in findings if f["message"].startswith(f"{host}: "))


@pytest.mark.parametrize("host", SANDBOXES)
def test_the_sandbox_gets_the_data_folder_unless_that_is_declined(
    host, data_dir, tmp_path, monkeypatch
):
    said = output_of(f"install {host}")
    assert f"may write the data folder, {data_dir}" in said and "--no-permissions" in said
    assert writable(host) == [str(data_dir)] and data_dir.is_dir()

    for line in (f"install {host} --no-permissions", "setup"):
        output_of(line)
        assert writable(host) == [] and b"mnemolog recall *" not in repr(tree(Path.home())).encode()
        assert not (Path.home() / ".gemini/policies/mnemolog.toml").exists()
    output_of(f"install {host} --permissions")
    monkeypatch.setenv("MNEMOLOG_DATA_DIR", str(tmp_path / "moved"))
    output_of(f"install {host}")
    assert writable(host) == [str(tmp_path / "moved")]


def test_only_the_everyday_verbs_are_allowed(scratch_home):
    output_of("install claude")
    output_of("install gemini")
    rules = read_json(scratch_home / ".claude/settings.json")["permissions"]["allow"]
    [rule] = tomllib.loads((scratch_home / ".gemini/policies/mnemolog.toml").read_text())["rule"]
    assert rules == [f"Bash({prefix} *)" for prefix in rule["commandPrefix"]]
    assert "Bash(mnemolog remember *)" in rules
    assert all(mnemolog(f"{verb} --help").code == 0 for verb in EVERYDAY_VERBS)
    assert not {"erase", "tool", "transcripts", "export", "share", "rebuild"} & {*EVERYDAY_VERBS}


def test_what_the_user_had_allowed_stays(scratch_home, data_dir):
    own = {"permissions": {"allow": ["Bash(mnemolog recall *)"]}}
    own["sandbox"] = {"filesystem": {"allowWrite": [str(data_dir)]}}
    settings = write(scratch_home / ".claude/settings.json", text := json.dumps(own))
    output_of("install claude")
    assert settings.read_text().count("recall") == 1
    output_of("uninstall claude")
    assert settings.read_text() == text


@pytest.mark.parametrize("inside", ["home", "venv"])
def test_a_data_folder_that_holds_more_is_not_opened(inside, data_dir, scratch_home, monkeypatch):
    (data_dir / "venv").mkdir(parents=True)
    monkeypatch.setenv("MNEMOLOG_DATA_DIR", str(scratch_home if inside == "home" else data_dir))
    assert "not let into the data folder" in mnemolog("install codex").err
    assert writable("codex") == [] and "must not while the data folder holds" in told("codex")


def test_a_project_does_not_hide_the_users_own_list(scratch_home):
    write(scratch_home / ".codex/config.toml", '[sandbox_workspace_write]\nwritable_roots = ["/a"]')
    assert "would hide" in mnemolog("install codex --project .").err
    assert not Path(".codex/config.toml").exists() and "to sandbox_workspace_write" in told("codex")


@pytest.mark.parametrize(
    ("host", "file", "text", "cause"),
    [
        ("codex", ".codex/config.toml", "", "its sandbox cannot write"),
        ("codex", ".codex/config.toml", 'sandbox_mode = "danger-full-access"', None),
        ("codex", ".codex/config.toml", 'sandbox_mode = "read-only"', "to read-only"),
        ("codex", ".codex/config.toml", 'default_permissions = ":workspace"', "profile :workspace"),
        ("codex", ".codex/config.toml", "features.hooks = false", "no hook runs"),
        ("cursor", ".cursor/sandbox.json", "{}", "its sandbox cannot write"),
        ("cursor", ".cursor/sandbox.json", '{"additionalReadwritePaths": ["~/.."]}', None),
        ("cursor", ".cursor/sandbox.json", '{"type": "workspace_readonly"}', "can store nothing"),
        ("claude", ".claude/settings.local.json", '{"permissions": {"ask": ["Bash"]}}', "Bash in"),
        (
            "claude",
            ".claude/settings.local.json",
            '{"permissions": {"deny": ["Bash(mnemolog erase *)"]}}',
            None,
        ),
        ("copilot", ".copilot/settings.json", "{}", None),
        ("copilot", ".copilot/settings.json", '{"sandbox": {"enabled": true}}', "cannot write"),
        ("opencode", ".config/opencode/opencode.json", '{"permission": {"bash": "deny"}}', "deny"),
    ],
)
def test_doctor_names_a_host_that_would_stop_us(host, file, text, cause, scratch_home):
    output_of(f"install {host}")
    assert told(host) == "" and status_of(host)["obstacles"] == []
    write(scratch_home / file, text)
    assert cause in told(host) if cause else told(host) == ""


def sandboxed(line, folders):
    """As Codex confines a command: it writes its workspace and the folders, and has no network."""
    bwrap = shutil.which("bwrap") or missing("bubblewrap is not installed")
    confined = [bwrap, "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-net", "--unshare-user"]
    if subprocess.run([*confined, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no user namespaces")
    temporary = Path.cwd() / "tmp"
    temporary.mkdir(exist_ok=True)
    binds = (word for each in (Path.cwd(), *folders) for word in ("--bind", each, each))
    environment = os.environ | {"CODEX_SANDBOX_NETWORK_DISABLED": "1", "TMPDIR": str(temporary)}
    command = [*confined, *binds, PROGRAM, *shlex.split(line)]
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60)


def test_commands_work_in_a_sandbox_as_the_installed_settings_describe():
    output_of("remember 'billing:System --owned_by--> Ines:Person'")
    assert "Ines" in sandboxed("recall billing", []).stdout
    for line in ("remember --text 'Refused.'", "doctor"):
        refused = sandboxed(line, [])
        said = refused.stdout + refused.stderr
        assert refused.returncode == 1 and "Codex's sandbox" in said and "install codex" in said
        assert "MNEMOLOG_DATA_DIR" not in said and "chmod u" not in said

    output_of("install codex")
    assert sandboxed("remember --text 'Billing runs at night.'", writable("codex")).returncode == 0
    assert "at night" in sandboxed("recall billing", writable("codex")).stdout
    refused = sandboxed("remote relay on", writable("codex"))
    assert refused.returncode == 1 and "outside any sandbox" in refused.stderr
