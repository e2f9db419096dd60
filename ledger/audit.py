"""Checks that the log is as it was written."""

from .log import DamagedRecord, Head, Log
from .record import link, well_formed


def audit(log: Log, after: Head, until: int) -> Head:
    """Check the events from `after` to `until`, and raise for the first that is wrong."""
    head = after
    for seq in range(after.seq + 1, until + 1):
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
        head = Head(seq, stored.hash, record.recorded_at)
    return head
