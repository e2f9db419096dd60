"""This module reads a checkout's branch and HEAD from git's files. Running git would cost more."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_HASH = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_BRANCHES = "refs/heads/"


def tops_above(folder: Path) -> Iterator[Path]:
    """Yields the folder and those above it that have a `.git`. Every call asks, hence strings."""
    path, below = str(folder), None
    while path != below:
        if os.path.exists(f"{path or '.'}/.git"):  # noqa: PTH110
            yield Path(path)
        path, below = os.path.dirname(path), path  # noqa: PTH120


def own_git_folder(top: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that names the folder."""
    git = top / ".git"
    link = first_line(git) if os.path.isfile(git) else ""  # noqa: PTH113
    return top / link.removeprefix("gitdir:").strip() if link else git


def git_head(folder: Path) -> tuple[str | None, str | None]:
    """Returns the branch, which a detached HEAD lacks, and the hash, which a new branch lacks."""
    for top in tops_above(folder):
        own = own_git_folder(top)
        if head := first_line(f"{own}/HEAD"):
            return _resolved(own, head)
    return None, None


def _resolved(own: Path, head: str) -> tuple[str | None, str | None]:
    if not head.startswith("ref:"):
        return None, _hash(head)
    ref = head.removeprefix("ref:").strip()
    if not ref.startswith(_BRANCHES) or ref.endswith("/.invalid"):  # as with a reftable
        return None, None
    common = own / first_line(f"{own}/commondir")
    return ref.removeprefix(_BRANCHES), ref_hash(common, ref)


def ref_hash(git: Path, ref: str) -> str | None:
    return _hash(first_line(f"{git}/{ref}") or _packed(git, ref))


def _hash(text: str) -> str | None:
    return text if _HASH.fullmatch(text) else None


def first_line(path: Path | str) -> str:
    with suppress(OSError, ValueError), open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return file.read(4096).decode(errors="replace").strip()
    return ""


def _packed(git: Path, ref: str) -> str:
    with suppress(OSError):
        refs = (git / "packed-refs").read_bytes()
        if (end := refs.find(b" %b\n" % os.fsencode(ref))) > 0:
            return refs[refs.rfind(b"\n", 0, end) + 1 : end].decode(errors="replace")
    return ""
