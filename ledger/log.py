"""The log keeps records by `seq` in LMDB, and takes a whole commit at a time."""

from bisect import bisect_left, bisect_right
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from . import database
from .compression import packed, unpacked
from .errors import Damaged, InvalidInput, NewerFormat
from .events import FORMAT, LedgerCreated, MessageColumns, Micros
from .files import remove_folder, sync
from .record import (
    GENESIS,
    Author,
    Entry,
    Envelope,
    Origin,
    Record,
    Stored,
    author_of,
    envelope_of,
    random_id,
    seal,
    unseal,
)

COMMIT_EVENTS_MAX = 100_000
COMMIT_BYTES_MAX = 128 << 20
READ_CHARS_MAX = 16 << 20

_STORED = msgspec.msgpack.Decoder(Stored)
MALFORMED = (ValueError, msgspec.DecodeError, IndexError, TypeError, *database.CORRUPTION)


class Head(Struct, frozen=True):
    """A head is the end of the log, or of a prefix of it."""

    seq: int = 0
    hash: bytes = GENESIS
    recorded_at: Micros = 0


class DamagedRecord(Damaged):
    def __init__(self, seq: int, cause: str) -> None:
        super().__init__(f"event {seq} {cause}; restore the ledger from a backup")
        self.seq = seq
        self.cause = cause


class Log:
    """A `Log` reads and appends within one transaction."""

    def __init__(self, txn: database.Transaction) -> None:
        self._txn, self._head = txn, Head()
        try:
            cursor = txn.cursor()
            self.length = int.from_bytes(cursor.key()) if cursor.last() else 0
        except database.CORRUPTION as error:
            raise database.Unreadable(str(error)) from error

    def value(self, seq: int) -> bytes:
        try:
            value = self._txn.get(seq.to_bytes(8))
        except database.CORRUPTION as error:
            raise DamagedRecord(seq, "cannot be decoded") from error
        if value is None:
            raise DamagedRecord(seq, "is missing")
        return value

    def stored(self, seq: int) -> Stored:
        try:
            return _STORED.decode(unpacked(self.value(seq)))
        except MALFORMED as error:
            raise DamagedRecord(seq, "cannot be decoded") from error

    def envelope(self, seq: int) -> Envelope:
        try:
            return envelope_of(self.stored(seq))
        except MALFORMED as error:
            raise DamagedRecord(seq, "cannot be decoded") from error

    def record(self, seq: int) -> Record:
        try:
            record = unseal(self.stored(seq))
        except MALFORMED as error:
            raise DamagedRecord(seq, "cannot be decoded") from error
        if record.seq != seq:
            raise DamagedRecord(seq, f"is out of order: it says it is event {record.seq}")
        return record

    def author(self, last: int) -> Author:
        """Says who made the commit that ends at `last`."""
        try:
            return author_of(self.stored(last))
        except MALFORMED as error:
            raise DamagedRecord(last, "cannot be decoded") from error

    def head(self, seq: int | None = None) -> Head:
        """The head now, or as it was when the log ended at `seq`."""
        seq = self.length if seq is None else seq
        if seq != self._head.seq:  # a batch of messages is slow to unpack
            self._head = self._head_at(seq) if seq else Head()
        return self._head

    def _head_at(self, seq: int) -> Head:
        try:
            return Head(seq, (stored := self.stored(seq)).hash, envelope_of(stored).recorded_at)
        except MALFORMED as error:
            raise DamagedRecord(seq, "cannot be decoded") from error

    def commits(self, after: int, events_max: int, until: int | None = None) -> list[Record]:
        """The whole commits that hold the next `events_max` events, or fewer if they are long."""
        end = min(after + events_max, self.length if until is None else until)
        records: list[Record] = []
        size = 0
        while after < end and size < READ_CHARS_MAX:
            commit = [
                self.record(seq) for seq in range(after + 1, self.envelope(after + 1).last + 1)
            ]
            records += commit
            after, size = commit[-1].seq, size + sum(record.text_chars for record in commit)
        return records

    def commit_holding(self, seq: int) -> range:
        last = self.envelope(seq).last
        earlier = range(max(1, seq - COMMIT_EVENTS_MAX), seq + 1)
        first = earlier[bisect_left(earlier, last, key=lambda each: self.envelope(each).last)]
        return range(first, last + 1)

    def seq_at(self, instant: Micros) -> int:
        """The last event recorded at or before `instant`; 0 if there is none."""
        every = range(1, self.length + 1)
        return bisect_right(every, instant, key=lambda seq: self.envelope(seq).recorded_at)

    def append(self, entries: Sequence[Entry], origin: Origin) -> Head:
        """Write one commit to disk, all or nothing. This ends the transaction."""
        head = self.head()
        for entry, (stored, value) in zip(entries, sealing(entries, head, origin), strict=True):
            self.put(entry, value)
            head = Head(entry.seq, stored.hash, entry.recorded_at)
        self.commit()
        return head

    def put(self, entry: Entry, value: bytes) -> int:
        """Add the entry's sealed record, unchecked. Returns the bytes that it takes."""
        if isinstance(entry.event, MessageColumns):
            value = packed(value)
        if not self._txn.put(entry.seq.to_bytes(8), value, append=True):
            raise DamagedRecord(entry.seq, "exists already")
        return len(value)

    def commit(self) -> None:
        self._txn.commit()


def sealing(
    entries: Sequence[Entry], head: Head, origin: Origin, commit: str | None = None
) -> Iterator[tuple[Stored, bytes]]:
    """Each record of a commit that follows `head`, with its encoding."""
    commit, last, size = commit or random_id(), entries[-1].seq, 0
    for entry in entries:
        assert entry.seq == head.seq + 1 and entry.recorded_at >= head.recorded_at
        stored = seal(entry, head.hash, commit=commit, last=last, origin=origin)
        value = msgspec.msgpack.encode(stored)
        check_commit_size(len(entries), size := size + len(value))
        yield stored, value
        head = Head(entry.seq, stored.hash, entry.recorded_at)


def check_commit_size(events: int, size_bytes: int = 0) -> None:
    if events > COMMIT_EVENTS_MAX or size_bytes > COMMIT_BYTES_MAX:
        raise InvalidInput(
            f"one call may write {COMMIT_EVENTS_MAX:,} events and {COMMIT_BYTES_MAX >> 20} MiB "
            "at most; split it into smaller calls"
        )


def create_log(folder: Path, now: Micros, origin: Origin) -> None:
    """Start a ledger. It appears with its first event or not at all."""
    partial = folder.with_suffix(".new")
    remove_folder(partial, ignore_errors=True)
    database.create(partial)
    with database.transaction(partial, "write") as txn:
        Log(txn).append([Entry(1, now, now, LedgerCreated(id=random_id(), format=FORMAT))], origin)
    publish_log(partial, folder)


def publish_log(partial: Path, folder: Path) -> None:
    sync(partial)
    partial.rename(folder)
    for parent in folder.parents[:3]:  # the dataset's folder and those above may be new too
        sync(parent)


@contextmanager
def open_log(folder: Path, *, write: bool = False) -> Generator[Log]:
    try:
        with database.transaction(folder, "write" if write else "read") as txn:
            log = Log(txn)
            _check_format(log, folder)
            yield log
    except database.Unreadable as error:
        raise Damaged(
            f"cannot open the ledger in {folder}: {error}; restore it from a backup"
        ) from error


def _check_format(log: Log, folder: Path) -> None:
    written = log.envelope(1).body.get("format")
    if not isinstance(written, int):
        raise DamagedRecord(1, "does not state the ledger's format")
    if written > FORMAT:
        raise NewerFormat(
            f"the ledger in {folder} has format {written}, and this release reads up to "
            f"{FORMAT}; upgrade mnemolog"
        )
