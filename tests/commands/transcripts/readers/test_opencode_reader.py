import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time

import pytest

from mnemolog.commands.transcripts.readers import documents, opencode
from mnemolog.commands.transcripts.readers.protocol import UnreadableLog
from support.opencode import PARTS_2, VERSION_2, Database, text, tool
from support.prerequisites import shared
from support.reading import logs_of

WRITER = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
connection.execute("UPDATE part SET data = replace(data, 'early', 'late')")
print(flush=True)
sys.stdin.read()
"""


class Follower:
    """Reads as a sync does: only what has a new stamp, from its cursor."""

    def __init__(self):
        self.stamps, self.cursors, self.bad_lines, self.conversations = {}, {}, [], {}

    def news(self):
        found, messages = logs_of(opencode, os.environ), []
        assert found.problems == {}
        for source in found.sources:
            if self.stamps.get(source.path) != source.stamp:
                for batch in opencode.read(source, self.cursors.get(source.path)):
                    messages += batch.messages
                    self.bad_lines += batch.bad_lines
                    self.cursors[source.path] = batch.cursor
                    self.conversations[batch.conversation.key] = batch.conversation
                self.stamps[source.path] = source.stamp
        return messages

    def texts(self):
        return [message.text for message in self.news()]


@pytest.fixture
def folder(scratch_home):
    return scratch_home / ".local" / "share" / "opencode"


@pytest.fixture
def store(folder):
    database = Database(folder / "opencode.db")
    database.session()
    return database


@pytest.fixture
def follower():
    return Follower()


def said(messages):
    return [(each.line, each.role, each.kind, each.text) for each in messages]


def write(path, record):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record))


def test_each_part_of_version_1_has_its_role_and_kind(store, follower):
    image = {"type": "file", "url": "data:image/png;base64,AAAA"}
    hidden = text("Read it", synthetic=True), text("not sent", ignored=True)
    store.say(1, "user", text("why? \ud83d"), *hidden, image, summary={"diffs": []})
    thought, patch = {"type": "reasoning", "text": "hm"}, {"type": "patch", "files": ["a.py"]}
    store.say(2, "assistant", {"type": "step-start"}, thought, tool("error", error="gone"), patch)
    store.say(3, "user", {"type": "compaction"}, {"type": "subtask", "prompt": "review"})
    store.say(4, "assistant", text("So far data:image/png;base64,AAAA"), summary=True)
    messages = follower.news()
    assert said(messages) == [
        (1, "user", "text", "why? ?"),
        (1, "user", "text", "Read it"),
        (2, "assistant", "reasoning", "hm"),
        (2, "assistant", "tool_call", "read\nretry.py"),
        (2, "tool", "tool_result", "gone"),
        (2, "assistant", "tool_call", "patch\na.py"),
        (3, "user", "text", "review"),
        (4, "assistant", "summary", "So far [base64]"),
    ]
    assert [each.text for each in messages if each.injected] == ["Read it"]
    assert [each.files for each in messages if each.files] == [("/w/retry.py",), ("/w/a.py",)]
    assert messages[0].at == (store.start + 1) * 1000
    assert follower.bad_lines == []


@pytest.mark.parametrize("parts_table", [False, True])
def test_version_2(folder, follower, parts_table):
    store = Database(folder / "opencode.db", VERSION_2 + PARTS_2 * parts_table)
    store.session(table="session_v2", parent="root")
    state = {"status": "completed", "input": {"path": "a.py"}, "content": [text("pass")]}
    store.say_2(1, "user", text="why?")
    store.say_2(2, "assistant", content=[{"type": "tool", "name": "read", "state": state}])
    store.say_2(3, "assistant", content=[text("inline")])
    store.say_2(4, "shell", command="ls", output="a.py")
    store.say_2(5, "model-switched")
    store.say_2(6, "skill", text="Be brief")
    store.say_2(7, "compaction", status="running", summary="So")
    if parts_table:
        store.put("session_part", "s-m003", "s", 0, "text", 1, 1, {"text": "from a row"})
    messages = follower.news()
    assert said(messages) == [
        (1, "user", "text", "why?"),
        (2, "assistant", "tool_call", "read\na.py"),
        (2, "tool", "tool_result", "pass"),
        (3, "assistant", "text", "from a row" if parts_table else "inline"),
        (4, "assistant", "tool_call", "bash\nls"),
        (4, "tool", "tool_result", "a.py"),
        (6, "user", "text", "Be brief"),
    ]
    assert [each.line for each in messages if each.injected] == [6]
    store.say_2(7, "compaction", status="completed", summary="So far")
    assert said(follower.news()) == [(7, "assistant", "summary", "So far")]
    assert (follower.conversations["s"].parent, follower.bad_lines) == ("root", [])


def test_a_row_that_changes_in_place_gives_each_part_once_when_it_is_final(store, follower):
    store.say(1, "user")
    assert follower.texts() == []
    store.say(1, "user", text("why?"))
    store.say(2, "assistant", text("Let m"), tool("pending", input={}), done=False)
    assert follower.texts() == ["why?"]
    whole = text("Let me look", time={"end": store.now})
    store.say(2, "assistant", whole, tool("running"), done=False)
    store.say(3, "user", text("queued"))
    store.say(4, "assistant", text("Meanwhile"))
    assert follower.texts() == ["Let me look", "read\nretry.py", "queued", "Meanwhile"]
    assert not any(b"look" in cursor for cursor in follower.cursors.values())
    store.say(2, "assistant", whole, tool("completed", output="pass"))
    assert said(follower.news()) == [(2, "tool", "tool_result", "pass")]
    assert follower.texts() == []


def test_text_that_was_cut_off_is_given_later_and_a_late_result_still_comes(
    store, follower, monkeypatch
):
    store.say(1, "assistant", tool("running"), text("The cause is"), done=False)
    assert follower.texts() == ["read\nretry.py"]
    later = time.time() + documents.ABANDONED_SECONDS + 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert follower.texts() == ["The cause is"]
    store.say(1, "assistant", tool("completed", output="pass"), text("The cause is"))
    assert follower.texts() == ["pass"]


def test_twin_calls_that_end_out_of_order_keep_their_own_results(store, follower):
    second = tool("completed", output="second")
    store.say(1, "assistant", tool("running"), second, done=False)
    assert follower.texts() == ["read\nretry.py", "read\nretry.py", "second"]
    store.say(1, "assistant", tool("completed", output="first"), second)
    assert follower.texts() == ["first"]


def test_what_replaces_a_reverted_message_is_read(store, follower):
    store.say(1, "user", text("why?"))
    store.say(2, "assistant", text("wrong"))
    before = {each.key for each in follower.news()}
    store.run("DELETE FROM message WHERE id = 's-m002'")
    store.say(3, "assistant", text("right"))
    assert [each.text for each in follower.news() if each.key not in before] == ["right"]


def test_a_read_goes_on_from_any_batch(store, monkeypatch):
    monkeypatch.setattr(opencode, "BATCH_ROWS", 2)
    for number in range(5):
        store.say(number, "assistant", tool("running"), done=False)
    [source] = logs_of(opencode, os.environ).sources
    batches = list(opencode.read(source, None))
    for batch, lines in zip(batches, ([3, 4, 5], [5], []), strict=True):
        rest = opencode.read(source, batch.cursor)
        assert [each.line for later in rest for each in later.messages] == lines


def test_keys_are_shared_by_forks_but_not_by_repeats_or_parallel_subagents(store, follower):
    for session, parent in (("s", None), ("fork", None), ("sub1", "s"), ("sub2", "s")):
        store.session(session, parent)
        store.say(1, "user", text("go"), text("go"), session=session)
        store.say(2, "user", text("go"), session=session)
    keys = [each.key for each in follower.news()]  # by session: fork, s, sub1, sub2
    assert keys[:3] == keys[3:6]
    assert len(set(keys)) == 9


def test_a_session_keeps_its_keys_from_layout_to_layout_and_is_listed_once(folder):
    created = 1_767_323_045_000
    write(folder / "storage/session/p/s.json", {"id": "s", "directory": "/w"})
    write(folder / "storage/message/s/m.json", {"role": "user", "time": {"created": created + 1}})
    write(folder / "storage/part/m/p.json", text("why?"))
    [original] = Follower().news()
    store = Database(folder / "opencode.db")
    store.start = created
    store.session()
    store.say(1, "user", text("why?"))
    assert Follower().news() == [original]
    store.run(VERSION_2)
    store.session(table="session_v2")
    assert Follower().news() == [original]
    store.say_2(1, "user", text="why?")
    store.say_2(2, "user", text="asked in 2.x")
    assert Follower().news()[0] == original
    assert Follower().texts() == ["why?", "asked in 2.x"]
    store.say(3, "user", text("back in 1.x"))
    assert Follower().texts() == ["why?", "back in 1.x"]


def test_overrides_and_channels(tmp_path):
    folder = tmp_path / "odd #?% name" / "opencode"
    paths = [folder / "opencode-beta.db", folder / "mine.sqlite", tmp_path / "far.db"]
    for path in paths:
        Database(path).say(1, "user", text(path.name))
    for override, names in [
        ("", ["opencode-beta.db"]),
        ("mine.sqlite", ["mine.sqlite", "opencode-beta.db"]),
        (str(paths[2]), ["far.db", "opencode-beta.db"]),
    ]:
        found = logs_of(opencode, {"XDG_DATA_HOME": str(folder.parent), "OPENCODE_DB": override})
        batches = [batch for source in found.sources for batch in opencode.read(source, None)]
        assert [batch.messages[0].text for batch in batches] == names


@pytest.mark.parametrize("agent", ["closed", "running", "killed"])
def test_the_folder_is_left_as_it_was(store, folder, follower, agent):
    def contents():
        files = {
            path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()
        }
        return files, folder.stat().st_mtime_ns

    store.say(1, "user", text("early"))
    command = [sys.executable, "-c", WRITER, store.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        if agent != "running":
            writer.kill() if agent == "killed" else writer.stdin.close()
            writer.wait()
        before = contents()
        assert len(before[0]) == (1 if agent == "closed" else 3)
        assert follower.texts() == ["late"]
        assert contents() == before


def test_only_the_conversation_tables_are_read(store, follower, monkeypatch):
    store.run("CREATE TABLE account (token); CREATE TABLE event (data)")
    store.say(1, "user", text("why?"))
    tables, connect = set(), sqlite3.connect

    def note(action, table, *_):
        if action == sqlite3.SQLITE_READ:
            tables.add(table)
        return sqlite3.SQLITE_OK

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_authorizer(note)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    assert follower.texts() == ["why?"]
    assert tables == {"sqlite_master", "session", "message", "part"}


def test_bad_rows_are_counted_and_the_rest_is_read(store, follower):
    store.say(1, "user", "{not json", text("kept"))
    store.put("message", "s-m002", "s", store.start + 2, store.now, "[")
    store.say(3, "assistant", {"type": "hologram"}, text(7), text("also kept"))
    assert follower.texts() == ["kept", "also kept"]
    assert follower.bad_lines == [1, 2, 3]


def test_bad_stores_are_named_with_their_cause(store, folder):
    (folder / "opencode-torn.db").write_text("no database at all " * 20)
    Database(folder / "opencode-next.db", "CREATE TABLE threads (id)")
    Database(folder / "opencode-copy.db")
    (folder / "opencode-copy.db-wal").write_bytes(b"frames")
    write(folder / "exports" / "other.json", {"name": "no export"})
    found = logs_of(opencode, os.environ)
    assert {path.rpartition("-")[2]: cause for path, cause in found.problems.items()} == {
        "torn.db": "file is not a database",
        "next.db": "its tables are not those of OpenCode 1.x or 2.x",
        "copy.db": "it has a -wal file but no -shm file; start its agent once",
    }
    with pytest.raises(UnreadableLog, match="not an export"):
        list(opencode.read(found.sources[0], None))


def test_every_phrase_of_the_samples_is_read_with_its_role_and_kind(folder, follower):
    samples = shared("data/transcripts")
    for path in (samples / "opencode").rglob("*"):
        if path.is_file():
            exported = path.parent.name == "opencode" and path.suffix == ".json"
            copy = folder / ("exports" if exported else "") / path.relative_to(samples / "opencode")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    messages = [each for each in follower.news() if not each.injected]
    expected = json.loads((samples / "expect.json").read_text())
    phrases = [each for name in expected if name.startswith("opencode/") for each in expected[name]]
    assert phrases
    for each in phrases:
        found = [(m.role, m.kind) for m in messages if each["phrase"] in m.text]
        repeats = 1 + len(each.get("also_on_lines", []))
        assert found == [(each["role"], each["kind"])] * repeats, each["phrase"]
    assert len({each.key for each in messages}) == len(messages)
    assert follower.bad_lines == []
