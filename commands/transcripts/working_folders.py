"""This module selects conversations by their working folder, and finds that folder's project."""

import os
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path, PurePath

from msgspec import structs

from ...projections.transcripts import Transcript
from ..project.lineage import Lineage, lineage_at, real_path


def folder_hash(folder: str) -> str:
    """Older versions of Gemini CLI name a working folder by this alone, in the log's path."""
    return sha256(os.fsencode(folder)).hexdigest()


def anchored(cwd: str | None, here: Path) -> str | None:
    """A path from `.` or `..` made whole, or a remote would start it from its own folder."""
    if cwd and cwd.partition("/")[0] in (".", ".."):
        return os.path.normpath(here / cwd).rstrip("/") + "/"
    return cwd


def selecting(cwd: str | None, here: Path) -> Callable[[Transcript], bool]:
    """Each machine knows its own home and links, so this runs where the conversations are."""
    parts = {text := anchored(cwd, here) or ""}
    if text.partition("/")[0] == "~":
        parts.add(text := os.path.expanduser(text).rstrip("/") + "/")  # noqa: PTH111
    if text.startswith("/"):
        parts.add(real_path(text).rstrip("/") + "/")
    folded = {part.casefold() for part in parts}
    hashes = {folder_hash(part.rstrip("/")) for part in parts}

    def selects(row: Transcript) -> bool:
        if not row.cwd:
            return not hashes.isdisjoint(PurePath(row.path).parts)
        return any(map(f"{row.cwd}/".casefold().__contains__, folded))

    return selects


class ProjectFinder:
    """The finder looks each folder's project up once, and runs git only for a new repository."""

    def __init__(self, first_commits: dict[str, str]) -> None:
        self._first_commits = first_commits
        self._by_folder: dict[str, Lineage] = {}

    def holding(self, cwd: str | None) -> Lineage | None:
        if not cwd or not os.path.isabs(cwd):  # noqa: PTH117
            return None
        if cwd not in self._by_folder:
            project = lineage_at(cwd)
            key = f"{project.birth} {project.path}"
            if first := self._first_commits.get(key) or project.commit():
                self._first_commits[key] = first
            self._by_folder[cwd] = structs.replace(project, first_commit=first)
        return self._by_folder[cwd]
