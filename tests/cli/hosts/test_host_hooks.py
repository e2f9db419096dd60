"""Each host's installed hooks are run by a shell, with that host's own payloads and matchers."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from mnemolog.cli.hooks.formats import STDIN_BYTES_MAX, occasion_of
from mnemolog.commands import Memory
from support.cli import output_of
from support.hooks import answer, failure
from support.hosts import ERROR, RULE, WARNING, read_json, remember_for_hooks

FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".copilot/hooks/mnemolog.json",
}
PROMPT = "Who owns the billing service?"
PATCH = "*** Begin Patch\n*** Update File: db/pool.py\n@@\n-size = 1\n+size = 2\n*** End Patch"
OUTPUT = "no port is free"
"""It has no word of alarm, so it counts only where the host says that the command failed."""


def usual(host, event):
    cwd, named = str(Path.cwd()), {"session_id": "c1", "hook_event_name": event}
    return {
        "claude": named | {"cwd": cwd, "transcript_path": "/none.jsonl"},
        "codex": named | {"cwd": cwd, "transcript_path": None, "turn_id": "t1", "model": "m"},
        "cursor": named
        | {"conversation_id": "c1", "cursor_version": "3", "workspace_roots": [cwd]},
        "gemini": named | {"cwd": cwd, "timestamp": "2026-01-01T00:00:00Z"},
        "copilot": {"sessionId": "c1", "cwd": cwd, "timestamp": 1},
    }[host]


def fire(host, event, **fields):
    """What the model is told, taken from where this host looks for it."""
    [entry] = read_json(Path.home() / FILES[host])["hooks"][event]
    subject = fields.get("tool_name") or fields.get("toolName") or fields.get("trigger")
    if "matcher" in entry and not re.fullmatch(entry["matcher"], subject):
        return None
    done = subprocess.run(
        entry.get("hooks", [entry])[0]["command"],
        shell=True,
        cwd="/",
        input=json.dumps(usual(host, event) | fields).encode(),
        capture_output=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr, failure()) == (0, b"", None)
    if not done.stdout:
        return ""
    reply = json.loads(done.stdout)
    if host == "cursor":
        assert reply.pop("continue", False) == (event == "beforeSubmitPrompt")
        context = reply.pop("additional_context")
    elif event == "userPromptTransformed":
        prompt, context = reply.pop("modifiedTransformedPrompt").split("\n\n", 1)
        assert prompt == fields["transformedPrompt"]
    elif host == "copilot":
        context = reply.pop("additionalContext")
    else:
        reply = reply.pop("hookSpecificOutput") | reply
        assert reply.pop("hookEventName") == event
        context = reply.pop("additionalContext")
    assert reply == {}
    return context


def tool(name, given, **result):
    return {"tool_name": name, "tool_input": given, **result}


def copilots(name, given, text=""):
    result = {"resultType": "success", "textResultForLlm": text}
    return {"toolName": name, "toolArgs": json.dumps(given), "toolResult": result}


def conversation(host):
    """Each event with its fields, and the memories that it brings. `None` starts no process."""
    file, serve = {"file_path": str(Path.cwd() / "db/pool.py")}, {"command": "./serve"}
    asked = {"prompt": PROMPT}
    return {
        "claude": [
            ("SessionStart", {"source": "startup"}, [RULE]),
            ("UserPromptSubmit", asked, ["Ines"]),
            ("PostToolUse", tool("Grep", {"path": "db/pool.py"}), None),
            ("PostToolUse", tool("Read", file, tool_response={"type": "text"}), [WARNING]),
            ("PostToolUseFailure", tool("Bash", serve, error=OUTPUT, is_interrupt=True), []),
            ("PostToolUseFailure", tool("Bash", serve, error=f"Exit code 1\n{OUTPUT}"), [ERROR]),
            ("SubagentStart", {"agent_id": "a1", "agent_type": "Explore"}, [RULE]),
            ("PostToolUse", tool("Edit", file, agent_id="a1"), [WARNING]),
            ("SessionStart", {"source": "compact"}, [RULE]),
            ("Stop", {}, []),
        ],
        "codex": [
            ("SessionStart", {"source": "startup"}, [RULE]),
            ("UserPromptSubmit", asked, ["Ines"]),
            ("PostToolUse", tool("update_plan", {}), None),
            ("PostToolUse", tool("apply_patch", {"command": PATCH}, tool_response="ok"), [WARNING]),
            ("PostToolUse", tool("Bash", serve, tool_response=f"error: {OUTPUT}"), [ERROR]),
            ("SubagentStart", {"agent_id": "a1", "agent_type": "worker"}, [RULE]),
            ("PostCompact", {"agent_id": "a1", "trigger": "auto"}, []),
            ("PostToolUse", tool("Bash", {"command": "ls"}, agent_id="a1"), [RULE]),
            ("Stop", {}, []),
        ],
        "cursor": [
            ("sessionStart", {}, [RULE]),
            ("beforeSubmitPrompt", asked, ["Ines"]),
            ("postToolUse", tool("MCP:Read", file), None),
            ("postToolUse", tool("Write", file, tool_output='{"success":true}'), [WARNING]),
            ("preCompact", {"trigger": "auto"}, []),
            (
                "postToolUse",
                tool("Shell", serve, tool_output=json.dumps({"exitCode": 1, "stdout": OUTPUT})),
                [RULE, ERROR],
            ),
            ("stop", {"status": "completed"}, []),
        ],
        "gemini": [
            ("SessionStart", {"source": "startup"}, [RULE]),
            ("BeforeAgent", asked, ["Ines"]),
            ("AfterTool", tool("mcp_fs_read_file", file), None),
            ("AfterTool", tool("read_file", {"file_path": "db/pool.py"}), [WARNING]),
            ("PreCompress", {"trigger": "auto"}, None),
            ("PreCompress", {"trigger": "manual"}, []),
            (
                "AfterTool",
                tool(
                    "run_shell_command",
                    serve,
                    tool_response={"llmContent": f"Output: {OUTPUT}\nExit Code: 1\nPGID: 7"},
                ),
                [RULE, ERROR],
            ),
            ("AfterAgent", asked, []),
        ],
        "copilot": [
            ("sessionStart", {"source": "new"}, [RULE]),
            ("userPromptTransformed", asked | {"transformedPrompt": f"\ud83d {PROMPT}"}, ["Ines"]),
            ("postToolUse", copilots("glob", {}), None),
            ("postToolUse", copilots("view", {"path": "db/pool.py"}), [WARNING]),
            ("subagentStart", {"agentName": "explore"}, [RULE]),
            ("subagentStart", {"agentName": "explore", "timestamp": 2}, [RULE]),
            ("preCompact", {"trigger": "auto"}, []),
            (
                "postToolUse",
                copilots("bash", serve, f"{OUTPUT}\n<exited with exit code 1>"),
                [RULE, ERROR],
            ),
            ("agentStop", {"transcriptPath": "/none.jsonl"}, []),
        ],
    }[host]


@pytest.mark.parametrize("host", FILES)
def test_memory_reaches_the_model_at_each_event(host):
    remember_for_hooks()
    output_of(f"install {host}")
    steps = conversation(host)
    assert {event for event, _, _ in steps} == {*read_json(Path.home() / FILES[host])["hooks"]}
    for event, fields, expected in steps:
        said = fire(host, event, **fields)
        found = None if said is None else [t for t in (RULE, "Ines", WARNING, ERROR) if t in said]
        assert found == expected, (event, fields)


@pytest.mark.parametrize(
    ("host", "sent", "expected"),
    [
        ("claude", tool("NotebookEdit", {"notebook_path": "/a"}), {"edited": ["/a"]}),
        ("claude", tool("Read", {"file_path": "a", "limit": 5}), {"lines": range(1, 6)}),
        ("claude", tool("Edit", {}, error="not found"), {"failed": True, "output": "not found"}),
        ("claude", tool("Read", {"file_path": "a"}, error="x", is_interrupt=True), {"read": ()}),
        ("claude", tool("Bash", {}, tool_response={"interrupted": True}), {"failed": False}),
        ("codex", tool("Bash", {}, tool_response='{"error": 1}'), {"failed": None}),
        ("codex", tool("apply_patch", {"command": PATCH}), {"command": ""}),
        (
            "codex",
            tool(
                "apply_patch", {"command": "*** Delete File: a\r\n+*** Add File: c\n*** Move to: b"}
            ),
            {"edited": ["/w/a", "/w/b"]},
        ),
        (
            "codex",
            tool("apply_patch", {"command": PATCH}, tool_target_is_remote=True),
            {"edited": ()},
        ),
        ("opencode", tool("patch", {"patchText": PATCH}), {"edited": ["/w/db/pool.py"]}),
        ("opencode", tool("bash", {"workdir": "db"}), {"folder": "/w/db"}),
        ("gemini", tool("read_file", {"start_line": 3, "end_line": 4}), {"lines": range(3, 5)}),
        (
            "gemini",
            tool("replace", {}, tool_response={"error": {"message": "no"}}),
            {"failed": True},
        ),
        ("copilot", copilots("view", {"view_range": [1, -1]}), {"lines": None}),
        ("copilot", {"toolName": "apply_patch", "toolArgs": PATCH}, {"edited": ["/w/db/pool.py"]}),
    ],
)
def test_a_tool_call_is_read_in_its_hosts_terms(host, sent, expected):
    call = occasion_of({"cwd": "/w"} | sent, host).tool
    assert {name: getattr(call, name) for name in expected} == expected


def test_odd_and_huge_values_cost_nothing():
    remember_for_hooks()
    odd = [None, True, -1, 1e999, 10**400, "", "\0", "\ud800", "{" * 99_999, [[]], {"a": {}}]
    fields = ("file_path", "command", "offset", "limit", "view_range", "workdir", "patchText")
    for value in odd:
        for name in ("Read", "Bash", value):
            for given in (value, dict.fromkeys(fields, value)):
                sent = tool(name, given, tool_response=value, error=value, cwd=value)
                assert len(repr(occasion_of(sent, "claude").tool).encode()) < 300_000
    written = {"file_path": "db/pool.py", "content": "x" * STDIN_BYTES_MAX}
    assert answer("hook tool", json.dumps(tool("Write", written)).encode()) is None
    assert failure() is None


def test_nothing_is_given_before_a_tool_or_where_the_host_would_drop_it():
    remember_for_hooks()
    read = tool("Read", {"file_path": "db/pool.py"})
    for host, event in (("claude", "PreToolUse"), ("cursor", "postToolUseFailure")):
        assert (
            answer(f"hook tool --host {host}", json.dumps(usual(host, event) | read).encode())
            is None
        )
    assert Memory().list_hints().hints == []


@pytest.mark.parametrize(
    ("host", "sent"),
    [
        ("cursor", {"cursor_version": "3", "hook_event_name": "sessionStart"}),
        ("copilot", {"timestamp": "2026-01-01", "hook_event_name": "SessionStart"}),
    ],
)
@pytest.mark.parametrize("where", ["", "--project ."])
def test_a_host_that_also_runs_claudes_hooks_is_answered_once(host, sent, where):
    def through_claudes_entry():
        stdin = json.dumps(sent | {"session_id": "c1", "cwd": str(Path.cwd())}).encode()
        return answer("hook session-start --host claude", stdin, COPILOT_CLI="1")

    assert [*through_claudes_entry()] in (["additional_context"], ["additionalContext"])
    output_of(f"install {host} {where}")
    assert through_claudes_entry() is None


def test_codex_gets_no_more_bytes_than_it_passes_on_whole():
    for number in range(60):
        Memory().session_set_context(
            session_id="s", section="rules", content=f"{number}{'规则' * 40}"
        )
    output_of("install codex")
    said = fire("codex", "SessionStart", source="startup")
    assert 7_000 < len(said.encode()) < 10_000 and "Some are left out (rules: " in said
