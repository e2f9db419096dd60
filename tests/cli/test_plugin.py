"""The repository as a Claude Code plugin: its manifests, and its hooks as a shell runs them."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.agent_logs import claude_session
from support.cli import output_of
from support.prerequisites import REPOSITORY

PLUGIN = REPOSITORY / "cli" / "plugin"
HOOKS = json.loads((PLUGIN / "hooks" / "hooks.json").read_text())["hooks"]
INSTALLED = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def fire(event, path, **fields):
    [group] = HOOKS[event]
    [handler] = group["hooks"]
    sent = {"session_id": "talk", "cwd": str(Path.cwd()), "hook_event_name": event, **fields}
    done = subprocess.run(
        [shutil.which("sh"), "-c", handler["command"]],
        input=json.dumps(sent),
        env=os.environ | {"PATH": str(path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def context_of(event, **fields):
    reply = json.loads(fire(event, INSTALLED, **fields))["hookSpecificOutput"]
    assert reply["hookEventName"] == event
    return reply["additionalContext"]


def test_the_marketplace_leads_to_the_plugin_at_the_projects_version():
    marketplace = json.loads((REPOSITORY / ".claude-plugin" / "marketplace.json").read_text())
    assert (marketplace["name"], marketplace["owner"]) == ("mnemolog", {"name": "Mnemolog"})
    [entry] = marketplace["plugins"]
    assert entry["source"].startswith("./") and REPOSITORY / entry["source"] == PLUGIN
    plugin = json.loads((PLUGIN / ".claude-plugin" / "plugin.json").read_text())
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert entry["name"] == plugin["name"] == project["name"]
    assert (plugin["version"], plugin["license"]) == (project["version"], project["license"])


def test_the_plugin_has_the_hooks_of_an_install(scratch_home):
    output_of("install claude")
    installed = json.loads((scratch_home / ".claude/settings.json").read_text())["hooks"]
    assert HOOKS.keys() == installed.keys()
    for event, [group] in installed.items():
        [handler], [ours] = group["hooks"], HOOKS[event][0]["hooks"]
        assert f"mnemolog {handler['command'].partition('mnemolog ')[2]};" in ours["command"]
        assert HOOKS[event] == [group | {"hooks": [handler | {"command": ours["command"]}]}]


def test_the_hooks_give_rules_and_hints_and_sync(scratch_home):
    output_of("session context monday --section rules --text 'Deploy before noon.'")
    output_of("remember 'billing service:System --owned_by--> Ines:Person'")
    output_of("index")
    assert "Deploy before noon." in context_of("SessionStart", source="startup")
    assert "Ines" in context_of("UserPromptSubmit", prompt="Who owns the billing service?")

    log = claude_session(scratch_home, "talk", [("user", "Mind the jitter.")], cwd=Path.cwd())
    assert fire("Stop", INSTALLED, transcript_path=str(log)) == ""
    assert "jitter" in output_of("transcripts search mind --no-sync")


def test_without_the_command_only_the_start_says_so(tmp_path):
    assert "not on PATH" in json.loads(fire("SessionStart", tmp_path))["systemMessage"]
    assert fire("UserPromptSubmit", tmp_path, prompt="hello") == fire("Stop", tmp_path) == ""


@pytest.mark.parametrize("event", HOOKS)
def test_a_broken_command_blocks_nothing(event, tmp_path):
    (tmp_path / "mnemolog").write_text("#!/bin/sh\nexit 2\n")
    (tmp_path / "mnemolog").chmod(0o755)
    assert fire(event, tmp_path) == ""
