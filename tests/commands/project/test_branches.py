"""A memory from a branch that is not merged here says so, and its evidence is not called broken."""

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.project import merges
from support.cli import mnemolog
from support.hooks import context
from support.repositories import commit, git, write_files

MARK = "from branch cache, not merged here"
FACT = {
    "entities": [{"name": "cache", "type": "System"}, {"name": "Redis", "type": "Technology"}],
    "relations": [{"source": "cache", "name": "uses", "target": "Redis"}],
}


@pytest.fixture
def app(tmp_path):
    """The branch `cache` has two commits, and a fact that was stated before the first."""
    (app := tmp_path / "app").mkdir()
    git(app, "init", "-b", "main")
    commit(app, "Start", {"app.py": "one\n"})
    git(app, "switch", "-c", "cache")
    write_files(app, {"cache.py": "redis\n"})
    Memory(project_dir=app).remember(**FACT, evidence="cache.py:1")
    commit(app, "Add a cache")
    commit(app, "Tune the cache", {"tuning.py": "ttl\n"})
    git(app, "switch", "main")
    commit(app, "Go on", {"app.py": "two\n"})
    return app


def flags(folder):
    [fact] = Memory(project_dir=folder).recall("cache uses Redis").facts
    return fact.flags


def run(folder, script):
    for line in script.split("; "):
        git(folder, *line.split())


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("status", [MARK]),
        ("switch cache", []),
        ("switch --detach cache", []),
        ("switch --detach main", [MARK]),
        ("switch -c stacked cache", []),
        ("merge cache", []),
        ("merge cache~", []),
        ("merge cache; branch -d cache", []),
        ("merge --squash cache; commit -m Cache; branch -D cache", []),
        ("cherry-pick main..cache; branch -D cache", []),
        ("rebase main cache; switch main", [MARK]),
        ("rebase main cache; switch main; merge cache; branch -d cache", []),
        ("branch -D cache", [MARK]),
        ("branch -m cache redis", [MARK]),
        ("branch -m cache redis; switch redis", []),
        ("branch -m cache redis; merge --squash redis; commit -m Cache", []),
        ("merge cache; rm cache.py", ["evidence missing"]),
    ],
)
def test_a_fact_is_marked_until_its_branch_is_merged(app, script, expected):
    run(app, script)
    assert flags(app) == expected


def test_every_kind_is_marked_everywhere_until_it_is_stated_again(app, monkeypatch):
    monkeypatch.chdir(app)
    monkeypatch.setenv("MNEMOLOG_PROJECT_DIR", str(app))
    memory = Memory(project_dir=app)

    def state():
        memory.remember(**FACT, evidence="app.py:1")
        memory.remember(source_text="The cache is flushed nightly.")
        memory.remember(entities=[{"name": "cache", "type": "System", "observations": ["is warm"]}])
        memory.session_set_context(session_id="s", section="rules", content="Warm the cache first.")
        memory.publish_lessons(lessons=[{"title": "Cache keys clash", "text": "Prefix them."}])

    def marks():
        exported = mnemolog("export --format markdown").out
        shown = (exported, context("session-start", source="clear"), mnemolog("graph").out)
        return [each.count(MARK) for each in shown]

    git(app, "switch", "cache")
    state()
    git(app, "switch", "main")
    assert marks() == [5, 2, 1]
    assert MARK in context("prompt", prompt="when is the cache flushed nightly?", session_id="c2")
    found = memory.recall("cache flushed warm")
    [seen] = (each for entity in found.entities for each in entity.observations)
    assert [row.flags for row in (found.chunks[0], found.rules[0], seen)] == [[MARK]] * 3
    assert "cache.py" not in mnemolog("maintain").out
    state()
    assert (marks(), flags(app)) == ([1, 0, 1], [f"earlier evidence {MARK}"])
    run(app, "merge cache; rm cache.py")  # so stating it on main had not retired that pointer
    assert flags(app) == ["earlier evidence missing at repo://cache.py#L1"]


def test_the_default_branch_marks_only_evidence_that_is_ahead(app):
    memory = Memory(project_dir=app)
    memory.remember(source_text="Two is the count.", evidence="app.py:1")
    memory.remember(source_text="Two people deploy.")
    git(app, "switch", "cache")
    assert {row.text: row.flags for row in memory.recall("two").chunks} == {
        "Two is the count.": ["evidence from branch main, not merged here"],
        "Two people deploy.": [],
    }
    git(app, "merge", "main")
    write_files(app, {"app.py": "three\n"})
    assert memory.recall("count").chunks[0].flags == ["evidence changed"]


def test_a_branch_with_no_commit_is_unmerged_while_its_worktree_lasts(app, tmp_path):
    git(app, "worktree", "add", "-b", "draft", tmp_path / "draft")
    Memory(project_dir=tmp_path / "draft").remember(source_text="Drafts are kept.")
    memory = Memory(project_dir=app)
    assert memory.recall("drafts").chunks[0].flags == ["from branch draft, not merged here"]
    git(app, "worktree", "remove", tmp_path / "draft")
    assert memory.recall("drafts").chunks[0].flags == []


def test_a_shallow_clone_lacks_the_branch(app, tmp_path):
    git(app, "switch", "cache")
    Memory(project_dir=app).remember(source_text="Keys expire.", evidence="tuning.py:1")
    git(app, "clone", "--depth=1", "-b", "main", app.as_uri(), tmp_path / "shallow")
    (memory := Memory(project_dir=tmp_path / "shallow")).link()
    assert memory.recall("keys expire").chunks[0].flags == [MARK]


def test_git_is_asked_once_and_never_on_the_branch_itself(app, monkeypatch):
    asked, run_git = [], merges.run_git
    monkeypatch.setattr(merges, "run_git", lambda *a, **k: asked.append(a) or run_git(*a, **k))
    git(app, "switch", "cache")
    assert (flags(app), asked) == ([], [])
    run(app, "switch main; merge --squash cache; commit -m Cache")
    assert flags(app) == [] and asked
    asked.clear()
    assert (flags(app), asked) == ([], [])
    commit(app, "Later")
    assert (flags(app), len(asked)) == ([], 1)
