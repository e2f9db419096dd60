"""Takes in records that were sealed elsewhere, byte for byte, so that the chain stays the same."""

import shutil
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

import msgspec

from . import database
from .erasure import Receipts
from .errors import NewerFormat
from .events import FORMAT, FieldsErased, LedgerCreated
from .files import sync, write_atomically
from .log import COMMIT_EVENTS_MAX, MALFORMED, READ_CHARS_MAX, DamagedRecord, Head, Log, publish_log
from .record import Envelope, Record, Stored, link, unseal, well_formed

APPEND_BYTES_MAX = database.GROWTH_BYTES_MAX // 4
"""For one transaction. A record just over a page takes up twice its size."""


class Chain:
    """Checks the records that follow a head. They are sound only once `close` has returned,
    since a blank comes before its receipt. A `replica` gets its records as they come, so for it a
    receipt may be still to come, or not yet carried out."""

    def __init__(self, head: Head, *, replica: bool = False) -> None:
        self._replica = replica
        self.head = head
        self.erases = False
        self._start = head.seq
        self._open_commit: Envelope | None = None
        self._receipts = Receipts()
        self._blanks: list[bytes] = []
        self._patterns: dict[bytes, bytes] = {}  # few differ, so a record costs one pointer

    def add(self, stored: Stored) -> Record:
        seq = self.head.seq + 1
        if link(self.head.hash, stored.envelope, stored.texts) != stored.hash:
            raise DamagedRecord(seq, "does not match its hash")
        if not all(map(well_formed, stored.texts)):
            raise DamagedRecord(seq, "has a salt or a digest of the wrong size")
        try:
            record = unseal(stored)
        except (*MALFORMED, RecursionError) as error:
            raise DamagedRecord(seq, "cannot be decoded") from error
        self._check_place(seq, record)
        self._receipts.add(seq, record.event)
        self.erases |= isinstance(record.event, FieldsErased)
        blanks = bytes(isinstance(field, bytes) for field in stored.texts)
        self._blanks.append(self._patterns.setdefault(blanks, blanks))
        self._open_commit = record.envelope if seq < record.envelope.last else None
        self.head = Head(seq, stored.hash, record.recorded_at)
        return record

    def close(self) -> Head:
        if self._open_commit:
            raise DamagedRecord(self.head.seq + 1, "is missing from the last commit")
        for seq, blanks in enumerate(() if self._replica else self._blanks, self._start + 1):
            for slot, blank in enumerate(blanks):
                if blank and not self._receipts.name(seq, slot):
                    raise DamagedRecord(seq, "has a field that was blanked with no receipt")
                if not blank and self._receipts.name(seq, slot):
                    raise DamagedRecord(seq, "holds a text that a receipt says was erased")
        return self.head

    def _check_place(self, seq: int, record: Record) -> None:
        event, envelope = record.event, record.envelope
        if record.seq != seq:
            raise DamagedRecord(seq, f"is out of order: it says it is event {record.seq}")
        if isinstance(event, LedgerCreated) != (seq == 1):
            raise DamagedRecord(seq, "is out of place: event 1, and no other, creates a ledger")
        if isinstance(event, LedgerCreated):
            check_format(event.format)
        if record.recorded_at < self.head.recorded_at:
            raise DamagedRecord(seq, "was recorded before the event that it follows")
        before = self._open_commit or envelope
        same_commit = (before.commit, before.last) == (envelope.commit, envelope.last)
        if not (same_commit and seq <= envelope.last < seq + COMMIT_EVENTS_MAX):
            raise DamagedRecord(seq, "does not fit its commit")


def check_format(written: int) -> None:
    if written > FORMAT:
        raise NewerFormat(
            f"the ledger has format {written}, and this release reads up to {FORMAT}; "
            "upgrade mnemolog"
        )


def extend_log(
    log: Log, checked: Chain, records: Iterable[Stored], before_receipt: Callable[[], None]
) -> Head:
    """In the one transaction, so that no blank is ever on disk without its receipt."""
    for stored in records:
        log.put(checked.add(stored), msgspec.msgpack.encode(stored))
    head = checked.close()
    if checked.erases:
        before_receipt()
    log.commit()
    return head


def restore_log(folder: Path, checked: Chain, records: Iterable[Stored], mark: str | None) -> Head:
    """A new ledger, which appears whole or not at all. If it holds a receipt, it appears with a
    file named `mark` in it."""
    partial, rest = folder.with_suffix(".new"), iter(records)
    shutil.rmtree(partial, ignore_errors=True)
    try:
        database.create(partial)
        for first in rest:
            with database.transaction(partial, "write scratch") as txn:
                log, size = Log(txn), 0
                for stored in chain([first], rest):
                    size += log.put(checked.add(stored), msgspec.msgpack.encode(stored))
                    if size > READ_CHARS_MAX:
                        break
                log.commit()
        if not checked.close().seq:
            raise DamagedRecord(1, "is missing")
        if mark and checked.erases:
            write_atomically(partial / mark, b"")
        sync(partial / "data.mdb")
        publish_log(partial, folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return checked.head
