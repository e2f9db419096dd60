"""A read covers the caller's project, and an exclusion covers all of the excluded one."""

import json
import shutil
import subprocess
import time
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.project.folders import birth_of
from mnemolog.ledger.errors import NotFound
from support.agent_logs import claude_session, codex_session
from support.cli import output_of
from support.facts import tell
from support.hosts import write
from support.ssh import link, reply_of, script

HELLO = [("user", "hello")]


def git(folder, *arguments):
    person = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", *person, "-C", folder, *arguments], check=True, capture_output=True)


def repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", str(uuid4()))
    return folder


def clone(source, folder, origin=None):
    git(source, "clone", ".", folder)
    if origin:
        git(folder, "remote", "set-url", "origin", origin)
    return folder


def worktree(source, folder):
    git(source, "worktree", "add", folder)
    return folder


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


@pytest.fixture
def talk(scratch_home):
    def hold(home=scratch_home, **folders):
        return [claude_session(home, name, HELLO, cwd=cwd) for name, cwd in folders.items()]

    return hold


@pytest.fixture
def at(monkeypatch):
    def enter(folder):
        monkeypatch.chdir(folder)
        return Memory()

    return enter


def found(memory, **options):
    return {hit.session_id for hit in memory.search_sessions("hello", **options).hits}


def listed(memory, **options):
    return {row.session_id for row in memory.list_recent_sessions(**options).sessions}


def test_a_repository_is_given_its_own_conversations_alone(tmp_path, shop, talk, at, scratch_home):
    (shop / "src").mkdir()
    (tmp_path / "link").symlink_to(shop)
    ours = {
        "top": shop,
        "below": shop / "src",
        "linked": tmp_path / "link",
        "tree": worktree(shop, tmp_path / "tree"),
        "clone": clone(shop, tmp_path / "review"),
    }
    nested, namesake = repository(shop / "vendor"), repository(tmp_path / "old" / "shop")
    talk(**ours, nested=nested, namesake=namesake, longer=f"{shop}-2", above=tmp_path)
    talk(deleted=shop / "deleted")
    codex_session(scratch_home, "parent", HELLO, cwd=nested)
    codex_session(scratch_home, "child", HELLO, cwd=shop, parent_thread_id="parent")
    for folder in ours.values():
        assert found(at(folder)) == listed(at(folder)) == {*ours, "deleted"}
    assert found(at(nested)) == {"nested", "parent", "child"}


def test_a_reply_counts_the_rest_and_either_argument_widens_it(shop, talk, at):
    talk(ours=shop, bank="/w/bank", clinic="/w/clinic")
    memory = at(shop)
    for verb, noun in (("search hello", "matches"), ("recent", "conversations")):
        shown = output_of(f"transcripts {verb}")
        assert f"2 {noun} in other projects; --all-projects" in shown and "/w/" not in shown
        assert "/w/bank" in output_of(f"transcripts {verb} --all-projects")
    for read in (found, listed):
        assert read(memory, all_projects=True) == {"ours", "bank", "clinic"}
        assert read(memory, cwd="bank") == {"bank"}


def test_a_plain_folder_is_a_project_once_it_has_a_conversation(tmp_path, talk, at, scratch_home):
    (notes := tmp_path / "notes").mkdir()
    talk(bank="/w/bank")
    assert found(at(notes)) == {"bank"}
    codex_session(scratch_home, "notes", HELLO, cwd=notes)
    assert found(at(notes), source="claude") == set()
    assert found(at(notes)) == {"notes"}
    moved = notes.rename(tmp_path / "papers")
    assert found(at(moved)) == {"notes"}
    git(moved, "init")
    assert found(at(moved)) == {"notes"}


def test_a_repository_with_no_conversations_is_given_none(shop, talk, at):
    talk(bank="/w/bank")
    result = at(shop).search_sessions("hello")
    assert (result.hits, result.left_out) == ([], {"other_projects": 1})


def test_checkouts_stay_in_the_project_once_deleted_or_moved(tmp_path, shop, talk, at):
    gone = {"tree": worktree(shop, tmp_path / "tree"), "clone": clone(shop, tmp_path / "review")}
    talk(**gone, top=shop, bank="/w/bank")
    at(shop).reindex()
    for folder in gone.values():
        shutil.rmtree(folder)
    git(shop, "worktree", "prune")
    assert found(at(shop)) == {"tree", "clone", "top"}
    moved = shop.rename(tmp_path / "store")
    assert found(at(moved)) == {"tree", "clone", "top"}
    assert found(at(repository(shop))) == set()


@pytest.mark.parametrize("synced_meanwhile", [False, True])
def test_a_later_repository_at_the_same_path_does_not_inherit(shop, talk, at, synced_meanwhile):
    memory = at(shop.parent)
    talk(top=shop, below=shop / "src")
    shutil.rmtree(shop)
    if synced_meanwhile:
        memory.reindex()
    time.sleep(0.03)  # longer than a tick of the file system's clock
    if not birth_of(repository(shop)).nanos:
        pytest.skip("this file system keeps no time of birth")
    talk(new=shop)
    assert found(at(shop)) == {"new"}
    assert found(at(shop), cwd=str(shop)) == {"top", "below", "new"}
    claude_session(Path.home(), "top", HELLO * 2, cwd=shop)
    assert found(at(shop)) == {"top", "new"}


def test_a_restored_repository_keeps_its_conversations(tmp_path, talk, at, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z")
    backup, shop = repository(tmp_path / "backup"), tmp_path / "shop"
    talk(top=shop)
    time.sleep(0.03)
    shutil.copytree(backup, shop, copy_function=shutil.copy)
    assert found(at(shop)) == {"top"}


def test_projects_made_from_one_template_stay_apart(tmp_path, shop, talk, at):
    bank = clone(shop, tmp_path / "a" / "api", "git@example.com:bank/api.git")
    twin = clone(shop, tmp_path / "twin", "https://me:hunter2@example.com/Bank/api")
    clinic = clone(shop, tmp_path / "b" / "api", "git@example.com:clinic/api.git")
    talk(bank=bank, twin=twin, clinic=clinic)
    assert found(at(bank)) == {"bank", "twin"}
    shutil.rmtree(twin), shutil.rmtree(clinic)
    assert found(at(bank)) == {"bank", "twin"}
    assert "hunter2" not in output_of("export -d transcripts")


def test_a_shallow_clone_is_of_the_same_project(tmp_path, shop, talk, at):
    git(shop, "commit", "--allow-empty", "-m", "second")
    git(shop, "clone", "--depth=1", shop.as_uri(), shallow := tmp_path / "shallow")
    git(shop, "remote", "add", "origin", url := "git@example.com:acme/shop.git")
    git(shallow, "remote", "set-url", "origin", url)
    talk(top=shop, shallow=shallow, bank="/w/bank")
    assert found(at(shop)) == found(at(shallow)) == {"top", "shallow"}


def test_another_projects_conversation_opens_by_pointer_or_on_request(shop, talk, at):
    (log,) = talk(bank="/w/bank")
    memory = at(shop)
    (hit,) = memory.search_sessions("hello", all_projects=True).hits
    reads = (memory.get_session, memory.outline_session)
    for read in (*reads, lambda **arguments: memory.get_context(line=1, **arguments)):
        for name in (str(log), "bank"):
            with pytest.raises(NotFound, match="another project's"):
                read(path=name)
            read(path=name, all_projects=True)
    assert memory.get_session(hit.pointer).messages[0].text == "hello"


def test_no_side_channel_names_another_project(shop, talk, at):
    for log in talk(ours=shop, theirs="/w/bank"):
        log.write_text(log.read_text() + "{broken\n")
    at(shop)
    for line in ("transcripts sync", "transcripts search hello", "log -d transcripts"):
        assert "bank" not in output_of(f"--json {line}")
    assert "ours.jsonl" in output_of("transcripts sync")
    assert "theirs.jsonl" in output_of("transcripts sync --all-projects")


def test_a_log_that_gives_only_its_folders_hash_is_placed(shop, at, scratch_home):
    for name, folder in (("ours", shop), ("bank", "/w/bank")):
        chats = scratch_home / ".gemini/tmp" / sha256(str(folder).encode()).hexdigest() / "chats"
        chat = {"sessionId": name, "messages": [{"id": name, "type": "user", "content": "hello"}]}
        write(chats / f"session-{name}.json", json.dumps(chat))
    assert found(at(shop)) == {"ours"}
    assert found(at(shop), cwd="/w/bank") == {"bank"}


def test_a_remote_keeps_to_the_askers_project(network, data_dir, shop, talk, at, tmp_path):
    git(shop, "remote", "add", "origin", "git@example.com:acme/shop.git")
    link(data_dir, far := network.machine("far"))
    checkout = clone(shop, far.home / "checkout", "https://example.com/acme/shop")
    sibling = clone(shop, far.home / "shop", "https://example.com/bank/shop")
    *_, log = talk(far.home, login=far.home, ours=checkout, sibling=sibling)
    memory = at(shop)
    result = memory.search_sessions("hello")
    assert [hit.session_id for hit in result.hits] == ["ours"]
    assert result.left_out == {"other_projects": 2}
    with pytest.raises(NotFound, match="another project's"):
        memory.get_session(str(log), host="far")
    assert found(memory, all_projects=True) == found(at(tmp_path)) == {"login", "ours", "sibling"}


def test_recall_on_a_remote_passes_over_a_project_from_the_same_template(
    network, data_dir, shop, at
):
    git(shop, "remote", "add", "origin", "git@example.com:acme/shop.git")
    link(data_dir, far := network.machine("far"))
    for owner in ("acme", "bank"):
        at(clone(shop, far.home / owner, f"https://example.com/{owner}/shop"))
        tell(Memory(far.data_dir), f"{owner}:System --uses--> Redis:Technology")
    (fact,) = at(shop).recall("Redis", host="far").facts
    assert "acme" in fact.fact


def test_a_remote_that_cannot_keep_to_a_project_is_skipped(network, data_dir, shop, at, tmp_path):
    """The first release refuses every argument that it does not know, in these words."""
    link(data_dir, far := network.machine("far"))
    refusal = {"status": "outdated", "problem": "its search_sessions has no argument 'project'"}
    script(far.program, f"cat >{tmp_path}/request; {reply_of(refusal)}")
    (warning,) = at(shop).search_sessions("hello").warnings
    assert "cannot keep to one project" in warning and "--all-projects" in warning
    assert "project" in json.loads((tmp_path / "request").read_text())["arguments"]
    at(shop).search_sessions("hello", all_projects=True)
    assert json.loads((tmp_path / "request").read_text())["arguments"] == {"query": "hello"}


@pytest.mark.parametrize("start", ["shop", "tree", "link"])
def test_an_exclusion_covers_worktrees_and_links(tmp_path, shop, talk, at, start):
    (tmp_path / "link").symlink_to(shop)
    tree = worktree(shop, tmp_path / "tree")
    at(tmp_path / start)
    output_of("transcripts exclude .")
    later = worktree(shop, tmp_path / "later")
    talk(top=shop, tree=tree, later=later / "src", linked=tmp_path / "link" / "src", bank="/w/bank")
    assert found(at(tmp_path)) == {"bank"}
    assert found(at(shop)) == set()


def test_an_exclusion_outlasts_the_worktree_the_link_and_the_name(
    tmp_path, shop, talk, at, scratch_home
):
    (alias := tmp_path / "link").symlink_to(shop)
    tree = worktree(shop, tmp_path / "tree")
    output_of(f"transcripts exclude {shop}")
    git(shop, "worktree", "remove", tree)
    talk(tree=tree, linked=alias)
    assert found(at(tmp_path)) == set()
    alias.unlink()
    claude_session(scratch_home, "linked", HELLO * 2, cwd=alias)
    talk(moved=shop.rename(tmp_path / "store"))
    assert found(at(tmp_path)) == set()
    output_of(f"transcripts exclude --remove {shop}")
    assert found(at(tmp_path)) == {"tree", "linked", "moved"}


def test_an_excluded_subfolder_is_excluded_in_each_worktree(tmp_path, shop, talk, at):
    tree = worktree(shop, tmp_path / "tree")
    output_of(f"transcripts exclude {shop}/payroll")
    talk(payroll=tree / "payroll", tree=tree, top=shop)
    assert found(at(shop)) == {"tree", "top"}


def test_a_subagent_stays_excluded_once_its_parents_log_is_gone(memory, scratch_home):
    output_of("transcripts exclude /private")
    parent = codex_session(scratch_home, "parent", HELLO, cwd="/private")
    memory.reindex()
    parent.unlink()
    codex_session(scratch_home, "child", HELLO, cwd="/tree", parent_thread_id="parent")
    log = claude_session(scratch_home, "never-met", HELLO, cwd="/tree", agent="a")
    log.parents[2].rename(log.parents[3] / "-private")
    assert found(memory) == set()
