"""Checks that the log is as it was written, but for the fields that a receipt says were erased."""

from .erasure import Receipts
from .log import DamagedRecord, Head, Log
from .record import link, well_formed

_NO_RECEIPT = "has a field that was blanked with no receipt"
_NOT_ERASED = "holds a text that a receipt says was erased"


def audit(log: Log, head: Head, receipts: Receipts | None = None) -> Head:
    """Check the event that follows `head`, and raise if it is wrong. Its blanks are checked only
    against `receipts`, which take a pass over the whole log to gather."""
    seq = head.seq + 1
    stored = log.stored(seq)
    if link(head.hash, stored.envelope, stored.texts) != stored.hash:
        raise DamagedRecord(seq, "does not match its hash")
    if not all(map(well_formed, stored.texts)):
        raise DamagedRecord(seq, "has a salt or a digest of the wrong size")
    record = log.record(seq)
    if record.recorded_at < head.recorded_at:
        raise DamagedRecord(seq, "was recorded before the event that it follows")
    if record.envelope.last > log.length:
        raise DamagedRecord(log.length + 1, "is missing from the last commit")
    for slot, field in enumerate(stored.texts):
        if receipts and isinstance(field, bytes) != receipts.name(seq, slot):
            blank = isinstance(field, bytes)
            raise DamagedRecord(seq, _NO_RECEIPT if blank else _NOT_ERASED)
    return Head(seq, stored.hash, record.recorded_at)
