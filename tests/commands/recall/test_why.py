"""`why` tells a file's story, through its renames."""

from pathlib import Path

import pytest

from mnemolog.ledger.errors import InvalidInput
from support.agent_logs import claude_session
from support.cli import output_of
from support.repositories import commit, git, repository, write_files

LINES = [f"line {n}\n" for n in range(1, 21)]


@pytest.fixture
def project(memory):
    project = repository(Path.cwd())
    commit(project, "Add the retry loop", {"old.py": "".join(LINES), "lib/old.py": "other"})
    memory.remember(source_text="The jitter needs a seed.", evidence="old.py:5")
    memory.remember(source_text="Another file.", evidence="lib/old.py:1")
    commit(project, "Seed the jitter", {"old.py": "".join(LINES).replace("line 5\n", "seed\n")})
    (project / "src").mkdir()
    git(project, "mv", "old.py", "src/retry.py")
    commit(project, "Move it")
    changed = (project / "src/retry.py").read_text().replace("line 19", "end")
    commit(project, "Change the end", {"src/retry.py": changed, "CODEOWNERS": "/src/ @core"})
    commit(project, "Unrelated", {"lib/retry.txt": ""})
    return project


def titles(memory, place, **arguments):
    return [row.title for row in memory.recall(why=place, **arguments).learned]


def test_a_file_has_its_memories_commits_and_conversations(memory, project, scratch_home):
    for session, file in (("a", "old.py"), ("b", "lib/old.py")):
        edit = ("call", "Edit", {"file_path": str(project / file)})
        claude_session(scratch_home, session, [("user", f"Task {session}"), edit], project)
    claude_session(scratch_home, "c", [("assistant", "I would split src/retry.py.")], project)
    claude_session(scratch_home, "d", [("user", "Their src/retry.py")], "/elsewhere")
    story = memory.recall(why="retry.py")
    assert (story.query, story.former_paths) == ("src/retry.py", ["old.py"])
    assert [row.text for row in story.chunks] == ["The jitter needs a seed."]
    assert [row.title for row in story.learned] == [
        *("Code owners", "Change the end", "Move it", "Seed the jitter", "Add the retry loop")
    ]
    assert [row.text for row in story.conversations] == ["Task a", "I would split src/retry.py."]
    assert titles(memory, "src/retry.py", limit=2)[1:] == ["Change the end", "Add the retry loop"]
    assert output_of("why src/retry.py").startswith("src/retry.py was old.py.\n")


def test_a_line_has_only_its_own_commits_even_after_an_edit(memory, project):
    assert titles(memory, "src/retry.py:5")[1:] == ["Seed the jitter", "Add the retry loop"]
    write_files(project, {"src/retry.py": "new\n" + (project / "src/retry.py").read_text()})
    assert titles(memory, "src/retry.py:20")[1:] == ["Change the end", "Add the retry loop"]
    assert titles(memory, "src/retry.py:1")[1:] == []
    assert "has only 21 lines" in memory.recall(why="src/retry.py:99").warnings[0]


def test_a_path_that_leads_nowhere_is_named(memory, project):
    assert memory.recall(why="no.py").warnings == ["no.py does not exist, and no commit has had it"]
    with pytest.raises(InvalidInput, match="no file within this project"):
        memory.recall(why="../other.py")
    commit(project, "Copy", {"lib/retry.py": ""})
    with pytest.raises(InvalidInput, match="2 files are called"):
        memory.recall(why="retry.py")
