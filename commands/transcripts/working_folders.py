"""This module selects conversations by their working folder, and finds that folder's project."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path, PurePath

from msgspec import structs

from ...ledger.events import Micros
from ...projections.transcripts import Transcript
from ..project.folders import birth_of
from ..project.identity import git_folder, working_tree
from ..project.lineage import Lineage, lineage_at, real_path

REPLACED = "replaced"
"""Stands for the birth of a folder that is gone, and whose path a later checkout has taken."""

_REFLOG_TIME = re.compile(rb"> (\d{1,12}) [+-]\d{4}")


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
        self._by_folder: dict[str, tuple[Lineage, Micros]] = {}

    def holding(self, cwd: str | None, last_written: Micros) -> Lineage | None:
        """The project of a conversation, given the time at which its log last changed."""
        if not cwd or not os.path.isabs(cwd):  # noqa: PTH117
            return None
        if cwd not in self._by_folder:
            project = lineage_at(cwd)
            key = f"{project.birth} {project.path}"
            if first := self._first_commits.get(key) or project.commit():
                self._first_commits[key] = first
            project = structs.replace(project, first_commit=first)
            self._by_folder[cwd] = project, checked_out_at(cwd) if project.is_repository else 0
        project, made = self._by_folder[cwd]
        return Lineage(cwd, (REPLACED,)) if last_written < made else project


def checked_out_at(folder: str) -> Micros:
    """When the checkout that holds a folder was made, or 0 if that cannot be told.

    A copy of it is born anew, but keeps its reflog, and may keep its files' times.
    """
    top = working_tree(Path(real_path(folder)))
    if not ((birth := birth_of(top)) and birth.nanos and (git := git_folder(top))):
        return 0
    times, is_linked = [birth.nanos // 1000], (top / ".git").is_file()
    with suppress(OSError):
        times.append(
            (top / ".git" if is_linked else git / "description").stat().st_mtime_ns // 1000
        )
    with suppress(OSError), (git / "logs" / "HEAD").open("rb") as reflog:
        if not is_linked and (entry := _REFLOG_TIME.search(reflog.readline())):
            times.append((int(entry[1]) + 1) * 1_000_000)
    return min(times)
