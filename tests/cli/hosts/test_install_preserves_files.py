"""The user's files come through an install and an uninstall unharmed."""

import os
import shutil

import pytest
from msgspec import structs

from mnemolog.cli.hosts.catalog import HOSTS
from mnemolog.cli.hosts.plan import InstallPlan
from mnemolog.ledger.errors import Busy, StorageFailed
from support.cli import mnemolog, output_of
from support.hosts import PROGRAM, read_json, status_of, tree, write

CONFIGS = {
    "claude": (".claude/settings.json", ".claude/.claude.json"),
    "codex": (".codex/hooks.json",),
    "opencode": (".config/opencode/opencode.jsonc",),
    "cursor": (".cursor/hooks.json", ".cursor/mcp.json", ".cursor/sandbox.json"),
    "pi": (".pi/agent/mcp.json",),
    "gemini": (".gemini/settings.json",),
    "copilot": (
        ".copilot/hooks/mnemolog.json",
        ".copilot/mcp-config.json",
        ".copilot/settings.json",
    ),
}
LIVED_IN = [
    '{"model":"x","permissions":{"allow":["Read"]},"additionalReadwritePaths":[ ],"sandbox":{}}',
    '\ufeff{\r\n\t"model": "é", // why\r\n}',
    '{\n    "version": 1,\n    "hooks": {\n'
    '        "Stop": [{"hooks": [{"command": "say done"}]}],\n'
    '        "stop": [{"command": "it\'s"}]\n    },\n'
    '    "mcpServers": {"a": {}}, "mcp": {"a": {}}\n}\n',
]
EMPTY = [
    "",
    "{}",
    "{\n}\n",
    "// nothing yet",
    '{"version": 1}',
    '{\n  "hooks": {},\n  "mcpServers": { },\n  "mcp": {\n  }\n}\n',
    '{"hooks": {"Stop": [], "stop": [ /* none */ ]}, "mcp": {"servers": {}}}',
]
STRICT = ".claude/settings.json"
PLAIN = {
    LIVED_IN[1]: '\ufeff{\r\n\t"model": "é, // why ,}"\r\n}',
    EMPTY[3]: "\n",
    EMPTY[6]: '{"hooks": {"Stop": [ ]}}',
}

every_host = pytest.mark.parametrize("host", HOSTS)


@pytest.fixture
def home(scratch_home):
    return scratch_home


@every_host
def test_uninstall_gives_back_every_byte(host, home, tmp_path):
    for text in [None, *LIVED_IN, *EMPTY]:
        for name in CONFIGS[host] if text is not None else ():
            write(home / name, PLAIN.get(text, text) if name == STRICT else text)
        before = tree(tmp_path)
        output_of(f"install {host} --mcp")
        assert status_of(host)["mcp"] and status_of(host)["problems"] == []
        installed = tree(tmp_path)
        assert "would be uninstalled" in output_of(f"uninstall {host} --dry-run")
        assert tree(tmp_path) == installed
        output_of(f"uninstall {host}")
        assert tree(tmp_path) == before, text


@pytest.mark.parametrize(
    "text",
    [
        *("", "\n", "# mine", "[mcp_servers]\n", 'a = "b"\r\n', "[sandbox_workspace_write]"),
        "[sandbox_workspace_write] # why\r\nnetwork_access = true\r\n\r\n# Next.\r\n[b]\r\n",
        "[sandbox_workspace_write]\nwritable_roots = []\n",
        "[sandbox_workspace_write]\nwritable_roots = ['/a[1]' ] # [mine]",
        '[sandbox_workspace_write]\nwritable_roots = [\n  "/a", # [b]\n  "/b",\n]\n',
        '[sandbox_workspace_write]\nwritable_roots = [\n  "/a" # b\n]\n',
        'sandbox_workspace_write.writable_roots = ["/a"]\n[b]\n',
        "sandbox_workspace_write.network_access = true\n\n[b]\n",
        "sandbox_workspace_write = { network_access = true }\n",
    ],
)
def test_codexs_toml_comes_back(text, home):
    config = write(home / ".codex/config.toml", text)
    output_of("install codex --mcp")
    assert status_of("codex")["mcp"] and status_of("codex")["problems"] == []
    output_of("uninstall codex")
    assert config.read_bytes() == text.encode()


@every_host
def test_uninstall_needs_no_receipt(host, home, data_dir):
    write(home / CONFIGS[host][0], LIVED_IN[2])
    before = tree(home)
    output_of(f"install {host} --mcp")
    for folder in (data_dir, home / ".config/mnemolog", home / ".local"):
        shutil.rmtree(folder)
    output_of(f"uninstall {host}")
    assert tree(home) | (kept := {".agents": None, ".config": None}) == before | kept
    assert output_of(f"uninstall {host}") == f"{host}: nothing to remove\n"
    assert not data_dir.exists()


def test_edits_made_in_between_are_kept(home):
    output_of("install claude")
    settings = home / ".claude/settings.json"
    text = settings.read_text().replace("{", '{\n  "model": "x",', 1)
    settings.write_text(text.replace('"timeout": 10', '"timeout": 20}, {"command": "mine"', 1))
    output_of("uninstall claude")
    hooks = {"SessionStart": [{"hooks": [{"command": "mine"}]}]}
    assert read_json(settings) == {"model": "x", "hooks": hooks}


def test_cursors_version_stays_while_the_user_has_hooks(home):
    output_of("install cursor")
    hooks = home / ".cursor/hooks.json"
    hooks.write_text(hooks.read_text().replace('"stop": [', '"stop": [{"command": "mine"},'))
    output_of("uninstall cursor")
    assert read_json(hooks) == {"version": 1, "hooks": {"stop": [{"command": "mine"}]}}


@pytest.mark.parametrize("order", ["codex opencode pi", "pi codex opencode"])
def test_shared_skills_go_with_the_last_host(order, home, tmp_path):
    before = tree(tmp_path)
    for host in ("codex", "opencode", "pi"):
        output_of(f"install {host}")
    for host in order.split():
        assert status_of(host)["problems"] == []
        output_of(f"uninstall {host}")
    assert tree(tmp_path) == before


def test_files_that_are_the_users_or_edited_are_left_and_named(home):
    own = write(home / ".claude/agents/memory-keeper.md", "Mine.\n")
    assert f"{own} is not ours" in mnemolog("install claude").err
    edited, converted = (
        home / f".claude/skills/{n}/SKILL.md" for n in ("mnemolog", "mnemolog-upkeep")
    )
    edited.write_text(text := edited.read_text() + "And this.\n")
    converted.write_bytes(converted.read_bytes().replace(b"\n", b"\r\n"))
    for verb in ("install", "uninstall"):
        assert f"{edited} has your edits" in mnemolog(f"{verb} claude").err
    assert (own.read_text(), edited.read_text(), converted.exists()) == ("Mine.\n", text, False)


def test_entries_that_the_user_wrote_are_neither_doubled_nor_removed(home):
    write(home / ".cursor/mcp.json", '{"mcpServers": {"mnemolog": {"command": "uvx"}}}')
    hooks = write(
        home / ".cursor/hooks.json", '{"hooks":{"stop":[{"command":"mnemolog hook stop"}]}}'
    )
    before = tree(home)
    assert mnemolog("install cursor --mcp").err.count("has your own") == 2
    assert len(read_json(hooks)["hooks"]["stop"]) == 1
    output_of("uninstall cursor")
    assert tree(home) == before


def test_a_server_declared_by_hand_beforehand_stays_the_users(home):
    text = '[mcp_servers.mnemolog]\ncommand = "/opt/mnemolog"\n'
    config = write(home / ".codex/config.toml", text)
    assert "MCP only" in output_of("status")
    for line in (
        "install codex --mcp --no-permissions",
        "install codex",
        "uninstall codex",
        "uninstall codex",
    ):
        assert "has your own server" in mnemolog(line).err
        assert config.read_text() == text


def test_a_link_and_a_mode_are_kept(home):
    target = write(home / "dotfiles/claude.json", "{}")
    target.chmod(0o640)
    link = home / ".claude/settings.json"
    link.parent.mkdir()
    link.symlink_to("../dotfiles/claude.json")
    for verb in ("install", "uninstall"):
        output_of(f"{verb} claude")
        assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o640
        assert (PROGRAM in target.read_text()) == (verb == "install")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".codex/hooks.json", '{\n"a": 1\n"b": 2}', "line 3: not JSON (Expecting ',' delimiter)"),
        (".codex/hooks.json", '{\n"hooks": []}', "line 2: hooks should be an object"),
        (
            ".codex/hooks.json",
            '{"hooks":\n\n{"Stop": null}}',
            "line 3: hooks.Stop should be a list",
        ),
        (".codex/hooks.json", b'{\n"a": "\xe9"}', "line 2: not UTF-8"),
        (".codex/hooks.json", "{}".encode("utf-16"), "line 1: not UTF-8"),
        (".codex/hooks.json", "[" * 100_000, "line 1: a value is nested too deeply"),
        (".codex/config.toml", "a = 1\nb = \n", "line 2: not TOML (Invalid value)"),
        (".codex/config.toml", "\nmcp_servers = 1\n", "line 2: mcp_servers should be an object"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_one_bad_file_stops_its_host_and_no_other(name, text, cause, home, tmp_path):
    (home / ".claude").mkdir()
    path = write(home / name, text)
    before, codex = tree(tmp_path), tree(home / ".codex")
    for line in ("install codex --mcp", "setup --mcp --dry-run", "setup --mcp"):
        assert tree(tmp_path) == before
        outcome = mnemolog(line)
        assert outcome.code == 1 and outcome.err.startswith(f"error: {path}, {cause}")
    assert "codex: left as it was" in outcome.out
    assert "`mnemolog install codex --mcp`" in outcome.out
    assert status_of("claude")["installed"] and tree(home / ".codex") == codex


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ('"a": [1,],', "line 2: a trailing comma"),
        ("// mine", "line 2: a comment"),
        ('\n/* mine */ "a": [1,],', "line 3: a comment"),
    ],
)
def test_claudes_settings_must_be_strict_json_except_to_uninstall(flaw, cause, home, tmp_path):
    settings = write(home / STRICT, flawed := f'{{\n{flaw}\n"model": "x"\n}}')
    before, outcome = tree(tmp_path), mnemolog("install claude")
    assert outcome.code == 1 and outcome.err.startswith(f"error: {settings}, {cause}")
    assert tree(tmp_path) == before

    settings.write_text('{\n"model": "x"\n}')
    output_of("install claude")
    settings.write_text(settings.read_text().replace("{", f"{{\n{flaw}", 1))
    assert status_of("claude")["problems"][0].startswith(f"{settings}, {cause}")
    output_of("uninstall claude")
    assert settings.read_text() == flawed


def test_a_comment_earns_a_warning_unless_the_host_is_known_to_take_it(home):
    hooks = write(home / ".codex/hooks.json", "{} // mine")
    write(home / ".config/opencode/opencode.json", "{} // mine")
    assert mnemolog("install codex").err.startswith(f"warning: {hooks}, line 1: a comment")
    assert mnemolog("install opencode --mcp").err == ""


def test_a_bad_file_that_is_not_needed_is_no_obstacle(home):
    write(home / ".codex/config.toml", "=")
    assert output_of("install codex --no-permissions").startswith("codex: installed")


def test_a_file_in_a_folders_place_is_refused(home):
    write(home / ".claude/skills", "")
    assert "(Not a directory)" in mnemolog("install claude").err
    assert tree(home) == {".claude": None, ".claude/skills": b""}


def test_a_file_that_the_host_rewrote_meanwhile_is_not_overwritten(home):
    plan, config = InstallPlan(), write(home / "config.json", "old")
    plan.write(home / "new/file", b"ours")
    plan.write(config, b"ours")
    config.write_text("the host's")
    with pytest.raises(Busy):
        plan.carry_out()
    assert tree(home) == {"config.json": b"the host's"}


def test_a_full_disk_changes_nothing(home, monkeypatch):
    def full(descriptor):
        if os.fstat(descriptor).st_size > 4:
            raise OSError(28, "No space left on device")

    plan = InstallPlan()
    plan.write(write(home / "first", "old"), b"new")
    plan.write(home / "folder/second", b"too long")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StorageFailed, match="No space left"):
        plan.carry_out()
    assert tree(home) == {"first": b"old"}


@pytest.mark.parametrize("host", ["claude", "codex", "cursor"])
def test_an_install_of_the_first_release_gains_the_later_hooks(host, home, monkeypatch, tmp_path):
    text = '{"hooks": {"PostToolUse": [ ], "postToolUse": [], "SubagentStart": [{"hooks": []}]}}'
    file = write(home / CONFIGS[host][0], text)
    before, first = tree(tmp_path), ("session-start", "prompt", "stop")
    events = {event: hook for event, hook in HOSTS[host].events.items() if hook in first}
    with monkeypatch.context() as patch:
        patch.setitem(HOSTS, host, structs.replace(HOSTS[host], events=events))
        output_of(f"install {host}")
    old = read_json(file)["hooks"]
    assert f"{host}: the tool hook is missing" in mnemolog("doctor").out

    output_of("setup")
    assert status_of(host)["problems"] == []
    assert all(read_json(file)["hooks"][event] == old[event] for event in events)
    output_of(f"uninstall {host}")
    assert tree(tmp_path) == before
