"""Records that were sealed elsewhere are appended byte for byte, so their chain stays the same."""

from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

import msgspec

from . import database
from .audit import blanks_in, check_blanks, successor
from .erasure import Receipts
from .errors import NewerFormat
from .events import FORMAT, FieldsErased, LedgerCreated
from .files import remove_folder, sync, write_atomically
from .log import READ_CHARS_MAX, DamagedRecord, Head, Log, publish_log
from .record import Envelope, Record, Stored

APPEND_BYTES_MAX = database.GROWTH_BYTES_MAX // 4
"""For one transaction. A record just over a page takes up twice its size."""


class Chain:
    """A chain checks the records that follow a head. They are sound only once `close` has returned,
    since an erased field comes before its receipt. A `replica` gets its records as they come, so
    for it a receipt may be still to come, or not yet carried out."""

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
        record, before = successor(self.head, stored), self._open_commit
        seq, envelope = record.seq, record.envelope
        if isinstance(record.event, LedgerCreated):
            check_format(record.event.format)
        if before and (before.commit, before.last) != (envelope.commit, envelope.last):
            raise DamagedRecord(seq, "does not fit its commit")
        self._receipts.add(seq, record.event)
        self.erases |= isinstance(record.event, FieldsErased)
        blanks = blanks_in(stored)
        self._blanks.append(self._patterns.setdefault(blanks, blanks))
        self._open_commit = envelope if seq < envelope.last else None
        self.head = Head(seq, stored.hash, record.recorded_at)
        return record

    def close(self) -> Head:
        if self._open_commit:
            raise DamagedRecord(self.head.seq + 1, "is missing from the last commit")
        for seq, blanks in enumerate(() if self._replica else self._blanks, self._start + 1):
            check_blanks(seq, blanks, self._receipts)
        return self.head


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
    remove_folder(partial, ignore_errors=True)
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
        remove_folder(partial, ignore_errors=True)
    return checked.head
