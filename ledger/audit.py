"""The audit checks that records are as they were written, but for the fields that were erased."""

from collections.abc import Iterable

from .erasure import Receipts
from .events import LedgerCreated
from .log import COMMIT_EVENTS_MAX, MALFORMED, DamagedRecord, Head, Log
from .record import Record, Stored, link, unseal, well_formed


def audit(log: Log, head: Head, receipts: Receipts | None = None) -> Head:
    """Check the event that follows `head`, and raise if it is wrong. Its blanks are checked only
    against `receipts`, which take a pass over the whole log to gather."""
    stored = log.stored(head.seq + 1)
    record = successor(head, stored)
    if record.envelope.last > log.length:
        raise DamagedRecord(log.length + 1, "is missing from the last commit")
    if receipts:
        check_blanks(record.seq, blanks_in(stored), receipts)
    return Head(record.seq, stored.hash, record.recorded_at)


def successor(head: Head, stored: Stored) -> Record:
    """The record, if it may follow `head`."""
    seq = head.seq + 1
    if link(head.hash, stored.envelope, stored.texts) != stored.hash:
        raise DamagedRecord(seq, "does not match its hash")
    if not all(map(well_formed, stored.texts)):
        raise DamagedRecord(seq, "has a salt or a digest of the wrong size")
    try:
        record = unseal(stored)
    except (*MALFORMED, RecursionError) as error:
        raise DamagedRecord(seq, "cannot be decoded") from error
    if record.seq != seq:
        raise DamagedRecord(seq, f"is out of order: it says it is event {record.seq}")
    if isinstance(record.event, LedgerCreated) != (seq == 1):
        raise DamagedRecord(seq, "is out of place: event 1, and no other, creates a ledger")
    if record.recorded_at < head.recorded_at:
        raise DamagedRecord(seq, "was recorded before the event that it follows")
    if not seq <= record.envelope.last < seq + COMMIT_EVENTS_MAX:
        raise DamagedRecord(seq, "does not fit its commit")
    return record


def blanks_in(stored: Stored) -> bytes:
    """For each text field, whether it has been erased."""
    return bytes(isinstance(field, bytes) for field in stored.texts)


def check_blanks(seq: int, blanks: Iterable[int], receipts: Receipts) -> None:
    for slot, blank in enumerate(blanks):
        if blank and not receipts.name(seq, slot):
            raise DamagedRecord(seq, "has a field that was blanked with no receipt")
        if not blank and receipts.name(seq, slot):
            raise DamagedRecord(seq, "holds a text that a receipt says was erased")
