"""A view sees a table at one `seq`, as rows by id and indexes that lead to ids."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import Any, ClassVar, TypeVar

import msgspec
from msgspec import structs

from ...ledger.events import DatasetForgotten, EventReversed, Id
from ...ledger.record import Entry
from ..runner import Unusable
from .holdings import WHOLE_LEDGER
from .row import Row, reversed_row
from .table import Table, Version

ROWS_CACHED_MAX = 20_000

_ROW = b"r"
_FLOOR = b"f"
_REMOVED = b""


R = TypeVar("R", bound=Row)


class View:
    """A view's indexes only grow, so they name every id that ever belonged: check the row.

    Forgetting a dataset raises a floor, and no row or link that was made below it is seen.
    """

    name: ClassVar[str]
    version: ClassVar[int]
    decoder: ClassVar["msgspec.msgpack.Decoder[Any]"]

    def __init__(self, table: Table, seq: int, *, below_floor: bool = False) -> None:
        self._table = table
        self._rows: dict[Id, Row | None] = {}
        self._below_floor = below_floor
        self.holdings = WHOLE_LEDGER
        self.seq = seq
        floor = None if below_floor else table.latest(_FLOOR, seq)
        self.floor = int.from_bytes(floor[1]) if floor else 0

    def apply(self, entry: Entry) -> None:
        """Take in the next event. It was decided long ago: nothing is checked or refused here."""
        self.seq = entry.seq
        if isinstance(entry.event, DatasetForgotten):
            self._move_floor(entry.seq)
        elif isinstance(entry.event, EventReversed):
            self._reverse(entry.event.id, entry.event.seq)
        else:
            self.project(entry)

    def _move_floor(self, floor: int) -> None:
        self._table.put(_FLOOR, self.seq, floor.to_bytes(8))
        self._rows.clear()
        self.floor = floor

    def _reverse(self, id: Id, seq: int) -> None:
        """Event `seq` moved the floor, changed its subject's row, or did nothing in this view."""
        key = _row_key(id)
        if self._written_by(_FLOOR, seq):
            earlier = self._table.latest(_FLOOR, seq - 1)
            self._move_floor(int.from_bytes(earlier[1]) if earlier else 0)
        elif after := self._written_by(key, seq):
            before = self._table.latest(key, seq - 1)
            row = reversed_row(self._decode(before), self._decode(after), self.row(id, Row))
            self._table.put(key, self.seq, msgspec.msgpack.encode(row) if row else _REMOVED)
            self._rows.pop(id, None)

    def _written_by(self, key: bytes, seq: int) -> Version | None:
        version = self._table.latest(key, seq)
        return version if version and version[0] == seq else None

    def project(self, entry: Entry) -> None:
        raise NotImplementedError

    def row(self, id: Id, kind: type[R]) -> R | None:
        try:
            row = self._rows[id]
        except KeyError:
            found = self._table.latest(_row_key(id), self.seq)
            if found and not found[1] and self._below_floor:  # history names what was undone too
                found = next(v for v in self._table.versions(_row_key(id), self.seq) if v[1])
            row = self._decode(found)
            row = row if row and row.seq > self.floor else None
            self._cache(id, row)
        if row and self.holdings is not WHOLE_LEDGER:
            row = self._as_held(row)
        return row if isinstance(row, kind) else None

    def ids_starting(self, prefix: str) -> list[Id]:
        """`prefix` is hex digits. A row of such an id need not be one that this view shows."""
        found = self._table.scan(_ROW + bytes.fromhex(prefix[: len(prefix) // 2 * 2]), self.seq)
        return sorted(id for key, _ in found if (id := key[len(_ROW) :].hex()).startswith(prefix))

    def scan(self, kind: type[R]) -> Iterator[R]:
        """Like `rows`, but all of a kind, in no order. That is quicker if they are most rows."""
        for _, value in self._table.scan(_ROW, self.seq):
            row = self._decode((self.seq, value))
            if row and self.holdings is not WHOLE_LEDGER:
                row = self._as_held(row)
            if isinstance(row, kind) and row.seq > self.floor and not row.forgotten:
                yield row

    def _as_held(self, row: Row) -> Row | None:
        for field, old, new in map(structs.astuple, self.holdings.restated.get(row.id, ())):
            if getattr(row, field) == old:
                row = structs.replace(row, **{field: new})
        return None if row.id in self.holdings.hidden else row

    def row_at(self, id: Id, kind: type[R], seq: int) -> R | None:
        row = self._decode(self._table.latest(_row_key(id), seq))
        return row if isinstance(row, kind) else None

    def rows(self, kind: type[R], index: bytes, *key: str) -> Iterator[R]:
        """The rows that an index leads to, the latest linked first, forgotten ones left out."""
        seen: set[Id] = set()
        for _, id in self.links(index, *key):
            row = None if id in seen else self.row(id, kind)
            if row is not None and not row.forgotten:
                seen.add(id)
                yield row

    def first(self, kind: type[R], index: bytes, *key: str) -> R | None:
        """The first of `rows`. Nearly always that is the latest link, which takes one seek."""
        found = self._table.latest(_index_key(index, key), self.seq)
        if found is None or found[0] <= self.floor:
            return None
        row = self.row(found[1].hex(), kind)
        return row if row and not row.forgotten else next(self.rows(kind, index, *key), None)

    def has_links(self, index: bytes, *key: str) -> bool:
        """Most keys have none, and one seek shows that sooner than `links` does."""
        found = self._table.latest(_index_key(index, key), self.seq)
        return found is not None and found[0] > self.floor

    def links(self, index: bytes, *key: str, until: int | None = None) -> Iterator[tuple[int, Id]]:
        """Each id under a key with the `seq` that linked it, newest first."""
        for seq, id in self._table.versions(
            _index_key(index, key), min(until or self.seq, self.seq)
        ):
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

    def mark(self, index: bytes, number: int) -> None:
        """Add to a set of 64-bit numbers, from which not even forgetting takes anything."""
        self._table.put(index + number.to_bytes(8), self.seq, b"")

    def marked(self, index: bytes, number: int) -> int | None:
        """The `seq` of the event that added the number, if one has."""
        version = self._table.latest(index + number.to_bytes(8), self.seq)
        return version[0] if version else None

    def _decode(self, version: Version | None) -> Row | None:
        try:
            return self.decoder.decode(version[1]) if version and version[1] else None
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
