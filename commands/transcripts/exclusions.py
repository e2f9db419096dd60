"""Exclusions name the agents and folders whose conversations are not synced.

They lie in a file and not a variable, so that they hold for every server, hook and shell alike.
"""

import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

import msgspec

from ...ledger.errors import InvalidInput, quoted
from ...ledger.files import write_atomically
from ..project.lineage import Lineage, lineage_at, real_path, worktrees_of
from ..runtime.call import Call
from ..runtime.operation import Operation
from ..runtime.results import Result
from ..runtime.workspace import TRANSCRIPTS_DATASET
from .readers.catalog import AGENTS

_FILE = "transcripts-exclude"
_ALIASES_FILE = "transcripts-exclude-aliases.json"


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
