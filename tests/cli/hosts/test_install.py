"""What an install puts where, and what `status` and `setup` make of it."""

import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from mnemolog.cli.hosts import content
from mnemolog.cli.hosts.catalog import HOSTS
from support.cli import mnemolog, output_of
from support.hosts import PROGRAM, read_json, started_as, status_of, tree, write

SKILLS = ("mnemolog", "mnemolog-session", "mnemolog-upkeep", "mnemolog-onboard")
KEEPER = "agents/memory-keeper"

every_host = pytest.mark.parametrize("host", HOSTS)


@pytest.fixture
def home(scratch_home, monkeypatch):
    """With no variable that moves a host, and no host on the PATH."""
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(scratch_home / "bin"))
    return scratch_home


@pytest.fixture
def env(data_dir):
    return {"MNEMOLOG_DATA_DIR": str(data_dir), "MNEMOLOG_MODEL": "none"}


def files(folder):
    """Without our receipts."""
    found = (name for name, content in tree(folder).items() if content is not None)
    return {name for name in found if not name.startswith(".config/mnemolog/")}


def expected(skills, folder, names, *others):
    return {
        *(f"{skills}/skills/{skill}/SKILL.md" for skill in SKILLS),
        *(f"{folder}/{name}" for name in names.split()),
        *others,
    }


CODEX = expected(".agents", ".codex", f"hooks.json config.toml {KEEPER}.toml")
CURSOR = expected(".cursor", ".cursor", f"hooks.json mcp.json sandbox.json {KEEPER}.md")
GEMINI = expected(".agents", ".gemini", f"settings.json {KEEPER}.md")
COPILOT = f"hooks/mnemolog.json {KEEPER}.agent.md"
FOR_USER = {
    "claude": expected(".claude", ".claude", f"settings.json {KEEPER}.md", ".claude.json"),
    "codex": CODEX,
    "opencode": expected(
        ".agents", ".config/opencode", f"opencode.json plugins/mnemolog.js {KEEPER}.md"
    ),
    "cursor": CURSOR,
    "pi": expected(".agents", ".pi/agent", "mcp.json extensions/mnemolog.ts"),
    "gemini": GEMINI | {".gemini/policies/mnemolog.toml"},
    "copilot": expected(".copilot", ".copilot", f"mcp-config.json settings.json {COPILOT}"),
}
FOR_PROJECT = {
    "claude": expected(".claude", ".claude", f"settings.json {KEEPER}.md", ".mcp.json"),
    "codex": CODEX,
    "opencode": expected(
        ".agents", ".opencode", f"plugins/mnemolog.js {KEEPER}.md", "opencode.json"
    ),
    "cursor": CURSOR,
    "pi": expected(".agents", ".pi", "mcp.json extensions/mnemolog.ts"),
    "gemini": GEMINI,
    "copilot": expected(".github", ".github", f"mcp.json {COPILOT}"),
}


@every_host
def test_files_go_where_the_host_looks_and_once_only(host, home):
    planned = mnemolog(f"install {host} --mcp --dry-run --json").json["hosts"]
    assert tree(home.parent) == {"home": None, "project": None}
    assert mnemolog(f"install {host} --mcp --json").json["hosts"] == planned
    assert (files(home), files(Path.cwd())) == (FOR_USER[host], set())

    installed = tree(home.parent)
    assert output_of(f"install {host} --mcp") == f"{host}: nothing to change\n"
    assert tree(home.parent) == installed
    status = status_of(host)
    assert (status["found"], status["installed"], status["problems"]) == (True, True, [])


@every_host
def test_a_project_install_stays_in_the_project(host, home):
    output_of(f"install {host} --mcp --project .")
    assert (files(home), files(Path.cwd())) == (set(), FOR_PROJECT[host])
    assert status_of(host, "--project .")["installed"] and not status_of(host)["installed"]
    output_of(f"uninstall {host} --project .")
    assert tree(Path.cwd()) == {}


@pytest.mark.parametrize(
    ("host", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "moved/.claude.json"),
        ("codex", "CODEX_HOME", "moved/config.toml"),
        ("opencode", "XDG_CONFIG_HOME", "moved/opencode/opencode.json"),
        ("opencode", "OPENCODE_CONFIG_DIR", "moved/plugins/mnemolog.js"),
        ("opencode", "OPENCODE_CONFIG", "moved"),
        ("pi", "PI_CODING_AGENT_DIR", "moved/extensions/mnemolog.ts"),
        ("gemini", "GEMINI_CLI_HOME", "moved/.gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "moved/hooks/mnemolog.json"),
    ],
)
def test_a_hosts_variables_move_its_files(host, variable, file, home, monkeypatch):
    monkeypatch.setenv(variable, str(home / "moved"))
    output_of(f"install {host} --mcp")
    assert PROGRAM in (home / file).read_text()


@pytest.mark.parametrize(
    ("host", "file", "event", "entry"),
    [
        ("claude", ".claude/settings.json", "Stop", {"type": "command", "timeout": 10}),
        ("codex", ".codex/hooks.json", "Stop", {"type": "command", "timeout": 10}),
        ("cursor", ".cursor/hooks.json", "stop", {"timeout": 10}),
        ("gemini", ".gemini/settings.json", "AfterAgent", {"type": "command", "timeout": 10_000}),
        (
            "copilot",
            ".copilot/hooks/mnemolog.json",
            "agentStop",
            {"type": "command", "timeoutSec": 10},
        ),
    ],
)
def test_a_hook_is_written_in_the_hosts_form(host, file, event, entry, home):
    output_of(f"install {host}")
    settings, flat = read_json(home / file), host in ("cursor", "copilot")
    handler = entry | {"command": f"{PROGRAM} hook stop --host {host}"}
    assert settings["hooks"][event] == [handler if flat else {"hooks": [handler]}]
    assert settings.get("version") == (1 if flat else None) and not status_of(host)["mcp"]


def test_server_entries(home, env):
    for host in HOSTS:
        output_of(f"install {host} --mcp")
    common = {"command": PROGRAM, "args": ["serve", "--profile", "core"], "env": env}
    named = {"env": env | {"MNEMOLOG_CONFIG_DIR": str(home / ".config/mnemolog")}}
    for file, extra in {
        ".claude.json": {"type": "stdio"},
        ".cursor/mcp.json": {"env": env | {"MNEMOLOG_PROJECT_DIR": "${workspaceFolder}"}},
        ".pi/agent/mcp.json": {"exposure": "direct"},
        ".gemini/settings.json": {},
        ".copilot/mcp-config.json": {"type": "local", "tools": ["*"]} | named,
    }.items():
        assert read_json(home / file)["mcpServers"] == {"mnemolog": common | extra}
    codex = tomllib.loads((home / ".codex/config.toml").read_text())
    assert "SSH_AUTH_SOCK" in codex["mcp_servers"]["mnemolog"].pop("env_vars")
    assert codex["mcp_servers"] == {"mnemolog": common | named}
    local = {
        "type": "local",
        "command": [PROGRAM, "serve", "--profile", "core"],
        "enabled": True,
        "environment": env,
    }
    assert read_json(home / ".config/opencode/opencode.json") == {"mcp": {"mnemolog": local}}


@pytest.mark.parametrize(
    ("host", "file", "entry", "name"),
    [
        ("codex", "config.toml", '[mcp_servers.mnemolog]\ncommand = "{}"\n', "MNEMOLOG_DATA_DIR"),
        (
            "cursor",
            "mcp.json",
            '{{"mcpServers": {{"mnemolog": {{"command": "{}"}}}}}}',
            "MNEMOLOG_PROJECT_DIR",
        ),
    ],
)
def test_an_older_server_entry_gains_its_folders(host, file, entry, name, home, monkeypatch):
    monkeypatch.delenv("MNEMOLOG_DATA_DIR")
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "moved"))
    output_of(f"install {host} --mcp --no-permissions")
    config = write(home / f".{host}" / file, entry.format(PROGRAM))
    assert f"entry lacks {name}" in status_of(host)["problems"][0]
    output_of(f"install {host}")
    assert status_of(host)["problems"] == []
    assert (f"{home}/moved/mnemolog" in config.read_text()) == (host == "codex")


def test_opencode_2_gets_its_own_form_in_the_file_that_exists(home, env):
    config = write(home / ".config/opencode/opencode.jsonc", '{"mcp": {"servers": {}}}')
    output_of("install opencode --mcp")
    local = {
        "type": "local",
        "command": [PROGRAM, "serve", "--profile", "core"],
        "codemode": False,
        "environment": env,
    }
    assert read_json(config) == {"mcp": {"servers": {"mnemolog": local}}}
    assert not config.with_suffix(".json").exists()


def test_the_keeper_is_converted_for_each_host(home):
    for host in ("codex", "opencode", "cursor"):
        output_of(f"install {host}")
    source = content.claude_keeper()
    codex = tomllib.loads((home / f".codex/{KEEPER}.toml").read_text())
    description, prompt = codex["description"], codex["developer_instructions"]
    assert codex["name"] == "memory-keeper" and f"description: {description}\n" in source
    assert source.endswith(f"---\n\n{prompt}")
    for folder, field in {
        ".config/opencode": "mode: subagent",
        ".cursor": "name: memory-keeper",
    }.items():
        text = (home / f"{folder}/{KEEPER}.md").read_text()
        assert text.startswith(f'---\n{field}\ndescription: "{description}"\n---\n\n{prompt}')


@every_host
def test_a_moved_program_is_reported_and_its_entries_updated(host, home, monkeypatch, tmp_path):
    old = started_as(monkeypatch, tmp_path / "old-place" / "mnemolog")
    output_of(f"install {host} --mcp")
    before = tree(home)
    old.unlink()
    assert status_of(host)["problems"] == [
        f"the command {old} is gone; run `mnemolog install {host}`"
    ]

    started_as(monkeypatch, tmp_path / "new-place" / "mnemolog")
    output_of(f"install {host}")
    for name in files(home):
        now = (home / name).read_bytes()
        assert (now.count(b"new-place"), now.count(b"old-place")) == (
            before[name].count(b"old-place"),
            0,
        )
    assert status_of(host)["problems"] == []


def test_an_awkward_path_survives_the_shell(home, monkeypatch, tmp_path):
    program = started_as(monkeypatch, tmp_path / 'it\'s $HOME "é"' / "mnemolog", 'echo "$0" "$2"')
    output_of("install cursor")
    command = read_json(home / ".cursor/hooks.json")["hooks"]["stop"][0]["command"]
    assert subprocess.check_output(command, shell=True, text=True) == f"{program} stop\n"
    assert shlex.split(command)[0] == str(program) and status_of("cursor")["problems"] == []


def test_an_update_keeps_what_the_user_tuned(home, monkeypatch, tmp_path):
    output_of("install codex --mcp")
    config = home / ".codex/config.toml"
    tuned = config.read_text().replace(
        '["serve", "--profile", "core"]', '["serve", "--profile", "core"]  # mine'
    )
    config.write_text(tuned)
    program = started_as(monkeypatch, tmp_path / "mnemolog")
    output_of("install codex --mcp")
    assert config.read_text() == tuned.replace(PROGRAM, str(program))


def test_a_new_release_updates_its_skills_and_drops_the_retired(home, monkeypatch, tmp_path):
    output_of("install claude")
    monkeypatch.setattr(content, "PLUGIN", shutil.copytree(content.PLUGIN, tmp_path / "plugin"))
    write(content.PLUGIN / "skills/mnemolog/SKILL.md", "New.\n")
    shutil.rmtree(content.PLUGIN / "skills/mnemolog-upkeep")
    skill = home / ".claude/skills/mnemolog/SKILL.md"
    assert status_of("claude")["problems"] == [
        f"{skill} is outdated; run `mnemolog install claude`"
    ]
    output_of("install claude")
    assert skill.read_text().startswith("New.\n")
    assert not (home / ".claude/skills/mnemolog-upkeep/SKILL.md").exists()


def test_status_names_a_missing_hook_and_a_broken_file(home):
    output_of("install cursor")
    hooks = home / ".cursor/hooks.json"
    hooks.write_text(hooks.read_text().replace('"stop"', '"other"'))
    assert "problem: the stop hook is missing" in output_of("status")
    hooks.write_text(hooks.read_text() + "}")
    [problem] = status_of("cursor")["problems"]
    assert problem.startswith(f"{hooks}, line ") and "not JSON" in problem


def test_status_and_uninstall_point_to_an_install_in_the_project(home, monkeypatch):
    output_of("install claude --project .")
    assert f"(--project {Path.cwd()})" in output_of("status")
    assert f"`mnemolog uninstall claude --project {Path.cwd()}`" in output_of("uninstall claude")
    assert "--project" not in output_of("uninstall codex")
    assert status_of("claude", "--project .")["installed"]

    output_of("install claude")
    monkeypatch.chdir(home)
    assert "--project" not in output_of("status") + output_of("uninstall claude --dry-run")


def test_setup_connects_the_hosts_that_have_a_folder_or_a_program(home):
    assert output_of("setup").startswith("No agent was found")
    (home / ".codex").mkdir()
    write(home / "bin/pi", "").chmod(0o755)
    assert [each["host"] for each in mnemolog("setup --mcp --json").json["hosts"]] == [
        "codex",
        "pi",
    ]
    assert files(home) == FOR_USER["codex"] | FOR_USER["pi"] | {"bin/pi"}


def test_the_plugin_and_an_install_together_earn_a_warning(home):
    write(home / ".claude/settings.json", '{"enabledPlugins": {"mnemolog@mnemolog": true}}')
    assert "Its plugin is enabled" in output_of("setup")
    assert {*read_json(home / ".claude/settings.json")} == {
        "enabledPlugins",
        "sandbox",
        "permissions",
    }
    assert "plugin enabled" in output_of("status")
    assert "runs twice" in mnemolog("install claude").err
    assert "runs twice" in status_of("claude")["problems"][0]
