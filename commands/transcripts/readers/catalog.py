"""This module lists the agents whose logs are read, and leads to each one's reader."""

import os
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import cast, get_args

from ....ledger.events import Agent
from .protocol import Batch, Reader, Source, UnreadableLog

AGENTS: tuple[Agent, ...] = get_args(Agent)
"""The ledger stores these names, so it declares them. Each is a module of this package."""


def reader_of(agent: Agent) -> Reader:
    return cast("Reader", import_module(f".{agent}", __package__))


def read_log(source: Source, cursor: bytes | None = None) -> Iterator[Batch]:
    """Tells a log's faults from those of our own files, which must stop a sync."""
    try:
        yield from reader_of(source.agent).read(source, cursor)
    except OSError as error:
        raise UnreadableLog(error.strerror or str(error)) from error


def is_gone(log: str) -> bool:
    """A session in a database is gone once it has no messages there."""
    database, _, session = log.rpartition("#")
    if (exists := os.path.exists(log)) or not os.path.isfile(database):  # noqa: PTH110, PTH113
        return not exists
    for reader in map(reader_of, AGENTS):
        with suppress(UnreadableLog, OSError):  # as when the database is another agent's
            if sessions_in := getattr(reader, "sessions_in", None):
                return session not in sessions_in(Path(database))
    return False
