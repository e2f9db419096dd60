"""aider's history is Markdown, and lies where anyone who can commit may put one."""

from pathlib import Path

import pytest

from mnemolog.commands import Memory
from support.log_forms import FORMS
from support.reading import Follower
from support.repositories import git, repository, tell

HISTORY = """
# aider chat started at 2026-01-02 03:04:05

> Aider v0.86··

#### /add a.py b.py··

#### /ask why··
#### so slow?··

#### why··
#### so slow?··

#### A heading
> A quotation
>>>>>>> REPLACE

> Tokens: 1k sent.
Cost: $0.01 message.··
> Commit 1a2b3c4 fix: Be quick··

#### # Fix any errors below, if possible.··

#### !make··
""".replace("·", " ")


def write(folder, *turns):
    return FORMS["aider"].write(None, folder, turns or [1])


def folders_found(**options):
    return [hit.cwd for hit in Memory().search_sessions("question", **options).hits]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_user_aider_and_the_model_are_told_apart(saved):
    Path(".aider.chat.history.md").write_bytes(saved(HISTORY).encode())
    messages = [each for each in Follower("aider").news() if not each.injected]
    assert [(each.line, each.role, each.kind, each.text) for each in messages] == [
        (6, "user", "tool_call", "add\na.py\nb.py"),
        (8, "user", "text", "why\nso slow?"),
        (14, "assistant", "text", "#### A heading\n> A quotation\n>>>>>>> REPLACE"),
        (18, "tool", "tool_result", "Commit 1a2b3c4 fix: Be quick"),
        (24, "user", "tool_call", "run\nmake"),
    ]
    assert messages[0].files == (f"{Path.cwd()}/a.py", f"{Path.cwd()}/b.py")


def test_each_run_is_a_conversation_and_stays_one_when_the_project_moves(tmp_path, monkeypatch):
    write(repository(Path.cwd()), 1, 2)
    memory = Memory()
    for hit in memory.search_sessions("question").hits:
        assert f"[[question]] {hit.ts[15]}" == hit.snippet
        assert memory.get_context(hit.path, hit.lineno).session_id == hit.session_id
    monkeypatch.chdir(Path.cwd().rename(tmp_path / "moved"))
    assert folders_found() == [str(tmp_path / "moved")] * 2


def test_only_this_project_and_known_ones_are_looked_in(tmp_path, monkeypatch):
    here, known, other = (repository(tmp_path / name) for name in ("here", "known", "other"))
    for number, folder in enumerate((here, known, other), 1):
        write(folder, number)
    tell(known, "billing")
    (here / "src").mkdir()
    monkeypatch.chdir(here / "src")
    assert folders_found() == [str(here)]
    assert sorted(folders_found(all_projects=True)) == [str(here), str(known)]


def test_a_tracked_history_and_a_link_are_not_read(tmp_path):
    history = write(repository(Path.cwd()), *range(1, 10))
    history.write_text(history.read_text() * 2)
    git(Path.cwd(), "add", history.name)
    git(Path.cwd(), "config", "core.fsmonitor", f"touch {tmp_path}/ran")
    found = Memory().search_sessions("question")
    assert (found.hits, found.warnings, found.coverage[0].agents[0].excluded) == ([], [], 1)
    assert not (tmp_path / "ran").exists()
    git(Path.cwd(), "rm", "-f", history.name)
    history.symlink_to(write(tmp_path / "private"))
    assert folders_found(all_projects=True) == []


def test_one_history_for_all_projects_belongs_to_none(scratch_home, monkeypatch):
    repository(Path.cwd())
    monkeypatch.setenv("AIDER_CHAT_HISTORY_FILE", str(write(scratch_home)))
    assert (folders_found(), folders_found(all_projects=True)) == ([], [None])
