"""A message that a fork copied stays with its original, in whatever order logs are synced."""

import os
import time

import pytest

from mnemolog.commands.project.folders import birth_of
from mnemolog.commands.transcripts import sync
from support.agent_logs import claude_records, claude_session, write_lines
from support.hooks import answer, sent

TICK_SECONDS = 0.03
"""Longer than a tick of the clock by which a file system dates its files."""


def texts(memory, name):
    return [message.text for message in memory.get_session(name).messages]


def say(log, text):
    time.sleep(TICK_SECONDS)
    [record] = claude_records(text, [("user", text)])
    return write_lines(log, [record | {"sessionId": log.stem}], "a")


def fork(log, name, marked=False):
    """The CLI's has a new `sessionId` throughout, and so names no original."""
    time.sleep(TICK_SECONDS)
    copy, text = log.with_name(f"{name}.jsonl"), log.read_text()
    copy.write_text(text if marked else text.replace(f'"{log.stem}"', f'"{name}"'))
    return copy


@pytest.fixture
def original(scratch_home):
    log = write_lines(scratch_home / ".claude/projects/w/orig.jsonl", [{"type": "mode"}])
    if not birth_of(log).nanos:
        pytest.skip("this file system keeps no time of birth")
    return say(log, "one")


@pytest.fixture(params=["in full", "hurried", "from the fork's stop hook"])
def take_in(request, memory, monkeypatch):
    def run(newest):
        if request.param == "hurried":
            monkeypatch.setattr(sync, "HURRIED_LOGS_MIN", 0)
            memory.list_recent_sessions()
        elif request.param != "in full":
            answer("hook stop", sent(session_id=newest.stem, transcript_path=str(newest)))
        memory.reindex()

    return run


@pytest.mark.parametrize("marked", [False, True])
@pytest.mark.parametrize("goes_on", [False, True])
def test_forks_and_theirs_show_only_what_they_added(memory, original, take_in, marked, goes_on):
    child = say(fork(original, "child", marked), "two")
    grandchild = say(fork(child, "grandchild", marked), "three")
    if goes_on:
        say(child, "four")
        say(original, "five")
    take_in(grandchild)
    assert texts(memory, "orig") == ["one", "five"][: 1 + goes_on]
    assert texts(memory, "child") == ["two", "four"][: 1 + goes_on]
    assert texts(memory, "grandchild") == ["three"]


def test_an_original_that_was_partly_synced(memory, original, take_in):
    memory.reindex()
    child = say(fork(say(original, "two"), "child"), "three")
    say(original, "four")
    take_in(child)
    memory.forget_transcript("child")
    assert texts(memory, "orig") == ["one", "two", "four"]


def test_restored_logs_go_by_the_times_that_they_kept(memory, original):
    child = say(fork(original, "child"), "two")
    fork(original, "restored", marked=True).replace(original)
    os.utime(original, (1, 1))
    os.utime(child, (2, 2))
    memory.reindex()
    assert (texts(memory, "orig"), texts(memory, "child")) == (["one"], ["two"])


def test_copied_logs_go_by_where_each_prompt_was_typed(memory, original, take_in, scratch_home):
    child = say(fork(original, "child"), "two")
    fork(original, "copied", marked=True).replace(original)
    typed = [{"sessionId": id, "timestamp": 10**12 + n} for n, id in enumerate(("orig", "child"))]
    write_lines(scratch_home / ".claude/history.jsonl", typed)
    take_in(child)
    memory.forget_transcript("child")
    assert texts(memory, "orig") == ["one"]


def test_a_fork_in_another_projects_folder(memory, original, take_in):
    (folder := original.parent.with_name("other")).mkdir()
    take_in(say(fork(original, "child").rename(folder / "child.jsonl"), "two"))
    assert (texts(memory, "orig"), texts(memory, "child")) == (["one"], ["two"])


def test_a_hurried_sync_still_starts_with_the_newest(memory, scratch_home, monkeypatch):
    for time_of_writing, name in enumerate("bca"):
        log = claude_session(scratch_home, name, [("user", "retry")])
        os.utime(log, (time_of_writing, time_of_writing))
    monkeypatch.setattr(sync, "HURRIED_LOGS_MIN", 0)
    monkeypatch.setattr("mnemolog.commands.transcripts.search.CATCH_UP_SECONDS", 0)
    assert [hit.session_id for hit in memory.search_sessions("retry").hits] == ["a"]
