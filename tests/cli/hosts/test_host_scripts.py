"""What was installed is run as its host would run it: commands by a shell, scripts by Node."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from mnemolog.commands import Memory
from support.cli import output_of
from support.hosts import PROGRAM, read_json, started_as
from support.prerequisites import TESTS, missing

MOCK_HOST = TESTS / "support" / "mock_host.mjs"
SCRIPTS = {
    "opencode1": ("opencode", ".config/opencode/plugins/mnemolog.js"),
    "opencode2": ("opencode", ".config/opencode/plugins/mnemolog.js"),
    "pi": ("pi", ".pi/agent/extensions/mnemolog.ts"),
}
PROMPT = "Who owns the billing service? $(touch x) 'é'"
RULE = "Never push to main."

every_script = pytest.mark.parametrize("kind", SCRIPTS)


def install_script(kind):
    output_of(f"install {SCRIPTS[kind][0]}")
    return Path.home() / SCRIPTS[kind][1]


def turn(kind, script, *more):
    node = shutil.which("node") or missing("Node is not installed")
    command = [node, MOCK_HOST, kind, script, PROMPT, *more]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.fixture
def stored():
    output_of("remember 'billing service:System --owned_by--> Ines:Person'")
    Memory().session_set_context(session_id="old", section="rules", content=RULE)


@every_script
def test_a_script_calls_each_hook_once_with_the_hosts_facts(kind, monkeypatch, tmp_path):
    answer = 'cat >> "$2.$3.$4"; echo "{\\"context\\": \\"from $2\\"}"'
    started_as(monkeypatch, tmp_path / 'it\'s "here"' / "mnemolog", answer)
    assert turn(kind, install_script(kind)) == "from session-start\n\nfrom prompt"
    host = SCRIPTS[kind][0]
    sent = {"session_id": "c1", "cwd": str(Path.cwd())}
    sent |= {"transcript_path": "/log.jsonl"} if host == "pi" else {}
    assert {path.name: read_json(path) for path in Path.cwd().iterdir()} == {
        f"session-start.--host.{host}": sent,
        f"prompt.--host.{host}": sent | {"prompt": PROMPT},
        f"stop.--host.{host}": sent,
    }


@every_script
@pytest.mark.parametrize(
    "behaviour", ["true", "echo null", "echo '{\"context\": 1}'", "exit 2", "exec sleep 50", None]
)
def test_no_failure_reaches_the_host(kind, behaviour, monkeypatch, tmp_path):
    program = started_as(monkeypatch, tmp_path / "mnemolog", behaviour)
    script = install_script(kind)
    script.write_text(script.read_text().replace("TIMEOUT_MS = 10000", "TIMEOUT_MS = 50"))
    if behaviour is None:
        program.unlink()
    assert turn(kind, script, "garbled") == ""


@every_script
def test_memory_reaches_the_model_through_a_script(kind, stored):
    context = turn(kind, install_script(kind))
    assert RULE in context and "Ines" in context


def run_hook(handler, sent):
    done = subprocess.run(
        handler["command"],
        shell=True,
        cwd="/",
        input=json.dumps(sent).encode(),
        capture_output=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout) if done.stdout else None


@pytest.mark.parametrize(
    ("host", "file"), [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_memory_reaches_the_model_through_grouped_hooks(host, file, stored):
    output_of(f"install {host}")
    sent = {"session_id": "c1", "cwd": str(Path.cwd()), "transcript_path": None, "prompt": PROMPT}
    replies = {
        event: run_hook(group["hooks"][0], sent | {"hook_event_name": event})
        for event, [group] in read_json(Path.home() / file)["hooks"].items()
    }
    assert replies["Stop"] is None
    for event, text in {"SessionStart": RULE, "UserPromptSubmit": "Ines"}.items():
        output = replies[event]["hookSpecificOutput"]
        assert output["hookEventName"] == event and text in output["additionalContext"]


def test_memory_reaches_the_model_through_cursors_hooks(stored):
    output_of("install cursor")
    sent = {"conversation_id": "c1", "workspace_roots": [str(Path.cwd())], "prompt": PROMPT}
    replies = {
        event: run_hook(handler, sent | {"hook_event_name": event})
        for event, [handler] in read_json(Path.home() / ".cursor/hooks.json")["hooks"].items()
    }
    assert RULE in replies["sessionStart"]["additional_context"]
    assert "Ines" in replies["beforeSubmitPrompt"]["additional_context"]
    assert replies["stop"] is None


def test_bash_completes_verbs_and_hosts():
    script = """eval "$(_MNEMOLOG_COMPLETE=bash_source mnemolog)"
        try() {
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
            _mnemolog_completion mnemolog
            echo "${COMPREPLY[@]}"
        }
        try mnemolog unin; try mnemolog install c"""
    bash = shutil.which("bash") or missing("bash is not installed")
    path = {"PATH": f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"}
    output = subprocess.check_output([bash, "-c", script], env=os.environ | path, text=True)
    assert output == "uninstall\nclaude codex cursor\n"


@pytest.mark.parametrize(("shell", "word"), [("zsh", "2"), ("fish", "op")])
def test_other_shells_get_their_completions(shell, word):
    asked = {"COMP_WORDS": "mnemolog install op", "COMP_CWORD": word}
    asked["_MNEMOLOG_COMPLETE"] = f"{shell}_complete"
    assert "opencode" in subprocess.check_output([PROGRAM], env=os.environ | asked, text=True)
