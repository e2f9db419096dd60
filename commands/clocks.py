"""The two clocks of a question: what the ledger knew (`as_of`), and when (`valid_at`)."""

import re

from msgspec import Struct

from ..ledger.clock import Period
from ..ledger.errors import InvalidInput, NotFound, quoted
from ..ledger.events import Micros
from ..ledger.log import Head, Log
from .times import parse_time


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
        # With a clock that was set back, what has just been written would lie in the future.
        seq, instant = head.seq, max(now, head.recorded_at)
        if isinstance(self.as_of, Seq):
            seq = commit_end(log, head.seq, self.as_of.seq)
            instant = log.head(seq).recorded_at if log else 0
        elif self.as_of and self.as_of.end <= instant:
            instant = self.as_of.end - 1
            seq = min(seq, log.seq_at(instant)) if log else 0
        return Point(seq, instant, self.valid_at or Period.instant(instant))

    def elsewhere(self, point: Point) -> "Clocks":
        """The same question for another dataset, to which this one's `seq` means nothing."""
        if isinstance(self.as_of, Seq):
            return Clocks(Period.instant(point.instant), self.valid_at)
        return self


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
