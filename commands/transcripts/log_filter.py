"""This module tells whether an exclusion keeps a log out of a sync."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import PurePath

from ...ledger.events import ERASED
from .exclusions import ExcludedFolders
from .placing import Placer
from .readers.catalog import read_log
from .readers.protocol import Conversation, Source, UnreadableLog

ANCESTORS_MAX = 20

_IN_DOUBT = "?"
"""Stands for an exclusion where the folder is not known, and so may be an excluded one."""


class LogFilter:
    """While any folder is excluded, the filter lets in only what it knows was held elsewhere."""

    def __init__(self, folders: ExcludedFolders, logs: Sequence[Source], placer: Placer) -> None:
        self._folders, self._holding = folders, cache(folders.holding)
        self._logs, self._placer = logs, placer
        self._parents: dict[tuple[str, str], tuple[Source, Conversation] | None] = {}

    def excludes(self, log: Source, seen: Conversation | None) -> bool:
        return bool(self._folders.aliases and self._entry(log, seen, 0))

    def _entry(self, log: Source, seen: Conversation | None, depth: int) -> str | None:
        """The exclusion that covers it."""
        entry = self._folders.named(map(str, (PurePath(log.path), *PurePath(log.path).parents)))
        if entry or seen is None:
            return entry
        session, folders = f"{log.agent} {seen.session_id}", (seen.cwd, *seen.other_folders)
        entry = (
            self._folders.named((session, f"{log.agent} {seen.parent}"))
            or next(filter(None, map(self._holding, filter(None, folders))), None)
            or (_IN_DOUBT if seen.cwd is None else None)
            or (seen.parent and depth < ANCESTORS_MAX and self._by_parent(log, seen, depth))
        )
        # Claude Code's subagents share their parent's session id, which one must not exclude.
        if entry and entry != _IN_DOUBT and seen.parent != seen.session_id:
            self._folders.aliases[entry].add(session)
        return entry or None

    def _by_parent(self, log: Source, seen: Conversation, depth: int) -> str | None:
        if log.agent != "claude" and seen.parent in (seen.session_id, *PurePath(log.path).parts):
            return None  # It lies in its parent's folder, from which it has its own `cwd`.
        if (key := (log.agent, seen.parent or "")) not in self._parents:
            self._parents[key] = next(self._sessions(*key), None) or self._archived.get(key)
        if parent := self._parents[key]:
            return self._entry(*parent, depth + 1)
        return self._by_log_folder(log, seen) if log.agent == "claude" else _IN_DOUBT

    def _by_log_folder(self, log: Source, seen: Conversation) -> str | None:
        """Claude Code files a subagent under its parent's folder, with a dash for each sign."""
        parts = PurePath(log.path).parts
        name = next((part for part in reversed(parts) if part.startswith("-")), None)
        if name == _dashes(seen.cwd or ""):
            return None
        paths = (each for aliases in self._folders.aliases.values() for each in aliases)
        starts = tuple(f"{_dashes(path)}-" for path in paths if path.startswith("/"))
        return _IN_DOUBT if name is None or f"{name}-".startswith(starts) else None

    def _sessions(self, agent: str, id: str) -> Iterator[tuple[Source, Conversation]]:
        """Read from its log, which may not be due, or may come later. Each is named by its id."""
        for log in self._logs:
            if id in log.path and log.agent == agent and id in "/".join(log.path.split("/")[-2:]):
                with suppress(UnreadableLog):
                    seen = next(filter(None, map(self._placer.placed, read_log(log))), None)
                    if seen and seen.session_id == id != seen.parent:
                        yield log, seen

    @cached_property
    def _archived(self) -> dict[tuple[str, str], tuple[Source, Conversation]]:
        """Parents whose logs may be gone."""
        return {
            (row.agent, row.session): (
                Source(row.agent, row.path, "", 0, 0),
                Conversation(
                    "", row.session, None if row.cwd == ERASED else row.cwd, None, row.parent
                ),
            )
            for row in self._placer.archived
            if row.parent != row.session
        }


def _dashes(path: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", path)
