"""This module reads times that are counted from now, given in lower case."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from .dates import WEEKDAY, read_date, weekday_number
from .periods import (
    CLOCK_UNITS,
    BadTime,
    Precision,
    Time,
    calendar_time,
    shifted,
    truncated,
    zoned,
)

_UNITS: dict[str, tuple[Precision, int]] = {
    r"s|secs?|seconds?": ("second", 1),
    r"m|mins?|minutes?": ("minute", 1),
    r"h|hrs?|hours?": ("hour", 1),
    r"d|days?": ("day", 1),
    r"w|wks?|weeks?": ("week", 1),
    r"fortnights?": ("week", 2),
    r"mos?|mths?|months?": ("month", 1),
    r"quarters?": ("quarter", 1),
    r"y|yrs?|years?": ("year", 1),
}
_SMALLER: dict[Precision, tuple[Precision, int]] = {
    "year": ("month", 12),
    "week": ("day", 7),
    "day": ("hour", 24),
    "hour": ("minute", 60),
    "minute": ("second", 60),
}
_WORDS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
_NUMBERS = dict[str, int](zip(_WORDS.split(), [*range(1, 20), *range(20, 100, 10)], strict=True))
NUMBER_WORD = rf"(?:(?:{'|'.join(list(_NUMBERS)[19:])})[ -])?(?:{'|'.join(_NUMBERS)})"
_COUNT = rf"\d{{1,9}}(?:\.\d{{1,3}})? ?|(?:half an?|(?:a )?couple(?: of)?|an?|{NUMBER_WORD}) "
_PART = rf"({_COUNT})({'|'.join(_UNITS)})(?![a-z])(?:,? (?:and )?)?"

_DAYS = {
    "today": 0,
    "yesterday": -1,
    "tomorrow": 1,
    "day before yesterday": -2,
    "day after tomorrow": 2,
}
_STEPS = {"last": -1, "previous": -1, "prev": -1, "this": 0, "current": 0, "next": 1}
_STEP = "|".join(_STEPS)
_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 30)}
_YEARS_BETWEEN_LEAPS_MAX = 8

Distance = list[tuple[Precision, int]]


def read_relative(text: str, now: datetime, *, past: bool) -> Time | None:
    """Where the words leave the direction open ("7d", "friday"), `past` says to look back.
    Without it, they are refused."""
    if text in ("now", "right now", "just now"):
        return Time(now, "microsecond")
    return (
        _named_day(text, now)
        or _unit(text, now)
        or _stretch(text, now)
        or _counted(text, now, past)
        or _recurring(text, now, past)
        or _part_of_day(text, now, past)
    )


def _named_day(text: str, now: datetime) -> Time | None:
    days = _DAYS.get(text.removeprefix("the "))
    return None if days is None else calendar_time(now.date() + timedelta(days=days))


def _unit(text: str, now: datetime) -> Time | None:
    """ "Last month" is a month of the calendar."""
    match = re.fullmatch(rf"({_STEP}) (weekend|{'|'.join(_UNITS)})", text)
    if match is None or match[2].startswith("fortnight") or match[2].endswith("s"):
        return None
    if match[2] == "weekend":
        week = calendar_time(shifted(now, "week", _STEPS[match[1]]).date(), "week")
        return Time(zoned(week.start + timedelta(days=5)), "minute", zoned(week.end))
    unit, _ = _unit_named(match[2])
    return _period_at(_moved(now, [(unit, 1)], _STEPS[match[1]]), unit)


def _stretch(text: str, now: datetime) -> Time | None:
    """ "The past month" and "last 7 days" end now."""
    match = re.fullmatch(r"(?:the |this (?=past))?(last|past|previous|next|coming) (.+)", text)
    if match is None or not (distance := _distance(match[2]) or _distance(f"1 {match[2]}")):
        return None
    if not _distance(match[2]) and match[2].endswith("s"):  # "the last days": how many?
        return None
    start, end = sorted([now, _moved(now, distance, 1 if match[1] in ("next", "coming") else -1)])
    return Time(truncated(start, "second").start, "second", end + timedelta(microseconds=1))


def _counted(text: str, now: datetime, past: bool) -> Time | None:
    """ "3 days ago" is that whole day, and "3d" is to the second."""
    text = re.sub(r"(?<=[a-z])\.|\.(?=[a-z])", " ", text).strip()  # git's 2.weeks.ago
    match = re.fullmatch(r"(in |(?:now ?)?[+-] ?)?(.+?)( ago| back| earlier| from now)?", text)
    if match is None or (match[1] and match[3]) or not (distance := _distance(match[2])):
        return None
    marker = (match[1] or match[3] or "").strip()
    if not (marker or past):
        raise BadTime(f"could lie before or after now; write '{text} ago' or 'in {text}'")
    moment = _moved(now, distance, 1 if marker in ("in", "from now") or "+" in marker else -1)
    in_words = match[3] or marker == "in"
    whole_day = in_words and not any(unit in CLOCK_UNITS for unit, _ in distance)
    return _period_at(moment, "day" if whole_day else "second")


def _recurring(text: str, now: datetime, past: bool) -> Time | None:
    """A weekday, or a date with no year."""
    step, _, rest = text.partition(" ")
    step, name = (_STEPS[step], rest) if step in _STEPS else (None, text)
    today = calendar_time(now.date()).start
    if weekday := re.fullmatch(WEEKDAY, name):
        day = today + timedelta(days=weekday_number(name) - today.weekday())
        times = [Time(shifted(day, "week", weeks), "day") for weeks in (-1, 0, 1)]
        current = times[1:2]
    else:
        times = list(_in_each_year(name, now.year))
        current = [time for time in times if time.start.year == now.year]
    before = [time for time in times if time.end <= today][-1:]
    after = [time for time in times if time.start > today][:1]
    running = [time for time in times if time.start <= today < time.end and not weekday]
    if step is not None:
        return next(iter((before, current, after)[step + 1]), None)
    if not (past or running) and before and after:
        raise BadTime(f"could be {before[0].iso} or {after[0].iso}; write the one that you mean")
    return next(iter(running or before), None)


def _in_each_year(text: str, year: int) -> Iterator[Time]:
    if re.search("[a-z]", text):
        for each in range(year - _YEARS_BETWEEN_LEAPS_MAX, year + _YEARS_BETWEEN_LEAPS_MAX + 1):
            with suppress(ValueError):
                time = read_date(f"{text} {each}")
                if time is None:
                    return
                if abs(each - year) <= 1 or (time.start.month, time.start.day) == (2, 29):
                    yield time


def _part_of_day(text: str, now: datetime, past: bool) -> Time | None:
    name, _, part = text.replace("tonight", "this night").rpartition(" ")
    if part not in _HOURS:
        return None
    name = {"this": "today", "last": "yesterday"}.get(name, name)
    day = read_date(name) or _named_day(name, now) or _recurring(name, now, past)
    if day is None or day.precision != "day":
        return None
    start, end = (zoned(day.start + timedelta(hours=hour)) for hour in _HOURS[part])
    return Time(start, "minute", end)


def _distance(text: str) -> Distance | None:
    """ "2 weeks", "1h30m", "1.5 hours", or ISO 8601's "P1DT12H"."""
    if iso := re.fullmatch(r"p((?:\d+[ymwd])*)(?:t((?:\d+[hms])+))?", text, re.ASCII):
        text = iso[1].replace("m", "mo") + (iso[2] or "")
    if not re.fullmatch(f"(?:{_PART})+", text, re.ASCII):
        return None
    distance: Distance = []
    for given, name in re.findall(_PART, text, re.ASCII):
        unit, size = _unit_named(name)
        count = _count(given.strip()) * size
        while count % 1:
            if unit not in _SMALLER:
                return None
            unit, size = _SMALLER[unit]
            count = round(count * size, 6)
        distance.append((unit, int(count)))
    return distance


def _count(text: str) -> float:
    if text[0].isdigit():
        return float(text)
    words = re.split("[ -]", text)
    named = sum(_NUMBERS.get(word, 0) for word in words)
    return named or (0.5 if "half" in words else 2 if "couple" in words else 1)


def _unit_named(name: str) -> tuple[Precision, int]:
    return next(unit for pattern, unit in _UNITS.items() if re.fullmatch(pattern, name))


def _moved(now: datetime, distance: Distance, sign: int) -> datetime:
    """Days and months keep the time of day when the clocks change; hours are sixty minutes."""
    for unit, count in distance:
        by_calendar = count and unit not in CLOCK_UNITS
        now = zoned(shifted(now.replace(tzinfo=None) if by_calendar else now, unit, sign * count))
    return now


def _period_at(moment: datetime, unit: Precision) -> Time:
    return truncated(moment, unit) if unit in CLOCK_UNITS else calendar_time(moment.date(), unit)
