"""This module reads the receipts of erasures, and copies a log without the fields they name.

A receipt is appended first, and the fields are blanked after it. So the receipts alone say what
must be blank, and the work can be done again from the start after a kill.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import msgspec

from . import database
from .codec import tag_of
from .compression import is_packed, packed
from .events import FieldsErased
from .files import remove_folder, sync
from .log import READ_CHARS_MAX, DamagedRecord, Log
from .record import Stored, digest

BATCH_EVENTS = 4_000

ReadLog = Callable[[], AbstractContextManager[Log]]

_RECEIPT = tag_of(FieldsErased).partition(".")[0].encode()


def is_receipt(stored: Stored) -> bool:
    """By its bytes alone: it may say yes of another event, but never no of a receipt."""
    return _RECEIPT in stored.envelope


class Receipts:
    """This is the sum of all the erasure receipts in a log."""

    def __init__(self) -> None:
        self.all_before = 0
        self._slots: dict[int, set[int]] = {}

    @classmethod
    def read(cls, read_log: ReadLog, length: int) -> "Receipts":
        """A damaged record is passed over: it is for `verify` to name."""
        receipts = cls()
        for start in range(1, length + 1, BATCH_EVENTS):
            with read_log() as log:
                for seq in range(start, min(start + BATCH_EVENTS, length + 1)):
                    with suppress(DamagedRecord):
                        if is_receipt(log.stored(seq)):
                            receipts.add(seq, log.record(seq).event)
        return receipts

    def add(self, seq: int, event: object) -> None:
        if isinstance(event, FieldsErased):
            if event.chosen_by == "all":
                self.all_before = max(self.all_before, seq)
            for erased, slot in zip(event.seqs, event.slots, strict=False):
                if erased < seq:
                    self._slots.setdefault(erased, set()).add(slot)

    def seqs(self) -> list[int]:
        """The events that lose some fields, other than those before an erasure of all."""
        return [seq for seq in self._slots if seq > self.all_before]

    def touch(self, seq: int) -> bool:
        return seq < self.all_before or seq in self._slots

    def name(self, seq: int, slot: int) -> bool:
        return seq < self.all_before or slot in self._slots.get(seq, ())

    def honoured(self, seq: int, stored: Stored) -> Stored:
        """The record with the fields that are named blanked. Its hash is the same."""
        texts = [digest(f) if self.name(seq, slot) else f for slot, f in enumerate(stored.texts)]
        return Stored(stored.envelope, texts, stored.hash)


def copy_without_erased(
    read_log: ReadLog, length: int, folder: Path, progress: Callable[[int, int], None]
) -> Receipts:
    """Into a new file. LMDB keeps old values in free pages, and in the gaps within a page."""
    receipts = Receipts.read(read_log, length)
    remove_folder(folder, ignore_errors=True)
    database.create(folder)
    done = 0
    while done < length:
        with read_log() as log, database.transaction(folder, "write scratch") as txn:
            size = 0
            for seq in range(done + 1, min(done + BATCH_EVENTS, length) + 1):
                value = _erased_value(log, seq, receipts)
                txn.put(seq.to_bytes(8), value, append=True)
                done, size = seq, size + len(value)
                if size > READ_CHARS_MAX:
                    break
            txn.commit()
        progress(done, length)
    sync(folder / "data.mdb")
    return receipts


def _erased_value(log: Log, seq: int, receipts: Receipts) -> bytes:
    value = log.value(seq)
    if not receipts.touch(seq):
        return value
    blanked = msgspec.msgpack.encode(receipts.honoured(seq, log.stored(seq)))
    return packed(blanked) if is_packed(value) else blanked
