"""This module reads the dates from which and until which a fact holds."""

from datetime import UTC, datetime, timedelta

from ...ledger.clock import local_datetime, localised, micros_of
from ...ledger.errors import InvalidInput
from ...ledger.events import Micros, Moment
from .parsing import parse_time
from .periods import Precision, Time, truncated

_EXACT = ("second", "microsecond")


def parse_validity(
    valid_from: str | None, valid_to: str | None, now: Micros
) -> tuple[Moment | None, Moment | None]:
    """A fact's stated dates, which must leave it some time to hold."""
    start = parse_start(valid_from, now) if valid_from else None
    end = parse_end(valid_to, now) if valid_to else None
    if start and end and localised(end).at <= localised(start).at:
        # What began today and is over already cannot begin now.
        start = _start_of(parse_time(start.iso, "valid_from"))
        if localised(end).at <= localised(start).at:
            fix = "give a later end" if end.iso == start.iso else "swap them"
            raise InvalidInput(f"valid_to {end.iso} is not after valid_from {start.iso}; {fix}")
    return start, end


def parse_start(text: str, now: Micros) -> Moment:
    """A `valid_from`. "From today" means from now, so that it follows what was said earlier."""
    time = parse_time(text, "valid_from", now, past=False)
    starts_now = time.precision == "day" and time.start.date() == local_datetime(now).date()
    return Moment(now, time.iso) if starts_now else _start_of(time)


def parse_end(text: str, now: Micros | None = None) -> Moment:
    """A `valid_to`. A partial time runs to its end; one with seconds is an instant."""
    time = parse_time(text, "valid_to", now, past=False)
    time = time.last(_stored_precision(time))
    return _moment(time, time.start if time.precision in _EXACT else time.end)


def spelled_as_end(moment: Moment) -> str:
    """As a `valid_to` would say it: what gave way to a term from 2025 held until 2024."""
    time = parse_time(moment.iso, "an end")
    starts_a_period = localised(moment).at == time.period.start and time.start.year > 1
    if starts_a_period and time.precision not in _EXACT:
        return truncated(time.start - timedelta(seconds=1), time.precision).iso
    return moment.iso


def _start_of(time: Time) -> Moment:
    return _moment(Time(time.start, _stored_precision(time)), time.start)


def _stored_precision(time: Time) -> Precision:
    """ISO 8601 has no quarters, so Q1 starts with January and ends with March."""
    return "month" if time.precision in ("half", "quarter") else time.precision


def _moment(time: Time, edge: datetime) -> Moment:
    """A calendar date is stored alike in every zone: see `localised`."""
    return Moment(micros_of(edge.replace(tzinfo=UTC) if time.is_date else edge), time.iso)
