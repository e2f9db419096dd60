"""One conversation for each agent, with an edit that works and a command that fails."""

import json

from support.agent_logs import (
    START,
    claude_records,
    codex_item,
    codex_records,
    id_of,
    stamp,
    write_lines,
)

EDIT = {"file_path": "/w/a.py", "old_string": "mango", "new_string": "papaya", "all": True}
COMMAND = {"command": "make quince"}
SESSIONS = ("claude-s", "codex-s", "pi-s", "gemini-s", "opencode-s")


def claude_log(home, session, records):
    return write_lines(home / f".claude/projects/-w/{session}.jsonl", records)


def _claude(home):
    steps = [("user", "fix it"), ("call", "Edit", EDIT), ("result", "edited")]
    steps += [("call", "Bash", COMMAND), ("result", "Exit code 2\nno rule")]
    records = claude_records("claude-s", steps)
    details = [{"id": "c1"}, {"tool_use_id": "c1"}, {"id": "c2"}]
    details.append({"tool_use_id": "c2", "is_error": True})
    for record, detail in zip(records[1:], details, strict=True):
        record["message"]["content"][0] |= detail
    claude_log(home, "claude-s", records)


def _codex(home):
    wrapped = json.dumps({"output": "edited", "metadata": {"exit_code": 0}})
    items = [
        codex_item("function_call", name="Edit", call_id="c1", arguments=json.dumps(EDIT)),
        codex_item("function_call_output", call_id="c1", output=wrapped),
        codex_item("function_call", name="Bash", call_id="c2", arguments=json.dumps(COMMAND)),
        codex_item("function_call_output", call_id="c2", output="Exit code: 2\nOutput:\nno rule"),
    ]
    records = codex_records("codex-s", [("user", "fix it")]) + items
    write_lines(home / ".codex/sessions/rollout-codex-s.jsonl", records)


def _pi(home):
    def call(id, name, arguments):
        block = {"type": "toolCall", "id": id, "name": name, "arguments": arguments}
        return {"role": "assistant", "content": [block]}

    def result(id, text, failed):
        return {"role": "toolResult", "toolCallId": id, "content": text, "isError": failed}

    messages = [{"role": "user", "content": "fix it"}, call("c1", "Edit", EDIT)]
    messages += [result("c1", "edited", False), call("c2", "Bash", COMMAND)]
    messages.append(result("c2", "no rule\n\nCommand exited with code 2", True))
    entries = [
        {"type": "message", "id": f"{n:08x}", "timestamp": stamp(n), "message": message}
        for n, message in enumerate(messages)
    ]
    header = {"type": "session", "id": "pi-s", "cwd": "/w"}
    write_lines(home / ".pi/agent/sessions/--w--/pi-s.jsonl", [header, *entries])


def _gemini(home):
    def call(id, name, arguments, output):
        result = [{"functionResponse": {"id": id, "response": {"output": output}}}]
        return {"id": id, "name": name, "args": arguments, "status": "success", "result": result}

    calls = [call("c1", "Edit", EDIT, "edited")]
    calls.append(call("c2", "run_shell_command", COMMAND, "no rule\nExit Code: 2\nSignal: (none)"))
    records = [
        {"sessionId": "gemini-s"},
        {"id": "m1", "type": "user", "timestamp": stamp(0), "content": "fix it"},
        {"id": "m2", "type": "gemini", "timestamp": stamp(1), "toolCalls": calls},
    ]
    write_lines(home / ".gemini/tmp/w/chats/gemini-s.jsonl", records)


def _opencode(home):
    def tool(id, name, arguments, output, **metadata):
        state = {"status": "completed", "input": arguments, "output": output, "metadata": metadata}
        return {"type": "tool", "tool": name, "callID": id, "state": state}

    def message(role, *parts):
        at = START.timestamp() * 1000
        info = {"id": role, "role": role, "time": {"created": at, "completed": at}}
        return {"info": info, "parts": parts}

    tools = tool("c1", "Edit", EDIT, "edited"), tool("c2", "Bash", COMMAND, "no rule", exit=2.0)
    messages = [message("user", {"type": "text", "text": "fix it"}), message("assistant", *tools)]
    export = {"info": {"id": "opencode-s", "directory": "/w"}, "messages": messages}
    write_lines(home / ".local/share/opencode/exports/opencode-s.json", [export])


def write_tool_logs(home):
    for write in (_claude, _codex, _pi, _gemini, _opencode):
        write(home)


def queue(operation, content=None, second=30):
    record = {"type": "queue-operation", "operation": operation, "timestamp": stamp(second)}
    return record | ({"content": content} if content else {})


def summary(text, session):
    return {"type": "summary", "summary": text, "leafUuid": id_of(session, None, 0)}


def write_odd_logs(home):
    """What format 1 filed wrongly, and conversations of which a part is to be erased."""

    def log(session, *steps, before=(), after=(), agent=None):
        records = claude_records(session, steps, agent=agent)
        claude_log(home, session, [*before, *records, *after])

    log("first", ("user", "tune the cache"))
    log("second", ("user", "write the exporter"), before=[summary("Lychee tuning", "first")])
    output = "<bash-stdout>FAILED test_fig</bash-stdout><bash-stderr></bash-stderr>"
    log("shell", ("user", "<bash-input>make test</bash-input>"), ("user", output), ("user", "why?"))
    log("warm", ("user", "Warmup"), agent="a1")
    log("queued", ("user", "add a toggle"), after=[queue("enqueue", "keep teal"), queue("remove")])
    log("dropped", ("user", "about guava"), ("call", "Read", {"path": "guava.py"}))
    log("third", ("user", "sort the rows"))
    log(
        "erased",
        ("user", "hello"),
        ("call", "Write", {"content": "call Mara"}),
        ("call", "Set", {"owners": {"Mara": "billing"}}),
        ("call", "Read", {"path": "b.py"}),
        before=[summary("Rows for Mara", "third")],
        after=[queue("enqueue", "ask Mara"), queue("remove")],
    )
