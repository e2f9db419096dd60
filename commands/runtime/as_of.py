"""A question has two clocks: what the ledger knew (`as_of`), and when it held (`valid_at`)."""

import re

from msgspec import Struct

from ...ledger.clock import DAY, SECOND, Period
from ...ledger.errors import InvalidInput, NotFound, quoted
from ...ledger.events import Micros
from ...ledger.log import Head, Log
from ..times import parse_time

SKEW_MICROS_MAX = 300 * SECOND
"""Clocks that differ by no more are both right, as near as matters."""
_NO_CLOCK_BEFORE = 18_262 * DAY  # 2020


class Seq(Struct, frozen=True):
    """A time such as `@42` stands for the end of the commit that holds event 42."""

    seq: int


class Point(Struct, frozen=True):
    """A point says where a question stands in one dataset, on both clocks."""

    seq: int
    instant: Micros
    """The time of `as_of`, or now if that is earlier."""
    valid: Period


class Clocks(Struct, frozen=True):
    as_of: Seq | Period | None = None
    valid_at: Period | None = None

    @classmethod
    def parse(cls, now: Micros, as_of: str | None, valid_at: str | None = None) -> "Clocks":
        if valid_at and valid_at.lstrip().startswith("@"):
            raise InvalidInput(f"valid_at takes a time; give {quoted(valid_at)} as as_of")
        return cls(
            parse_mark(as_of, "as_of", now) if as_of else None,
            parse_time(valid_at, "valid_at", now).period if valid_at else None,
        )

    def locate(self, log: Log | None, head: Head, now: Micros) -> Point:
        """`log` is `None` for a dataset that does not exist."""
        seq, instant = head.seq, present(log, head, now)
        if isinstance(self.as_of, Seq):
            seq = commit_end(log, head.seq, self.as_of.seq)
            instant = _time_of(log, seq, instant) if log else 0
        elif self.as_of and self.as_of.end <= instant:
            instant = self.as_of.end - 1
            seq = min(seq, seq_at(log, instant, now)) if log else 0
        return Point(seq, instant, self.valid_at or Period.instant(instant))

    def at_start(self) -> "Clocks":
        """The same question just before the period of `as_of`. An instant stays as it is."""
        if isinstance(self.as_of, Period) and self.as_of.end - self.as_of.start > 1:
            return Clocks(Period.instant(self.as_of.start - 1), self.valid_at)
        return self

    def elsewhere(self, point: Point) -> "Clocks":
        """The same question for another dataset, to which this one's `seq` means nothing."""
        if isinstance(self.as_of, Seq):
            return Clocks(Period.instant(point.instant), self.valid_at)
        return self


def present(log: Log | None, head: Head, clock: Micros) -> Micros:
    """The time by the clock, whatever the ledger says, except that it waits out a small skew."""
    if log is None or head.recorded_at <= clock:
        return clock
    latest = log.envelope(head.seq).occurred_at
    near = (at for at in (head.recorded_at, latest) if clock < at <= clock + SKEW_MICROS_MAX)
    return next(near, clock)


def writing_time(log: Log, head: Head, clock: Micros, *, shared: bool) -> Micros:
    """A write's time is kept for good, so it is not taken from a clock that is plainly behind.

    It is so if it lies before a history: over a day of this machine's own work, and more of it
    than the gap in which the clock stands.
    """
    if head.recorded_at > clock:
        before = log.seq_at(clock)
        landed = log.envelope(before + 1).recorded_at
        gap = landed - log.envelope(before).recorded_at if before else 0
        if clock < _NO_CLOCK_BEFORE or (not shared and head.recorded_at - landed > max(gap, DAY)):
            return head.recorded_at
    return present(log, head, clock)


def seq_at(log: Log, instant: Micros, now: Micros) -> int:
    """The last event by then.

    `recorded_at` never decreases, so after a write under a fast clock it stands still. The commits
    that share it are told apart by their authors' clocks, and the fast one precedes them all.
    """
    found = log.seq_at(instant)
    if found == log.length:
        return found
    envelope = log.envelope(found + 1)
    end = log.length if envelope.recorded_at > now else log.seq_at(envelope.recorded_at)
    while envelope.last < end:
        previous, envelope = envelope, log.envelope(log.envelope(envelope.last + 1).last)
        if envelope.recorded_at == previous.recorded_at:
            if envelope.occurred_at > instant and envelope.occurred_at != envelope.recorded_at:
                break
            found = envelope.last if envelope.occurred_at <= instant else found
    return found


def _time_of(log: Log, seq: int, now: Micros) -> Micros:
    """When the commit that ends at `seq` was made: by its author, if `recorded_at` stood still."""
    if seq == 0:
        return 0
    last = log.envelope(seq)
    if last.occurred_at < last.recorded_at:  # so is imported history, whose time did move on
        first = log.envelope(log.seq_at(last.recorded_at - 1) + 1)
        if first.last < seq:
            return min(now, last.occurred_at)
    return min(now, last.recorded_at)


def parse_mark(text: str, argument: str, now: Micros) -> Seq | Period:
    """A place in the ledger, by number or by time."""
    if match := re.fullmatch(r"\s*@([0-9]{1,15})\s*", text):
        return Seq(int(match[1]))
    if text.startswith("@") or (text.isdigit() and len(text) in (1, 2, 3, 5, 6, 7)):
        raise InvalidInput(f"{argument} {quoted(text)} is no time; write an event's number as @42")
    return parse_time(text, argument, now).period


def commit_end(log: Log | None, length: int, seq: int) -> int:
    if seq > length:
        fix = f"the ledger ends at @{length}, so name one up to that"
        empty = "this dataset has none yet; `mnemolog datasets` lists the others"
        raise NotFound(f"there is no event @{seq}: {fix if length else empty}")
    return log.envelope(seq).last if log and seq else 0
