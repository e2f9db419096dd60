"""One record of a sound log is changed anywhere in its tree. The others must still be read."""

import copy
import json
import os
import sqlite3

import msgspec
import pytest
from hypothesis import reject
from hypothesis import strategies as st

from mnemolog.commands.transcripts.readers import claude, codex, gemini, opencode, pi
from mnemolog.commands.transcripts.readers.protocol import Conversation, Message
from support.agent_logs import claude_records, codex_records, stamp, write_lines
from support.fuzzing import ODD_TEXTS, fuzz, json_values
from support.log_forms import FORMS, Turn
from support.opencode import VERSION_1, VERSION_2, Database, text, tool
from support.reading import Follower, batches_of, logs_of, messages_in

FIRST, LAST = "the first thing said", "the last thing said"
CALL = {"file_path": "a.py", "command": ["sh", "cat b.py"], "workdir": "src"}
STEPS = [
    ("user", FIRST),
    ("user", "go on"),
    ("reasoning", "look"),
    ("call", "Read", CALL),
    ("result", "one"),
    ("assistant", "done"),
    ("summary", "so far"),
    ("user", LAST),
]


def pi_records():
    call = {"type": "toolCall", "name": "read", "arguments": CALL}
    messages = [
        {"role": "user", "content": FIRST},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "hm"}, call]},
        {"role": "toolResult", "content": [text("one")]},
        {"role": "bashExecution", "command": "ls", "output": "a.py"},
        {"role": "user", "content": LAST},
    ]
    return [{"type": "session", "id": "s", "cwd": "/w"}] + [
        {"type": "message", "id": f"{n:08x}", "timestamp": stamp(n), "message": message}
        for n, message in enumerate(messages)
    ]


def gemini_records():
    response = {"functionResponse": {"id": "c1", "response": {"output": "one"}}}
    call = {"id": "c1", "name": "Read", "args": CALL, "result": [response]}
    reply = {"id": "m2", "type": "gemini", "thoughts": [{"subject": "hm"}], "toolCalls": [call]}
    return [
        {"sessionId": "s"},
        {"id": "m1", "type": "user", "timestamp": stamp(0), "content": [{"text": FIRST}]},
        reply | {"timestamp": stamp(1), "content": "done"},
        {"$set": {"messages": [reply], "summary": "Reading"}},
        {"id": "m3", "type": "user", "content": LAST},
    ]


LOGS = {
    "claude": (claude, ".claude/projects/-w", claude_records("s", STEPS)),
    "codex": (codex, ".codex/sessions", codex_records("s", STEPS)),
    "codex paginated": (codex, ".codex/sessions", codex_records("s", STEPS, paginated=True)),
    "pi": (pi, ".pi/agent/sessions/--w--", pi_records()),
    "gemini": (gemini, ".gemini/tmp/w/chats", gemini_records()),
}


def places(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def mutants(records, indexes):
    """An index and that record with a node or two replaced, dropped or given another key."""
    nodes = [node for record in records for node in places(record)]
    keys = st.sampled_from(sorted({k for path, _ in nodes for k in path if isinstance(k, str)}))
    texts = ODD_TEXTS | st.sampled_from(["\ud83d", "0001-01-01T00:00+23:59", "9999-12-31T23:59-23"])
    borrowed = [node for _, node in nodes if FIRST not in str(node) and LAST not in str(node)]
    values = json_values(texts, keys) | st.sampled_from(borrowed).map(copy.deepcopy)

    @st.composite
    def mutant(draw):
        index = draw(st.sampled_from(indexes))
        root = [copy.deepcopy(records[index])]
        for _ in range(draw(st.integers(1, 3))):
            *path, last = draw(st.sampled_from([path for path, _ in places(root[0], (0,))]))
            parent = root
            for key in path:
                parent = parent[key]
            change = draw(st.sampled_from(["replace", "drop", "add"]))
            if change == "drop" and path:
                del parent[last]
            else:
                adding = change == "add" and isinstance(parent, dict)
                parent[draw(keys) if adding else last] = draw(values)
        return index, root[0]

    return mutant()


def check(batches):
    """Both good lines are there, and all that was read has the types that the ledger needs."""
    messages = messages_in(batches)
    assert {FIRST, LAST} <= {message.text for message in messages}
    assert all(message.text.strip() for message in messages)
    read = (messages, [batch.conversation for batch in batches])
    shape = tuple[list[Message], list[Conversation | None]]
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(read), type=shape) == read


@pytest.mark.parametrize("agent", LOGS)
def test_a_changed_or_torn_line_costs_no_other_line(request, scratch_home, agent):
    reader, folder, records = LOGS[agent]
    path = scratch_home / folder / "log.jsonl"
    others = [n for n, each in enumerate(records) if FIRST not in str(each)]
    others = [n for n in others if LAST not in str(records[n])]

    @fuzz(request, 60, mutants(records, others), st.none() | st.none() | st.integers(1, 200))
    def _(mutant, torn_at):
        index, record = mutant
        write_lines(path, records[:index])
        with path.open("a") as log:
            log.write(json.dumps(record)[:torn_at] + "\n")
        early = batches_of(reader, scratch_home, path)
        write_lines(path, records[index + 1 :], "a")
        check(batches_of(reader, scratch_home, path))
        check(early + batches_of(reader, scratch_home, path, early[-1].cursor if early else None))


def opencode_batches():
    (source,) = logs_of(opencode, os.environ).sources
    return list(opencode.read(source, None))


@pytest.mark.parametrize("version", [1, 2])
def test_a_changed_opencode_row_costs_no_other_row(request, scratch_home, version):
    path = scratch_home / ".local/share/opencode/opencode.db"
    store = Database(path, VERSION_1 if version == 1 else VERSION_2)
    store.session(table="session" if version == 1 else "session_v2")
    parts = [text("done"), {"type": "reasoning", "text": "hm"}, tool("completed", output="one")]
    times = {"created": store.start + 2, "completed": store.start + 2}
    records = [{"role": "assistant", "time": times, "content": parts}, *parts]
    for number, said in ((1, FIRST), (3, LAST)):
        if version == 1:
            store.say(number, "user", text(said))
        else:
            store.say_2(number, "user", text=said)
    kinds = st.sampled_from(["assistant", "user", "shell", "compaction", "synthetic"])

    @fuzz(request, 40, mutants(records, range(4 if version == 1 else 1)), kinds)
    def _(mutant, kind):
        index, record = mutant
        info, part = (records[0], record) if index else (record, parts[2])
        when = (store.start + 2, store.now)
        if version == 1:
            store.put("message", "s-m002", "s", *when, json.dumps(info))
            store.put("part", "s-m002-p0", "s-m002", "s", *when, json.dumps(part))
        else:
            store.put("session_message", "s-m002", "s", kind, 2, *when, json.dumps(info))
        check(opencode_batches())


@pytest.mark.parametrize("name", [name for name in FORMS if name not in (*LOGS, "aider")])
def test_a_changed_record_of_any_form_costs_no_other_turn(request, scratch_home, name):
    form, cwd = FORMS[name], str(scratch_home)
    before, records, after = (form.turn(Turn(n, cwd)) for n in (1, 2, 3))

    @fuzz(request, 15, mutants(records, range(len(records))))
    def _(mutant):
        index, record = mutant
        changed = [*before, *records[:index], record, *records[index + 1 :], *after]
        try:
            form.save(scratch_home, cwd, changed)
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError, sqlite3.Error):
            reject()  # The agent could not have saved it either.
        messages = (follower := Follower(form.agent)).news()
        assert {"question 1", "answer 3"} <= {message.text for message in messages}
        read, shape = (messages, follower.conversation), tuple[list[Message], Conversation]
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(read), type=shape) == read
