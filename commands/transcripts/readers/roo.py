"""Roo Code keeps a folder for each task, as Cline's extension does."""

from collections.abc import Iterator
from pathlib import Path

from .protocol import Batch, FoundLogs, Source
from .tasks import find_tasks, read_task

TITLE = "Roo Code"


def discover(places: list[Path]) -> FoundLogs:
    return find_tasks("roo", places)


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    return read_task(source, cursor)
