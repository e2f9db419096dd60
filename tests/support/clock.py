"""A clock that tests set by hand."""

from datetime import UTC, datetime

from mnemolog.ledger.clock import DAY, SECOND, micros_of


def at(iso):
    """Microseconds since 1970 for an ISO time in UTC."""
    return micros_of(datetime.fromisoformat(iso).replace(tzinfo=UTC))


class Clock:
    """Moves on a millisecond at each look, so that no two commits share an instant."""

    def __init__(self, iso="2026-06-15T12:00:00"):
        self.now = at(iso)

    def __call__(self):
        self.now += 1000
        return self.now

    def set(self, iso):
        self.now = at(iso)

    def advance(self, *, days=0, seconds=0):
        self.now += int(days * DAY + seconds * SECOND)
