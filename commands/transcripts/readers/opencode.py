"""OpenCode keeps sessions in SQLite (1.x and 2.x), in the old JSON tree, or in `exports/`.

A message's line is its place in the session. Rows change in place, so the cursor also lists the
messages that are not finished, and each read looks at those again.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from ....ledger.events import Agent, Micros
from .content import fields, items, string, time_of
from .documents import file_bytes, is_abandoned
from .folders import noting
from .opencode_rows import OpenCodeRow, Record, messages_of, parsed
from .protocol import (
    READERS_VERSION,
    Batch,
    Conversation,
    FoundLogs,
    Message,
    Source,
    UnreadableLog,
)

TITLE = "OpenCode"

BATCH_ROWS = 100
UNFINISHED_ROWS_MAX = 100
_ROW_BYTES = 1000
"""A guess, for progress: measuring would mean reading every row."""


class _Session(Protocol):
    conversation: Conversation
    ids: list[str]

    def rows(self, ids: list[str]) -> list[OpenCodeRow]: ...


class _Cursor(Struct):
    count: int = 0
    last: str = ""
    unfinished: dict[str, list[str]] = {}
    """By row, the keys of the messages that it has given so far."""
    version: int = 1


def discover(places: list[Path], agent: Agent = "opencode") -> FoundLogs:
    """A place is its data folder, or a database that a variable has named."""
    found, in_databases = FoundLogs(), set[str]()
    folders = [place for place in places if place.is_dir()]
    databases = [place for place in places if place not in folders]
    for folder in folders:
        with noting(found, folder):
            databases += [*folder.glob(f"{agent}.db"), *sorted(folder.glob(f"{agent}-*.db"))]
    for path in dict.fromkeys(databases):
        with noting(found, path):
            in_databases |= _list_database(found, agent, path)
    for folder in folders:
        with noting(found, folder):
            _list_files(found, agent, folder, in_databases)
    return found


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    session = _session(source.path)
    position = _position(cursor, session.ids)
    due = [
        (line, row)
        for line, row in enumerate(session.ids, 1)
        if line > position.count or row in position.unfinished
    ]
    for start in range(0, len(due) or 1, BATCH_ROWS):  # with none due, the title may be new
        yield _batch(session, dict(due[start : start + BATCH_ROWS]), position)


def _batch(session: _Session, due: dict[int, str], position: _Cursor) -> Batch:
    """Moves `position` on."""
    messages: list[Message] = []
    bad_lines: list[int] = []
    for line, row in zip(due, session.rows(list(due.values())), strict=True):
        final = messages_of(
            row, line, session.conversation, is_abandoned(row.updated or row.created)
        )
        given = set(position.unfinished.pop(row.id, []))
        messages += [message for message in final if message.key not in given]
        # A prompt's parts are written after it, so the last one may not be whole yet.
        if not row.finished or (line == len(session.ids) and row.info.get("role") == "user"):
            position.unfinished[row.id] = sorted(given.union(message.key for message in final))
        if line > position.count:
            position.count, position.last = line, row.id
            if not row.understood:
                bad_lines.append(line)
    position.unfinished = dict(list(position.unfinished.items())[-UNFINISHED_ROWS_MAX:])
    forked = "(fork #" in (session.conversation.title or "")  # its only sign
    return Batch(session.conversation, messages, msgspec.json.encode(position), bad_lines, forked)


def _position(cursor: bytes | None, ids: list[str]) -> _Cursor:
    """The start, if rows before the cursor have come or gone, as they do in a revert."""
    try:
        position = msgspec.json.decode(cursor or b"{}", type=_Cursor)
    except msgspec.DecodeError:
        position = _Cursor()
    holds = ids[position.count - 1 : position.count] == [position.last]
    is_current = holds and position.version == READERS_VERSION
    return position if is_current else _Cursor(version=READERS_VERSION)


def _session(address: str) -> _Session:
    if (path := Path(address)).suffix == ".json":
        return ExportedSession(path) if path.parent.name == "exports" else TreeSession(path)
    from .opencode_database import DatabaseSession

    database, _, session = address.rpartition("#")
    return DatabaseSession(Path(database), session)


def has_session(database: Path, session: str) -> bool:
    from .opencode_database import activity

    return session in activity(database)


def _list_database(found: FoundLogs, agent: Agent, path: Path) -> set[str]:
    from .opencode_database import activity  # with sqlite3, which most searches never need

    found.stores.append(str(path))
    sessions = activity(path)
    for session, (rows, newest, total) in sessions.items():
        address, stamp = f"{path}#{session}", f"{rows}:{newest}:{total:.0f}"
        found.sources.append(
            _source(agent, address, stamp, rows * _ROW_BYTES, time_of(newest) or 0)
        )
    return set(sessions)


def _list_files(found: FoundLogs, agent: Agent, folder: Path, migrated: set[str]) -> None:
    if (sessions := folder / "storage" / "session").is_dir():
        _list_tree(found, agent, sessions, migrated)
    if exports := json_files(folder / "exports"):
        found.stores.append(str(folder / "exports"))
    for path in exports:
        with noting(found, path):
            found.sources.append(_files_source(agent, path, []))


def _list_tree(found: FoundLogs, agent: Agent, sessions: Path, migrated: set[str]) -> None:
    """Parts are too many to stat, and a message's own file is written again when it ends."""
    found.stores.append(str(sessions.parent))
    for project in sorted(sessions.iterdir()):
        with noting(found, project):
            for path in json_files(project):
                with noting(found, path):
                    if path.stem not in migrated and (rest := json_files(messages_folder(path))):
                        found.sources.append(_files_source(agent, path, rest))


def _files_source(agent: Agent, path: Path, rest: list[Path]) -> Source:
    statuses = [file.stat() for file in (path, *rest)]
    size, times = sum(each.st_size for each in statuses), [each.st_mtime_ns for each in statuses]
    return _source(agent, str(path), f"{size}:{sum(times)}", size, max(times) // 1000)


def _source(agent: Agent, address: str, stamp: str, size: int, modified: Micros) -> Source:
    """The stamp changes once more when the session goes quiet, to collect what was cut off."""
    stamp += ":quiet" if is_abandoned(modified) else ""
    return Source(agent, address, stamp, size, modified)


class TreeSession:
    """A session in the tree lies in `session/<project>/`, `message/<session>/` and `part/`."""

    def __init__(self, path: Path) -> None:
        self._storage, self._messages = path.parents[2], messages_folder(path)
        self.conversation = _conversation(path.stem, fields(_loaded(path)))
        self.ids = [file.stem for file in json_files(self._messages)]

    def rows(self, ids: list[str]) -> list[OpenCodeRow]:
        return [
            OpenCodeRow(
                message,
                fields(_loaded(self._messages / f"{message}.json")),
                [fields(_loaded(part)) for part in json_files(self._storage / "part" / message)],
            )
            for message in ids
        ]


class ExportedSession:
    """An export is what `opencode export` prints, or the list that OpenCode's server returns."""

    def __init__(self, path: Path) -> None:
        export = _loaded(path)
        about = fields(fields(export).get("info"))
        self._rows: dict[str, OpenCodeRow] = {}
        for index, message in enumerate(items(fields(export).get("messages", export))):
            info, parts = fields(fields(message).get("info")), items(fields(message).get("parts"))
            row = OpenCodeRow(f"{info.get('id')}/{index}", info, [fields(part) for part in parts])
            self._rows[row.id] = row
            about["id"] = about.get("id") or info.get("sessionID")
            about["directory"] = about.get("directory") or fields(info.get("path")).get("cwd")
        if not (session := string(about.get("id"))):
            raise UnreadableLog("it is not an export of an OpenCode session")
        self.conversation, self.ids = _conversation(session, about), list(self._rows)

    def rows(self, ids: list[str]) -> list[OpenCodeRow]:
        return [self._rows[message] for message in ids]


def messages_folder(session: Path) -> Path:
    return session.parents[2] / "message" / session.stem


def json_files(folder: Path) -> list[Path]:
    """In the order of their ids. Unlike `glob`, it does not pass over an unreadable folder."""
    try:
        return sorted(path for path in folder.iterdir() if path.suffix == ".json")
    except (FileNotFoundError, NotADirectoryError):
        return []


def _loaded(path: Path) -> Any:
    return parsed(file_bytes(path).decode("utf-8-sig", "replace"))


def _conversation(session: str, about: Record) -> Conversation:
    cwd, title, parent = (string(about.get(n)) or None for n in ("directory", "title", "parentID"))
    return Conversation(session, session, cwd, title, parent)
