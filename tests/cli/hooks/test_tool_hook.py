"""What a conversation is told after a tool call, that it is told once, and the log of that."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mnemolog.cli.hooks.handlers import answers
from mnemolog.cli.hooks.request import Request
from mnemolog.commands import Memory
from mnemolog.commands.hints import hint_log
from support.cli import output_of
from support.hooks import context, items
from support.repositories import git, repository
from support.traces import traces

WARNING = "Take the lock before the pool is resized."


@pytest.fixture
def memory():
    for name in ("db/pool.py", "db/other.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("".join(f"line_{n} = {n}\n" for n in range(1, 60)))
    return Memory()


def told(event, conversation="c1", **sent):
    sent |= {"session_id": conversation, "cwd": str(Path.cwd())}
    reply = [b"", *answers(Request(event, "claude"), sent)][-1]
    return json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else ""


def after(tool, path="db/pool.py", conversation="c1", **given):
    given["file_path"] = str(Path.cwd() / path)
    return told("tool", conversation, tool_name=tool, tool_input=given)


def ran(command, output="", **end):
    end = end or {"tool_response": {"stdout": output}}
    return told("tool", tool_name="Bash", tool_input={"command": command}, **end)


def test_every_kind_of_memory_comes_with_the_file_that_it_cites(memory):
    pool = {"name": "pool", "type": "Component", "observations": ["It leaks."]}
    memory.remember(entities=[pool], evidence="db/pool.py:3")
    memory.remember(source_text=WARNING, evidence="db/pool.py")
    memory.session_set_context(session_id="s", section="rules", content="Keep db/pool.py small.")
    memory.publish_lessons(lessons=[{"title": "Drain", "text": "First.", "evidence": "db/pool.py"}])
    assert after("Read", "db/other.py") == ""
    kinds = sorted(line.split()[0] for line in items(after("Read")))
    assert kinds == ["lesson", "note", "observation", "rule"]


def test_a_long_note_gives_its_id_and_the_passage_that_matters(memory):
    filler = "The meeting went on about other things for a good while. " * 20
    id = memory.remember(source_text=f"{filler}Never cache db/pool.py's handles. {filler}").note_id
    [line] = items(after("Read"))
    assert line.startswith(f"note {id}: … Never cache db/pool.py's handles.") and len(line) < 500


def test_a_thing_is_said_again_only_after_a_change_or_a_compaction(memory):
    memory.remember(source_text=WARNING, note_key="pool", on_file=["pool.py"])
    assert WARNING in after("Read") and after("Edit") == ""
    assert told("prompt", prompt="why take the lock before the pool is resized?") == ""
    assert WARNING in after("Read", conversation="c2")
    assert WARNING in told(
        "tool", agent_id="a", tool_name="Read", tool_input={"file_path": "pool.py"}
    )
    memory.remember(source_text="The pool needs no lock now.", note_key="pool")
    assert "no lock" in after("Read") and after("Read") == ""
    told("session-start", source="resume")
    assert after("Read") == ""
    told("session-start", source="compact")
    assert "no lock" in after("Read")


def test_parallel_tool_calls_say_it_once(memory):
    memory.remember(source_text=WARNING, on_file=["*.py"])
    sent = {"tool_name": "Read", "tool_input": {"file_path": "db/pool.py"}}
    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(lambda _: WARNING in context("tool", **sent), range(3))) == 1


def test_an_edit_says_whose_evidence_it_has_changed(memory):
    id = memory.remember(source_text=WARNING, evidence="db/pool.py:10-12").note_id
    assert after("Read", offset=40, limit=10) == "" and WARNING in after("Read")
    file = Path("db/pool.py")
    file.write_text("# the lines only move\n" + file.read_text())
    assert after("Edit") == ""
    file.write_text(file.read_text().replace("line_11 = 11", "line_11 = 0"))
    assert "no longer matches" in (said := after("Edit")) and "(evidence changed" in said
    assert [row.id for row in memory.maintain().changed_notes] == [id]
    assert memory.recall("lock the pool").chunks[0].flags[0].startswith("evidence changed")
    output_of(f"remember --id {id} -e db/pool.py:11-13")
    assert memory.maintain().changed_notes == [] and memory.recall("lock").chunks[0].flags == []


def test_a_much_cited_file_has_its_share_and_the_prompt_decides_it(memory):
    memory.remember(
        source_text="Timeouts are in seconds, and there is one for each of the open sockets.",
        evidence="db/pool.py",
    )
    for number in range(9):
        memory.remember(source_text=f"Remark {number}.", evidence="db/pool.py")
    assert (
        told(
            "prompt",
            prompt="workers hang for ages, is it the timeout, the queue or a signal handler?",
        )
        == ""
    )
    said = after("Read")
    assert "Timeouts" in items(said)[0] and len(items(said)) == hint_log.HINTS_MAX
    assert "left out (hints: 6)" in said and after("Read") == ""


def test_commands_errors_and_reads_through_the_shell(memory):
    memory.remember(source_text="Start Postgres first.", on_command=["make test"])
    memory.remember(source_text="Kill the old dev server when you see EADDRINUSE.")
    memory.remember(source_text="If psycopg cannot adapt a numpy float32, cast it to float.")
    memory.remember(source_text=WARNING, evidence="db/pool.py")
    assert (
        ran("make lint") == ran("rg lock db/pool.py") == ran("cat log", "Error: EADDRINUSE") == ""
    )
    assert "Postgres" in ran("make -j2 test")
    assert "dev server" in ran("npm start | tail", "Error: listen EADDRINUSE :::3000")
    assert "cast it" in ran("./load", error="Exit code 1\npsycopg: cannot adapt numpy float32")
    assert WARNING in ran("sed -n '1,20p' db/pool.py")


@pytest.mark.parametrize("name", ["LICENSE", "db/my notes.md", "app/[id]/(a)/#1 100%.C"])
def test_evidence_is_a_cue_whatever_its_file_is_called(memory, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("text\n")
    memory.remember(source_text=WARNING, evidence=f"{name}:1")
    assert WARNING in after("Read", name)


@pytest.mark.parametrize("glob", ["./pool.py", "../db/p*.py", "{}/db/pool.py", "repo://db/pool.py"])
def test_a_glob_means_the_place_from_which_it_was_typed(memory, glob):
    top = repository(Path.cwd())
    Memory(project_dir=top / "db").remember(source_text=WARNING, on_file=[glob.format(top)])
    assert after("Read", "pool.py") == "" and WARNING in after("Read")


def test_evidence_is_found_in_another_worktree_folder_or_shell(memory, tmp_path):
    top = repository(Path.cwd())
    git(top, "add", "db")
    git(top, "commit", "-m", "db")
    memory.remember(source_text=WARNING, evidence="db/pool.py:3")
    assert WARNING in ran("cd db && cat pool.py")
    for number, other in enumerate((top / ".claude/worktrees/inner", tmp_path / "beside")):
        git(top, "worktree", "add", other)
        (other / "db/pool.py").write_text("rewritten\n")
        assert "(evidence changed)" in after("Edit", other / "db/pool.py", f"w{number}")
    git(top, "mv", "db", "store")
    assert "moved to repo://store/pool.py" in after("Read", "store/pool.py", "c2")


def test_one_projects_files_are_not_taken_for_anothers(memory, tmp_path):
    memory.remember(source_text="Keep db/pool.py small.", on_file=["*.py"])
    memory.remember(source_text="I like tabs.", evidence="README.md:3", dataset="user")
    memory.remember(source_text=WARNING, on_file=[f"{tmp_path}/etc/"])
    assert after("Read", tmp_path / "library/db/pool.py") == after("Read", "README.md") == ""
    assert WARNING in after("Read", tmp_path / "etc/hosts")


def test_later_mentions_do_not_crowd_out_a_stated_cue_or_evidence(memory):
    memory.remember(source_text=WARNING, on_file=["db/pool.py"])
    memory.remember(source_text="It leaks.", evidence="db/pool.py")
    remarks = [f"db/pool.py has remark {number}" for number in range(110)]
    memory.remember(entities=[{"name": "pool", "type": "Component", "observations": remarks}])
    first, second, *_ = items(after("Read"))
    assert WARNING in first and "It leaks." in second


def test_no_word_of_a_command_is_logged(memory, data_dir):
    memory.remember(source_text=WARNING, on_command=["make"])
    assert WARNING in ran('PASS="one zq7secret" make; echo "a \\"; zq7secret"')
    assert traces(data_dir, "zq7secret") == []


@pytest.mark.parametrize("hide", ["forget", "undo", "replace"])
def test_what_is_gone_brings_no_hint(memory, hide):
    id = memory.remember(source_text=WARNING).note_id
    seq = memory.remember(id=id, on_file=["db/"]).seq
    assert memory.recall("db/pool.py").chunks[0].cues == ["on file db/"]
    {
        "forget": lambda: memory.forget(note=id),
        "undo": lambda: memory.undo(seq=seq),
        "replace": lambda: memory.remember(id=id, on_command=["make"], replace_cues=True),
    }[hide]()
    assert after("Read") == "" and memory.recall('"db"').chunks == []
    assert memory.verify(projections=True).ok


def test_cues_follow_a_merge_and_go_with_an_erased_entity(memory, data_dir):
    for name, cues in (("pool", []), ("the pool", ["zq7secret/"])):
        entity = {"name": name, "type": "Component", "observations": ["It leaks."]}
        memory.remember(entities=[entity], on_file=cues)
    memory.recall("pool")
    memory.merge_entities(keep="pool", drop="the pool")
    assert "It leaks." in after("Read", "zq7secret/a.py") and memory.recall("zq7secret").entities
    assert memory.verify(projections=True).ok
    memory.erase(entity="pool", yes=True)
    assert traces(data_dir, "zq7secret") == [] and memory.list_hints().hints == []


def test_the_rules_reach_a_subagent_and_return_after_compaction(memory):
    memory.session_set_context(session_id="s", section="rules", content="Never force-push.")
    assert "force-push" in told("session-start") and "force-push" not in told("session-start")
    assert "force-push" in told("subagent-start", agent_id="a")
    assert told("compact") == ""
    assert "force-push" in after("Read") and after("Read") == ""


def test_the_log_says_what_was_given_to_whom_and_why_within_bounds(memory, data_dir, monkeypatch):
    monkeypatch.setattr(hint_log, "CONVERSATIONS_MAX", 3)
    id = memory.remember(source_text=WARNING, on_file=["db/*.py"]).note_id
    for number in range(5):
        after("Read", conversation=f"c{number}")
    assert (
        len([*(data_dir / "hint-log").iterdir()]) == 3
        and traces(data_dir / "hint-log", "lock") == []
    )
    head, *rest = output_of("hook log --conversation c4").splitlines()
    assert head.endswith("tool  claude c4")
    assert rest == [f"  note  {WARNING}  [{id}]", "    read db/pool.py: it has the cue db/*.py"]
    memory.forget(note=id)
    assert WARNING not in output_of("hook log")
