"""What every reader promises, for every form of log that its agent writes."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.transcripts.readers.catalog import AGENTS
from support.ledgers import files_in
from support.log_forms import CONTEXT, FORMS
from support.reading import Follower
from support.repositories import repository

DATABASES = ("opencode", "kilo", "cursor store", "cursor editor", "goose", "zed", "zed before 0.3")
FILES = [name for name in FORMS if name not in DATABASES]


@pytest.fixture(params=FORMS)
def form(request):
    return FORMS[request.param]


@pytest.fixture
def write(form, scratch_home):
    return lambda *turns, **options: form.write(scratch_home, Path.cwd(), turns, **options)


@pytest.fixture
def follower(form):
    return Follower(form.agent)


def prose(messages):
    return [each.text for each in messages if each.kind == "text" and not each.injected]


def turns(*numbers):
    return [text for n in numbers for text in (f"question {n}", f"answer {n}")]


def test_every_agent_is_held_to_the_contract():
    assert {form.agent for form in FORMS.values()} == {*AGENTS}


def test_each_message_has_its_role_and_only_what_was_typed_is_the_users(form, write, follower):
    write(1)
    messages = follower.news()
    tool_use = [("assistant", "tool_call"), *[("tool", "tool_result")] * form.has_results]
    shown = [each for each in messages if not each.injected]
    roles = [("user", "text"), *tool_use * 2, ("assistant", "text")]
    assert [(each.role, each.kind) for each in shown] == roles
    assert prose(messages) == turns(1)
    assert not [each for each in shown if "a hint" in each.text or CONTEXT in each.text]
    assert any("a hint" in each.text for each in messages)
    assert (follower.bad_lines, follower.conversation.cwd) == ([], str(Path.cwd()))


def test_a_call_has_its_arguments_and_files_and_a_result_its_failure(form, write, follower):
    write(1)
    messages = follower.news()
    read, run = (each for each in messages if each.kind == "tool_call")
    assert (read.files, run.files) == ((f"{Path.cwd()}/file1.py",), ())
    assert [*json.loads(run.use.arguments).values()] in (["make test1"], [["make test1"]])
    if form.has_results:
        content, failure = (each for each in messages if each.kind == "tool_result")
        assert content.text == "content 1" and "broken 1" in failure.text
    if form.has_failures:
        assert not (content.use and content.use.failed)
        assert (failure.use.failed, failure.use.exit_code) == (True, 2)
        assert failure.use.call_id == run.use.call_id


def test_a_growing_log_gives_only_what_is_new(write, follower):
    write(1)
    first = follower.news()
    assert follower.news() == []
    write(1, 2)
    assert prose(second := follower.news()) == turns(2)
    assert follower.given == len(first + second)


def test_a_rewritten_log_loses_and_repeats_nothing(write, follower):
    write(1, 2)
    once = len(follower.news()) // 2
    write(2, 3, 4)
    assert prose(messages := follower.news()) == turns(3, 4)
    assert len(messages) == 2 * once
    follower.marks.clear()
    assert follower.news() == []


def test_an_unknown_record_costs_only_itself_and_is_counted(form, write, follower):
    write(1, 2, with_unknown=form.unknown is not None)  # Any Markdown is some part of aider's.
    assert prose(follower.news()) == turns(1, 2)
    assert len(follower.bad_lines) == (form.unknown is not None)


@pytest.mark.parametrize("form", FILES, indirect=True)
def test_a_torn_end_is_read_once_it_is_whole(write, follower):
    write(1)
    early, log = follower.news(), write(1, 2)
    whole = log.read_bytes()
    log.write_bytes(whole[: whole.rindex(b"wer 2")])
    early += follower.news()
    log.write_bytes(whole)
    assert prose(early + follower.news()) == turns(1, 2)
    assert (follower.bad_lines, follower.problems) == ([], {})


@pytest.mark.parametrize("form", DATABASES, indirect=True)
def test_a_database_is_read_while_its_owner_writes_and_is_left_alone(write, follower):
    path = write(1)
    before = files_in(path.parent)
    assert prose(follower.news()) == turns(1)
    assert files_in(path.parent) == before
    with closing(sqlite3.connect(path, isolation_level=None)) as owner:
        tables = owner.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        write(1, 2)  # which now stays in the write-ahead log
        owner.execute("BEGIN IMMEDIATE")
        for (table,) in tables:
            owner.execute(f"DELETE FROM {table}")
        assert Path(f"{path}-wal").stat().st_size
        assert prose(follower.news()) == turns(2)


def test_a_conversation_is_found_in_its_project_and_is_kept_out_with_it(
    form, write, memory, tmp_path, monkeypatch
):
    os.utime(repository(Path.cwd()) / ".git/description", (1, 1))  # older than the conversation
    write(1)
    memory.exclude_transcripts(add=[str(Path.cwd())])
    assert memory.search_sessions("question", all_projects=True).hits == []
    memory.exclude_transcripts(add=["/elsewhere"], remove=[str(Path.cwd())])
    found = memory.search_sessions("question", source=form.agent)
    assert [(hit.role, hit.archived) for hit in found.hits] == [("user", False)]
    assert memory.get_context(found.hits[0].path, found.hits[0].lineno).messages[0].role == "user"
    assert found.warnings == found.coverage[0].index_warnings == []
    monkeypatch.chdir(repository(tmp_path / "other"))
    assert Memory().search_sessions("question").left_out == {"other_projects": 1}
