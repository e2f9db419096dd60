"""The agents and folders whose conversations are not synced.

It is a file and not a variable, so that it holds for every server, hook and shell alike.
"""

import os
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import get_args

from ...ledger.errors import InvalidInput, quoted
from ...ledger.events import Agent
from ...ledger.files import write_atomically
from ..call import Call
from ..operation import Operation
from ..results import Result
from ..workspace import TRANSCRIPTS_DATASET

AGENTS: tuple[Agent, ...] = get_args(Agent)

_FILE = "transcripts-exclude"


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


def folders_in(excluded: Sequence[str]) -> list[str]:
    """As given and with links followed, since an agent may have recorded either."""
    folders = [each for each in excluded if each not in AGENTS]
    return [*dict.fromkeys((*folders, *map(os.path.realpath, folders)))]


def is_within(path: str | None, folders: Sequence[str]) -> bool:
    return path is not None and any(PurePath(path).is_relative_to(each) for each in folders)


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
        with call.reading(TRANSCRIPTS_DATASET) as reading:
            return Exclusions(seq=reading.seq, excluded=new)
