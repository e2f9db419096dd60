"""Whether a conversation was held in an excluded folder, though its log may not say so."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import PurePath

from .exclusions import folders_in, is_within
from .readers.shape import Batch, Conversation, Source, UnreadableLog

SUBFOLDERS_MAX = 10_000
ANCESTORS_MAX = 20


class Screen:
    def __init__(
        self,
        excluded: Sequence[str],
        logs: Sequence[Source],
        read: Callable[[Source], Iterable[Batch]],
    ) -> None:
        self._folders = folders_in(excluded)
        self._logs, self._read = logs, read
        self._parents: dict[tuple[str, str], tuple[Source, Conversation] | None] = {}

    def excludes(self, log: Source, seen: Conversation | None, depth: int = 0) -> bool:
        if not self._folders:
            return False
        if any(is_within(path, self._folders) for path in (log.path, seen and seen.cwd)):
            return True
        if seen is None:
            return False
        if log.agent == "gemini" and not seen.cwd:
            return not self._hashes.isdisjoint(PurePath(log.path).parts)
        if seen.parent is None or depth == ANCESTORS_MAX:
            return False
        if (key := (log.agent, seen.parent)) not in self._parents:
            self._parents[key] = next(self._sessions(*key), None)
        parent = self._parents[key]
        return parent is not None and self.excludes(*parent, depth + 1)

    def _sessions(self, agent: str, id: str) -> Iterator[tuple[Source, Conversation]]:
        """Read from its log, which may not be due, or may come later. Each is named by its id."""
        for log in self._logs:
            if id in log.path and log.agent == agent and id in log.path.rpartition("/")[2]:
                with suppress(UnreadableLog):
                    seen = next(filter(None, (each.conversation for each in self._read(log))), None)
                    if seen and seen.session_id == id != seen.parent:
                        yield log, seen

    @cached_property
    def _hashes(self) -> set[str]:
        """Older versions of Gemini CLI name a working folder by its SHA-256 alone."""
        found = [*self._folders]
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
        return {sha256(os.fsencode(folder)).hexdigest() for folder in found}
