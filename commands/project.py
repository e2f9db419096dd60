"""Which dataset belongs to a folder. Nothing is ever written into the project itself.

A git repository is known by its `.git` folder's inode, which subfolders and worktrees share and
a move keeps. If the repository has left its place and come back as a copy (from another disk, a
backup or a new clone), it is known by its first commit. Any other folder is known by its path.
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

from ..ledger.files import write_atomically

_RECORD = "project.json"
_GIT_SECONDS_MAX = 10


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
    known = dict(_records(datasets))
    for name, record in known.items():
        if project.repository and record.repository == project.repository:
            return name
    for name, record in known.items():
        # A folder keeps its memory through `git init`, and through losing its `.git`.
        if record.path == project.path and not (record.repository and project.repository):
            return name
    if project.repository and (name := _orphan_of(project, known)):
        return name
    # The first name may have left with an earlier project in this folder.
    return next(name for n in count() if (name := _new_name(project, n)) not in known)


def belongs_to_a_project(dataset: Path) -> bool:
    return (dataset / _RECORD).exists()


def record_project(project: Project, dataset: Path) -> None:
    """Note in a dataset's folder whose it is, if that has changed."""
    old = record_in(dataset)
    if old and old.repository and not project.repository:
        return  # the repository may only have moved, and must still find its memory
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


def _orphan_of(project: Project, known: dict[str, Project]) -> str | None:
    orphans = {
        record.first_commit: name
        for name, record in known.items()
        if record.first_commit and project_at(Path(record.path)).repository != record.repository
    }
    return orphans.get(first_commit_of(project) or "") if orphans else None


def _records(datasets: Path) -> list[tuple[str, Project]]:
    folders = sorted(datasets.iterdir()) if datasets.is_dir() else []
    return [(folder.name, record) for folder in folders if (record := record_in(folder))]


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
