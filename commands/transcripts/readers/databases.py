"""This module reads an agent's SQLite database, in use or not, and leaves no trace beside it."""

import sqlite3
from collections.abc import Generator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from .protocol import UnreadableLog

BUSY_SECONDS_MAX = 1.0


def state_of(path: Path) -> tuple[tuple[int, int, int], ...]:
    """The inode, size and time of the database, and of its write-ahead log if there is one."""
    found: list[tuple[int, int, int]] = []
    for file in (path, Path(f"{path.resolve()}-wal")):
        try:
            status = file.stat()
        except FileNotFoundError:
            continue
        found.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return tuple(found)


@contextmanager
def opened(path: Path) -> Generator[sqlite3.Connection]:
    """`mode=ro` alone creates the `-wal` and `-shm` files, and writes to the second.

    So a database in use is joined with its shared memory read-only. One at rest is read as
    immutable, which takes no lock; what was read counts only if it stayed at rest.
    """
    try:
        path = path.resolve()
        before = state_of(path)
        wal, shm, journal = (Path(f"{path}-{end}").exists() for end in ("wal", "shm", "journal"))
        if wal and not shm and any(size for _, size, _ in before[1:]):
            raise UnreadableLog("it has a -wal file but no -shm file; start its agent once")
        in_use = (wal and shm) or journal
        address = f"{path.as_uri()}?mode=ro&{'readonly_shm' if in_use else 'immutable'}=1"
        with closing(sqlite3.connect(address, BUSY_SECONDS_MAX, uri=True)) as database:
            database.text_factory = partial(str, encoding="utf-8", errors="replace")
            database.execute("BEGIN")
            yield database
        if not in_use and state_of(path) != before:
            raise UnreadableLog("the database changed while it was being read")
    except (sqlite3.Error, OSError) as error:
        raise UnreadableLog(str(error)) from error


def tables_in(database: sqlite3.Connection) -> set[str]:
    return {row[0] for row in database.execute("SELECT name FROM sqlite_master")}


def rows_of(database: sqlite3.Connection, query: str, *values: object) -> list[dict[str, Any]]:
    """Each row by its columns' names, for a table that gains columns with its releases."""
    found = database.execute(query, values)
    names = [column[0] for column in found.description]
    return [dict(zip(names, row, strict=True)) for row in found]


def row_of(database: sqlite3.Connection, query: str, *values: object) -> dict[str, Any]:
    """Empty if there is none."""
    return found[0] if (found := rows_of(database, query, *values)) else {}


def has_row(path: Path, query: str, *values: object) -> bool:
    with opened(path) as database:
        return database.execute(query, values).fetchone() is not None
