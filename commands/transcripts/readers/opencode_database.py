"""This module reads OpenCode's SQLite databases, in the layouts of 1.x and 2.x."""

import sqlite3
import time
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from .content import fields, string, time_of
from .databases import opened, state_of, tables_in
from .opencode_rows import OpenCodeRow, from_version_2, parsed
from .protocol import Conversation, UnreadableLog

SETTLED_SECONDS = 2.0
"""A file that changed longer ago than this cannot change again and keep its time."""


class _Layout(NamedTuple):
    sessions: str
    messages: str
    parts: str
    order: str


class Activity(NamedTuple):
    """Activity shows that rows have changed or gone, which the session's own time does not."""

    rows: int
    newest: int
    total: float
    """The sum of the times, which moves even when the row that changed is not the newest."""


# The only tables that are ever read. Others hold the tokens of accounts.
_ONE = _Layout("session", "message", "part", "time_created, id")
_TWO = _Layout("session_v2", "session_message", "session_part", "seq")


def activity(path: Path) -> dict[str, Activity]:
    """For each session that has messages."""
    state = state_of(path)
    settled = all(time.time() - changed / 1e9 > SETTLED_SECONDS for *_, changed in state)
    return _remembered_activity(path, state) if settled else _activity(path)


@lru_cache(maxsize=8)
def _remembered_activity(path: Path, _state: object) -> dict[str, Activity]:
    return _activity(path)


def _activity(path: Path) -> dict[str, Activity]:
    found: dict[str, Activity] = {}
    with opened(path) as database:
        tables = tables_in(database)
        for layout in _layouts(tables):
            for table in (layout.messages, layout.parts, layout.sessions):
                if table not in tables:
                    continue
                column = "id" if table == layout.sessions else "session_id"
                for session, rows, newest, total in database.execute(
                    f"SELECT {column}, count(*), max(CAST(time_updated AS INTEGER)),"
                    f" total(time_updated) FROM {table} GROUP BY 1"
                ):
                    if session in found or table == layout.messages:
                        old = found.get(session, Activity(0, 0, 0))
                        newest = max(old.newest, newest or 0)
                        found[session] = Activity(old.rows + rows, newest, old.total + total)
    return found


class DatabaseSession:
    """A session connects anew for each batch, as a long read holds up the agent's checkpoints."""

    def __init__(self, path: Path, session: str) -> None:
        self._path = path
        with opened(path) as database:
            tables = tables_in(database)
            # 2.x copies 1.x's sessions. The copy counts, unless 1.x has gone on with it since.
            self._layout = layout = max(
                _layouts(tables), key=lambda each: _last_created(database, each, session)
            )
            self._has_parts = layout.parts in tables
            query = f"SELECT id FROM {layout.messages} WHERE session_id = ? ORDER BY {layout.order}"
            self.ids: list[str] = [row[0] for row in database.execute(query, [session])]
            query = f"SELECT directory, title, parent_id FROM {layout.sessions} WHERE id = ?"
            about = database.execute(query, [session]).fetchone() or (None, None, None)
        cwd, title, parent = (string(value) or None for value in about)
        self.conversation = Conversation(session, session, cwd, title, parent)

    def rows(self, ids: list[str]) -> list[OpenCodeRow]:
        with opened(self._path) as database:
            return [self._row(database, message) for message in ids]

    def _row(self, database: sqlite3.Connection, message: str) -> OpenCodeRow:
        layout = self._layout
        kind, order = ("type", "ordinal") if layout is _TWO else ("NULL", "id")
        columns = f"{kind}, data, CAST(time_updated AS INTEGER)"
        query = f"SELECT time_created, {columns} FROM {layout.messages} WHERE id = ?"
        if not (own := database.execute(query, [message]).fetchone()):
            raise UnreadableLog("the session changed while it was being read")
        created, own_kind, data, updated = own
        query = f"SELECT {columns} FROM {layout.parts} WHERE message_id = ? ORDER BY {order}"
        stored = database.execute(query, [message]).fetchall() if self._has_parts else []
        info, parts = fields(parsed(data)), [_part(*each[:2]) for each in stored]
        if info:
            info["time"] = {"created": created} | fields(info.get("time"))
        if layout is _TWO:
            info, parts = from_version_2(string(own_kind), info, parts)
        newest = max([updated or 0, *(each[2] or 0 for each in stored)])
        return OpenCodeRow(message, info, parts, time_of(newest))


def _part(kind: str | None, data: Any) -> dict[str, Any]:
    part = fields(parsed(data))
    return {"type": kind} | part if part else {}


def _last_created(database: sqlite3.Connection, layout: _Layout, session: str) -> int:
    query = f"SELECT max(CAST(time_created AS INTEGER)) FROM {layout.messages} WHERE session_id = ?"
    created = database.execute(query, [session]).fetchone()[0]
    return -1 if created is None else created


def _layouts(tables: set[str]) -> list[_Layout]:
    """2.x first. 1.x has a `session_message` too, so it takes both tables to tell."""
    layouts = [each for each in (_TWO, _ONE) if {each.sessions, each.messages} <= tables]
    if not layouts or (_ONE in layouts and _ONE.parts not in tables):
        raise UnreadableLog("its tables are not those of OpenCode 1.x or 2.x")
    return layouts
