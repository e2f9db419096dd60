"""This module lists the agents whose logs are read, and leads to each one's reader."""

import os
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import cast, get_args

from ....ledger.events import Agent
from .folders import add_file
from .places import Machine
from .protocol import Batch, FoundLogs, Reader, Source, UnreadableLog

AGENTS: tuple[Agent, ...] = get_args(Agent)
"""The ledger stores these names, so it declares them. Each is a module of this package."""


def reader_of(agent: Agent) -> Reader:
    return cast("Reader", import_module(f".{agent}", __package__))


def discover(agent: Agent, machine: Machine) -> FoundLogs:
    places = machine.places(agent)
    return reader_of(agent).discover(places) if places else FoundLogs()


def add_named_log(logs: FoundLogs, agent: Agent, path: str, machine: Machine) -> None:
    """Adds a log that a hook has named, if it lies in a folder that only its agent knows of.

    One in a known place is left to that place's reader, which may have a fuller copy of it.
    """
    with suppress(OSError, ValueError):
        log = Path(path).resolve()
        places = (place.resolve() for each in AGENTS for place in machine.places(each))
        if log.suffix == ".jsonl" and not any(map(log.is_relative_to, places)):
            add_file(logs, agent, str(log))


def read_log(source: Source, cursor: bytes | None = None) -> Iterator[Batch]:
    """Tells a log's faults from those of our own files, which must stop a sync."""
    try:
        yield from reader_of(source.agent).read(source, cursor)
    except OSError as error:
        raise UnreadableLog(error.strerror or str(error)) from error


def is_gone(log: str, agent: Agent | None = None) -> bool:
    """A session in a database is gone with the file or, if its agent is given, with its rows."""
    file, _, session = log.rpartition("#")
    if (exists := os.path.exists(log)) or not os.path.isfile(file):  # noqa: PTH110, PTH113
        return not exists
    if agent and (has_session := getattr(reader_of(agent), "has_session", None)):
        with suppress(UnreadableLog, OSError):
            return not has_session(Path(file), session)
    return False
