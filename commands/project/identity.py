"""This module finds the dataset of a folder. Nothing is ever written into the project itself.

A git repository is known by the birth of its `.git` folder, which subfolders and worktrees share
and a move keeps. Any other folder is known by its own birth, and then by its path. A first commit
is no identity, as every clone has it. In doubt a folder gets a new dataset: that is better than
reading another project's.
"""

import json
import os
import re
import unicodedata
from contextlib import suppress
from functools import cache
from hashlib import sha256
from itertools import count
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from ...ledger.files import make_private_folder, sync, write_atomically
from .folders import Birth, birth_of, is_nearby
from .git import GitFailed, run_git
from .git_head import first_line, own_git_folder, tops_above

_RECORD = "project.json"
_SET_ASIDE = "set-aside"
_LINK = "linked-to"
LINKS_FOLLOWED_MAX = 16
HOOK_SWITCHES = "hooks-off"
_GIT_SECONDS_MAX = 10
_SECOND_NANOS = 10**9


class Project(Struct, frozen=True, omit_defaults=True):
    path: str
    repository: str | None = None
    """The inode of its `.git` folder, and the time of the description in it. A copy keeps that
    time, and so can be told from a clone."""
    first_commit: str | None = None
    git: Birth | None = None
    """Of its `.git` folder. A record of format 1 has no births."""
    folder: Birth | None = None
    former_folder: Birth | None = None
    """In a record, the plain folder that had this path first. It may only have been moved."""


def working_tree(folder: Path) -> Path:
    """The top of the checkout that holds `folder`, or `folder` itself outside of one."""
    return next((top for top in tops_above(folder) if _shared_git_folder(top)), folder)


def project_at(folder: Path) -> Project:
    checkouts = ((top, git) for top in tops_above(folder) if (git := git_folder(top)))
    top, git = next(checkouts, (folder, None))
    if git is None:
        return Project(str(folder), folder=birth_of(folder))
    main = git.parent if git.name == ".git" else top
    repository = f"{git.stat().st_ino}:{_modified(git / 'description')}"
    return Project(str(main), repository, git=_birth_of_git(git), folder=birth_of(main))


def dataset_of(project: Project, datasets: Path) -> str:
    # Before the search, or a name that this project's other process claims meanwhile looks foreign.
    unclaimed = unclaimed_name(project, datasets)
    # Format 1 began another dataset when the description was touched. The latest is in use.
    known = sorted(records(datasets).items(), key=lambda each: -_made_at(each[1]))
    known.sort(key=lambda each: each[1].git is None)
    for is_ours in (_is_same_repository, _is_same_folder, _is_in_its_place, _has_come_as_a_copy):
        for name, record in known:
            if is_ours(project, record) and not is_set_aside(datasets / name):
                _follow(project, record, datasets / name)
                return name
    return unclaimed


def unclaimed_name(project: Project, datasets: Path, besides: str | None = None) -> str:
    """The first name may have left with an earlier project in this folder."""
    folders = (datasets / _new_name(project, attempt) for attempt in count())
    free = (each.name for each in folders if not (record_in(each) or is_set_aside(each)))
    return next(name for name in free if name != besides)


def left_behind(project: Project, datasets: Path, own: str) -> dict[str, Project]:
    """The datasets that no folder finds any more, and that may be this project's: those of its
    clones, of what was in its place, and of folders that it has taken in. Only a person can
    tell."""
    first_commit = cache(lambda: first_commit_of(project))

    def is_akin(record: Project) -> bool:
        there, here = Path(record.path), Path(project.path)
        if there == here or _has_same_inode(project, record):
            return has_left(record) or _is_same_repository(project, record)
        if record.repository:
            return has_left(record) and first_commit() == (record.first_commit or "")
        if project.repository and there.is_relative_to(here) and there.is_dir():
            return working_tree(there) == here
        return there.name == here.name and not there.exists()

    return {
        name: record
        for name, record in records(datasets).items()
        if name != own and not is_set_aside(datasets / name)
        if linked_dataset(datasets, name) == name and is_akin(record)
    }


def is_set_aside(dataset: Path) -> bool:
    return os.path.exists(dataset / _SET_ASIDE)  # noqa: PTH110 - it may be closed to us


def hand_over(project: Project, old: Path, new: Path) -> None:
    """Make `new` the project's dataset. No ledger moves, so a call that is under way in the old
    one ends there. The mark comes last, and is what running processes look for."""
    with suppress(FileNotFoundError):
        write_atomically(new / HOOK_SWITCHES, (old / HOOK_SWITCHES).read_bytes())
    record_project(project, new)
    sync(new)
    write_atomically(old / _LINK, os.fsencode(new.name))  # for the clones that are linked to it
    write_atomically(old / _SET_ASIDE, b"")
    sync(old)


def link_dataset(project: Project, own: Path, other: Path) -> None:
    """Leads the project to another clone's dataset. Its own keeps the record that finds it."""
    make_private_folder(own)
    record_project(project, own)
    write_atomically(own / _LINK, os.fsencode(other.name))
    sync(own)


def linked_dataset(datasets: Path, name: str) -> str:
    """Returns the dataset that is used in this one's place, or else its own name."""
    for _ in range(LINKS_FOLLOWED_MAX):
        other = first_line(f"{datasets}/{name}/{_LINK}")
        if not (re.fullmatch(r"\w[\w.-]*", other) and belongs_to_a_project(datasets / other)):
            break
        name = other
    return name


def belongs_to_a_project(dataset: Path) -> bool:
    return (dataset / _RECORD).exists()


def record_project(project: Project, dataset: Path) -> None:
    """Note in a dataset's folder whose it is, if that has changed."""
    old = record_in(dataset)
    same = old is not None and _is_same_repository(project, old)
    first = (old.first_commit if old and same else None) or first_commit_of(project)
    new = structs.replace(project, first_commit=first)
    if old and old.path == project.path and not (old.repository or project.repository):
        former = old.former_folder or old.folder
        new = structs.replace(new, former_folder=None if former == project.folder else former)
    if new != old:
        # Unlike msgspec, these keep a path that is not UTF-8.
        text = json.dumps(msgspec.to_builtins(new), ensure_ascii=False)
        write_atomically(dataset / _RECORD, os.fsencode(text))


def _new_name(project: Project, attempt: int) -> str:
    folder = unicodedata.normalize("NFKC", Path(project.path).name).casefold()
    stem = re.sub(r"[^\w.-]+|\.{2,}", "-", folder)[:40].strip("-.") or "project"
    identity = os.fsencode(project.repository or project.path) + b"\0" * attempt
    return f"{stem}-{sha256(identity).hexdigest()[:8]}"


def _is_same_repository(project: Project, record: Project) -> bool:
    if not (project.repository and record.repository):
        return False
    if project.git and record.git:
        return project.git == record.git
    if _inode(project) != _inode(record):
        return False
    if made := _made_at(record):
        # A reused inode is born after the description that was recorded with it.
        return made == _made_at(project) or bool(project.git and project.git.nanos <= made)
    if record.first_commit:  # a bare inode may have been reused
        return record.first_commit == first_commit_of(project)
    return record.path == project.path


def _is_same_folder(project: Project, record: Project) -> bool:
    """A folder keeps its memory through a move, `git init` and the loss of `.git`, but not when
    another repository is cloned into it."""
    folder = project.folder
    if not (folder and folder.nanos and folder in (record.folder, record.former_folder)):
        return False
    if record.repository and _is_a_clone(project):
        return record.first_commit == first_commit_of(project)
    return True


def _is_in_its_place(project: Project, record: Project) -> bool:
    """A plain folder that is made again, as by a restore or in a new container, keeps its memory.
    A repository leaves none at its old path, and a new one takes none from there."""
    if record.path != project.path or record.repository:
        return False
    if not (record.folder and record.folder.nanos):
        return True
    return not project.repository and not is_nearby(record.folder, Path(record.path))


def _has_come_as_a_copy(project: Project, record: Project) -> bool:
    """A move to another disk and a restore in place change the inode, but no file's time.

    A copy elsewhere on the same disk, or by another name, is a second repository: the first one
    may only have been renamed, and there is no looking for it.
    """
    here, there, made = Path(project.path), Path(record.path), _made_at(record)
    whole_seconds = made - made % _SECOND_NANOS  # all that tar keeps, and too little to go by
    return (
        made > 0
        and _made_at(project) in (made, whole_seconds)
        and here.name == there.name
        and (here == there or _disk_of(here) != _disk_of(there))
        and has_left(record)
        and (
            _made_at(project) != whole_seconds
            or record.first_commit in (None, first_commit_of(project))
        )
    )


def _follow(project: Project, record: Project, dataset: Path) -> None:
    """On a read too, or a copy could pass for it. A copied repository's read claims nothing, since
    the original may only have been renamed."""
    if project == structs.replace(record, first_commit=None, former_folder=None):
        return
    if _is_same_repository(project, record):
        claims = project.path == record.path or has_left(record)  # not a bare one's other worktree
    else:
        claims = not record.repository or _is_same_folder(project, record)
    if claims and project.folder:
        with suppress(OSError):
            record_project(project, dataset)


def has_left(record: Project) -> bool:
    there = project_at(Path(record.path))
    if record.repository:
        return not (_is_same_repository(there, record) or _is_same_folder(there, record))
    return there.folder is None or there.folder != record.folder


def _has_same_inode(project: Project, record: Project) -> bool:
    """Where no birth time says whether it is the same folder."""
    if record.repository:
        return not record.git and _inode(project) == _inode(record)
    return bool(record.folder and not record.folder.nanos and record.folder == project.folder)


def _is_a_clone(project: Project) -> bool:
    with suppress(OSError), Path(project.path, ".git", "logs", "HEAD").open("rb") as log:
        return b"\tclone: " in log.readline()
    return False


def _disk_of(path: Path) -> int:
    """For a folder that is gone, that of the nearest one above it."""
    try:
        return path.stat().st_dev
    except OSError:
        return _disk_of(path.parent)


def records(datasets: Path) -> dict[str, Project]:
    folders = sorted(datasets.iterdir()) if datasets.is_dir() else []
    return {folder.name: record for folder in folders if (record := record_in(folder))}


def record_in(dataset: Path) -> Project | None:
    with suppress(OSError, ValueError, msgspec.ValidationError):
        return msgspec.convert(json.loads(os.fsdecode((dataset / _RECORD).read_bytes())), Project)
    return None


def git_folder(top: Path) -> Path | None:
    """The folder that all of a repository's worktrees share. Running git would cost more."""
    return Path(os.path.realpath(git)) if (git := _shared_git_folder(top)) else None


def _shared_git_folder(top: Path) -> str | None:
    """Every call asks several times, hence strings."""
    git = str(own_git_folder(top))
    if os.path.isfile(f"{git}/commondir"):  # noqa: PTH113
        git = os.path.join(git, first_line(f"{git}/commondir"))  # noqa: PTH118
    return git if os.path.isfile(f"{git}/HEAD") else None  # noqa: PTH113


def _birth_of_git(git: Path) -> Birth | None:
    """With no birth time, the time of a sample hook will do, as nobody edits one."""
    birth = birth_of(git)
    nanos = birth and (birth.nanos or _modified(git / "hooks" / "update.sample"))
    return Birth(birth.inode, nanos) if birth and nanos else None


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0


def _inode(project: Project) -> str:
    return (project.repository or "").partition(":")[0]


def _made_at(project: Project) -> int:
    made = (project.repository or "").partition(":")[2]
    return int(made) if made.isdecimal() else 0


def first_commit_of(project: Project) -> str | None:
    if project.repository is None:
        return None
    roots = ("rev-list", "--max-parents=0", "--first-parent", "HEAD")
    with suppress(GitFailed):
        found = run_git(Path(project.path), *roots, seconds=_GIT_SECONDS_MAX)
        return found.decode().strip() or None
    return None
