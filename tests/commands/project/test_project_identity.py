"""A running process and a new one agree on the project's dataset, whatever befalls the folder."""

import json
import os
import shutil
import subprocess

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.project import identity
from support.browser import result_of
from support.browser import serving as serving_dashboard
from support.capped import serving
from support.cli import mnemolog
from support.repositories import clone, git, known, repository, tell


def plain(folder):
    folder.mkdir(parents=True)
    return folder


def topic(name):
    return {"entities": [{"name": name, "type": "Topic"}]}


def renamed(folder):
    return folder.rename(folder.with_name("acme"))


def moved_far(folder):
    return folder.rename(plain(folder.parents[1] / "far" / "away") / "acme")


def parent_renamed(folder):
    return folder.parent.rename(folder.parent.with_name("two")) / folder.name


def initialised(folder):
    git(folder, "init")
    return folder


def initialised_and_renamed(folder):
    return renamed(initialised(folder))


def renamed_and_replaced(folder):
    moved = renamed(folder)
    tell(plain(folder), "newcomer")
    assert known(folder) == ["newcomer"]
    return moved


def description_touched(folder):
    os.utime(folder / ".git" / "description", (1e9, 1e9))
    return folder


def description_deleted(folder):
    (folder / ".git" / "description").unlink()
    return folder


def history_rewritten(folder):
    git(folder, "commit", "--amend", "--allow-empty", "-m", "another root")
    git(folder, "gc", "--prune=now")
    return renamed(initialised(description_deleted(folder)))


def git_removed(folder):
    shutil.rmtree(folder / ".git")
    return folder


def begun_again(folder):
    return repository(git_removed(folder))


OF_ANY = [renamed, moved_far, parent_renamed, initialised, initialised_and_renamed]
OF_GIT = [description_touched, description_deleted, history_rewritten, git_removed, begun_again]
CHANGES = [(make, each) for make in (plain, repository) for each in (*OF_ANY, renamed_and_replaced)]
CHANGES += [(repository, each) for each in OF_GIT]


@pytest.mark.parametrize(
    ("earlier", "running_first"), [("nothing", False), ("a read", True), ("a write", True)]
)
@pytest.mark.parametrize(("make", "change"), CHANGES)
def test_a_running_process_and_a_new_one_agree(tmp_path, make, change, earlier, running_first):
    folder = make(tmp_path / "one" / "app")
    running, expected = Memory(project_dir=folder), {"running", "new"}
    if earlier == "a read":
        running.get_graph()
    elif earlier == "a write":
        running.remember(**topic("earlier"))
        expected.add("earlier")
    folder = change(folder)
    writers = [(running, "running"), (Memory(project_dir=folder), "new")]
    for memory, name in writers if running_first else reversed(writers):
        assert memory.remember(**topic(name)).warnings == []
    assert set(known(folder)) == {each.name for each in running.get_graph().entities} == expected


def test_servers_and_the_command_agree(tmp_path, monkeypatch):
    folder = plain(tmp_path / "app")
    monkeypatch.chdir(folder)
    with serving() as server, serving_dashboard() as dashboard:
        assert server.call("list_datasets", {})["datasets"] == []
        assert result_of(dashboard, "/api/get_graph")["entities"] == []
        initialised_and_renamed(folder)
        server.call("remember", topic("served"))
        assert mnemolog("tool remember", json.dumps(topic("typed"))).code == 0
        for graph in (server.call("get_graph", {}), result_of(dashboard, "/api/get_graph")):
            assert [each["name"] for each in graph["entities"]] == ["served", "typed"]


def test_a_process_in_a_removed_worktree_keeps_its_dataset(tmp_path):
    app, tree = repository(tmp_path / "app"), tmp_path / "feature"
    git(app, "worktree", "add", tree)
    running = Memory(project_dir=tree)
    running.remember(**topic("first"))
    git(app, "worktree", "remove", tree)
    running.remember(**topic("second"))
    assert known(app) == ["first", "second"]


def test_a_plain_folder_that_is_made_again_keeps_its_memory(tmp_path):
    folder = plain(tmp_path / "app")
    tell(folder, "first")
    folder.rmdir()
    assert known(plain(folder)) == ["first"]
    assert known(renamed(folder)) == ["first"]


@pytest.mark.parametrize("make", [plain, repository])
def test_a_new_folder_with_a_reused_inode_takes_nothing(tmp_path, make):
    other = repository(tmp_path / "other")
    tell(make(tmp_path / "app"), "first")
    shutil.rmtree(tmp_path / "app")
    assert known(make(tmp_path / "next")) == []
    assert known(clone(other, tmp_path / "app")) == []


def test_another_repository_cloned_into_the_emptied_folder_takes_nothing(tmp_path):
    app, other = repository(tmp_path / "app"), repository(tmp_path / "other")
    tell(app, "first")
    assert known(clone(other, git_removed(app))) == []


def test_a_path_that_is_not_utf8_is_followed_too(tmp_path):
    folder = repository(tmp_path / os.fsdecode(b"caf\xe9"))
    tell(folder, "first")
    assert known(renamed(description_touched(folder))) == ["first"]


def test_a_file_system_with_no_birth_times(tmp_path, monkeypatch):
    monkeypatch.setattr("mnemolog.commands.project.folders._statx", lambda: None)
    app, notes = repository(tmp_path / "app"), plain(tmp_path / "notes")
    tell(app, "first")
    tell(notes, "second")
    assert known(renamed(description_touched(app))) == ["first"]
    assert known(initialised(notes)) == ["second"]


def as_format_1(data_dir):
    for path in data_dir.glob("datasets/*/project.json"):
        record = json.loads(path.read_text())
        path.write_text(
            json.dumps({k: record.get(k) for k in ("path", "repository", "first_commit")})
        )


@pytest.mark.parametrize("change", [description_touched, history_rewritten, renamed])
def test_a_record_of_format_1_is_found(tmp_path, data_dir, change):
    app = repository(tmp_path / "app")
    tell(app, "first")
    as_format_1(data_dir)
    assert known(change(app)) == ["first"]


def test_a_record_of_format_1_is_not_given_to_a_reused_inode(tmp_path, data_dir):
    app = repository(tmp_path / "app")
    tell(app, "first")
    as_format_1(data_dir)
    [path] = data_dir.glob("datasets/*/project.json")
    earlier = f"{(app / '.git').stat().st_ino}:{10**18 + 1}"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"repository": earlier}))
    assert known(app) == []


def test_a_bare_inode_in_a_record_of_format_1_is_not_enough(tmp_path, data_dir):
    app = description_deleted(repository(tmp_path / "app"))
    tell(app, "first")
    as_format_1(data_dir)
    assert known(renamed(app)) == ["first"]
    as_format_1(data_dir)
    git(tmp_path / "acme", "commit", "--amend", "--allow-empty", "-m", "another history")
    assert known((tmp_path / "acme").rename(tmp_path / "other")) == []


def recloned(tmp_path):
    tell(app := repository(tmp_path / "app"), "first")
    again = clone(app, tmp_path / "again")
    shutil.rmtree(app)
    return again


def taken_into_a_repository(tmp_path):
    tell(plain(tmp_path / "all" / "app"), "first")
    return initialised(tmp_path / "all") / "app"


def copied_and_deleted(tmp_path):
    tell(app := plain(tmp_path / "app"), "first")
    subprocess.run(["cp", "-a", app, plain(tmp_path / "disk")], check=True)
    app.rmdir()
    return tmp_path / "disk" / "app"


@pytest.mark.parametrize("leave", [recloned, taken_into_a_repository, copied_and_deleted])
def test_a_memory_that_is_left_behind_is_named_where_it_is_missed(tmp_path, leave):
    memory = Memory(project_dir=leave(tmp_path))
    [old] = memory.list_datasets().datasets

    def names_it(result):
        return any("left behind" in each and old in each for each in result.warnings)

    assert names_it(memory.recall("first")) and names_it(memory.remember(**topic("second")))
    assert names_it(memory.recall("first")) and names_it(memory.session_start())
    assert "memory_left_behind" in [each.code for each in memory.health().findings]
    assert not names_it(memory.recall("second"))
    assert not names_it(Memory(project_dir=repository(tmp_path / "unrelated")).recall("first"))
    memory.forget(whole_dataset=True, dataset=old)
    assert not names_it(memory.recall("first"))


@pytest.mark.parametrize("step", ["records", "unclaimed_name"])
def test_two_first_writes_at_once_go_to_one_dataset(step, monkeypatch):
    real = getattr(identity, step)

    def overtaken(*arguments):
        found = real(*arguments)
        monkeypatch.setattr(identity, step, real)
        Memory().remember(source_text="the other process was quicker")
        return found

    monkeypatch.setattr(identity, step, overtaken)
    Memory().remember(source_text="this process was slower")
    assert len(Memory().recall("process").chunks) == 2
