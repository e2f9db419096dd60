"""Each agent's format, and its traps."""

import json
import shutil

import pytest
import zstandard

from mnemolog.commands.transcripts.readers import claude, codex, gemini, pi
from mnemolog.commands.transcripts.readers.protocol import Conversation, UnreadableLog
from support.agent_logs import (
    START,
    claude_records,
    claude_session,
    codex_event,
    codex_item,
    codex_message,
    codex_records,
    codex_session,
    id_of,
    stamp,
    write_lines,
)
from support.prerequisites import shared
from support.reading import (
    Follower,
    bad_lines_in,
    batches_of,
    keys_in,
    logs_of,
    messages_in,
    said,
    texts_in,
)

STEPS = [
    ("user", "ok"),
    ("reasoning", "look first"),
    ("call", "Read", {"file_path": "a.py"}),
    ("result", "one\ntwo"),
    ("assistant", "done"),
    ("user", "ok"),
    ("assistant", "done"),
]
SAID = [
    ("user", "text", "ok"),
    ("assistant", "reasoning", "look first"),
    ("assistant", "tool_call", "Read\na.py"),
    ("tool", "tool_result", "one\ntwo"),
    ("assistant", "text", "done"),
    ("user", "text", "ok"),
    ("assistant", "text", "done"),
]
FOLDERS = {
    claude: ".claude/projects/-w",
    codex: ".codex/sessions",
    pi: ".pi/agent/sessions/--w--",
    gemini: ".gemini/tmp/w/chats",
}


@pytest.fixture
def read(scratch_home):
    def read(reader, records, name="log.jsonl", cursor=None):
        path = write_lines(scratch_home / FOLDERS[reader] / name, records)
        return batches_of(reader, scratch_home, path, cursor)

    return read


@pytest.mark.parametrize(
    ("reader", "write"), [(claude, claude_session), (codex, codex_session)], ids=["claude", "codex"]
)
def test_a_session_is_read_once_with_a_key_for_each_message(scratch_home, reader, write):
    batches = batches_of(reader, scratch_home, write(scratch_home, "s1", STEPS))
    assert said(batches) == SAID
    assert len(set(keys_in(batches))) == len(SAID)
    assert batches[-1].conversation == Conversation("s1", "s1", "/w")
    first, _, call, *_ = messages_in(batches)
    assert (first.at, call.files) == (START.timestamp() * 1e6, ("/w/a.py",))
    other = batches_of(reader, scratch_home, write(scratch_home, "s2", STEPS))
    assert not set(keys_in(other)) & set(keys_in(batches))


@pytest.mark.parametrize(
    ("reader", "variable", "log"),
    [
        (claude, "CLAUDE_CONFIG_DIR", "projects/-w/s.jsonl"),
        (codex, "CODEX_HOME", "archived_sessions/rollout-s.jsonl"),
        (pi, "PI_CODING_AGENT_DIR", "sessions/--w--/s.jsonl"),
        (pi, "PI_CODING_AGENT_SESSION_DIR", "s.jsonl"),
        (gemini, "GEMINI_CLI_HOME", ".gemini/tmp/w/chats/session-s.jsonl"),
    ],
)
def test_a_variable_moves_the_store(scratch_home, reader, variable, log):
    path = write_lines(scratch_home / "elsewhere" / log, [])
    write_lines(path.with_suffix(".jsonl.tmp"), [])
    environment = {"HOME": str(scratch_home)}
    assert logs_of(reader, environment).stores == []
    findings = logs_of(reader, environment | {variable: "~/elsewhere"})
    assert [source.path for source in findings.sources] == [str(path)]
    assert len(findings.stores) == 1


def test_claude_finds_every_account_once(scratch_home):
    logs = [claude_session(scratch_home, "s1", STEPS)]
    logs.append(write_lines(scratch_home / ".claude-work/projects/-w/s2.jsonl", []))
    write_lines(logs[0].parent / "s1/subagents/journal.jsonl", [])
    (scratch_home / ".claude-link").symlink_to(scratch_home / ".claude")
    findings = logs_of(claude, {"HOME": str(scratch_home), "CLAUDE_CONFIG_DIR": "~/.claude"})
    assert [source.path for source in findings.sources] == [str(log) for log in logs]


def test_a_claude_subagent_is_a_conversation_of_its_own(scratch_home):
    path = claude_session(scratch_home, "s1", STEPS, agent="a7")
    path.with_suffix(".meta.json").write_text('{"description": "Find it"}')
    (batch,) = batches_of(claude, scratch_home, path)
    assert batch.conversation == Conversation("s1/a7", "s1", "/w", "Find it", parent="s1")


def test_claude_forks_keep_their_keys(read):
    records = claude_records("s1", STEPS)
    by_cli = [record | {"sessionId": "s2"} for record in records]
    by_sdk = [
        r | {"uuid": id_of(n), "forkedFrom": {"messageUuid": r["uuid"]}}
        for n, r in enumerate(by_cli)
    ]
    keys = keys_in(read(claude, records))
    assert keys_in(read(claude, by_cli)) == keys_in(read(claude, by_sdk)) == keys


def test_claude_tells_people_from_the_host(read):
    steps = [("user", "/loop check"), ("text", "A skill"), ("assistant", "API Error")]
    steps += [("result", "out\n<system-reminder>beware</system-reminder>"), ("summary", "so far")]
    loop, skill, error, result, summary = claude_records("s1", steps)
    queued = {"type": "queued_command", "prompt": "also this", "commandMode": "prompt"}
    records = [
        {"type": "custom-title", "customTitle": "Mine"},
        {"type": "ai-title", "aiTitle": "Guessed"},
        loop | {"isMeta": True},
        skill | {"isMeta": True},
        error | {"isApiErrorMessage": True},
        result | {"toolUseResult": "out"},
        summary,
        {"type": "attachment", "attachment": queued},
        {"type": "attachment", "attachment": queued | {"origin": {"kind": "peer"}}},
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": "x"}},
        {"type": "last-prompt", "lastPrompt": "/loop check"},
        loop | {"type": "speech"},
    ]
    batches = read(claude, records)
    assert texts_in(batches) == ["/loop check", "out", "so far", "also this"]
    assert (batches[-1].conversation.title, bad_lines_in(batches)) == ("Mine", [12])
    assert b"Mine" not in batches[-1].cursor


@pytest.mark.parametrize("origin", ["channel", "peer", "coordinator", "auto-continuation", "new"])
def test_claude_takes_no_machines_words_for_the_users(read, origin):
    output = "<bash-stdout>out</bash-stdout><bash-stderr>err</bash-stderr>"
    steps = ["typed", "sent", output, '<teammate-message from="a">done</teammate-message>']
    typed, sent, *rest = claude_records("s1", [("user", text) for text in steps])
    queued = {"type": "queue-operation", "operation": "enqueue", "content": '<channel a="b">hi'}
    records = [typed | {"origin": {"kind": "human"}}, sent | {"origin": {"kind": origin}}, queued]
    shown = [("user", "text", "typed"), ("tool", "tool_result", "out\nerr")]
    assert said(read(claude, records + rest)) == shown


def test_codex_knows_its_bookkeeping_and_keeps_a_subagents_message(read):
    records = [codex_item("additional_tools"), codex_item("configuration_update")]
    records += [{"type": "retained_context", "payload": {}}]
    records += [{"type": "inter_agent_communication", "payload": {"content": "green"}}]
    batches = read(codex, records)
    assert (said(batches), bad_lines_in(batches)) == ([("assistant", "text", "green")], [])


def test_codex_twins_are_matched_wherever_a_pass_stops(read):
    records = codex_records("t1", STEPS)
    whole = messages_in(read(codex, records))
    for stop in range(1, len(records)):
        first = read(codex, records[:stop])
        assert messages_in(first + read(codex, records, cursor=first[-1].cursor)) == whole


def test_a_codex_log_keeps_its_keys_when_migrated_and_packed(scratch_home, read):
    keys = keys_in(read(codex, codex_records("t1", STEPS)))
    path = codex_session(scratch_home, "t1", STEPS, paginated=True)
    packed, data = path.with_suffix(".jsonl.zst"), path.read_bytes()
    packed.write_bytes(zstandard.compress(data[:500]) + zstandard.compress(data[500:]))
    assert str(packed) not in [s.path for s in logs_of(codex, {"HOME": str(scratch_home)}).sources]
    path.unlink()
    batches = batches_of(codex, scratch_home, packed)
    assert (said(batches), keys_in(batches)) == (SAID, keys)
    assert batches_of(codex, scratch_home, packed, batches[-1].cursor) == []
    for damaged, cause in [(packed.read_bytes()[:-9], "cut short"), (data, "damaged")]:
        packed.write_bytes(damaged)
        with pytest.raises(UnreadableLog, match=cause):
            batches_of(codex, scratch_home, packed)


@pytest.mark.parametrize("with_turns", [True, False])
def test_a_codex_fork_shares_only_what_it_copied(read, with_turns):
    def kept(records):
        return [r for r in records if with_turns or r["payload"].get("type") != "task_started"]

    header, *own = codex_records("t2", [("user", "left")], forked_from_id="t1")
    copied = [record | {"timestamp": stamp(99)} for record in codex_records("t1", STEPS)]
    parent = read(codex, kept(codex_records("t1", [*STEPS, ("user", "right")])))
    fork = read(codex, kept([header, *copied, *own]))
    assert keys_in(fork)[:-1] == keys_in(parent)[:-1]
    assert keys_in(fork)[-1] != keys_in(parent)[-1]
    assert fork[-1].conversation == Conversation("t2", "t2", "/w")


def test_a_codex_subagent_leaves_out_its_parents_lines(read):
    header = {"session_id": "t1", "parent_thread_id": "t1", "subagent_history_start_ordinal": 4}
    records = codex_records("t2", [("user", "theirs"), ("user", "mine")], paginated=True, **header)
    batches = read(codex, records)
    assert texts_in(batches) == ["mine"]
    assert batches[-1].conversation == Conversation("t2", "t2", "/w", parent="t1")


def test_codex_tells_people_from_the_host(read):
    header, turn, *prompt = codex_records("t1", [("user", "typed")])
    labelled = codex_message("user", "labelled")
    labelled["payload"]["internal_chat_message_metadata_passthrough"] = {
        "content_item_kinds": ["plugins.recommendations"]
    }
    context = [codex_message("developer", "rules"), codex_message("user", "has no twin")]
    assert texts_in(read(codex, [header, turn, *context, *prompt, labelled])) == ["typed"]
    guardian = {"subagent": {"other": "guardian"}}
    review = codex_records("t2", [("user", "judge"), ("assistant", "allow")], source=guardian)
    assert texts_in(read(codex, review)) == ["allow"]


def test_a_codex_command_event_counts_only_in_a_turn_without_calls(read):
    item = {"type": "CommandExecution", "command": ["ls"], "aggregated_output": "a.py"}
    event = codex_event("item_completed", item=item)
    call = codex_item("function_call", name="exec", arguments='{"cmd": "ls"}')
    output = codex_item("function_call_output", output='{"output":"a\\nb","metadata":{}}')
    assert texts_in(read(codex, [event])) == ["shell\nls", "a.py"]
    assert texts_in(read(codex, [call, event, output])) == ["exec\nls", "a\nb"]


def test_codex_reads_logs_without_an_envelope_and_titles_from_the_index(scratch_home, read):
    write_lines(scratch_home / ".codex/session_index.jsonl", [{"id": "t0", "thread_name": "Old"}])
    records = [{"id": "t0"}, {"record_type": "state"}, codex_message("user", "hi")["payload"], {}]
    batches = read(codex, records)
    assert (texts_in(batches), bad_lines_in(batches)) == (["hi"], [4])
    assert batches[-1].conversation == Conversation("t0", "t0", title="Old")


def pi_records(session, with_ids=True):
    call = {"type": "toolCall", "name": "read", "arguments": {"path": "a.py"}}
    messages = [
        {"role": "user", "content": '<skill name="x">how</skill>\n\nok'},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "hm"}, call]},
        {"role": "bashExecution", "command": "ls", "output": "a.py"},
        {"role": "custom", "content": "from an extension"},
        {"role": "user", "content": "ok"},
    ]
    return [{"type": "session", "id": session, "cwd": "/w"}] + [
        {"type": "message", "timestamp": stamp(n), "message": message}
        | ({"id": f"{n:08x}"} if with_ids else {})
        for n, message in enumerate(messages)
    ]


def test_pi_forks_keep_their_keys(read):
    batches = read(pi, pi_records("s1"))
    assert texts_in(batches) == ["ok", "hm", "read\na.py", "bash\nls", "a.py", "ok"]
    assert len(set(keys_in(batches))) == 7
    assert keys_in(read(pi, pi_records("s2"))) == keys_in(batches)


def test_pi_keeps_its_keys_when_an_old_file_is_given_ids(read):
    old = read(pi, pi_records("s1", with_ids=False))
    assert len(set(keys_in(old))) == 7
    assert keys_in(read(pi, pi_records("s1"), cursor=old[-1].cursor)) == keys_in(old)


def test_gemini_reads_a_message_once_however_often_it_is_written(scratch_home, read):
    response = {"functionResponse": {"id": "c1", "response": {"output": "one\ntwo"}}}
    call = {"id": "c1", "name": "Read", "args": {"file_path": "a.py"}, "result": [response]}
    attached = {"text": "--- Content from referenced files ---\nx"}
    prompt = {"id": "m1", "type": "user", "content": [{"text": "ok"}, attached]}
    reply = {"id": "m2", "type": "gemini", "content": "", "thoughts": [{"subject": "look first"}]}
    messages = [prompt, reply | {"toolCalls": [call]}]
    messages += [{"id": "m3", "type": "user", "content": [response]}, {"id": "m4", "type": "info"}]
    messages += [{"id": "m5", "type": "gemini", "content": "done"}]
    header, update = {"sessionId": "s1"}, {"messages": messages, "summary": "Reading"}
    write_lines(scratch_home / FOLDERS[gemini] / "other.jsonl", [])
    (scratch_home / ".gemini/tmp/w/.project_root").write_text("/w\n")
    batches = read(gemini, [header, prompt, reply, {"$rewindTo": "m2"}, {"$set": update}])
    assert (said(batches), bad_lines_in(batches)) == (SAID[:5], [])
    assert batches[-1].conversation == Conversation("s1", "s1", "/w", "Reading")
    assert keys_in(read(gemini, [header | update], name="older.json")) == keys_in(batches)
    (subagent,) = read(gemini, [{"sessionId": "s2"}], name="s1/s2.jsonl")
    assert subagent.conversation == Conversation("s2", "s2", "/w", parent="s1")


@pytest.mark.parametrize("pause", [False, True])
@pytest.mark.parametrize("how", ["masking", "compression"])
def test_gemini_keeps_a_history_once_when_it_is_logged_again(scratch_home, how, pause):
    def history(name, output):
        calls = [{"functionCall": {"id": id, "name": "cat", "args": {"n": id}}} for id in "ab"]
        results = [{"functionResponse": {"id": id, "response": {"output": output}}} for id in "ab"]
        parts = [[{"text": "ok"}], calls, results, [{"text": "done"}]]
        kinds = ["user", "gemini"] * 2
        return [{"id": f"{name}{n}", "type": kinds[n], "content": p} for n, p in enumerate(parts)]

    def log(*records):
        write_lines(scratch_home / FOLDERS[gemini] / "log.jsonl", records, "a")
        return [each.text for each in follower.news() if not each.injected] if pause else []

    follower, copy = Follower("gemini"), history("copy", "<tool_output_masked>")
    editor = {"id": "e", "type": "user", "content": "Here is the user's editor context"}
    again = {"id": "again", "type": "user", "content": "ok"}
    found = log({"sessionId": "s"}, editor, *history("first", "kiwi"))
    found += log(*copy * (how == "masking"), {"$set": {"messages": copy}})
    found += log(again, {"$set": {"messages": [*copy, again]}})
    found += [each.text for each in follower.news() if not each.injected]
    assert found == ["ok", "cat\na", "cat\nb", "kiwi", "kiwi", "done", "ok"]


@pytest.mark.parametrize(("agent", "reader"), [("claude", claude), ("codex", codex), ("pi", pi)])
def test_phrases_of_real_logs_are_read_with_their_role_and_kind(scratch_home, agent, reader):
    samples = shared("data/transcripts")
    expected = json.loads((samples / "expect.json").read_text())
    folder = shutil.copytree(samples / agent, scratch_home / FOLDERS[reader])
    for log in folder.iterdir():
        found = said(batches_of(reader, scratch_home, log))
        for row in expected[f"{agent}/{log.name}"]:
            if row["phrase"] == "Warmup":  # the host's own prompt, which counts as injected
                assert not [text for _, _, text in found if text == "Warmup"]
                continue
            kinds = [(role, kind) for role, kind, text in found if row["phrase"] in text]
            assert (row["role"], row["kind"]) in kinds, (log.name, row)
            if row["kind"] == "text" and "also_on_lines" in row:
                assert kinds.count((row["role"], "text")) == 1, (log.name, row)
        assert not [text for _, _, text in found if "iVBORw0KGgo" in text]
