"""The ledger keeps instants as microseconds since 1970 in UTC, and shows them in the local zone."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from msgspec import Struct

from .events import Micros, Moment

Clock = Callable[[], Micros]

SECOND = 1_000_000
DAY = 86_400 * SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ZONED = range(-719_160 * DAY, 2_932_895 * DAY)  # the calendar, less two days at each end

ZONE: ContextVar[tzinfo | None] = ContextVar("zone", default=None)
"""The user's zone, where it is not this process's."""


class Period(Struct, frozen=True):
    """A period runs from `start` up to, but not including, `end`."""

    start: Micros
    end: Micros

    @classmethod
    def instant(cls, at: Micros) -> "Period":
        return cls(at, at + 1)


def system_clock() -> Micros:
    return time.time_ns() // 1000


def micros_of(moment: datetime) -> Micros:
    """A time with no zone is local."""
    if moment.tzinfo is None:
        return _from_local(micros_of(moment.replace(tzinfo=UTC)))
    since = moment - _EPOCH
    return since.days * DAY + since.seconds * SECOND + since.microseconds


def datetime_of(at: Micros) -> datetime:
    return _EPOCH + timedelta(microseconds=at)


def iso_of(at: Micros) -> str:
    return datetime_of(at).isoformat().replace("+00:00", "Z")


def moment_at(at: Micros) -> Moment:
    return Moment(at, iso_of(at))


def local_datetime(at: Micros) -> datetime:
    """In the user's zone, as a fixed offset. At the calendar's very ends it stays in UTC."""
    if at not in _ZONED:
        return datetime_of(at)
    shown = datetime_of(at).astimezone(ZONE.get())
    return shown.replace(tzinfo=timezone(shown.utcoffset() or timedelta(), shown.tzname() or ""))


def localised(moment: Moment) -> Moment:
    """A calendar date is stored as midnight in UTC, and stands for the reader's own midnight."""
    if moment.at % DAY == 0 and "T" not in moment.iso:
        return Moment(_from_local(moment.at), moment.iso)
    return moment


def _from_local(reading: Micros) -> Micros:
    """When local clocks first show `reading`, or jump over it."""
    if reading not in _ZONED:
        return reading
    shown = datetime_of(reading - reading % SECOND).replace(tzinfo=ZONE.get())
    return int(shown.timestamp()) * SECOND + reading % SECOND
