"""Conversations wait on the worklist until somebody has drawn their lessons."""

import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from mnemolog.commands import Memory, MnemologError
from mnemolog.commands.transcripts.undistilled import FURTHER_MESSAGES_MIN, MESSAGES_MIN
from support.agent_logs import START, claude_session, codex_session
from support.cli import output_of
from support.ledgers import dataset_of

LESSON = {"title": "Seed the jitter", "text": "The backoff test is flaky without a seed."}


def talk(count=MESSAGES_MIN):
    return [(("user", "assistant")[n % 2], f"about backoff, part {n}") for n in range(count)]


def hold(memory, session="s1", count=MESSAGES_MIN, cwd=None, **more):
    claude_session(Path.home(), session, talk(count), cwd=cwd or Path.cwd(), **more)
    memory.reindex()


def waiting(memory, **arguments):
    return [row.session_id for row in memory.maintain(**arguments).undistilled_transcripts]


def git(*arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", *identity, *map(str, arguments)], check=True, capture_output=True)


def test_a_conversation_is_listed_with_all_that_the_keeper_needs(memory):
    hold(memory)
    work = memory.maintain()
    (row,) = work.undistilled_transcripts
    assert (row.agent, row.session_id, row.title) == ("claude", "s1", "about backoff, part 0")
    assert (row.new_messages, work.pending) == (MESSAGES_MIN, 1)
    assert "publish_lessons" in work.guidance
    assert memory.get_session(row.pointer).count == MESSAGES_MIN
    shown = output_of("maintain")
    assert f"[{row.key}]" in shown
    assert f"{row.pointer}  about backoff, part 0" in shown


def test_only_this_projects_real_conversations_are_listed_and_the_latest_first(tmp_path):
    project, worktree = Path.cwd(), tmp_path / "worktree"
    git("init")
    git("commit", "--allow-empty", "-m", "start")
    git("worktree", "add", worktree)
    git("init", project / "vendor")
    memory = Memory()
    hold(memory, "in a worktree", cwd=worktree, start=START + timedelta(days=2))
    hold(memory, "in a subfolder", cwd=project / "src")
    codex_session(Path.home(), "codex", talk(), cwd=project, start=START + timedelta(days=1))
    hold(memory, "trivial", MESSAGES_MIN - 1)
    hold(memory, "trivial", agent="subagent")
    hold(memory, "in a nested clone", cwd=project / "vendor")
    hold(memory, "next door", cwd=f"{project}-other")
    assert waiting(memory) == ["in a worktree", "codex", "in a subfolder"]
    assert waiting(memory, limit=1) == ["in a worktree"]
    assert waiting(memory, dataset="user") == []


def test_publishing_marks_it_until_it_has_gone_on_a_good_way(memory):
    hold(memory)
    memory.publish_lessons(lessons=[LESSON], session_id="s1")
    assert [row.session_id for row in memory.session_start().recent_lessons] == ["s1"]
    hold(memory, count=MESSAGES_MIN + FURTHER_MESSAGES_MIN - 1)
    assert waiting(memory) == []

    hold(memory, count=MESSAGES_MIN + FURTHER_MESSAGES_MIN)
    memory.rebuild(dataset="transcripts", names=["sessions"])
    (row,) = memory.maintain().undistilled_transcripts
    assert row.new_messages == FURTHER_MESSAGES_MIN
    (first,) = memory.get_context(row.pointer, before=0, after=0).messages
    assert first.text == f"about backoff, part {MESSAGES_MIN}"


def test_no_lessons_is_an_answer_too_which_is_recorded_once_and_can_be_undone(memory):
    hold(memory)
    store = dataset_of(memory, "transcripts").store
    before = store.head().seq
    for _ in range(2):
        memory.publish_lessons(lessons=[], session_id="s1")
    assert (waiting(memory), store.head().seq) == ([], before + 1)
    assert not dataset_of(memory).store.exists()
    memory.undo(seq=before + 1, dataset="transcripts")
    assert waiting(memory) == ["s1"]


def test_a_session_and_its_conversation_are_marked_together(memory):
    hold(memory)
    memory.session_add_turn(session_id="s1", role="user", text="Hello.")
    memory.session_end(session_id="s1")
    assert memory.maintain().pending == 2
    memory.publish_lessons(lessons=[], session_id="s1")
    assert memory.maintain().pending == 0


def test_a_refused_lesson_marks_nothing(memory):
    hold(memory)
    with pytest.raises(MnemologError, match="has no text"):
        memory.publish_lessons(lessons=[LESSON | {"text": " "}], session_id="s1")
    with pytest.raises(MnemologError, match="no session 's2'"):
        memory.publish_lessons(lessons=[LESSON], session_id="s2")
    assert waiting(memory) == ["s1"]


def test_a_dismissed_or_forgotten_conversation_is_not_listed(memory):
    hold(memory)
    (row,) = memory.maintain().undistilled_transcripts
    assert memory.dismiss_candidate(key=row.key, reason="Small talk.").warnings == []
    hold(memory, "s2")
    memory.forget_transcript("s2")
    work = memory.maintain()
    assert (work.undistilled_transcripts, [each.key for each in work.dismissed]) == ([], [row.key])


def test_damaged_transcripts_cost_only_their_own_list(memory):
    hold(memory)
    memory.session_add_turn(session_id="own", role="user", text="Hello.")
    memory.session_end(session_id="own")
    (dataset_of(memory, "transcripts").store.ledger / "data.mdb").write_bytes(b"junk" * 4096)
    work = memory.maintain()
    assert "transcripts are not listed" in work.warnings[0]
    (session,) = work.undistilled_sessions
    assert memory.publish_lessons(lessons=[LESSON], session_id=session.id).published
