"""Whether a conversation was held in an excluded folder, though its log may not say so."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import PurePath

from .exclusions import ExcludedFolders
from .readers.protocol import Batch, Conversation, Source, UnreadableLog
from .working_folders import folder_hash

SUBFOLDERS_MAX = 10_000
ANCESTORS_MAX = 20


class Screen:
    def __init__(
        self,
        folders: ExcludedFolders,
        logs: Sequence[Source],
        read: Callable[[Source], Iterable[Batch]],
    ) -> None:
        self._folders, self._holding = folders, cache(folders.holding)
        self._logs, self._read = logs, read
        self._parents: dict[tuple[str, str], tuple[Source, Conversation] | None] = {}

    def excludes(self, log: Source, seen: Conversation | None) -> bool:
        return bool(self._folders.aliases and self._entry(log, seen, 0))

    def _entry(self, log: Source, seen: Conversation | None, depth: int) -> str | None:
        """The exclusion that covers it."""
        entry = self._folders.named(map(str, (PurePath(log.path), *PurePath(log.path).parents)))
        if entry or seen is None:
            return entry
        session = f"{log.agent} {seen.session_id}"
        entry = (
            self._folders.named((session, f"{log.agent} {seen.parent}"))
            or (self._holding(seen.cwd) if seen.cwd else self._by_log_folder(log))
            or (seen.parent and depth < ANCESTORS_MAX and self._by_parent(log, seen.parent, depth))
        )
        # Claude Code's subagents share their parent's session id, which one must not exclude.
        if entry and seen.parent != seen.session_id:
            self._folders.aliases[entry].add(session)
        return entry or None

    def _by_parent(self, log: Source, id: str, depth: int) -> str | None:
        if (key := (log.agent, id)) not in self._parents:
            self._parents[key] = next(self._sessions(*key), None)
        parent = self._parents[key]
        return self._entry(*parent, depth + 1) if parent else self._by_log_folder(log)

    def _by_log_folder(self, log: Source) -> str | None:
        return next(filter(None, map(self._log_folders.get, PurePath(log.path).parts)), None)

    def _sessions(self, agent: str, id: str) -> Iterator[tuple[Source, Conversation]]:
        """Read from its log, which may not be due, or may come later. Each is named by its id."""
        for log in self._logs:
            if id in log.path and log.agent == agent and id in log.path.rpartition("/")[2]:
                with suppress(UnreadableLog):
                    seen = next(filter(None, (each.conversation for each in self._read(log))), None)
                    if seen and seen.session_id == id != seen.parent:
                        yield log, seen

    @cached_property
    def _log_folders(self) -> dict[str, str]:
        """The names that Gemini CLI and Claude Code give to the log folders of each exclusion."""
        return {
            name: entry
            for entry, aliases in self._folders.aliases.items()
            for folder in _with_subfolders([each for each in aliases if each.startswith("/")])
            for name in (folder_hash(folder), re.sub("[^A-Za-z0-9]", "-", folder))
        }


def _with_subfolders(found: list[str]) -> list[str]:
    for folder in found:  # which grows, the shallowest first
        if len(found) >= SUBFOLDERS_MAX:
            break
        with suppress(OSError, ValueError), os.scandir(folder) as entries:
            found += (
                entry.path
                for entry in entries
                if entry.is_dir(follow_symlinks=False)
                and entry.name not in (".git", ".venv", "node_modules")
            )
    return found
