"""A table never overwrites: each key holds one value for every `seq` that wrote it.

A value is current from its own `seq` up to the key's next. Reading the past therefore costs
the same one seek as reading the present, and a reader at a fixed `seq` never sees a change.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Protocol

from ...ledger.database import Transaction

Version = tuple[int, bytes]
"""A `seq` and the value that it wrote."""

_SEQ_MAX = (1 << 48) - 1
_PAGE_VERSIONS = 128
_SCAN_VERSIONS = 32


class Table(Protocol):
    """In a table, no key may be a prefix of another."""

    def put(self, key: bytes, seq: int, value: bytes) -> None: ...

    def latest(self, key: bytes, seq: int) -> Version | None:
        """The last version written at or before `seq`."""
        ...

    def versions(self, key: bytes, seq: int) -> Iterator[Version]:
        """Every version written at or before `seq`, newest first."""
        ...

    def scan(self, prefix: bytes, seq: int) -> Iterator[tuple[bytes, bytes]]:
        """Each key that starts so, with its value at `seq`, in no order."""
        ...


class MemoryTable:
    """A table in memory serves a replay, and a dataset that does not exist yet."""

    def __init__(self) -> None:
        self._versions: dict[bytes, list[Version]] = {}

    def put(self, key: bytes, seq: int, value: bytes) -> None:
        versions = self._versions.setdefault(key, [])
        if versions and versions[-1][0] == seq:
            versions.pop()
        versions.append((seq, value))

    def latest(self, key: bytes, seq: int) -> Version | None:
        return next(self.versions(key, seq), None) if key in self._versions else None

    def versions(self, key: bytes, seq: int) -> Iterator[Version]:
        versions = self._versions.get(key, [])
        count = bisect_right(versions, seq, key=lambda version: version[0])
        return (versions[index] for index in reversed(range(count)))

    def scan(self, prefix: bytes, seq: int) -> Iterator[tuple[bytes, bytes]]:
        for key in [key for key in self._versions if key.startswith(prefix)]:
            if version := self.latest(key, seq):
                yield key, version[1]


class BufferedTable(MemoryTable):
    """This table keeps new versions in memory, over one that has the older versions."""

    def __init__(self, older: Table) -> None:
        super().__init__()
        self._older = older

    def latest(self, key: bytes, seq: int) -> Version | None:
        newer = next(super().versions(key, seq), None) if key in self._versions else None
        return newer or self._older.latest(key, seq)

    def versions(self, key: bytes, seq: int) -> Iterator[Version]:
        return chain(super().versions(key, seq), self._older.versions(key, seq))

    def scan(self, prefix: bytes, seq: int) -> Iterator[tuple[bytes, bytes]]:
        yield from (each for each in self._older.scan(prefix, seq) if each[0] not in self._versions)
        yield from super().scan(prefix, seq)

    def in_order(self) -> Iterator[tuple[bytes, int, bytes]]:
        return (
            (key, *version)
            for key in sorted(self._versions)
            for version in reversed(self._versions[key])
        )


def seq_in(stored_key: bytes) -> int:
    """Of a key as an `LmdbTable` stores it."""
    return _SEQ_MAX - int.from_bytes(stored_key[-6:])


class FrozenTable:
    """This table hides all writes after a `seq`, so that a buffer over it can use later ones."""

    def __init__(self, table: Table, seq: int) -> None:
        self._table, self._seq = table, seq

    def put(self, key: bytes, seq: int, value: bytes) -> None:
        raise AssertionError("only the buffer over it is written to")

    def latest(self, key: bytes, seq: int) -> Version | None:
        return self._table.latest(key, min(seq, self._seq))

    def versions(self, key: bytes, seq: int) -> Iterator[Version]:
        return self._table.versions(key, min(seq, self._seq))

    def scan(self, prefix: bytes, seq: int) -> Iterator[tuple[bytes, bytes]]:
        return self._table.scan(prefix, min(seq, self._seq))


class LmdbTable:
    """This table stores `key + inverted seq`, so that a key's newest version comes first.

    No cursor position outlives a call. `before_read` may therefore `attach` a new transaction,
    which is how a long scan lets writers in.
    """

    def __init__(self, before_read: Callable[[], None] = lambda: None) -> None:
        self._before_read = before_read

    def attach(self, txn: Transaction) -> None:
        self.txn = txn
        self.written = False
        self._cursor = txn.cursor()

    def put(self, key: bytes, seq: int, value: bytes) -> None:
        self.written = True
        self.txn.put(key + (_SEQ_MAX - seq).to_bytes(6), value)

    def put_many(self, puts: Iterable[tuple[bytes, int, bytes]]) -> int:
        """Returns how many they were."""
        self.written = True
        items = [(key + (_SEQ_MAX - seq).to_bytes(6), value) for key, seq, value in puts]
        return self._cursor.putmulti(items)[0]

    def latest(self, key: bytes, seq: int) -> Version | None:
        self._before_read()
        if self._cursor.set_range(key + (_SEQ_MAX - seq).to_bytes(6)):
            found = self._cursor.key()
            if found.startswith(key):
                return _SEQ_MAX - int.from_bytes(found[-6:]), self._cursor.value()
        return None

    def versions(self, key: bytes, seq: int) -> Iterator[Version]:
        size = 8  # most readers want a few, so pages start small
        while page := self._page(key, seq, size):
            yield from page
            if len(page) < size:
                return
            seq, size = page[-1][0] - 1, min(size * 4, _PAGE_VERSIONS)

    def scan(self, prefix: bytes, seq: int) -> Iterator[tuple[bytes, bytes]]:
        start, given, inverted = prefix, b"", (_SEQ_MAX - seq).to_bytes(6)
        while True:
            self._before_read()
            if not self._cursor.set_range(start):
                return
            for found, value in [*islice(self._cursor.iternext(), _SCAN_VERSIONS)]:
                if not found.startswith(prefix):
                    return
                if (key := found[:-6]) != given and found[-6:] >= inverted:
                    yield (given := key), value
                start = key + b"\xff" * 7 if key == given else found + b"\0"

    def _page(self, key: bytes, seq: int, size: int) -> list[Version]:
        self._before_read()
        page: list[Version] = []
        if self._cursor.set_range(key + (_SEQ_MAX - seq).to_bytes(6)):
            for found, value in self._cursor.iternext():
                if len(page) == size or not found.startswith(key):
                    break
                page.append((_SEQ_MAX - int.from_bytes(found[-6:]), value))
        return page
