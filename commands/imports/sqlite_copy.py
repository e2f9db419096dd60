"""A reader gets a copy of a SQLite file, since even opening one can write to it or beside it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Generator
from contextlib import closing, contextmanager
from pathlib import Path

from ...ledger.errors import Busy, InvalidInput
from .source import Source

COPY_ATTEMPTS_MAX = 5
_SUFFIXES = ("", "-wal", "-journal")


def is_database(source: Source) -> bool:
    return source.start.startswith(b"SQLite format 3\0")


@contextmanager
def copied(source: Source) -> Generator[Path]:
    """With all that has been committed, in the one file. SQLite's errors become refusals."""
    with tempfile.TemporaryDirectory(prefix="mnemolog-import-") as folder:
        copy = Path(folder, "copy.sqlite")
        if source.path and source.path.is_file():
            _copy_at_rest(source.path.resolve(), copy, source.name)
        else:
            with copy.open("wb") as file:
                shutil.copyfileobj(source, file)
        try:
            with closing(sqlite3.connect(copy)) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise sqlite3.DatabaseError(" ".join(verdict.split()))
            yield copy
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise InvalidInput(
                f"{source.name} cannot be read as a database ({error}); copy it again, whole"
            ) from None


def tables_of(copy: Path) -> set[str]:
    with closing(sqlite3.connect(copy)) as database:
        found = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {name for (name,) in found}


def _copy_at_rest(original: Path, copy: Path, name: str) -> None:
    for _ in range(COPY_ATTEMPTS_MAX):
        before = _stamps(original)
        for suffix in _SUFFIXES:
            try:
                shutil.copyfile(f"{original}{suffix}", f"{copy}{suffix}")
            except FileNotFoundError:
                Path(f"{copy}{suffix}").unlink(missing_ok=True)
        if _stamps(original) == before:
            return
    raise Busy(f"{name} keeps changing; stop the server that writes to it, and try again")


def _stamps(original: Path) -> list[tuple[int, int] | None]:
    def stamp(path: Path) -> tuple[int, int] | None:
        try:
            status = path.stat()
        except FileNotFoundError:
            return None
        return status.st_size, status.st_mtime_ns

    return [stamp(Path(f"{original}{suffix}")) for suffix in _SUFFIXES]
