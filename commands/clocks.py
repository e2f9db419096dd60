"""The two clocks of a question: what the ledger knew (`as_of`), and when (`valid_at`)."""

import re

from msgspec import Struct

from ..ledger.clock import DAY, Period, iso_of
from ..ledger.errors import InvalidInput, NotFound, quoted
from ..ledger.events import Micros
from ..ledger.log import Head, Log
from .times import parse_time

LEAP_MICROS_MIN = 300 * DAY
LEAP_AHEAD_MICROS_MIN = 30 * DAY
LEAP_WORK_MICROS_MAX = DAY


class Seq(Struct, frozen=True):
    """`@42`: the end of the commit that holds event 42."""

    seq: int


class Point(Struct, frozen=True):
    """Where a question stands in one dataset."""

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

    def elsewhere(self, point: Point) -> "Clocks":
        """The same question for another dataset, to which this one's `seq` means nothing."""
        if isinstance(self.as_of, Seq):
            return Clocks(Period.instant(point.instant), self.valid_at)
        return self


def leap(log: Log, head: Head, now: Micros) -> int | None:
    """The first event that was written under a clock set far ahead, if the ledger shows one.

    When the ledger is ahead of the clock, either may be wrong. The clock is believed only if the
    ledger jumps right over `now`, by most of a year or more, to a day's work at most.
    """
    if head.recorded_at - now < LEAP_AHEAD_MICROS_MIN or not (before := log.seq_at(now)):
        return None
    left, landed = (log.envelope(seq).recorded_at for seq in (before, before + 1))
    brief = head.recorded_at - landed <= LEAP_WORK_MICROS_MAX
    return before + 1 if brief and landed - left >= LEAP_MICROS_MIN else None


def present(log: Log | None, head: Head, now: Micros) -> Micros:
    """The dataset's time. It stands still while the clock is set back, or what has just been
    written would lie in the future. But it does not stay where a leap has taken it."""
    if log is None or leap(log, head, now) is None:
        return max(now, head.recorded_at)
    latest = log.envelope(head.seq).occurred_at
    return latest if now < latest < now + LEAP_AHEAD_MICROS_MIN else now


def seq_at(log: Log, instant: Micros, now: Micros) -> int:
    """The last event by then. Those after a leap share a `recorded_at`, so their authors' clocks
    tell them apart."""
    found, head = log.seq_at(instant), log.head()
    first = leap(log, head, now)
    if first is None or found != first - 1:
        return found
    for envelope in map(log.envelope, range(first, head.seq + 1)):
        if envelope.occurred_at <= instant:
            found = envelope.last
        elif envelope.recorded_at - envelope.occurred_at >= LEAP_AHEAD_MICROS_MIN:
            break
    return found


def _time_of(log: Log, seq: int, now: Micros) -> Micros:
    """When the commit was made: after a leap, by its author's clock."""
    recorded_at = log.head(seq).recorded_at
    if recorded_at <= now:
        return recorded_at
    before = log.head(log.seq_at(now)).recorded_at
    return min(now, max(before, *(log.envelope(n).occurred_at for n in log.commit_holding(seq))))


def leap_warning(log: Log, head: Head, now: Micros) -> list[str]:
    """Only for the first write after the clock has been put right."""
    first = leap(log, head, now)
    if first is None or log.envelope(head.seq).occurred_at != head.recorded_at:
        return []
    return [
        f"events @{first} to @{head.seq} were written with the clock at "
        f"{iso_of(head.recorded_at)[:10]}, so their undated facts count as future; undo them and "
        "state them again"
    ]


def parse_mark(text: str, argument: str, now: Micros) -> Seq | Period:
    """A place in the ledger, by number or by time."""
    if match := re.fullmatch(r"\s*@([0-9]{1,15})\s*", text):
        return Seq(int(match[1]))
    if text.startswith("@") or (text.isdigit() and len(text) not in (4, 8)):
        raise InvalidInput(f"{argument} {quoted(text)} is no time; write an event's number as @42")
    return parse_time(text, argument, now).period


def commit_end(log: Log | None, length: int, seq: int) -> int:
    if seq > length:
        fix = f"the ledger ends at @{length}, so name one up to that"
        empty = "this dataset has none yet; `mnemolog datasets` lists the others"
        raise NotFound(f"there is no event @{seq}: {fix if length else empty}")
    return log.envelope(seq).last if log and seq else 0
