"""Exclusions name the agents and folders whose conversations are not synced.

They lie in a file and not a variable, so that they hold for every server, hook and shell alike.
"""

import os
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path, PurePath

import msgspec

from ...ledger.errors import InvalidInput, quoted
from ...ledger.files import write_atomically
from ..project.lineage import Lineage, lineage_at, real_path, worktrees_of
from ..runtime.call import Call
from ..runtime.operation import Operation
from ..runtime.results import Result
from ..runtime.workspace import TRANSCRIPTS_DATASET
from .readers.catalog import AGENTS, read_log
from .readers.protocol import Conversation, Source, UnreadableLog
from .working_folders import folder_hash

_FILE = "transcripts-exclude"
_ALIASES_FILE = "transcripts-exclude-aliases.json"

SUBFOLDERS_MAX = 10_000
ANCESTORS_MAX = 20


def exclusions(data_dir: Path) -> list[str]:
    """One to a line: an agent's name, or a folder."""
    try:
        lines = (data_dir / _FILE).read_text("utf-8-sig", "replace").splitlines()
    except FileNotFoundError:
        return []
    return [
        _entry(line, f"{data_dir / _FILE}, line {number}: ")
        for number, line in enumerate(map(str.strip, lines), 1)
        if line and not line.startswith("#")
    ]


class ExcludedFolders:
    """An excluded folder has aliases: its links, worktrees, birth, and the sessions held in it.

    The aliases are kept in a file, so that they stay excluded once a worktree, a link or a parent's
    log is gone.
    """

    def __init__(self, data_dir: Path) -> None:
        self._file, self._saved = data_dir / _ALIASES_FILE, dict[str, set[str]]()
        with suppress(FileNotFoundError, ValueError, msgspec.DecodeError):
            self._saved = msgspec.json.decode(self._file.read_bytes(), type=dict[str, set[str]])
        self.aliases = {
            entry: self._saved.get(entry, set()) | _aliases_of(entry)
            for entry in exclusions(data_dir)
            if entry not in AGENTS
        }

    def named(self, names: Iterable[str]) -> str | None:
        """The entry that has one of these aliases."""
        given = set(names)
        return next((entry for entry, aliases in self.aliases.items() if aliases & given), None)

    def holding(self, path: str) -> str | None:
        """The entry that covers a path."""
        project = lineage_at(path) if path.startswith("/") else Lineage(path)
        paths = map(PurePath, (path, real_path(path), project.path))
        above = {str(each) for path in paths for each in (path, *path.parents)}
        return self.named((*above, *project.births))

    def save(self) -> None:
        if self.aliases != self._saved:
            write_atomically(self._file, msgspec.json.encode(self.aliases))


@contextmanager
def excluded_folders(data_dir: Path) -> Generator[ExcludedFolders]:
    folders = ExcludedFolders(data_dir)
    try:
        yield folders
    finally:
        folders.save()


def _aliases_of(folder: str) -> set[str]:
    real, project = real_path(folder), lineage_at(folder)
    paths = {folder, real, *worktrees_of(real)}
    return paths | {*project.births} if project.path in paths else paths


def _entry(given: str, where: str = "") -> str:
    if given.lower() in AGENTS:
        return given.lower()
    if not given.startswith(("/", "~", ".")) or "\n" in given:
        raise InvalidInput(
            f"{where}{quoted(given)} is neither an agent nor a folder; give one of "
            f"{', '.join(AGENTS)}, or a path that starts with /, ~ or ./"
        )
    return os.path.abspath(os.path.expanduser(given))  # noqa: PTH100, PTH111


class Exclusions(Result, kw_only=True):
    excluded: list[str]


class ExcludeTranscripts(Operation[Exclusions], frozen=True, kw_only=True):
    """Stop syncing some agents, or conversations held in some folders. What has been synced stays
    until it is forgotten."""

    tool = "exclude_transcripts"
    over_mcp = False

    add: Sequence[str] = ()
    remove: Sequence[str] = ()

    def run(self, call: Call) -> Exclusions:
        data_dir = call.workspace.data_dir
        old, gone = exclusions(data_dir), set(map(_entry, self.remove))
        new = [each for each in dict.fromkeys((*old, *map(_entry, self.add))) if each not in gone]
        if new != old:
            write_atomically(data_dir / _FILE, "".join(f"{each}\n" for each in new).encode())
        ExcludedFolders(data_dir).save()
        with call.reading(TRANSCRIPTS_DATASET) as reading:
            return Exclusions(seq=reading.seq, excluded=new)


class LogFilter:
    """The filter tells whether a log's conversation was held in an excluded folder."""

    def __init__(self, folders: ExcludedFolders, logs: Sequence[Source]) -> None:
        self._folders, self._holding = folders, cache(folders.holding)
        self._logs = logs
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
                    seen = next(filter(None, (each.conversation for each in read_log(log))), None)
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
