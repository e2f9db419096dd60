"""A table seen at one `seq`: rows by id, and indexes that lead to ids."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import Any, ClassVar, TypeVar

import msgspec
from msgspec import Struct, structs

from ..ledger.events import DatasetForgotten, Id, Micros
from ..ledger.record import Entry
from .runner import Unusable
from .table import Table

ROWS_CACHED_MAX = 20_000

_ROW = b"r"
_FLOOR = b"f"


class Row(Struct, frozen=True, kw_only=True, array_like=True, tag_field="tag"):
    """What the events about one subject add up to. Rows are never removed, only flagged."""

    id: Id
    seq: int
    """Of the event that made it."""
    created_at: Micros
    updated_at: Micros
    forgotten: bool = False


R = TypeVar("R", bound=Row)


def born(entry: Entry) -> dict[str, Any]:
    """The common fields of the row that `entry` makes."""
    at = entry.occurred_at
    return {"id": entry.event.id, "seq": entry.seq, "created_at": at, "updated_at": at}


class View:
    """Indexes only grow, so they name every id that ever belonged: check the row they lead to.

    Forgetting a dataset raises a floor, below which no version is seen.
    """

    name: ClassVar[str]
    version: ClassVar[int]
    decoder: ClassVar["msgspec.msgpack.Decoder[Any]"]

    def __init__(self, table: Table, seq: int, *, below_floor: bool = False) -> None:
        self._table = table
        self._rows: dict[Id, Row | None] = {}
        self.seq = seq
        floor = None if below_floor else table.latest(_FLOOR, seq)
        self.floor = int.from_bytes(floor[1]) if floor else 0

    def apply(self, entry: Entry) -> None:
        """Take in the next event. It was decided long ago: nothing is checked or refused here."""
        self.seq = entry.seq
        if isinstance(entry.event, DatasetForgotten):
            self._table.put(_FLOOR, entry.seq, entry.seq.to_bytes(8))
            self._rows.clear()
            self.floor = entry.seq
        else:
            self.project(entry)

    def project(self, entry: Entry) -> None:
        raise NotImplementedError

    def row(self, id: Id, kind: type[R]) -> R | None:
        try:
            row = self._rows[id]
        except KeyError:
            found = self._table.latest(_row_key(id), self.seq)
            row = self._decode(found[1]) if found and found[0] > self.floor else None
            self._cache(id, row)
        return row if isinstance(row, kind) else None

    def rows(self, kind: type[R], index: bytes, *key: str) -> Iterator[R]:
        """The rows that an index leads to, the latest linked first, forgotten ones left out."""
        for _, id in self.links(index, *key):
            row = self.row(id, kind)
            if row is not None and not row.forgotten:
                yield row

    def links(self, index: bytes, *key: str) -> Iterator[tuple[int, Id]]:
        """Each id under a key with the `seq` that linked it, newest first."""
        for seq, id in self._table.versions(_index_key(index, key), self.seq):
            if seq <= self.floor:
                return
            yield seq, id.hex()

    def changes(self, id: Id) -> Iterator[int]:
        """The `seq` of each event about a subject, newest first."""
        return (seq for seq, _ in self._table.versions(_row_key(id), self.seq) if seq > self.floor)

    def wipes(self) -> Iterator[int]:
        """The `seq` of each event that moved the floor, newest first."""
        return (seq for seq, _ in self._table.versions(_FLOOR, self.seq))

    def save(self, row: Row) -> None:
        self._table.put(_row_key(row.id), self.seq, msgspec.msgpack.encode(row))
        self._cache(row.id, row)

    def revise(self, entry: Entry, kind: type[R], **changes: object) -> R:
        """Change the subject's row. A value of `None` leaves its field as it was."""
        given = {name: value for name, value in changes.items() if value is not None}
        row = structs.replace(self.subject(entry, kind), updated_at=entry.occurred_at, **given)
        self.save(row)
        return row

    def subject(self, entry: Entry, kind: type[R]) -> R:
        row = self.row(entry.event.id, kind)
        if row is None:
            raise Unusable(self.name, f"it lacks the subject of event {entry.seq}")
        return row

    def link(self, id: Id, index: bytes, *key: str) -> None:
        self._table.put(_index_key(index, key), self.seq, bytes.fromhex(id))

    def _decode(self, value: bytes) -> Row:
        try:
            return self.decoder.decode(value)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Unusable(self.name, error) from error

    def _cache(self, id: Id, row: Row | None) -> None:
        if len(self._rows) >= ROWS_CACHED_MAX:
            self._rows.clear()
        self._rows[id] = row


def _row_key(id: Id) -> bytes:
    """A caller's id may be any text; one that is not ours gets a key that holds nothing."""
    try:
        raw = bytes.fromhex(id)
    except ValueError:
        raw = b""
    return _ROW + (raw if len(raw) == 8 and raw.hex() == id else bytes(8))


def _index_key(index: bytes, key: tuple[str, ...]) -> bytes:
    # Hashed, because LMDB takes keys of 511 bytes at most.
    return index + blake2b("\0".join(key).encode(), digest_size=12).digest()
