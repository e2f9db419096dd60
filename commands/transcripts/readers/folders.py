"""This module finds an agent's logs, and reads the small files beside them."""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from stat import S_ISREG
from typing import Any

import msgspec

from ....ledger.events import Agent
from .content import fields
from .protocol import FoundLogs, Source, UnreadableLog

DEPTH_MAX = 6
"""Also ends a loop of links."""
SIDE_FILE_BYTES_MAX = 8 * 2**20


def entries(folder: str | Path, logs: FoundLogs) -> list[os.DirEntry[str]]:
    """By name. A folder that is missing is empty; one that cannot be listed is a problem."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=attrgetter("name"))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        _note(logs, str(folder), error)
        return []


def find_logs(agent: Agent, stores: Iterable[Path], is_log: Callable[[str], bool]) -> FoundLogs:
    """Each file is found once, however many stores or links lead to it."""
    logs = FoundLogs()
    logs.stores = list(dict.fromkeys(os.path.realpath(s) for s in stores if os.path.isdir(s)))  # noqa: PTH112
    for store in logs.stores:
        add_logs(logs, agent, store, is_log)
    logs.sources = list({source.stamp: source for source in logs.sources}.values())
    return logs


def add_logs(
    logs: FoundLogs,
    agent: Agent,
    folder: str,
    is_log: Callable[[str], bool],
    depth: int = DEPTH_MAX,
) -> None:
    for entry in entries(folder, logs):
        try:
            if entry.is_dir():
                if depth > 0 and entry.name != "tool-results":
                    add_logs(logs, agent, entry.path, is_log, depth - 1)
            elif is_log(entry.name):
                add_file(logs, agent, entry.path)
        except OSError as error:
            _note(logs, entry.path, error)


def add_file(logs: FoundLogs, agent: Agent, path: str, *beside: str) -> None:
    """Adds a log if it is there. It also counts as changed when a file `beside` it has."""
    try:
        status = os.stat(path)  # noqa: PTH116 - a sync looks at thousands
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        _note(logs, path, error)
        return
    if not path.isascii() and _printable(path) != path:
        logs.problems[_printable(path)] = "its path is not UTF-8"
    elif S_ISREG(status.st_mode):
        stamp, modified = _stamp(status), status.st_mtime_ns
        for other in beside:
            with suppress(OSError):
                side = os.stat(other)  # noqa: PTH116
                stamp, modified = f"{stamp} {_stamp(side)}", max(modified, side.st_mtime_ns)
        logs.sources.append(Source(agent, path, stamp, status.st_size, modified // 1000))


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def find_in_folders(stores: Iterable[Path], add: Callable[[FoundLogs, str], None]) -> FoundLogs:
    """For stores with a folder for each project or session, whose path `add` is given.

    A store counts only if it has logs, since an editor has such folders without any agent.
    """
    logs = FoundLogs()
    for store in dict.fromkeys(map(os.path.realpath, stores)):
        before = len(logs.sources) + len(logs.problems)
        for entry in entries(store, logs):
            add(logs, entry.path)
        if len(logs.sources) + len(logs.problems) > before:
            logs.stores.append(store)
    return logs


@contextmanager
def noting(logs: FoundLogs, path: str | Path) -> Generator[None]:
    """Makes a fault in one store a problem, so that the others are still read."""
    try:
        yield
    except UnreadableLog as error:
        logs.problems[_printable(str(path))] = str(error)
    except OSError as error:
        _note(logs, str(path), error)


def _note(logs: FoundLogs, path: str, error: OSError) -> None:
    logs.problems[_printable(path)] = error.strerror or str(error)


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def side_text(path: Path) -> str:
    """A file of settings or titles. Logs can be read without it, so a fault gives no text."""
    try:
        with path.open("rb") as file:
            size = min(os.fstat(file.fileno()).st_size, SIDE_FILE_BYTES_MAX)
            return file.read(size).decode("utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return ""


def object_in(text: str) -> dict[str, Any]:
    """Empty unless the text is a JSON object."""
    try:
        return fields(msgspec.json.decode(text))
    except (msgspec.DecodeError, RecursionError):
        return {}
