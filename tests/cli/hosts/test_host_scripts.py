"""The installed scripts are run by Node as their hosts would run them, and so is completion."""

import json
import os
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from support.cli import output_of
from support.hosts import ERROR, PROGRAM, RULE, WARNING, remember_for_hooks, started_as
from support.prerequisites import TESTS, missing

MOCK_HOST = TESTS / "support" / "mock_host.mjs"
SCRIPTS = {
    "opencode1": ("opencode", ".config/opencode/plugins/mnemolog.js"),
    "opencode2": ("opencode", ".config/opencode/plugins/mnemolog.js"),
    "pi": ("pi", ".pi/agent/extensions/mnemolog.ts"),
}
PROMPT = "Who owns the billing service? $(touch x) 'é'"
SHELL = {"opencode1": "bash", "opencode2": "shell", "pi": "bash"}
PATH = {"opencode1": "filePath", "opencode2": "path", "pi": "path"}

every_script = pytest.mark.parametrize("kind", SCRIPTS)


def install_script(kind):
    output_of(f"install {SCRIPTS[kind][0]}")
    return Path.home() / SCRIPTS[kind][1]


def play(kind, script, *steps):
    """The request that the model gets after each step."""
    node = shutil.which("node") or missing("Node is not installed")
    command = [node, MOCK_HOST, kind, script, json.dumps(steps)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def whole(request):
    return "\n".join(request["system"] + request["messages"])


@every_script
def test_a_script_starts_a_hook_only_for_what_we_look_at(kind, monkeypatch, tmp_path):
    record = '{ echo "$2 $3 $4"; cat; echo; } >> calls'
    started_as(monkeypatch, tmp_path / 'it\'s "here"' / "mnemolog", record)
    play(
        kind,
        install_script(kind),
        ["start", "reload"],
        ["prompt", PROMPT],
        ["tool", "grep", {"path": "a.py"}, "found"],
        ["tool", "toString", {}, ""],
        ["tool", "read", {"path": "a.py"}, "the file's content"],
        ["stop"],
    )
    host, lines = SCRIPTS[kind][0], Path("calls").read_text().splitlines()
    sent = {"session_id": "c1", "cwd": str(Path.cwd())}
    sent |= {"transcript_path": "/log.jsonl"} if host == "pi" else {}
    read = {"tool_name": "read", "tool_input": {"path": "a.py"}, "tool_response": {}}
    assert [*zip(lines[::2], map(json.loads, lines[1::2]), strict=True)] == [
        (f"session-start --host {host}", sent | ({"source": "resume"} if host == "pi" else {})),
        (f"prompt --host {host}", sent | {"prompt": PROMPT}),
        (f"tool --host {host}", sent | read),
        (f"stop --host {host}", sent),
    ]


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
    steps = [["start"], ["prompt", "hi"], ["tool", "read", {}, "text"], ["garble"], ["stop"]]
    said = whole(play(kind, script, *steps)[-1])
    assert said.replace("A file.\n", "") == "You are an agent.\nhi\ntext"


@every_script
def test_each_thing_is_in_the_conversation_once_and_earlier_text_never_changes(kind):
    remember_for_hooks()
    read = ["tool", "read", {PATH[kind]: "db/pool.py"}, "content"]
    *requests, _, compacted = play(
        kind,
        install_script(kind),
        ["start"],
        ["prompt", PROMPT],
        read,
        ["tool", SHELL[kind], {"command": "./serve"}, "no port is free", 1],
        ["start", "resume"],
        ["prompt", PROMPT],
        ["compact"],
        read,
    )
    for earlier, later in pairwise(requests):
        assert later["system"] == earlier["system"] and len(later["system"]) == 1
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
    assert [whole(requests[-1]).count(text) for text in (RULE, "Ines", WARNING, ERROR)] == [1] * 4
    assert [whole(compacted).count(text) for text in (RULE, WARNING)] == [1, 1]


def test_pi_is_told_nothing_where_the_model_would_not_see_it():
    remember_for_hooks()
    read = ["tool", "read", {"path": "db/pool.py"}, "content", 0]
    steps = [["start"], ["start", "reload"], [*read, "a script's call"], read]
    said = whole(play("pi", install_script("pi"), *steps)[-1])
    assert RULE in said and WARNING in said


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
    assert output == "uninstall\nclaude codex cursor copilot\n"


@pytest.mark.parametrize(("shell", "word"), [("zsh", "2"), ("fish", "op")])
def test_other_shells_get_their_completions(shell, word):
    asked = {"COMP_WORDS": "mnemolog install op", "COMP_CWORD": word}
    asked["_MNEMOLOG_COMPLETE"] = f"{shell}_complete"
    assert "opencode" in subprocess.check_output([PROGRAM], env=os.environ | asked, text=True)
