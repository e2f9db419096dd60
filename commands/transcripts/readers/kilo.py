"""Kilo Code keeps its sessions as OpenCode does. Its older versions kept tasks, as Roo Code does.

An upgrade copies each task into a session, and may leave the task where it is.
"""

from collections.abc import Iterator
from hashlib import sha1
from pathlib import Path

from msgspec.structs import replace

from . import opencode
from .documents import repeating
from .protocol import Batch, FoundLogs, Source
from .tasks import HISTORY, find_tasks, read_task

TITLE = "Kilo Code"

_MIGRATED = "ses_migrated_"

has_session = opencode.has_session


def discover(places: list[Path]) -> FoundLogs:
    logs = opencode.discover([place for place in places if place.name != "tasks"], "kilo")
    sessions = {source.path.rpartition("#")[2] for source in logs.sources}
    tasks = find_tasks("kilo", (place for place in places if place.name == "tasks"))
    tasks.sources = [task for task in tasks.sources if _session_of(task) not in sessions]
    logs.add(tasks)
    return logs


def _session_of(task: Source) -> str:
    id = task.path.rsplit("/", 2)[1]
    return _MIGRATED + sha1(id.encode(), usedforsecurity=False).hexdigest()[:26]


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    if source.path.endswith(HISTORY):
        return read_task(source, cursor, _session_of(source))
    return map(_after_migration, opencode.read(source, cursor))


def _after_migration(batch: Batch) -> Batch:
    if batch.conversation and (key := batch.conversation.key).startswith(_MIGRATED):
        return replace(batch, messages=repeating(key, batch.messages))
    return batch
