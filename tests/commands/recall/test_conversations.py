"""Recall gives passages of this project's past conversations."""

import socket
from pathlib import Path

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.transcripts.project_archive import SYNC_AGE_MAX
from support.agent_logs import claude_session
from support.unprivileged import read_only, unprivileged

QUERY = "backoff jitter"
ANSWER = "The backoff test was flaky because its jitter had no seed."


def texts(memory, query=QUERY, **arguments):
    return [row.text for row in memory.recall(query, **arguments).conversations]


@pytest.fixture
def said(scratch_home):
    def say(session, *answers, cwd=None, **options):
        steps = [each if isinstance(each, tuple) else ("assistant", each) for each in answers]
        return claude_session(scratch_home, session, steps, cwd or Path.cwd(), **options)

    return say


def test_only_what_was_said_earlier_in_this_project_is_given(memory, said, tmp_path, monkeypatch):
    echo = [("call", "Bash", {"command": f"mnemolog recall {QUERY}"}), ("result", QUERY)]
    said("old", ("user", f"<system-reminder>{QUERY}</system-reminder>"), *echo, ANSWER, ANSWER)
    said("other", f"Another project's {QUERY}.", cwd="/elsewhere")
    said("mine", f"My own {QUERY}.")
    said("mine", f"My subagent's {QUERY}.", agent="a1")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "mine")
    (row,) = memory.recall(QUERY).conversations
    assert (row.text, row.role, row.date) == (ANSWER, "assistant", "2026-01-02")
    assert [each.text for each in memory.get_context(row.pointer).messages if each.hit] == [ANSWER]
    assert texts(memory, "how to test a sourdough starter") == []
    assert texts(memory, datasets=["user"]) == []
    assert texts(Memory(project_dir=tmp_path)) == []


def test_passages_are_few_and_short_unless_more_are_asked_for(memory, said):
    padding = "Something else was said here. " * 40
    said("old", *(f"{padding}Run {n} shows the {QUERY} at work. {padding}" for n in range(8)))
    found = texts(memory)
    assert len(found) == 3
    assert all(len(text) <= 300 and text.startswith("…Run ") for text in found)
    wide = memory.recall(QUERY, mode="conversations", limit=6)
    assert (len(wide.conversations), wide.more) == (6, ["conversations"])


def test_time_exclusions_forgetting_and_erasure_are_obeyed(memory, said, clock):
    said("first", ANSWER)
    assert texts(memory) == [ANSWER]
    before = memory.remember(source_text="A note").seq
    later = said("second", f"The {QUERY} of hunter2.")
    assert texts(memory) == [ANSWER], "the logs are not looked at on each call"
    clock.now += SYNC_AGE_MAX
    assert len(texts(memory)) == 2
    assert texts(memory, as_of=f"@{before}") == [ANSWER]
    for excluded in ("claude", str(Path.cwd())):
        memory.exclude_transcripts(add=[excluded])
        assert texts(memory) == []
        memory.exclude_transcripts(remove=[excluded])
    memory.erase(text="hunter2", yes=True)
    assert "hunter2" not in str(texts(memory))
    memory.forget_transcript("first")
    memory.forget_transcript(str(later))
    assert texts(memory) == texts(memory, as_of=f"@{before}") == []


def test_a_read_only_data_folder_gives_what_it_has(memory, said, data_dir):
    said("old", ANSWER)
    memory.reindex()
    said("new", f"More on the {QUERY}.")
    with read_only(data_dir):
        found, fixed = unprivileged(f"recall {QUERY}", "fix oops")
    assert (ANSWER in found.out, "No fix" in fixed.out) == (True, True)


def test_a_paraphrase_is_found_with_default_settings(semantic_memory, said):
    said("old", "We moved the customer records from MySQL to Postgres.", ANSWER)
    assert "Postgres" in texts(semantic_memory, "which database holds clients")[0]
    assert texts(semantic_memory, "when do whales migrate") == []


def test_an_endpoint_gets_no_conversation_unasked(said):
    said("old", ANSWER)
    with socket.create_server(("127.0.0.1", 0)) as server:
        memory = Memory(model=f"http://127.0.0.1:{server.getsockname()[1]}/v1?model=m")
        assert texts(memory) == [ANSWER]
        assert memory.index().embedded == 0
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
