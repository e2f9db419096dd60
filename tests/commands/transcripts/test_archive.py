"""What a sync keeps of tool calls, titles and prompts, and what it mends in an older archive."""

import json
import os

import msgspec
import pytest

from mnemolog.commands.transcripts.readers import jsonl
from support.agent_logs import (
    claude_records,
    claude_session,
    codex_event,
    codex_item,
    codex_records,
    codex_session,
    stamp,
    write_lines,
)
from support.opencode import Database, text
from support.prerequisites import TESTS
from support.tool_logs import (
    COMMAND,
    EDIT,
    SESSIONS,
    claude_log,
    queue,
    summary,
    write_odd_logs,
    write_tool_logs,
)

ARCHIVE = TESTS / "golden" / "format-1" / "archive.jsonl"
TOKEN = "ghp_" + "a1B2c3D4e" * 4


@pytest.fixture
def home(scratch_home):
    return scratch_home


@pytest.fixture
def older(memory, clock):
    """With what format 1 archived of `write_tool_logs` and `write_odd_logs`."""
    clock.set("2026-07-01")
    memory.import_(ARCHIVE, dataset="transcripts")
    return memory


def rows(memory, session):
    return memory.get_session(session, raw=True).messages


def texts(memory, session):
    return [row.text for row in rows(memory, session)]


def found(memory, query):
    return sorted(hit.session_id for hit in memory.search_sessions(query).hits)


def titles(memory):
    return {row.session_id: row.title for row in memory.list_recent_sessions(limit=50).sessions}


def exported(memory, tmp_path):
    (path := tmp_path / "export.jsonl").unlink(missing_ok=True)
    memory.export(path, dataset="transcripts")
    return path.read_text()


def check_tools(memory, session):
    _, edit, edited, command, failure = rows(memory, session)
    assert (edit.tool, edit.arguments, edit.call_id) == ("Edit", EDIT, "c1")
    assert edit.text == "Edit\n/w/a.py\nmango\npapaya"
    assert (edited.call_id, edited.failed) == ("c1", False)
    assert (command.arguments, command.call_id) == (COMMAND, "c2")
    assert (failure.call_id, failure.failed, failure.exit_code) == ("c2", True, 2)


def check_odd_logs(memory):
    named = titles(memory)
    assert (named["first"], named["second"]) == ("Lychee tuning", "write the exporter")
    assert found(memory, "lychee") == ["first"]
    assert [(row.role, row.kind, row.text) for row in rows(memory, "shell")] == [
        ("user", "tool_call", "Bash\nmake test"),
        ("tool", "tool_result", "FAILED test_fig"),
        ("user", "text", "why?"),
    ]
    assert named["shell"] == "why?"
    assert [row.envelope for row in rows(memory, "warm")] == [1]
    assert found(memory, "warmup") == []
    assert texts(memory, "queued") == ["add a toggle", "keep teal"]


@pytest.mark.parametrize("session", SESSIONS)
def test_a_call_keeps_its_names_and_a_result_its_outcome(memory, home, session):
    write_tool_logs(home)
    assert found(memory, "papaya") == sorted(SESSIONS)
    check_tools(memory, session)


def test_titles_shell_output_warmups_and_queued_prompts_are_filed_rightly(memory, home):
    write_odd_logs(home)
    memory.reindex()
    check_odd_logs(memory)


def test_an_older_archive_is_enriched_under_the_same_pointers(older, home, data_dir):
    def shown():
        return [(row.pointer, row.text) for each in SESSIONS for row in rows(older, each)]

    before = shown()
    assert found(older, "lychee") == ["second"]
    assert [row.arguments for row in rows(older, "pi-s")] == [None] * 5
    write_tool_logs(home)
    write_odd_logs(home)
    synced = older.reindex()
    assert (synced.messages, shown()) == (1, before)
    assert found(older, "papaya") == sorted(SESSIONS)
    for session in SESSIONS:
        check_tools(older, session)
    check_odd_logs(older)

    (data_dir / "datasets/transcripts/bookmarks").unlink()
    assert older.reindex().seq == synced.seq
    assert older.verify(dataset="transcripts").ok
    older.rebuild(dataset="transcripts")
    check_odd_logs(older)


def test_reading_again_brings_back_nothing_erased_or_forgotten(older, home, tmp_path):
    write_odd_logs(home)
    older.reindex()
    assert "Mara" not in exported(older, tmp_path)
    assert found(older, "guava") == []
    assert [row.arguments for row in rows(older, "erased")] == [None, None, None, {"path": "b.py"}]


def test_erasure_reaches_arguments_for_good(older, home, tmp_path):
    write_tool_logs(home)
    claude_session(home, "new", [("call", "Edit", {"text": 'a "papaya"\ntree'})])
    older.reindex()
    older.erase(text="papaya", yes=True, dataset="transcripts")
    older.reindex()
    assert "papaya" not in exported(older, tmp_path)
    assert found(older, "papaya") == []
    assert rows(older, "claude-s")[1].arguments is None


def test_logs_that_older_readers_finished_are_read_again_once(memory, home, data_dir, monkeypatch):
    write_tool_logs(home)
    for module in ("sync", "bookmarks", "readers.jsonl", "readers.opencode"):
        monkeypatch.setattr(f"mnemolog.commands.transcripts.{module}.READERS_VERSION", 1)
    memory.reindex()
    for module in ("sync", "bookmarks", "readers.jsonl", "readers.opencode"):
        monkeypatch.setattr(f"mnemolog.commands.transcripts.{module}.READERS_VERSION", 2)
    again = memory.reindex()
    assert (again.files_updated, again.messages) == (5, 0)
    assert [each.messages for each in again.coverage[0].agents] == [5] * 5
    assert memory.reindex().files_updated == 0


def test_arguments_are_masked_and_lose_their_base64(memory, home, tmp_path):
    given = {"env": {"GH": TOKEN}, "image": "data:image/png;base64,iVBORw0KGgo="}
    claude_session(home, "s", [("call", "Run", given)])
    memory.reindex()
    arguments = {"env": {"GH": "[masked GitHub token]"}, "image": "[base64]"}
    assert rows(memory, "s")[0].arguments == arguments
    assert TOKEN not in exported(memory, tmp_path)


def test_a_password_in_a_command_given_as_a_list_is_masked(memory, home):
    given = {
        "command": ["curl", "-s", "-u", "admin:s3cr3tPw", "example.com"],
        "password": "s3cr3tPw",
    }
    claude_session(home, "s", [("call", "shell", given)])
    memory.reindex()
    assert rows(memory, "s")[0].arguments == {
        "command": ["curl", "-s", "-u", "admin:[masked password]", "example.com"],
        "password": "[masked password]",
    }


def test_odd_arguments_lose_no_value(memory, home):
    deep = json.loads("[" * 400 + '"kiwi"' + "]" * 400)
    steps = [("call", "patch", "*** Begin Patch"), ("call", "Deep", {"tree": deep})]
    claude_session(home, "s", steps)
    assert found(memory, "kiwi") == ["s"]
    assert [row.arguments for row in rows(memory, "s")] == [{"input": "*** Begin Patch"}, None]


def test_arguments_are_clipped_with_the_text(memory, home):
    steps = [("call", "Write", {"content": "a b " * 900, "path": "a.py"})]
    claude_session(home, "s", [*steps, ("call", "Plot", {"points": [*range(9_000)]})])
    memory.reindex()
    write, plot = memory.get_context("s", line=1, max_chars=200).messages
    assert write.arguments == {"content": "a b " * 50 + "…", "path": "a.py"}
    assert plot.clipped and len(msgspec.json.encode(plot)) < 1_000


def test_a_silent_failure_is_kept_and_an_event_can_tell_of_it(memory, home):
    records = [
        *codex_records("t", [("user", "go")]),
        codex_event("exec_command_end", call_id="c1", exit_code=1),
        codex_item("function_call_output", call_id="c1", output=""),
        codex_event("patch_apply_end", call_id="c2", success=False),
        codex_item("custom_tool_call_output", call_id="c2", output="no such line"),
        {"type": "inter_agent_communication", "payload": {"content": "tests are green"}},
    ]
    write_lines(home / ".codex/sessions/rollout-t.jsonl", records)
    assert memory.reindex().coverage[0].index_warnings == []
    assert [(row.text, row.failed, row.exit_code) for row in rows(memory, "t")[1:]] == [
        ("[no output]", True, 1),
        ("no such line", True, None),
        ("tests are green", None, None),
    ]


@pytest.mark.parametrize("newest", ["first", "second", "titles"])
def test_a_summary_finds_its_conversation_in_any_order(memory, home, newest):
    own = [summary("Own", "second"), summary("Of a deleted log", "gone")]
    claude_log(home, "first", claude_records("first", [("user", "one")]))
    claude_log(home, "second", own + claude_records("second", [("user", "two")]))
    claude_log(home, "titles", [summary("Other", "first")])
    for log in (home / ".claude/projects/-w").iterdir():
        os.utime(log, (1, 2 if log.stem == newest else 1))
    assert titles(memory) == {"first": "Other", "second": "Own"}


def test_a_conversation_is_found_by_its_present_name(memory, home):
    log = claude_session(home, "s", [("user", "move the tables"), ("assistant", "moved")])
    for name, other in (("quince migration", "plum"), ("plum migration", "quince")):
        write_lines(log, [{"type": "custom-title", "customTitle": name}], "a")
        assert (found(memory, name), found(memory, other)) == (["s"], [])
    assert found(memory, "tables") == found(memory, '"plum migration"') == ["s"]
    assert memory.search_sessions("plum").hits[0].snippet == "[[plum]] migration move the tables"
    memory.erase(text="plum", yes=True, dataset="transcripts")
    assert found(memory, "plum") == []


def test_other_agents_titles_are_found(memory, home):
    log = codex_session(home, "t", [("user", "go")])
    write_lines(log, [codex_event("thread_name_updated", thread_name="Retries")], "a")
    database = Database(home / ".local/share/opencode/opencode.db")
    database.session()
    database.say(1, "user", text("go"))
    assert found(memory, "retries") == ["s", "t"]


@pytest.mark.parametrize("how", ["at once", "line by line", "in small batches"])
def test_a_queued_prompt_is_kept_once(memory, home, data_dir, monkeypatch, how):
    steps = [("user", "go"), ("user", "next"), ("assistant", "ok"), ("user", "lost")]
    go, sent, reply, typed_again = claude_records("s", steps)
    attachment = {"type": "queued_command", "prompt": "meanwhile"}
    records = [go, queue("enqueue", "next", 1), queue("dequeue"), sent]
    records += [queue("enqueue", "meanwhile", 2), queue("remove")]
    records.append({"type": "attachment", "timestamp": stamp(3), "attachment": attachment})
    records += [queue("enqueue", "/clear", 4), queue("dequeue")]
    records += [queue("enqueue", "lost", 5), queue("remove"), reply, typed_again]
    if how == "in small batches":
        monkeypatch.setattr(jsonl, "BATCH_ENTRIES_MAX", 1)
    for count in range(1 if how == "line by line" else len(records), len(records) + 1):
        claude_log(home, "s", records[:count])
        memory.reindex()
    (data_dir / "datasets/transcripts/bookmarks").unlink()
    memory.reindex()
    assert texts(memory, "s") == ["go", "next", "meanwhile", "lost", "ok", "lost"]


def test_what_other_agents_say_is_not_the_users(memory, home):
    steps = [("user", '<teammate-message from="a">done</teammate-message>'), ("user", "ping")]
    teammate, channel = claude_records("s", steps)
    claude_log(home, "s", [teammate, channel | {"origin": {"kind": "channel"}}])
    memory.reindex()
    assert [row.envelope for row in rows(memory, "s")] == [1, 1]


def test_gemini_keeps_an_output_that_it_later_shortens(memory, home):
    def reply(output):
        return {"id": "m", "type": "gemini", "toolCalls": [{"id": "c", "result": output}]}

    records = [{"sessionId": "g"}, reply("kiwi"), reply("<tool_output_masked>cut")]
    records.append({"id": "n", "type": "user", "content": "<state_snapshot>a</state_snapshot>"})
    write_lines(home / ".cache/.gemini/tmp/w/chats/g.jsonl", records)
    assert found(memory, "kiwi") == ["g"]
    assert [row.kind for row in rows(memory, "g")] == ["tool_result", "summary"]


@pytest.mark.parametrize("word", ["refused", "connection", "quince", '"connection refused"'])
def test_a_word_beside_a_colour_code_is_found(memory, home, word):
    coloured = "con\x1b[1mnection \x1b[0;31mrefused\x1b[0m at\x1b[32mquince"
    claude_session(home, "s", [("result", coloured)])
    assert found(memory, word) == ["s"]


def test_a_name_after_a_colour_code_is_recalled_and_erased(memory):
    memory.remember(source_text="the build said \x1b[31mQuince\x1b[0m")
    assert "the build said" in str(memory.recall("quince"))
    memory.remember(entities=[{"name": "Quince", "type": "Person"}])
    memory.erase(entity="Quince", yes=True)
    assert "the build said" not in str(memory.recall("build"))


def test_an_attached_text_and_a_web_search_are_kept(memory, home):
    attached, searched = claude_records("s", [("user", ""), ("assistant", "")])
    source = {"type": "text", "data": "kiwi notes"}
    attached["message"]["content"] = [{"type": "document", "source": source}]
    page = {"title": "Kiwi", "url": "https://example.com", "encrypted_content": "abc"}
    searched["message"]["content"] = [{"type": "web_search_tool_result", "content": [page]}]
    claude_log(home, "s", [attached, searched])
    memory.reindex()
    assert texts(memory, "s") == ["kiwi notes", "Kiwi\nhttps://example.com"]


def test_claude_logs_in_the_config_folder_are_found(memory, home):
    records = claude_records("s", [("user", "kiwi")])
    write_lines(home / ".config/claude/projects/-w/s.jsonl", records)
    assert found(memory, "kiwi") == ["s"]


def test_a_session_deleted_from_a_database_is_marked_as_archived(memory, home):
    database = Database(home / ".local/share/opencode/opencode.db")
    database.session()
    database.say(1, "user", text("go"))
    assert not memory.search_sessions("go").hits[0].archived
    database.run("DELETE FROM part; DELETE FROM message; DELETE FROM session")
    assert memory.search_sessions("go").hits[0].archived
