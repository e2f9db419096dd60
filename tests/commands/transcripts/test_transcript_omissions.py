"""Phrases, tool calls as they are printed, and what a read says that it left out."""

import pytest

from support.agent_logs import claude_records, claude_session, codex_session, write_lines
from support.cli import output_of

STEPS = [
    ("user", "the connection was fine, but the login was refused"),
    ("assistant", f"A refused connection? {'filler ' * 40} I see: Connection refused (port 5432)"),
    ("user", "to be or not to be"),
    ("reasoning", "perhaps zanzibar"),
    ("call", "Read", {"file_path": "/w/a.py"}),
]


@pytest.fixture(autouse=True)
def conversation(scratch_home):
    claude_session(scratch_home, "s1", STEPS)


@pytest.mark.parametrize("query", ['"connection refused"', "“Connection refused”"])
def test_a_quoted_phrase_is_found_as_a_phrase(memory, query):
    (hit,) = memory.search_sessions(query).hits
    assert "[[Connection]] [[refused]]" in hit.snippet
    assert memory.search_sessions('"refused login"').hits == []
    assert [hit.lineno for hit in memory.search_sessions('"not to be"').hits] == [3]


def test_a_phrase_is_found_behind_many_messages_with_its_words(memory, scratch_home, monkeypatch):
    claude_session(scratch_home, "s2", [("user", "refused, this connection")] * 300)
    assert [hit.session_id for hit in memory.search_sessions('"connection refused"').hits] == ["s1"]
    monkeypatch.setattr("mnemolog.commands.transcripts.matching.PHRASE_CANDIDATES_MAX", 200)
    assert "only the best 200" in memory.search_sessions('"connection refused"').warnings[0]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("login --since 2026-02-01", "1 match before --since"),
        ("login --source codex", "--source"),
        ("login --kind tool_call", "--kind"),
        ("zanzibar", "--kind"),
        ("login --cwd bank", "--cwd"),
        ("login --file b.py", "--file"),
        ("login --exclude-session s1", "excluded session"),
        ("login --since 2026-02-01 --cwd bank", "several filters together"),
    ],
)
def test_a_search_emptied_by_a_filter_names_it(memory, scratch_home, arguments, named):
    codex_session(scratch_home, "c1", [("user", "hello")])
    memory.reindex()
    _, note = output_of(f"transcripts search {arguments}").splitlines()
    assert named in note


def test_no_filter_is_blamed_for_a_word_that_was_never_said():
    assert output_of("transcripts search kumquat --since 2026-02").startswith("No message matches")


def test_each_cap_counts_what_it_left_out(memory, scratch_home):
    claude_session(scratch_home, "s2", [("user", f"hello {n}") for n in range(130)])
    assert memory.search_sessions("hello").left_out == {"limit": 110}
    most = memory.search_sessions("hello", limit=500, max_bytes=None)
    assert most.left_out == {"limit": 30} and "100 hits at most" in most.notes[-1]
    assert memory.list_recent_sessions(limit=1).left_out == {"limit": 1}
    assert memory.list_recent_sessions(since="2026-02").left_out == {"since": 2}
    assert memory.get_session("s2", head=30).left_out == {"later": 100}
    assert memory.get_context("s2", line=11).left_out == {"earlier": 6, "later": 111}
    wordy = memory.search_sessions(" ".join(f"word{chr(97 + n % 26)}{n}" for n in range(70)))
    assert "first 64 words" in wordy.warnings[0]


def test_a_call_is_printed_with_its_names_and_a_failure_is_marked(memory, scratch_home):
    edit = {"file_path": "/w/a.py", "old_string": "mango\nlime", "new_string": "", "all": True}
    records = claude_records("s2", [("call", "Edit", edit), ("result", "Exit code 2\nno mango")])
    records[1]["message"]["content"][0]["is_error"] = True
    write_lines(claude_session(scratch_home, "s2", []), records)
    memory.reindex()
    shown = output_of("transcripts show s2").splitlines()
    assert [line.removeprefix("  | ") for line in shown[2:9]] == [
        "Edit",
        "file_path: /w/a.py",
        "old_string:",
        "    mango",
        "    lime",
        'new_string: ""',
        "all: true",
    ]
    assert shown[9].endswith("(tool result; FAILED; exit code 2)")
