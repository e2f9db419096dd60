"""Syncing agents' logs: nothing is lost, nothing comes twice, and what is skipped is named."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from mnemolog.commands.runtime.limits import TEXT_CHARS_MAX
from mnemolog.commands.transcripts import search, sync
from mnemolog.ledger.errors import InvalidInput
from mnemolog.ledger.lock import Lock
from mnemolog.projections.runner import Checkpoint, Unusable
from support.agent_logs import (
    claude_records,
    claude_session,
    codex_records,
    codex_session,
    stamp,
    write_lines,
)
from support.cli import SECONDS_MAX, mnemolog, output_of
from support.ledgers import dataset_of, files_in, records_of

STEPS = [("user", "one"), ("assistant", "two"), ("user", "three"), ("assistant", "four")]
TOKEN = "ghp_" + "a1B2c3D4e" * 4


@pytest.fixture
def home(scratch_home):
    return scratch_home


def texts(memory, name):
    return [message.text for message in memory.get_session(str(name)).messages]


def sessions(memory):
    return sorted(row.session_id for row in memory.list_recent_sessions(limit=100).sessions)


def lose_bookmarks(data_dir):
    (data_dir / "datasets" / "transcripts" / "bookmarks").unlink()


def test_only_what_is_new_is_taken_in_and_logs_are_left_alone(memory, home):
    claude_session(home, "s", STEPS[:2])
    codex_session(home, "t", STEPS)
    first = memory.reindex()
    assert (first.files_new, first.files_updated, first.messages) == (2, 0, 6)

    claude_session(home, "s", STEPS)
    before, second = files_in(home), memory.reindex()
    assert (second.files_new, second.files_updated, second.messages) == (0, 1, 2)
    assert texts(memory, "s") == texts(memory, "t") == ["one", "two", "three", "four"]
    assert files_in(home) == before


def test_an_idle_sync_writes_nothing(memory, home, data_dir):
    assert memory.reindex().seq == 0
    assert not data_dir.exists()
    log = claude_session(home, "s", STEPS)
    seq, before = memory.reindex().seq, files_in(data_dir)
    assert memory.reindex().seq == seq
    assert files_in(data_dir) == before
    os.utime(log, (1, 1))
    assert memory.reindex().seq == seq


KILLED = """
import os, signal, sys
from mnemolog.commands import Memory
from mnemolog.commands.transcripts import bookmarks, sync
from mnemolog.projections.store import Snapshot

owner, name = {"append": (Snapshot, "commit"), "bookmark": (bookmarks, "save")}[sys.argv[1]]
real, calls = getattr(owner, name), []

def dying(*arguments):
    calls.append(1)
    if len(calls) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*arguments)

setattr(owner, name, dying)
sync.COMMIT_MESSAGES = 1
Memory().reindex()
"""


@pytest.mark.parametrize(("before", "left"), [("append", 12), ("bookmark", 8)])
def test_a_killed_sync_is_resumed(memory, home, before, left):
    for name in "abcde":
        claude_session(home, name, STEPS)
    assert subprocess.run([sys.executable, "-c", KILLED, before]).returncode == -signal.SIGKILL
    assert memory.reindex().messages == left
    assert [texts(memory, name) for name in "abcde"] == [["one", "two", "three", "four"]] * 5
    assert memory.verify(dataset="transcripts").ok


@pytest.mark.skipif(os.cpu_count() == 1, reason="with one core there is no second process")
def test_a_long_sync_is_indexed_by_a_second_process(memory, home, monkeypatch):
    claude_session(home, "s", STEPS)
    dataset, save, indexed = dataset_of(memory, "transcripts"), sync.bookmarks.save, []
    index, deadline = dataset.projections("index")[0], time.monotonic() + SECONDS_MAX

    def save_once_indexed(store, marks):
        while not indexed and time.monotonic() < deadline:
            time.sleep(0.05)
            with suppress(Unusable):
                if index.checkpoint(store.runner.folder(index)) == Checkpoint.at(store.head()):
                    indexed.append(True)
        save(store, marks)

    monkeypatch.setattr(sync, "LONG_SYNC_BYTES_MIN", 0)
    monkeypatch.setattr(sync.bookmarks, "save", save_once_indexed)
    assert memory.reindex().messages == 4
    assert indexed and len(memory.search_sessions("three").hits) == 1


def test_a_half_written_line_waits_until_it_is_whole(memory, home):
    log = claude_session(home, "s", STEPS)
    whole = log.read_bytes()
    log.write_bytes(whole[:-20])
    result = memory.reindex()
    assert (result.messages, result.coverage[0].index_warnings) == (3, [])
    log.write_bytes(whole)
    assert memory.reindex().messages == 1
    assert texts(memory, "s") == ["one", "two", "three", "four"]


def test_a_rewritten_log_loses_and_repeats_nothing(memory, home):
    log = claude_session(home, "s", STEPS[:3])
    memory.reindex()
    write_lines(log, claude_records("s", STEPS)[2:])
    assert memory.reindex().messages == 1
    assert texts(memory, "s") == ["one", "two", "three", "four"]


def test_a_moved_log_is_the_same_transcript(memory, home):
    log = codex_session(home, "t", STEPS)
    memory.reindex()
    (home / ".codex" / "archived_sessions").mkdir()
    moved = log.rename(home / ".codex" / "archived_sessions" / log.name)
    assert memory.reindex().messages == 0
    [hit] = memory.search_sessions("three").hits
    assert (hit.path, hit.archived) == (str(moved), False)
    assert texts(memory, log) == texts(memory, moved)


def claude_fork(home):
    original = claude_session(home, "original", STEPS)
    own = claude_records("fork", [("user", "five")])
    return original, write_lines(
        original.with_name("fork.jsonl"), claude_records("original", STEPS[:2]) + own
    )


def codex_fork(home):
    original = codex_session(home, "original", STEPS)
    header, *own = codex_records("fork", [("user", "five")], forked_from_id="original")
    copied = codex_records("original", STEPS[:2])
    return original, write_lines(original.with_name("rollout-fork.jsonl"), [header, *copied, *own])


def pi_fork(home):
    def log(name, steps, **header):
        entries = [
            {"type": "message", "id": text, "timestamp": stamp(n), "message": said(role, text)}
            for n, (role, text) in enumerate(steps)
        ]
        path = home / ".pi" / "agent" / "sessions" / "w" / f"{name}.jsonl"
        return write_lines(path, [{"type": "session", "id": name, **header}, *entries])

    def said(role, text):
        return {"role": role, "content": [{"type": "text", "text": text}]}

    original = log("original", STEPS)
    return original, log("fork", [*STEPS[:2], ("user", "five")], parentSession=str(original))


@pytest.mark.parametrize("make", [claude_fork, codex_fork, pi_fork])
@pytest.mark.parametrize("older", [0, 1], ids=["fork written last", "original written last"])
def test_an_original_keeps_the_messages_that_a_fork_copied(memory, home, make, older):
    os.utime(make(home)[older], (1, 1))
    result = memory.reindex()
    assert (result.files_new, result.messages) == (2, 5)
    assert texts(memory, "original") == ["one", "two", "three", "four"]
    assert texts(memory, "fork") == ["five"]


@pytest.mark.parametrize("bytes_left", [None, b"", b"\xc1 garbage"])
def test_lost_bookmarks_cost_only_time(memory, home, data_dir, bytes_left):
    claude_session(home, "s", STEPS)
    codex_session(home, "t", STEPS)
    seq = memory.reindex().seq
    lose_bookmarks(data_dir)
    if bytes_left is not None:
        (data_dir / "datasets" / "transcripts" / "bookmarks").write_bytes(bytes_left)
    assert memory.reindex().seq == seq


def test_a_process_with_other_overrides_keeps_the_bookmarks(memory, home, monkeypatch):
    codex_session(home, "t", STEPS)
    memory.reindex()
    with monkeypatch.context() as patch:
        patch.setenv("CODEX_HOME", str(home / "elsewhere"))
        assert memory.reindex().files_removed == 0
    assert memory.reindex().files_new == 0


def test_no_part_of_a_secret_reaches_a_file(memory, home, data_dir):
    steps = [
        ("user", f"use {TOKEN}"),
        ("call", "Read", {"file_path": f"/w/{TOKEN}"}),
        ("result", ". " * (TEXT_CHARS_MAX // 2 - 15) + TOKEN),
    ]
    log = claude_session(home, "s", steps)
    write_lines(log, [{"type": "custom-title", "customTitle": f"about {TOKEN}"}], "a")
    assert "secrets were masked" in memory.reindex().warnings[0]
    assert texts(memory, "s")[0].startswith("use [masked ")

    unpacked = repr(records_of(memory, "transcripts")).encode()
    assert b"use [masked " in unpacked
    for name, content in (files_in(data_dir) | {"records": unpacked}).items():
        assert TOKEN[4:13].lower().encode() not in content.lower(), name


def test_messages_are_stored_compressed(memory, home):
    claude_session(home, "s", [("result", "the same old line\n" * 50_000)])
    memory.reindex()
    assert (dataset_of(memory, "transcripts").store.ledger / "data.mdb").stat().st_size < 200_000


def test_a_deleted_log_stays_searchable_and_readable(memory, home):
    log = claude_session(home, "s", STEPS)
    memory.reindex()
    log.unlink()
    assert memory.reindex().files_removed == 1
    shutil.rmtree(dataset_of(memory, "transcripts").store.folder / "projections")
    [hit] = memory.search_sessions("three").hits
    assert hit.archived
    assert len(memory.get_context(hit.path, hit.lineno, raw=True).messages) == 4


def test_agents_and_folders_can_be_excluded_and_let_in_again(memory, home):
    (home / "private").mkdir()
    (home / "link").symlink_to(home / "private")
    claude_session(home, "hidden", STEPS, cwd=home / "private" / "app")
    claude_session(home, "open", STEPS, cwd=home / "private-not")
    codex_session(home, "t", STEPS)
    output_of("transcripts exclude codex ~/link")
    assert sessions(memory) == ["open"]
    assert [each.excluded for each in memory.reindex().coverage[0].agents] == [1]
    assert output_of("transcripts exclude --remove codex ~/link") == "Nothing is excluded.\n"
    assert sessions(memory) == ["hidden", "open", "t"]
    with pytest.raises(InvalidInput, match="neither an agent nor a folder"):
        memory.exclude_transcripts(add=["codx"])


def test_a_forgotten_transcript_and_its_subagents_are_not_synced_back(memory, home, data_dir):
    log = claude_session(home, "s", STEPS[:2])
    claude_session(home, "s", STEPS, agent="early")
    memory.reindex()
    assert memory.forget_transcript(str(log)).forgotten == 2
    claude_session(home, "s", STEPS)
    claude_session(home, "s", STEPS, agent="late")
    lose_bookmarks(data_dir)
    assert memory.reindex().messages == 0
    assert memory.search_sessions("one three").hits == sessions(memory) == []


def test_a_forgotten_dataset_is_not_synced_back(memory, home, data_dir):
    claude_session(home, "s", STEPS[:2])
    memory.reindex()
    memory.forget(whole_dataset=True, dataset="transcripts")
    claude_session(home, "s", STEPS)
    claude_session(home, "new", STEPS)
    lose_bookmarks(data_dir)
    assert {hit.session_id for hit in memory.search_sessions("one three").hits} == {"new"}


def test_memory_cannot_be_put_where_recall_would_not_find_it(memory, home):
    for _ in ("before the dataset exists", "and after"):
        with pytest.raises(InvalidInput, match="another dataset"):
            memory.remember(source_text="a note", dataset="Transcripts")
        claude_session(home, "s", STEPS)
        assert memory.reindex().seq == 3


def test_undoing_a_forget_brings_what_was_said_meanwhile(memory, home):
    claude_session(home, "s", STEPS[:2])
    with pytest.raises(InvalidInput, match="cannot be undone"):
        memory.undo(seq=memory.reindex().seq, dataset="transcripts")
    seq = memory.forget_transcript("s").seq
    claude_session(home, "s", STEPS)
    memory.reindex()
    memory.undo(seq=seq, dataset="transcripts")
    assert len(memory.search_sessions("one three").hits) == 2


def test_a_search_out_of_time_says_so_and_the_next_goes_on(memory, home, monkeypatch):
    for name in "abc":
        claude_session(home, name, STEPS)
    with monkeypatch.context() as patch:
        patch.setattr(search, "CATCH_UP_SECONDS", 0)
        first, second = memory.search_sessions("three"), memory.search_sessions("three")
    assert (len(first.hits), len(second.hits)) == (1, 2)
    assert first.coverage[0].index_refresh == "partial"
    assert "not all transcripts" in first.warnings[0]
    last = memory.search_sessions("three")
    assert (len(last.hits), last.warnings) == (3, [])


def test_a_search_does_not_wait_for_another_sync(memory, home, data_dir):
    claude_session(home, "s", STEPS)
    memory.reindex()
    with Lock(data_dir / "locks" / "sync").exclusive(), ThreadPoolExecutor() as other:
        found = other.submit(memory.search_sessions, "three").result()
    assert (len(found.hits), found.coverage[0].index_refresh) == (1, "busy")


def test_what_is_skipped_is_counted_and_named_each_time(memory, home):
    log = claude_session(home, "s", STEPS)
    log.write_bytes(b"not JSON\n" + log.read_bytes())
    wide = log.with_name("wide.jsonl")
    wide.write_text(json.dumps(claude_records("wide", STEPS)[0]), "utf-16")
    for _ in range(2):
        found = memory.search_sessions("three")
        [claude], [unreadable, bad] = found.coverage[0].agents, found.coverage[0].index_warnings
        assert (claude.logs, claude.messages, claude.unreadable, claude.bad_lines) == (2, 4, 1, 1)
        assert unreadable.startswith(f"{wide}: it is UTF-16")
        assert bad == f"{log}: bad lines: 1, from line 1 on"
        assert (len(found.hits), found.warnings) == (1, [])


@pytest.mark.parametrize(
    "content", ["not JSON\n", '{"type": "utterance", "words": "hello"}\n' * 100], ids=["bad", "new"]
)
def test_a_store_that_gives_nothing_is_a_loud_warning(home, content):
    claude_session(home, "s", []).write_text(content)
    for verb in ("sync", "search hello", "recent"):
        assert "READ NOTHING" in mnemolog(f"transcripts {verb}").err


def test_empty_and_brand_new_logs_are_no_warning(memory, home):
    claude_session(home, "empty", [])
    write_lines(claude_session(home, "new", []), [{"type": "permission-mode", "mode": "plan"}])
    codex_session(home, "t", [], base_instructions={"text": "Be brief. " * 2_000})
    assert memory.reindex().warnings == memory.search_sessions("one").warnings == []
