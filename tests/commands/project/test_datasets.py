"""Which memory a folder gets, and what a dataset may be called."""

import os
import shlex
import shutil
import stat
import subprocess

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.runtime.workspace import dataset_name
from mnemolog.ledger.errors import InvalidInput
from support.cli import COMMAND
from support.repositories import clone, git, known, repository, tell


@pytest.fixture
def app(tmp_path):
    folder = repository(tmp_path / "one" / "app")
    tell(folder, "first")
    return folder


def test_subfolders_worktrees_and_links_share_one_memory(app, tmp_path):
    deep, tree, link = app / "src" / "deep", tmp_path / "feature", tmp_path / "link"
    deep.mkdir(parents=True)
    git(app, "worktree", "add", tree)
    link.symlink_to(app)
    tell(deep, "second")
    tell(tree, "third")
    for folder in (app, deep, tree, link):
        assert known(folder) == ["first", "second", "third"]


@pytest.mark.parametrize("name", ["app", "ａｐｐ", "cafe\u0301 .. 2", "東京", "..."])
def test_memory_survives_a_move(tmp_path, name):
    tell(repository(tmp_path / name), "first")
    assert known((tmp_path / name).rename(tmp_path / "moved")) == ["first"]


@pytest.fixture
def disk(tmp_path, monkeypatch):
    """A folder that counts as another disk, since a test cannot mount one."""
    folder = tmp_path / "disk"
    monkeypatch.setattr(
        "mnemolog.commands.project.identity._disk_of", lambda p: p.is_relative_to(folder)
    )
    return folder


def test_memory_survives_a_move_to_another_disk(app, disk):
    copy = shutil.copytree(app, disk / "app")
    assert known(copy) == []
    shutil.rmtree(app)
    assert known(copy) == ["first"]


@pytest.mark.parametrize("whole_seconds", [False, True])
def test_memory_survives_a_restore_in_place_and_then_a_move(app, tmp_path, whole_seconds):
    backup = shutil.copytree(app, tmp_path / "backup")
    if whole_seconds:
        description = backup / ".git" / "description"
        os.utime(description, (0, description.stat().st_mtime_ns // 10**9))
    shutil.rmtree(app)
    tell(backup.rename(app), "second")
    assert sorted(known(app.rename(tmp_path / "moved"))) == ["first", "second"]


def test_a_read_in_a_copy_takes_nothing_from_the_renamed_original(app):
    moved = app.rename(app.with_name("acme"))
    known(shutil.copytree(moved, app))
    assert known(moved) == ["first"]


def test_a_new_clone_in_the_place_of_a_deleted_one_starts_empty(app, tmp_path):
    """Though it may well get the same inode."""
    tell(clone(app, tmp_path / "work"), "second")
    shutil.rmtree(tmp_path / "work")
    assert known(clone(app, tmp_path / "work")) == []


def test_a_folder_that_became_a_repository_can_be_moved_after_a_mere_read(tmp_path):
    (folder := tmp_path / "plain").mkdir()
    tell(folder, "first")
    assert known(repository(folder)) == ["first"]
    assert known(folder.rename(tmp_path / "moved")) == ["first"]


@pytest.mark.parametrize("used_since", [False, True])
@pytest.mark.parametrize(
    ("make", "place"),
    [
        (clone, "one/other"),
        (clone, "two/app"),
        (clone, "disk/app"),
        (clone, "one/app"),
        (shutil.copytree, "one/other"),
        (shutil.copytree, "two/app"),
        (shutil.copytree, "disk/other"),
        (lambda _, folder: folder.mkdir(), "one/app"),
    ],
)
def test_no_other_folder_gets_a_moved_repositorys_memory(app, disk, make, place, used_since):
    moved, other = app.rename(app.with_name("acme")), disk.parent / place
    assert not used_since or known(moved) == ["first"]
    make(moved, other)
    assert known(other) == []
    tell(other, "newcomer")
    assert (known(moved), known(other)) == (["first"], ["newcomer"])


def test_once_a_moved_repository_is_read_no_copy_passes_for_it(app, disk):
    moved = app.rename(app.with_name("acme"))
    assert known(moved) == ["first"]
    for place in (app, disk / "app", disk / "acme"):
        assert known(shutil.copytree(moved, place)) == []


def test_doctor_says_how_to_take_a_memory_to_the_clone_that_replaces_its_own(app, tmp_path):
    def fixes(folder):
        findings = Memory(project_dir=folder).health().findings
        return [each.fix for each in findings if each.code == "memory_left_behind"]

    again = clone(app, tmp_path / "again")
    assert fixes(again) == []
    shutil.rmtree(app)
    assert fixes(repository(tmp_path / "unrelated")) == []
    [fix] = fixes(again)
    script = f'mnemolog() {{ {shlex.join(COMMAND)} "$@"; }}; {fix}'
    here = os.environ | {"MNEMOLOG_PROJECT_DIR": str(again)}
    subprocess.run(["sh", "-c", script], env=here, check=True, capture_output=True)
    assert (known(again), fixes(again)) == (["first"], [])


def test_other_repositories_of_the_same_name_share_nothing(app, tmp_path):
    assert known(repository(tmp_path / "two" / "app")) == []
    assert known(repository(app / "vendor" / "app")) == []
    shutil.rmtree(app)
    assert known(repository(app)) == []


def test_a_plain_folder_is_its_own_project_and_keeps_its_memory_through_git_init(tmp_path):
    folder, namesake = tmp_path / "one" / "notes", tmp_path / "two" / "notes"
    folder.mkdir(parents=True)
    namesake.mkdir(parents=True)
    tell(folder, "first")
    assert known(namesake) == []
    assert known(repository(folder)) == ["first"]


def test_a_new_folder_does_not_inherit_from_the_one_that_moved_out(tmp_path):
    folder = tmp_path / "app"
    folder.mkdir()
    tell(folder, "first")
    tell(repository(folder), "second")
    moved = folder.rename(tmp_path / "moved")
    tell(moved, "third")
    folder.mkdir()
    tell(folder, "newcomer")
    assert known(folder) == ["newcomer"]
    assert known(moved) == ["first", "second", "third"]


def test_nothing_is_written_into_the_project(tmp_path, monkeypatch):
    folder = repository(tmp_path / "app")
    monkeypatch.chdir(folder)

    def files():
        return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}

    before = files()
    tell(folder, "first")
    assert Memory().recall("first").entities
    assert files() == before


def test_the_environment_can_name_the_project(app, monkeypatch):
    assert Memory().get_graph().entities == []
    monkeypatch.setenv("MNEMOLOG_PROJECT_DIR", str(app))
    assert len(Memory().get_graph().entities) == 1


def test_reading_creates_nothing(memory, data_dir):
    for tool in ("get_graph", "replay", "history", "log", "describe_ontology", "index"):
        assert memory.call(tool)["seq"] == memory.call(tool, {"dataset": "typo"})["seq"] == 0
    assert memory.recall("x", datasets=["typo"]).warnings == ["dataset typo does not exist"]
    assert memory.list_datasets().datasets == []
    assert not data_dir.exists()


def test_recall_reads_the_project_and_the_user_but_no_other(memory):
    for dataset in (None, "user", "other"):
        memory.remember(source_text=f"tabs, says {dataset}", dataset=dataset)
    project = memory.list_datasets().default
    assert {chunk.dataset for chunk in memory.recall("tabs").chunks} == {project, "user"}
    assert [row.dataset for row in memory.recall("tabs", include_user=False).chunks] == [project]


def test_a_dataset_is_private_and_listed_until_it_is_forgotten(memory, data_dir):
    memory.remember(source_text="x", dataset="My Work")
    assert stat.S_IMODE((data_dir / "datasets" / "my-work").stat().st_mode) == 0o700
    assert memory.list_datasets().datasets == ["my-work"]
    memory.forget(whole_dataset=True, dataset="my-work")
    assert memory.list_datasets().datasets == []


@pytest.mark.parametrize(
    ("given", "name"),
    [("USER", "user"), (" My Work! ", "my-work"), ("v1.2_x", "v1.2_x"), ("東京", "東京")],
)
def test_dataset_names_are_folded(given, name):
    assert dataset_name(given) == dataset_name(name) == name


@pytest.mark.parametrize("given", ["", ".", "..", "../x", "a..b", "/x", "a\\b", "語" * 70, "\0"])
def test_unusable_dataset_names_are_refused(given):
    with pytest.raises(InvalidInput, match="cannot name a dataset"):
        dataset_name(given)
