"""A time is a period as long as its precision, and its arithmetic follows the calendar."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

from msgspec import Struct

from ...ledger.clock import Period, local_datetime, micros_of

Precision = Literal[
    "year", "half", "quarter", "month", "week", "day", "hour", "minute", "second", "microsecond"
]

MONTHS_IN: dict[Precision, int] = {"year": 12, "half": 6, "quarter": 3, "month": 1}
CLOCK_UNITS: tuple[Precision, ...] = ("hour", "minute", "second", "microsecond")


class BadTime(ValueError):
    """A time cannot be read. The message is worded to follow the time as it was typed."""


class Time(Struct, frozen=True):
    start: datetime
    """A calendar date has no zone, and so lies in the reader's."""
    precision: Precision
    until: datetime | None = None
    """The end of a stretch that is no unit of the calendar, such as the last 7 days."""

    @property
    def end(self) -> datetime:
        try:
            return self.until or shifted(self.start, self.precision, 1)
        except (ValueError, OverflowError):  # 9999-12-31 is a common way to say "never"
            return datetime.max.replace(tzinfo=UTC)

    @property
    def period(self) -> Period:
        return Period(micros_of(self.start), micros_of(self.end))

    @property
    def is_date(self) -> bool:
        return self.precision not in CLOCK_UNITS

    @property
    def iso(self) -> str:
        """As precise as it was given, and no more."""
        start = self.start
        match self.precision:
            case "year" | "month" | "day":
                return start.isoformat()[: {"year": 4, "month": 7, "day": 10}[self.precision]]
            case "half" | "quarter" as unit:
                number = (start.month - 1) // MONTHS_IN[unit] + 1
                return f"{start.year:04}-{unit[0].upper()}{number}"
            case "week":
                return "{:04}-W{:02}".format(*start.isocalendar())
            case unit:
                spelled = start.isoformat(timespec=unit + "s")
                return spelled if start.utcoffset() else spelled.replace("+00:00", "Z")

    def last(self, precision: Precision) -> "Time":
        """The period of that precision with which this one ends."""
        end = self.end if self.start.tzinfo else self.end.replace(tzinfo=None)
        return truncated(end - timedelta(microseconds=1), precision)


def calendar_time(day: date, precision: Precision = "day") -> Time:
    return truncated(datetime.combine(day, time()), precision)


def truncated(moment: datetime, precision: Precision) -> Time:
    """The period of that precision in which `moment` lies."""
    finer = CLOCK_UNITS[CLOCK_UNITS.index(precision) + 1 if precision in CLOCK_UNITS else 0 :]
    start = moment.replace(**dict.fromkeys(finer, 0))  # pyright: ignore[reportArgumentType]
    if months := MONTHS_IN.get(precision):
        start = start.replace(month=(start.month - 1) // months * months + 1, day=1)
    elif precision == "week":
        start -= timedelta(days=start.weekday())
    return Time(start, precision)


def shifted(moment: datetime, unit: Precision, count: int) -> datetime:
    """A month before the 31st of March is the last of February."""
    if unit not in MONTHS_IN:
        return moment + timedelta(**{unit + "s": count})
    year, month = divmod(moment.year * 12 + moment.month - 1 + count * MONTHS_IN[unit], 12)
    first = moment.replace(year=year, month=month + 1, day=1)
    days = 31 if first.month == 12 else (first.replace(month=first.month + 1) - first).days
    return first.replace(day=min(moment.day, days))


def zoned(moment: datetime) -> datetime:
    """The same instant, with the offset that the local zone has then."""
    return local_datetime(micros_of(moment))
