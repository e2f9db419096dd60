"""`repo://` evidence is checked against the project's files, and never against any others."""

import os
import subprocess
from pathlib import Path

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.project.evidence import FILE_BYTES_MAX
from mnemolog.commands.runtime.call import Call
from support.facts import arguments_for, tell

FACT = "api:System --uses--> Redis:Technology"
CODE = b"import redis\n\ndef cache():\n    return redis.Redis()\n"
POINTER = "repo://cache.py#L3-L4"


@pytest.fixture(autouse=True)
def code(scratch_home):
    Path("cache.py").write_bytes(CODE)
    return Path("cache.py")


def status(memory):
    return memory.call("recall", {"query": "Redis"})["facts"][0]["evidence_status"]


def listed(memory):
    return [(row.evidence, row.evidence_status) for row in memory.maintain().changed_evidence]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (CODE, "intact"),
        (CODE.replace(b"import redis", b"import os") + b"more = 1\n", "intact"),
        (b"\xef\xbb\xbf" + CODE.replace(b"\n", b" \r\n"), "intact"),
        (b"# a\ndef cache():\n" + CODE, "moved"),
        (CODE.removeprefix(b"import redis\n"), "moved"),
        (CODE.replace(b"redis.Redis()", b"{}"), "changed"),
        (CODE.replace(b"    return", b"return"), "changed"),
        (b"", "changed"),
        (b"\xff\x00\xfe", "changed"),
        (None, "missing"),
    ],
)
def test_recall_gives_the_status_and_maintain_lists_what_changed(memory, code, content, expected):
    tell(memory, FACT, evidence=POINTER)
    code.unlink() if content is None else code.write_bytes(content)
    assert status(memory) == expected
    assert listed(memory) == ([(POINTER, expected)] if expected in ("changed", "missing") else [])


@pytest.mark.parametrize("tail", ["#L4", "#L3-4", ""])
def test_one_line_or_a_whole_file_can_be_pointed_at(memory, code, tail):
    tell(memory, FACT, evidence=f"repo://cache.py{tail}")
    assert status(memory) == "intact"
    code.write_bytes(CODE.replace(b"Redis", b"Valkey"))
    assert status(memory) == "changed"


@pytest.mark.parametrize("path", ["my cache.py", "my%20cache.py", "./my cache.py", "link.py"])
def test_a_path_inside_the_project_may_be_spelled_in_any_way(memory, path):
    Path("my cache.py").write_bytes(CODE)
    Path("link.py").symlink_to("my cache.py")
    tell(memory, FACT, evidence=f"repo://{path}#L1")
    assert status(memory) == "intact"


@pytest.mark.parametrize("evidence", [None, "https://example.com/cache.py#L1", "Ana said so"])
def test_other_evidence_has_no_status(memory, evidence):
    assert memory.remember(**arguments_for(FACT, evidence=evidence)).warnings == []
    assert status(memory) is None


def test_the_user_dataset_belongs_to_no_project(memory):
    tell(memory, FACT, evidence=POINTER, dataset="user")
    assert status(memory) is None


@pytest.mark.parametrize(
    ("pointer", "cause"),
    [
        ("nowhere.py#L1", "no such file"),
        ("cache.py#L4-L5", "ends at line 4"),
        ("cache.py#L4-L2", "before its first"),
        ("cache.py#L0", "write it as"),
        (".", "not a file"),
        ("pipe", "not a file"),
        ("huge", "4 MiB"),
        ("a%00b", "cannot be read"),
    ],
)
def test_a_pointer_that_cannot_be_followed_is_kept_with_a_warning(memory, pointer, cause):
    os.mkfifo("pipe")
    Path("huge").write_bytes(bytes(FILE_BYTES_MAX + 1))
    reply = memory.remember(**arguments_for(FACT, evidence=f"repo://{pointer}"))
    assert reply.relations[0].evidence == f"repo://{pointer}"
    assert cause in reply.warnings[0]
    assert (status(memory), listed(memory)) == (None, [])


@pytest.fixture
def outside(tmp_path):
    """The same code, in a folder whose name begins like the project's."""
    path = tmp_path / "project-2" / "cache.py"
    path.parent.mkdir()
    path.write_bytes(CODE)
    return path


@pytest.fixture
def files_read(monkeypatch):
    names, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda p: names.append(p.resolve()) or read_bytes(p))
    return names


@pytest.mark.parametrize(
    "path",
    [
        "../project-2/cache.py",
        "nowhere/../../project-2/cache.py",
        "{outside}",
        "%2e%2e/project-2/cache.py",
        "..%2Fproject-2%2Fcache.py",
        "%252e%252e/project-2/cache.py",
        "file-link",
        "file%2Dlink",
        "folder-link/cache.py",
        "loop/../file-link",
    ],
)
def test_no_path_leads_out_of_the_project(memory, outside, files_read, path):
    Path("file-link").symlink_to(outside)
    Path("folder-link").symlink_to(outside.parent)
    Path("loop").symlink_to("loop")
    pointer = f"repo://{path.format(outside=outside)}#L1"
    assert (
        "cannot be checked" in memory.remember(**arguments_for(FACT, evidence=pointer)).warnings[0]
    )
    assert (status(memory), listed(memory)) == (None, [])
    assert outside not in files_read


def test_nor_does_a_file_that_becomes_a_link(memory, code, outside, files_read):
    tell(memory, FACT, evidence=POINTER)
    assert code.resolve() in files_read
    code.unlink()
    code.symlink_to(outside)
    assert (status(memory), listed(memory)) == (None, [])
    assert outside not in files_read


def test_restating_the_fact_vouches_for_the_code_as_it_is(memory, code):
    for content in (CODE, CODE.replace(b"Redis", b"Cluster"), CODE):
        code.write_bytes(content)
        tell(memory, FACT, evidence=POINTER)
        assert (status(memory), listed(memory)) == ("intact", [])


def test_a_dismissal_lasts_until_the_evidence_is_renewed(memory, code):
    tell(memory, FACT, evidence=POINTER)
    code.write_bytes(CODE.replace(b"Redis", b"Cluster"))
    memory.dismiss_candidate(key=memory.maintain().changed_evidence[0].key, reason="Still Redis.")
    assert (status(memory), listed(memory)) == ("changed", [])
    tell(memory, FACT, evidence=POINTER)
    code.unlink()
    assert listed(memory) == [(POINTER, "missing")]


def test_a_fact_that_has_ended_needs_no_evidence(memory, code):
    tell(memory, FACT, evidence=POINTER, valid_to="2020")
    code.unlink()
    assert listed(memory) == []


def test_another_projects_evidence_is_not_held_against_these_files(memory, tmp_path):
    tell(memory, FACT, evidence=POINTER)
    (tmp_path / "other").mkdir()
    visitor = Memory(project_dir=tmp_path / "other")
    [row] = visitor.recall("Redis", datasets=[memory.list_datasets().default]).facts
    assert (row.evidence_status, status(memory)) == (None, "intact")


def flags(memory):
    return memory.recall("Redis").facts[0].flags


def change(path):
    Path(path).write_bytes(Path(path).read_bytes().replace(b"Redis", b"Valkey"))


def git(*arguments):
    identity = ["-c", "user.name=Bo", "-c", "user.email=bo@example.com"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def repository():
    Path("src").mkdir()
    Path("src/a.py").write_bytes(CODE + b"# a\n")
    git("init")
    git("add", ".")
    git("commit", "-m", "Begin")
    return Memory()


@pytest.mark.parametrize(
    ("folder", "evidence"),
    [
        *((".", f"src/a.py{tail}") for tail in ("", ":4", ":3-4", ":4:12", "#L3-L4", "#L4C1-L4C9")),
        *((".", f"src/a.py{tail}") for tail in (" line 4", ", lines 3-4", "(4)", "::cache")),
        *((".", each) for each in ("./src/a.py", "src\\a.py:4", "`src/a.py:4`", "a.py:4")),
        *((".", each) for each in ("{top}/src/a.py:4", "file://{top}/src/a.py#L4")),
        *((".", each) for each in ("cache.py:1, src/a.py:4", "cache.py and src/a.py")),
        (".", "Ana showed me (see src/a.py:4)."),
        *(("src", each) for each in ("a.py", "src/a.py:4", "../src/a.py:4", "repo://a.py#L4")),
    ],
)
def test_a_pointer_is_checked_as_people_type_it(repository, folder, evidence):
    evidence = evidence.format(top=Path.cwd())
    reply = Memory(project_dir=folder).remember(**arguments_for(FACT, evidence=evidence))
    assert (reply.relations[0].evidence, reply.warnings) == (evidence, [])
    assert status(repository) == "intact"
    change("src/a.py")
    assert status(repository) == "changed"


def test_every_pointer_is_checked_until_fresh_evidence_in_its_file_settles_it(repository):
    memory = repository
    for evidence in ("cache.py:4", "src/a.py:4", "Ana said so"):
        tell(memory, FACT, evidence=evidence)
    Path("cache.py").write_bytes(b"\n" * 9 + CODE.replace(b"Redis", b"Valkey"))
    tell(memory, FACT, evidence="src/a.py:4")
    assert flags(memory) == ["earlier evidence changed at repo://cache.py#L4"]
    assert listed(memory) == [("repo://cache.py#L4", "changed")]
    tell(memory, FACT, evidence="cache.py:13")
    assert (status(memory), flags(memory), listed(memory)) == ("intact", [], [])
    Path("cache.py").unlink()
    assert status(memory) == "missing"
    tell(memory, FACT, evidence="src/a.py:4")
    assert status(memory) == "intact"


def test_a_dismissal_settles_an_earlier_pointer(repository):
    for evidence in ("cache.py:4", "src/a.py:4"):
        tell(repository, FACT, evidence=evidence)
    change("cache.py")
    repository.dismiss_candidate(key=repository.maintain().changed_evidence[0].key, reason="Moved.")
    assert status(repository) == "intact"


@pytest.mark.parametrize("commits", [0, 1, 2])
@pytest.mark.parametrize("tail", ["", "#L4"])
def test_evidence_follows_git_mv(repository, commits, tail):
    tell(repository, FACT, evidence=f"repo://src/a.py{tail}")
    for number, move in enumerate([("src", "lib"), ("lib/a.py", "é b.py")]):
        git("mv", *move)
        if number < commits:
            git("commit", "-m", "Move")
    assert (status(repository), listed(repository)) == ("moved", [])
    assert flags(repository) == [f"evidence moved to repo://é b.py{tail}"]
    change("é b.py")
    assert listed(repository) == [(f"repo://é b.py{tail}", "changed")]


def test_so_does_that_of_a_file_which_was_never_committed(repository):
    Path("new.py").write_bytes(b"Redis\n")
    tell(repository, FACT, evidence="new.py:1")
    git("add", "new.py")
    git("mv", "new.py", "newer.py")
    assert status(repository) == "moved"
    git("rm", "-f", "newer.py")
    assert status(repository) == "missing"


def test_the_work_for_one_fact_is_bounded_and_says_so(memory, files_read):
    for number in range(230):
        Path(f"f{number}.py").write_bytes(CODE)
        tell(memory, FACT, evidence=f"f{number}.py:4")
    files_read.clear()
    assert flags(memory) == ["only the latest 200 pointers are checked"]
    assert sum(path.suffix == ".py" for path in files_read) == 200


def test_erasing_typed_evidence_leaves_no_pointer_behind(memory):
    tell(memory, FACT, evidence="cache.py:4")
    memory.erase(text="cache.py:4", yes=True)
    change("cache.py")
    assert (status(memory), listed(memory)) == (None, [])


@pytest.mark.parametrize("seconds", [0, 1e-6])
def test_a_file_that_git_had_no_time_to_find_is_not_missing(repository, monkeypatch, seconds):
    id = tell(repository, FACT, evidence="src/a.py:4")
    git("mv", "src/a.py", "src/b.py")
    with monkeypatch.context() as patch:
        patch.setattr(Call, "git_seconds", seconds)
        [fact] = repository.recall("Redis").facts
        assert (fact.evidence_status, fact.flags) == ("unchecked", ["evidence moved or missing"])
        assert listed(repository) == []
        repository.remember(id=id, evidence="cache.py:1")  # which settles only a real loss
    assert status(repository) == "moved"
