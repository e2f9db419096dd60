"""This module finds an agent's logs, and reads the small files beside them."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec

from ....ledger.events import Agent
from .content import fields
from .protocol import FoundLogs, Source

DEPTH_MAX = 6
"""Also ends a loop of links."""
SIDE_FILE_BYTES_MAX = 8 * 2**20


def home_of(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or environment.get("USERPROFILE") or Path.home())


def expanded(path: str, environment: Mapping[str, str]) -> Path:
    return home_of(environment) / path[2:] if path[:2] in ("~", "~/") else Path(path)


def entries(folder: str | Path, logs: FoundLogs) -> list[os.DirEntry[str]]:
    """By name. A folder that is missing is empty; one that cannot be listed is a problem."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=attrgetter("name"))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        logs.problems[_printable(str(folder))] = error.strerror or str(error)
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
    logs: FoundLogs, agent: Agent, folder: str, is_log: Callable[[str], bool], depth: int = 0
) -> None:
    for entry in entries(folder, logs):
        path = entry.path
        try:
            if entry.is_dir():
                if depth < DEPTH_MAX and entry.name != "tool-results":
                    add_logs(logs, agent, path, is_log, depth + 1)
            elif is_log(entry.name) and entry.is_file():
                if not path.isascii() and _printable(path) != path:
                    logs.problems[_printable(path)] = "its path is not UTF-8"
                    continue
                logs.sources.append(_source(agent, path, entry.stat()))
        except FileNotFoundError:
            continue  # The agent has just moved it.
        except OSError as error:
            logs.problems[_printable(path)] = error.strerror or str(error)


def add_log(logs: FoundLogs, agent: Agent, path: str) -> None:
    """One that its agent has named, which may lie in a folder that only the agent knows of."""
    with suppress(OSError, ValueError):
        path = os.path.realpath(path)
        if path.endswith(".jsonl") and Path(path).is_file() and _printable(path) == path:
            source = _source(agent, path, Path(path).stat())
            if all(each.stamp != source.stamp for each in logs.sources):
                logs.sources.append(source)


def _source(agent: Agent, path: str, stat: os.stat_result) -> Source:
    stamp = f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}"
    return Source(agent, path, stamp, stat.st_size, stat.st_mtime_ns // 1000)


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def side_text(path: Path) -> str:
    """A file of settings or titles. Logs can be read without it, so a fault gives no text."""
    try:
        with path.open("rb") as file:
            size = min(os.fstat(file.fileno()).st_size, SIDE_FILE_BYTES_MAX)
            return file.read(size).decode("utf-8-sig", errors="replace")
    except OSError:
        return ""


def object_in(text: str) -> dict[str, Any]:
    """Empty unless the text is a JSON object."""
    try:
        return fields(msgspec.json.decode(text))
    except (msgspec.DecodeError, RecursionError):
        return {}
