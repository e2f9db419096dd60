"""Instants as the ledger keeps them: whole microseconds since 1970, in UTC."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from .events import Micros, Moment

Clock = Callable[[], Micros]

SECOND = 1_000_000
DAY = 86_400 * SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Period(Struct, frozen=True):
    """From `start` up to, but not including, `end`."""

    start: Micros
    end: Micros

    @classmethod
    def instant(cls, at: Micros) -> "Period":
        return cls(at, at + 1)


def system_clock() -> Micros:
    return time.time_ns() // 1000


def micros_of(moment: datetime) -> Micros:
    since = moment - _EPOCH
    return since.days * DAY + since.seconds * SECOND + since.microseconds


def datetime_of(at: Micros) -> datetime:
    return _EPOCH + timedelta(microseconds=at)


def iso_of(at: Micros) -> str:
    return datetime_of(at).isoformat().replace("+00:00", "Z")


def moment_at(at: Micros) -> Moment:
    return Moment(at, iso_of(at))
