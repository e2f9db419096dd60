"""Which dataset belongs to a folder. Nothing is ever written into the project itself.

A git repository is known by its `.git` folder's inode, which subfolders and worktrees share and
a move keeps. Any other folder is known by its path. A first commit is no identity, as every clone
has it. In doubt a folder gets a new dataset: that is better than reading another project's.
"""

import os
import re
import unicodedata
from contextlib import suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

import msgspec
from msgspec import Struct

from ..ledger.files import sync, write_atomically

_RECORD = "project.json"
_SET_ASIDE = "set-aside"
HOOK_SWITCHES = "hooks-off"
_GIT_SECONDS_MAX = 10
_SECOND_NANOS = 10**9


class Project(Struct, frozen=True):
    path: str
    repository: str | None = None
    """The identity of its `.git` folder."""
    first_commit: str | None = None


def working_tree(folder: Path) -> Path:
    """The top of the checkout that holds `folder`, or `folder` itself outside of one."""
    tops = (top for top in (folder, *folder.parents) if _git_folder(top))
    return next(tops, folder)


def project_at(folder: Path) -> Project:
    top = working_tree(folder)
    git = _git_folder(top)
    if git is None:
        return Project(str(folder))
    main = git.parent if git.name == ".git" else top
    return Project(str(main), _identity(git))


def dataset_of(project: Project, datasets: Path) -> str:
    known = _records(datasets)
    for is_ours in (_is_same_repository, _is_same_folder, _has_come_as_a_copy):
        for name, record in known.items():
            if is_ours(project, record) and not is_set_aside(datasets / name):
                _follow_move(project, record, datasets / name)
                return name
    return unclaimed_name(project, datasets)


def unclaimed_name(project: Project, datasets: Path, besides: str | None = None) -> str:
    """The first name may have left with an earlier project in this folder."""
    folders = (datasets / _new_name(project, attempt) for attempt in count())
    free = (each.name for each in folders if not (record_in(each) or is_set_aside(each)))
    return next(name for name in free if name != besides)


def left_behind(project: Project, datasets: Path) -> dict[str, Project]:
    """The datasets of clones, or of what was in this folder, that are gone. Only a person can
    tell if one is this project's."""
    gone = {
        name: record
        for name, record in _records(datasets).items()
        if record.repository and _has_left(record) and not is_set_aside(datasets / name)
    }
    first = first_commit_of(project) if gone else None
    return {
        name: record
        for name, record in gone.items()
        if record.path == project.path or (first and record.first_commit == first)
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
    write_atomically(old / _SET_ASIDE, b"")
    sync(old)


def belongs_to_a_project(dataset: Path) -> bool:
    return (dataset / _RECORD).exists()


def record_project(project: Project, dataset: Path) -> None:
    """Note in a dataset's folder whose it is, if that has changed."""
    old = record_in(dataset)
    if old and old.repository and not project.repository:
        return  # the caller has been running since before `git init`
    same = old is not None and old.repository == project.repository
    first = (old.first_commit if old and same else None) or first_commit_of(project)
    new = Project(project.path, project.repository, first)
    if new != old:
        with suppress(UnicodeEncodeError):  # such a path is found by its hash alone
            write_atomically(dataset / _RECORD, msgspec.json.encode(new))


def _new_name(project: Project, attempt: int) -> str:
    folder = unicodedata.normalize("NFKC", Path(project.path).name).casefold()
    stem = re.sub(r"[^\w.-]+|\.{2,}", "-", folder)[:40].strip("-.") or "project"
    identity = os.fsencode(project.repository or project.path) + b"\0" * attempt
    return f"{stem}-{sha256(identity).hexdigest()[:8]}"


def _is_same_repository(project: Project, record: Project) -> bool:
    if not project.repository or record.repository != project.repository:
        return False
    if _made_at(project) or record.path == project.path:
        return True
    return record.first_commit == first_commit_of(project)  # a bare inode may have been reused


def _is_same_folder(project: Project, record: Project) -> bool:
    """A folder keeps its memory through `git init`. A repository leaves none at its old path."""
    return record.path == project.path and not record.repository


def _has_come_as_a_copy(project: Project, record: Project) -> bool:
    """A move to another disk and a restore in place change the inode, but no file's time.

    A copy elsewhere on the same disk, or by another name, is a second repository: the first one
    may only have been renamed, and there is no looking for it.
    """
    here, there, made = Path(project.path), Path(record.path), _made_at(record)
    return (
        made > 0
        and _made_at(project) in (made, made - made % _SECOND_NANOS)  # tar keeps whole seconds
        and here.name == there.name
        and (here == there or _disk_of(here) != _disk_of(there))
        and _has_left(record)
        and record.first_commit in (None, first_commit_of(project))
    )


def _follow_move(project: Project, record: Project, dataset: Path) -> None:
    """On a read too, or a copy could pass for it. A copy's read claims nothing, since the
    original may only have been renamed."""
    changed = (record.path, record.repository) != (project.path, project.repository)
    if changed and record.repository in (None, project.repository) and _has_left(record):
        with suppress(OSError):
            record_project(project, dataset)


def _has_left(record: Project) -> bool:
    return project_at(Path(record.path)).repository != record.repository


def _disk_of(path: Path) -> int:
    """For a folder that is gone, that of the nearest one above it."""
    try:
        return path.stat().st_dev
    except OSError:
        return _disk_of(path.parent)


def _records(datasets: Path) -> dict[str, Project]:
    folders = sorted(datasets.iterdir()) if datasets.is_dir() else []
    return {folder.name: record for folder in folders if (record := record_in(folder))}


def record_in(dataset: Path) -> Project | None:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode((dataset / _RECORD).read_bytes(), type=Project)
    return None


def _git_folder(top: Path) -> Path | None:
    """The folder that all of a repository's worktrees share. Running git would cost more."""
    git = top / ".git"
    with suppress(OSError, ValueError):
        if git.is_file():
            git = top / git.read_text().removeprefix("gitdir:").strip()
        if (git / "commondir").is_file():
            git = git / (git / "commondir").read_text().strip()
        if (git / "HEAD").is_file():
            return git.resolve()
    return None


def _identity(git: Path) -> str:
    # Inodes are reused, so add the time of a file that git writes once and never touches again.
    description = git / "description"
    made = description.stat().st_mtime_ns if description.exists() else 0
    return f"{git.stat().st_ino}:{made}"


def _made_at(project: Project) -> int:
    made = (project.repository or "").partition(":")[2]
    return int(made) if made.isdecimal() else 0


def first_commit_of(project: Project) -> str | None:
    if project.repository is None:
        return None
    import subprocess

    command = ["git", "-C", project.path, "rev-list", "--max-parents=0", "--first-parent", "HEAD"]
    with suppress(OSError, subprocess.SubprocessError):
        found = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_GIT_SECONDS_MAX
        )
        return found.stdout.decode().strip() or None
    return None
