"""One conversation in every form of log that is read, as each agent would write it.

In a turn, the user asks, a tool reads a file, a command fails with code 2, and the model answers.
The host wraps the prompt in its own context, and our hooks add to the prompt and to the failure.
"""

import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import zstandard

from .agent_logs import START, id_of, stamp, write_lines
from .hosts import write
from .opencode import VERSION_1

SESSION = "0f0e0d0c-0b0a-4908-8706-050403020100"
TASK = "1767323045000"
HINT = "<mnemolog-memory>a hint</mnemolog-memory>"
CONTEXT = "host context"
CODE, CURSOR = ".config/Code/User", ".config/Cursor/User"


@dataclass
class Turn:
    n: int
    cwd: str

    def __post_init__(self):
        self.prompt, self.answer = f"question {self.n}", f"answer {self.n}"
        self.hinted = f"{self.prompt}\n{HINT}"
        self.name, self.command = f"file{self.n}.py", f"make test{self.n}"
        self.file, self.content = f"{self.cwd}/{self.name}", f"content {self.n}"
        self.read, self.run = f"read{self.n}", f"run{self.n}"
        self.time, self.ms = stamp(60 * self.n), int(START.timestamp() + 60 * self.n) * 1000

    def failure(self, before="", after=""):
        return f"{before}broken {self.n}{after}\n{HINT}"

    def numbered(self, records, name, **common):
        return [{name: id_of(self.n, i), **common, **each} for i, each in enumerate(records)]


@dataclass
class Form:
    agent: str
    turn: Callable
    """Gives a turn's records."""
    save: Callable
    """Writes a log of those records into a home, for a working folder, and returns its file."""
    unknown: object
    """A record of a kind that no reader knows."""
    has_results: bool = True
    has_failures: bool = True

    def write(self, home, cwd, numbers, *, with_unknown=False):
        first, *rest = [self.turn(Turn(n, str(cwd))) for n in numbers]
        records = [*first, *[self.unknown] * with_unknown, *(r for turn in rest for r in turn)]
        return self.save(home, str(cwd), records)


def text(words):
    return {"type": "text", "text": words}


def use(id, name, arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def result(id, content, **more):
    return {"type": "tool_result", "tool_use_id": id, "content": content, **more}


def said(role, *content):
    return {"role": role, "content": [*content]}


def save_json(path, value):
    return write(path, json.dumps(value))


def save_rows(path, schema, **tables):
    """Replaces each table's rows, as an agent's own connection would."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        schema = re.sub("CREATE TABLE(?! IF)", "CREATE TABLE IF NOT EXISTS", schema)
        database.executescript(f"PRAGMA synchronous=OFF; PRAGMA journal_mode=WAL; {schema}")
        for table, rows in tables.items():
            database.execute(f"DELETE FROM {table}")
            for row in rows:
                values = [json.dumps(v) if isinstance(v, dict | list) else v for v in row]
                database.execute(
                    f"REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", values
                )
    return path


def lines_at(name, header=None):
    def save(home, cwd, records):
        return write_lines(home / name, [*([header(cwd)] if header else []), *records])

    return save


def claude(t):
    messages = [
        said("user", text(f"<system-reminder>{CONTEXT}</system-reminder>"), text(t.hinted)),
        said("assistant", use(t.read, "Read", {"file_path": t.name})),
        said("user", result(t.read, t.content)),
        said("assistant", use(t.run, "Bash", {"command": t.command})),
        said("user", result(t.run, t.failure("Exit code 2\n"), is_error=True)),
        said("assistant", text(t.answer)),
    ]
    records = [{"type": each["role"], "message": each} for each in messages]
    return t.numbered(records, "uuid", sessionId=SESSION, cwd=t.cwd, timestamp=t.time)


def codex(t):
    def call(id, command):
        arguments = json.dumps({"cmd": command})
        return {"type": "function_call", "call_id": id, "name": "exec", "arguments": arguments}

    context = text(f"<environment_context>{CONTEXT}</environment_context>")
    items = [
        {"type": "message", **said("user", context, text(t.hinted))},
        call(t.read, f"cat {t.name}"),
        {"type": "function_call_output", "call_id": t.read, "output": t.content},
        call(t.run, t.command),
        {"type": "function_call_output", "call_id": t.run, "output": t.failure("Exit code: 2\n")},
        {"type": "message", **said("assistant", text(t.answer))},
    ]
    start = {"type": "event_msg", "payload": {"type": "task_started", "turn_id": id_of(t.n)}}
    return [start, *({"type": "response_item", "timestamp": t.time, "payload": i} for i in items)]


def pi(t):
    def call(id, name, arguments):
        return said(
            "assistant", {"type": "toolCall", "id": id, "name": name, "arguments": arguments}
        )

    failure = text(t.failure(after="\nCommand exited with code 2"))
    messages = [
        said("user", text(f'<skill name="s">{CONTEXT}</skill>\n{t.hinted}')),
        call(t.read, "read", {"path": t.name}),
        said("toolResult", text(t.content)) | {"toolCallId": t.read},
        call(t.run, "bash", {"command": t.command}),
        said("toolResult", failure) | {"toolCallId": t.run, "isError": True},
        said("assistant", text(t.answer)),
    ]
    return t.numbered([{"message": m} for m in messages], "id", type="message", timestamp=t.time)


def function_parts(t):
    """The prompt's parts, and each call with its response."""

    def pair(id, name, arguments, output):
        response = {"id": id, "name": name, "response": {"output": output}}
        return {"id": id, "name": name, "args": arguments}, {"functionResponse": response}

    prompt = [{"text": t.hinted}, {"text": f"--- Content from referenced files ---\n{CONTEXT}"}]
    failure = f"broken {t.n}\nExit Code: 2\n\n<hook_context>{HINT}</hook_context>"
    return prompt, [
        pair(t.read, "read_file", {"file_path": t.name}, t.content),
        pair(t.run, "run_shell_command", {"command": t.command}, failure),
    ]


def gemini(t):
    prompt, pairs = function_parts(t)
    calls = [call | {"result": [response], "status": "success"} for call, response in pairs]
    records = [{"type": "user", "content": prompt}, {"type": "gemini", "toolCalls": calls}]
    return t.numbered([*records, {"type": "gemini", "content": t.answer}], "id", timestamp=t.time)


def save_gemini(home, cwd, records, suffix=".jsonl"):
    write(home / ".gemini/tmp/w/.project_root", cwd)
    path, header = home / f".gemini/tmp/w/chats/session-1{suffix}", {"sessionId": SESSION}
    if suffix == ".json":
        return save_json(path, header | {"messages": records})
    return write_lines(path, [header, *records])


def qwen(t):
    prompt, pairs = function_parts(t)
    records = [("user", prompt)]
    for call, response in pairs:
        records += [("assistant", [{"functionCall": call}]), ("tool_result", [response])]
    records.append(("assistant", [{"text": t.answer}]))
    records = [{"type": kind, "message": {"parts": parts}} for kind, parts in records]
    return t.numbered(records, "uuid", sessionId=SESSION, cwd=t.cwd, timestamp=t.time)


def opencode(t):
    def tool(id, name, arguments, output, **more):
        state = {"status": "completed", "input": arguments, "output": output, **more}
        return {"type": "tool", "tool": name, "callID": id, "state": state}

    read = tool(t.read, "read", {"filePath": t.name}, t.content)
    run = tool(t.run, "bash", {"command": t.command}, t.failure(), metadata={"exit": 2})
    return [
        {
            "role": "user",
            "at": t.ms,
            "parts": [text(t.hinted), text(CONTEXT) | {"synthetic": True}],
        },
        {"role": "assistant", "at": t.ms + 1, "parts": [read, run, text(t.answer)]},
    ]


def save_opencode(home, cwd, records, name="opencode", session=SESSION):
    messages, parts, at = [], [], 0
    for record in records:
        at = record.get("at", at + 1)
        info = {"role": record["role"], "time": {"created": at, "completed": at}}
        messages.append((f"m{at}", session, at, at, info))
        own = enumerate(record.get("parts", []))
        parts += [(f"p{at}-{n}", f"m{at}", session, at, at, part) for n, part in own]
    path, about = home / f".local/share/{name}/{name}.db", [(session, None, cwd, "", 1, 1)]
    return save_rows(path, VERSION_1, session=about, message=messages, part=parts)


def copilot(t):
    def call(id, name, arguments):
        request = {"toolCallId": id, "name": name, "arguments": arguments}
        return "assistant.message", {"content": "", "toolRequests": [request]}

    def done(id, output):
        data = {"toolCallId": id, "success": True, "result": {"content": output}}
        return "tool.execution_complete", data

    events = [
        ("user.message", {"content": t.hinted, "transformedContent": f"{CONTEXT} {t.prompt}"}),
        ("user.message", {"content": CONTEXT, "source": "skill-pdf"}),
        call(t.read, "view", {"path": t.name}),
        ("tool.execution_start", {"toolCallId": t.read, "arguments": {"path": t.name}}),
        done(t.read, t.content),
        call(t.run, "bash", json.dumps({"command": t.command})),
        done(t.run, t.failure(after="\n<exited with exit code 2>")),
        ("assistant.message", {"content": t.answer}),
    ]
    return t.numbered([{"type": k, "data": data} for k, data in events], "id", timestamp=t.time)


def copilot_header(cwd):
    return {"type": "session.start", "data": {"sessionId": SESSION, "context": {"cwd": cwd}}}


def vscode(t):
    def tool(id, name, **more):
        return {"kind": "toolInvocationSerialized", "toolCallId": id, "toolId": name, **more}

    shown = {"value": "Read it", "uris": {"u": {"scheme": "file", "path": t.file}}}
    terminal = {
        "commandLine": {"original": t.command},
        "terminalCommandOutput": {"text": t.failure()},
        "terminalCommandState": {"exitCode": 2},
    }
    details = {"output": [{"isText": True, "value": t.content}]}
    response = [
        {"kind": "mcpServersStarting"},
        tool(t.read, "copilot_readFile", pastTenseMessage=shown, resultDetails=details),
        tool(t.run, "run_in_terminal", toolSpecificData=terminal),
        {"value": t.answer[:3]},
        {"value": t.answer[3:]},
    ]
    ending = {"metadata": {"renderedUserMessage": [{"text": CONTEXT}]}}
    request = {"timestamp": t.ms, "message": {"text": t.hinted}, "response": response}
    return [request | {"result": ending}]


def window(home, cwd, user=CODE):
    storage = home / user / "workspaceStorage/a1"
    save_json(storage / "workspace.json", {"folder": Path(cwd).as_uri()})
    return storage


def save_vscode_document(home, cwd, requests):
    return save_json(window(home, cwd) / f"chatSessions/{SESSION}.json", {"requests": requests})


def save_vscode_changes(home, cwd, requests):
    changes = [{"kind": 0, "v": {"requests": []}}]
    for n, request in enumerate(requests):
        response = ["requests", n, "response"]
        changes += [
            {"kind": 2, "k": ["requests"], "v": [request | {"response": [], "result": None}]},
            {"kind": 2, "k": response, "v": [{"value": "half a wo"}]},
            {"kind": 2, "k": response, "i": 0, "v": request.get("response")},
            {"kind": 1, "k": ["requests", n, "result"], "v": request.get("result")},
        ]
    return write_lines(window(home, cwd) / f"chatSessions/{SESSION}.jsonl", changes)


def vscode_transcript(t):
    return [each for each in copilot(t) if each["type"] != "tool.execution_complete"]


def save_vscode_transcript(home, cwd, events):
    path = window(home, cwd) / f"GitHub.copilot-chat/transcripts/{SESSION}.jsonl"
    return write_lines(path, events)


def cursor_prompt(t):
    time = f"<timestamp>Friday, Jan 2, 2026, 8:{34 + t.n} AM (UTC+5:30)</timestamp>"
    files = f"<attached_files>{CONTEXT}</attached_files>"
    return said("user", text(f"{time}\n{files}\n<user_query>\n{t.hinted}\n</user_query>"))


def cursor_transcript(t):
    messages = [
        cursor_prompt(t),
        said("assistant", text("[REDACTED]"), use(None, "Read", {"path": t.name})),
        said("assistant", use(None, "Shell", {"command": t.command})),
        said("assistant", text(f"{t.answer}\n\n[REDACTED]")),
    ]
    return [{"type": "turn_ended"}, *({"role": m["role"], "message": m} for m in messages)]


def save_cursor_transcript(home, cwd, records):
    project = home / ".cursor/projects" / re.sub("[^A-Za-z0-9]+", "-", cwd).strip("-")
    return write_lines(project / f"agent-transcripts/{SESSION}/{SESSION}.jsonl", records)


def cursor_store(t):
    def pair(id, name, arguments, output):
        common = {"toolCallId": id, "toolName": name}
        yield said("assistant", {"type": "tool-call", "args": arguments, **common})
        yield said("tool", {"type": "tool-result", "result": output, **common})

    return [
        {"role": "user", "content": f"<user_info>{CONTEXT}</user_info>"},
        cursor_prompt(t),
        *pair(t.read, "Read", {"path": t.name}, t.content),
        *pair(t.run, "Shell", {"command": t.command}, t.failure("Exit code: 2\n")),
        said("assistant", {"type": "redacted-reasoning"}, text(t.answer)),
    ]


def save_cursor_store(home, cwd, records):
    blobs, uri = [json.dumps(each).encode() for each in records], Path(cwd).as_uri().encode()
    root = b"".join(b"\x0a\x20" + sha256(blob).digest() for blob in blobs)
    root += b"\x50\x01\x4a" + bytes([len(uri) % 128 + 128, len(uri) // 128]) + uri
    about = json.dumps({"agentId": SESSION, "latestRootBlobId": sha256(root).hexdigest()})
    return save_rows(
        home / f".cursor/chats/a1/{SESSION}/store.db",
        "CREATE TABLE blobs (id TEXT PRIMARY KEY, data); CREATE TABLE meta (key, value)",
        blobs=[(sha256(blob).hexdigest(), blob) for blob in (*blobs, root)],
        meta=[("0", about.encode().hex())],
    )


def cursor_editor(t):
    def tool(id, name, arguments, result):
        data = {"name": name, "rawArgs": json.dumps(arguments), "result": json.dumps(result)}
        return {"type": 2, "toolFormerData": data | {"toolCallId": id, "status": "completed"}}

    failure = {"output": t.failure(), "exitCodeV2": 2}
    bubbles = [
        {"type": 1, "text": t.hinted, "attachedCodeChunks": [CONTEXT]},
        tool(t.read, "read_file", {"target_file": t.name}, {"contents": t.content}),
        tool(t.run, "run_terminal_cmd", {"command": t.command}, failure),
        {"type": 2, "text": t.answer},
    ]
    return t.numbered(bubbles, "bubbleId", createdAt=t.time)


def save_cursor_editor(home, cwd, bubbles, **about):
    headers = [{"bubbleId": each.get("bubbleId")} for each in bubbles]
    chat = {"fullConversationHeadersOnly": headers, "workspaceIdentifier": {"uri": {"fsPath": cwd}}}
    rows = [(f"bubbleId:{SESSION}:{each.get('bubbleId')}", each) for each in bubbles]
    return save_rows(
        home / CURSOR / "globalStorage/state.vscdb",
        "CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value BLOB)",
        cursorDiskKV=[
            *rows,
            ("composerData:empty", None),
            (f"composerData:{SESSION}", chat | about),
        ],
    )


def cline(t):
    failure = [{"query": t.command, "result": f"broken {t.n}", "success": False}]
    failure[0]["error"] = f"Command exited with code 2\n{HINT}"
    file = {"type": "file", "path": "notes.md", "content": CONTEXT}
    messages = [
        said("user", text(f'<user_input mode="act">{t.hinted}</user_input>'), file),
        said("assistant", use(t.read, "read_files", {"files": [{"path": t.name}]})),
        said("user", result(t.read, json.dumps({"query": t.name, "result": t.content}))),
        said("assistant", use(t.run, "run_commands", {"commands": [t.command]})),
        said("user", result(t.run, failure)),
        said("assistant", text(t.answer)),
    ]
    return t.numbered(messages, "id", ts=t.ms)


def save_cline(home, cwd, messages, session=TASK, **about):
    folder = home / ".cline/data/sessions" / session
    save_json(folder / f"{session}.json", {"cwd": cwd, "metadata": about})
    return save_json(folder / f"{session}.messages.json", {"messages": messages})


def details(t):
    folder = f"# Current Workspace Directory ({t.cwd}) Files"
    return text(f"<environment_details>\n{CONTEXT}\n{folder}\n</environment_details>")


def task(t):
    messages = [
        said("user", text(f"<user_message>\n{t.hinted}\n</user_message>"), details(t)),
        said("assistant", use(t.read, "read_file", {"path": t.name})),
        said("user", result(t.read, t.content), details(t)),
        said("assistant", use(t.run, "execute_command", {"command": t.command})),
        said("user", result(t.run, [text(t.failure("Exit code: 2\n"))])),
        said("assistant", text(t.answer)),
    ]
    return [each | {"ts": t.ms} for each in messages]


def task_in_xml(t):
    run = f"<execute_command>\n<command>{t.command}</command>\n</execute_command>"
    heading = f"[execute_command for '{t.command}'] Result:\n"
    return [
        said("user", text(f"<task>\n{t.hinted}\n</task>"), details(t)),
        said("assistant", text(f"<read_file>\n<path>{t.name}</path>\n</read_file>")),
        said("user", text(f"[read_file for '{t.name}'] Result:"), text(t.content), details(t)),
        said("assistant", text(run)),
        said("user", text(t.failure(f"{heading}Command failed with exit code 2.\n"))),
        said("assistant", text(t.answer)),
    ]


def tasks_of(extension, user=CODE):
    name = f"{user}/globalStorage/{extension}/tasks/{TASK}/api_conversation_history.json"
    return lambda home, cwd, records: save_json(home / name, records)


def goose(t):
    def pair(id, name, arguments, output, **more):
        call = {"status": "success", "value": {"name": name, "arguments": arguments}}
        ending = {"status": "success", "value": {"content": [text(output)] * 2, **more}}
        yield said("assistant", {"type": "toolRequest", "id": id, "toolCall": call})
        yield said("user", {"type": "toolResponse", "id": id, "toolResult": ending})

    failure = t.failure(after="\nCommand exited with code 2")
    messages = [
        said("user", text(t.hinted)),
        said("user", text(CONTEXT)) | {"metadata": {"userVisible": False}},
        *pair(t.read, "text_editor", {"path": t.name}, t.content),
        *pair(t.run, "shell", {"command": t.command}, failure, isError=True),
        said("assistant", text(t.answer)),
    ]
    return t.numbered(messages, "id", created=t.ms // 1000)


def save_goose(home, cwd, records, sessions=("20260102_1",)):
    names = ("id", "role", "content", "created", "metadata")
    rows = [(None, id, *map(each.get, names)) for id in sessions for each in records]
    return save_rows(
        home / ".local/share/goose/sessions/sessions.db",
        """CREATE TABLE sessions (id TEXT PRIMARY KEY, working_dir, created_at, updated_at);
        CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id, message_id, role,
            content_json, created_timestamp, metadata_json)""",
        sessions=[(id, cwd, stamp(n), stamp(1000 - n)) for n, id in enumerate(sessions)],
        messages=rows,
    )


def zed_tools(t):
    uses = [
        {"id": t.read, "name": "read_file", "input": {"path": f"{Path(t.cwd).name}/{t.name}"}},
        {"id": t.run, "name": "terminal", "input": {"command": t.command}},
    ]
    failure = t.failure("Command failed with exit code 2.\n")
    return uses, [
        {"tool_use_id": t.read, "is_error": False, "content": {"Text": t.content}},
        {"tool_use_id": t.run, "is_error": False, "content": [{"Text": failure}]},
    ]


def zed(t):
    uses, results = zed_tools(t)
    steps = [
        {"Agent": {"content": [{"ToolUse": use}], "tool_results": {use["id"]: result}}}
        for use, result in zip(uses, results, strict=True)
    ]
    prompt = {"User": {"content": [{"Text": t.hinted}, {"Mention": {"content": CONTEXT}}]}}
    return [prompt, *steps, "Resume", {"Agent": {"content": [{"Text": t.answer}]}}]


def old_zed(t):
    steps = [
        {"role": "assistant", "tool_uses": [use], "tool_results": [result]}
        for use, result in zip(*zed_tools(t), strict=True)
    ]
    prompt = {"role": "user", "segments": [text(t.hinted)], "context": CONTEXT}
    return [prompt, *steps, {"role": "assistant", "segments": [text(t.answer)]}]


def save_zed(home, cwd, messages, folder=".local/share/zed"):
    data = zstandard.compress(json.dumps({"messages": messages}).encode())
    saved = stamp(sum(data))
    return save_rows(
        home / folder / "threads/threads.db",
        "CREATE TABLE threads (id TEXT PRIMARY KEY, updated_at, data_type, data, folder_paths)",
        threads=[(SESSION, saved, "zstd", data, cwd)],
    )


def save_old_zed(home, cwd, messages):
    snapshot = {"worktree_snapshots": [{"worktree_path": cwd}]}
    thread = {"messages": messages, "initial_project_snapshot": snapshot}
    return save_rows(
        home / "Library/Application Support/Zed/threads/threads.db",
        "CREATE TABLE threads (id TEXT PRIMARY KEY, updated_at, data_type, data)",
        threads=[(SESSION, stamp(sum(json.dumps(thread).encode())), "json", thread)],
    )


def aider(t):
    return [
        f"\n# aider chat started at 2026-01-02 03:0{t.n}:05\n\n> {CONTEXT}  ",
        f"\n#### {t.prompt}  \n#### {HINT}  ",
        f"> Applied edit to {t.name}  \n> {t.content}  \n> Running {t.command}  \n> broken {t.n}  ",
        f"\n{t.answer}\n",
    ]


def save_aider(home, cwd, records):
    return write(Path(cwd, ".aider.chat.history.md"), "\n".join(records) + "\n")


ALIEN = said("oracle", text("foretold"))
ALIEN_EVENT = {"type": "oracle.message", "data": {"content": "foretold"}}

FORMS = {
    "claude": Form(
        "claude",
        claude,
        lines_at(f".claude/projects/-w/{SESSION}.jsonl"),
        {"type": "oracle", "message": ALIEN},
    ),
    "codex": Form(
        "codex",
        codex,
        lines_at(
            ".codex/sessions/rollout.jsonl",
            lambda cwd: {"type": "session_meta", "payload": {"id": SESSION, "cwd": cwd}},
        ),
        {"type": "oracle", "payload": ALIEN},
    ),
    "opencode": Form("opencode", opencode, save_opencode, ALIEN),
    "pi": Form(
        "pi",
        pi,
        lines_at(
            ".pi/agent/sessions/w/s.jsonl",
            lambda cwd: {"type": "session", "id": SESSION, "cwd": cwd},
        ),
        {"type": "message", "message": ALIEN},
    ),
    "gemini": Form("gemini", gemini, save_gemini, {"id": "x", "type": "oracle"}),
    "gemini document": Form(
        "gemini", gemini, lambda *log: save_gemini(*log, ".json"), {"id": "x", "type": "oracle"}
    ),
    "cursor transcript": Form(
        "cursor", cursor_transcript, save_cursor_transcript, ALIEN, False, False
    ),
    "cursor store": Form("cursor", cursor_store, save_cursor_store, ALIEN),
    "cursor editor": Form("cursor", cursor_editor, save_cursor_editor, {"type": 9}),
    "copilot": Form(
        "copilot",
        copilot,
        lines_at(f".copilot/session-state/{SESSION}/events.jsonl", copilot_header),
        ALIEN_EVENT,
    ),
    "vscode changes": Form("vscode", vscode, save_vscode_changes, ALIEN),
    "vscode document": Form("vscode", vscode, save_vscode_document, ALIEN),
    "vscode transcript": Form(
        "vscode", vscode_transcript, save_vscode_transcript, ALIEN_EVENT, False, False
    ),
    "cline": Form("cline", cline, save_cline, ALIEN),
    "cline task": Form("cline", task_in_xml, tasks_of("saoudrizwan.claude-dev"), ALIEN),
    "roo": Form(
        "roo",
        task,
        tasks_of("rooveterinaryinc.roo-cline", "Library/Application Support/Cursor/User"),
        ALIEN,
    ),
    "kilo": Form("kilo", opencode, lambda *log: save_opencode(*log, "kilo"), ALIEN),
    "kilo task": Form("kilo", task, tasks_of("kilocode.kilo-code"), ALIEN),
    "goose": Form("goose", goose, save_goose, ALIEN),
    "goose file": Form(
        "goose",
        goose,
        lines_at(".local/share/goose/sessions/20260102_1.jsonl", lambda cwd: {"working_dir": cwd}),
        ALIEN,
    ),
    "qwen": Form(
        "qwen", qwen, lines_at(f".qwen/projects/-w/chats/{SESSION}.jsonl"), {"type": "oracle"}
    ),
    "aider": Form("aider", aider, save_aider, None, has_failures=False),
    "zed": Form("zed", zed, save_zed, {"Oracle": {}}),
    "zed before 0.3": Form("zed", old_zed, save_old_zed, ALIEN),
}
