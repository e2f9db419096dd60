"""Reads the times that callers write. A time is a period, as long as its precision."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from msgspec import Struct

from ..ledger.clock import Period, datetime_of, micros_of
from ..ledger.errors import InvalidInput, quoted
from ..ledger.events import Micros, Moment

Precision = Literal["year", "month", "week", "day", "hour", "minute", "second", "microsecond"]

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
MONTH = "(?:" + "|".join(f"{name}|{name[:3]}" for name in MONTHS) + "|sept)"
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_CALENDAR = r"(\d{4})(?:([-/.])(\d{1,2})(?:\2(\d{1,2}))?)?"
_BASIC = r"(\d{4})()(\d\d)(\d\d)"
_CLOCK = (
    r"(?:[T ](\d\d|\d(?=:))(?::?(\d\d)(?::?(\d\d)([.,]\d+)?)?)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
_YEAR_LAST = r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)((?: .*)?)"
_UNIT = "(second|minute|hour|day|week|month|year)"
_DISTANCE = rf"(?:\d+|an?) {_UNIT}s?"
_RELATIVE = (
    rf"now|today|yesterday|tomorrow|(?:last|this|next) {_UNIT}|{_DISTANCE} ago|in {_DISTANCE}"
)
_EXACT = ("second", "microsecond")
_EXAMPLES = "write it like 2025-06-03, 2025-06, 3 June 2025 or 2025-06-03T14:30Z"


class Time(Struct, frozen=True):
    start: datetime
    precision: Precision

    @property
    def period(self) -> Period:
        return Period(micros_of(self.start), micros_of(self._end()))

    @property
    def iso(self) -> str:
        """As precise as it was given, and no more."""
        match self.precision:
            case "year" | "month" | "day":
                return self.start.isoformat()[: {"year": 4, "month": 7, "day": 10}[self.precision]]
            case "week":
                return "{:04}-W{:02}".format(*self.start.isocalendar())
            case unit:
                return self.start.isoformat(timespec=unit + "s").replace("+00:00", "Z")

    def _end(self) -> datetime:
        start = self.start
        try:
            match self.precision:
                case "year":
                    return start.replace(year=start.year + 1)
                case "month":
                    return (start + timedelta(days=31)).replace(day=1)
                case unit:
                    return start + timedelta(**{unit + "s": 1})
        except (ValueError, OverflowError):  # 9999-12-31 is a common way to say "never"
            return datetime.max.replace(tzinfo=UTC)


def parse_validity(
    valid_from: str | None, valid_to: str | None, now: Micros
) -> tuple[Moment | None, Moment | None]:
    """A fact's stated dates, which must leave it some time to hold."""
    start = parse_start(valid_from, now) if valid_from else None
    end = parse_end(valid_to) if valid_to else None
    if valid_from and start and end and end.at <= start.at:
        # What began today and is over already cannot begin now.
        start = Moment(parse_time(valid_from, "valid_from").period.start, start.iso)
        if end.at <= start.at:
            fix = "give a later end" if end.iso == start.iso else "swap them"
            raise InvalidInput(f"valid_to {end.iso} is not after valid_from {start.iso}; {fix}")
    return start, end


def parse_start(text: str, now: Micros) -> Moment:
    """A `valid_from`. "From today" means from now, so that it follows what was said earlier."""
    time = parse_time(text, "valid_from")
    today = datetime_of(now).astimezone().date()
    starts_now = time.precision == "day" and time.start.date() == today
    return Moment(now if starts_now else time.period.start, time.iso)


def parse_end(text: str) -> Moment:
    """A `valid_to`. A partial time runs to its end; one with seconds is an instant."""
    time = parse_time(text, "valid_to")
    return Moment(time.period.start if time.precision in _EXACT else time.period.end, time.iso)


def spelled_as_end(moment: Moment) -> str:
    """As a `valid_to` would say it: what gave way to a term from 2025 held until 2024."""
    time = parse_time(moment.iso, "an end")
    starts_a_period = moment.at == time.period.start and time.start.year > 1
    if starts_a_period and time.precision not in _EXACT:
        return truncated(time.start - timedelta(seconds=1), time.precision).iso
    return moment.iso


def parse_time(text: str, argument: str, now: Micros | None = None) -> Time:
    """Questions pass `now`, which allows relative times such as "yesterday"."""
    cleaned = " ".join(text.split())
    try:
        time = (
            _numeric(cleaned.upper())
            or _spelled(cleaned.lower())
            or _relative(cleaned.lower(), now)
        )
        if time is None:
            raise ValueError(f"is not a time that can be read; {_EXAMPLES}")
        time.start.astimezone(UTC)
    except (ValueError, OverflowError) as error:
        cause = (
            str(error) if ";" in str(error) else f"is not in the calendar ({error}); {_EXAMPLES}"
        )
        raise InvalidInput(f"{argument} {quoted(text)} {cause}") from None
    return time


def _numeric(text: str) -> Time | None:
    if match := re.fullmatch(_YEAR_LAST, text, re.ASCII):
        text = _year_first(*match.groups())
    elif match := re.fullmatch(r"(\d{4})-?W(\d\d)(?:-?(\d))?", text, re.ASCII):
        day = date.fromisocalendar(int(match[1]), int(match[2]), int(match[3] or 1))
        return Time(datetime(*day.timetuple()[:3], tzinfo=UTC), "day" if match[3] else "week")
    match = re.fullmatch(_CALENDAR + _CLOCK, text, re.ASCII) or re.fullmatch(
        _BASIC + _CLOCK, text, re.ASCII
    )
    if match is None:
        return None
    year, _, month, day, hour, minute, second, fraction, zone = match.groups()
    if hour and not day:
        return None
    offset = zone if zone and zone[0] in "+-" else "Z"
    start = datetime.fromisoformat(
        f"{year}-{month or 1:0>2}-{day or 1:0>2}T{hour or 0:0>2}:{minute or '00'}:{second or '00'}"
        f"{fraction or ''}{offset}"
    )
    given = sum(part is not None for part in (month, day, hour, minute, second, fraction))
    precisions: list[Precision] = [
        "year",
        "month",
        "day",
        "hour",
        "minute",
        "second",
        "microsecond",
    ]
    return Time(start, precisions[given])


def _year_first(first: str, _: str, second: str, year: str, rest: str) -> str:
    low, high = sorted((int(first), int(second)))
    if len(year) < 4:
        raise ValueError(f"does not say which part is the year; {_EXAMPLES}")
    if low != high and high <= 12:
        raise ValueError(
            f"could be day/month or month/day; write {year}-{second:0>2}-{first:0>2} "
            f"or {year}-{first:0>2}-{second:0>2}"
        )
    return f"{year}-{low}-{high}{rest}"


def month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3].lower()) + 1


def _spelled(text: str) -> Time | None:
    """A date with its month in words and its year in full."""
    if not (re.search(rf"\b{MONTH}\b", text) and re.search(r"\b\d{4}\b", text)):
        return None
    # Anything else among the words ("late", "or", "before") would be skipped or misread.
    days = "|".join(f"{day}|{day[:3]}" for day in WEEKDAYS)
    allowed = rf"{MONTH}|{days}|st|nd|rd|th|of|the|on|at|am|pm|utc|gmt|z"
    if not all(re.fullmatch(allowed, word) for word in re.findall(r"[^\W\d]+", text)):
        return None
    parsed = _dateparser(text, None)
    if parsed is None or f"{parsed[0].year:04}" not in text:
        return None
    moment, period = parsed
    if period == "time":
        return truncated(moment, "second" if re.search(r"\d:\d\d:\d\d", text) else "minute")
    return truncated(moment, "month" if period == "month" else "day")


def _relative(text: str, now: Micros | None) -> Time | None:
    weekday = re.fullmatch(rf"(?:last )?({'|'.join(WEEKDAYS)})", text)
    match = re.fullmatch(_RELATIVE, text)
    if not (weekday or match):
        return None
    if now is None:
        raise ValueError(f"is relative, and would mean another day to each reader; {_EXAMPLES}")
    base = datetime_of(now)
    if text == "now":
        return Time(base, "microsecond")
    if weekday:
        back = (base.weekday() - WEEKDAYS.index(weekday[1]) - 1) % 7 + 1
        return truncated(base - timedelta(days=back), "day")
    parsed = _dateparser(text, base)
    units: list[Precision] = ["second", "minute", "hour", "week", "month", "year"]
    named: list[Precision] = [each for each in units if each in text]
    unit = named[0] if named else "day"
    if "ago" in text or text.startswith("in "):  # a distance names a point, not a calendar period
        unit = "second" if unit in units[:3] else "day"
    return truncated(parsed[0], unit) if parsed else None


def _dateparser(text: str, base: datetime | None) -> tuple[datetime, str] | None:
    from dateparser.date import DateDataParser  # half a second, so ISO times never come here

    parser = DateDataParser(
        languages=["en"],
        settings={
            "TIMEZONE": "UTC",
            "RETURN_AS_TIMEZONE_AWARE": True,
            "RETURN_TIME_AS_PERIOD": True,
            "PREFER_DAY_OF_MONTH": "first",
            "PARSERS": ["relative-time" if base else "absolute-time"],
            "RELATIVE_BASE": (base or datetime_of(0)).replace(tzinfo=None),
        },
    )
    with suppress(ValueError, OverflowError):
        found = parser.get_date_data(text)
        if found.date_obj is not None:
            return found.date_obj.astimezone(UTC), str(found.period)
    return None


def truncated(moment: datetime, precision: Precision) -> Time:
    """The period of that precision in which `moment` lies."""
    if precision == "week":
        return Time(truncated(moment - timedelta(days=moment.weekday()), "day").start, "week")
    units = ["year", "month", "day", "hour", "minute", "second", "microsecond"]
    finer = {unit: int(unit in ("month", "day")) for unit in units[units.index(precision) + 1 :]}
    return Time(moment.replace(**finer), precision)  # pyright: ignore[reportArgumentType]
