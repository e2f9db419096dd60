"""This module reads dates in numbers or in English, given in lower case."""

import re
from contextlib import suppress
from datetime import date
from typing import Literal

from .periods import MONTHS_IN, BadTime, Precision, Time, calendar_time

Order = Literal["dmy", "mdy", "ymd"]
ORDERS: tuple[Order, ...] = ("dmy", "mdy", "ymd")

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
MONTH = "(?:" + "|".join(f"{name}|{name[:3]}" for name in MONTHS) + "|sept)"
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKDAY = "(?:" + "|".join(f"{name}|{name[:3]}" for name in WEEKDAYS) + "|tues|weds|thurs?)"

TRIPLE = r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?"
"""Three numbers that may stand in any order."""

_CENTURY_TURNS_AT = 69  # as in POSIX: 69 is 1969, and 68 is 2068
_ORDINALS = ("first", "second", "third", "fourth")
_YEAR = r"(?P<year>\d{4})"
_ANY_YEAR = r"'?(?P<year>\d{4}|\d\d)"
_NUMERIC = (
    rf"{_YEAR}(?:\.0)?",  # as a spreadsheet saves a year
    rf"{_YEAR}([-/.]) ?(?P<month>\d\d?)(?:\2 ?(?P<day>\d\d?))?",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"(?P<month>\d\d?)[-/.]{_YEAR}",
    rf"{_YEAR} ?[年년](?: ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日일])?)?",
)
_SPELLED = (
    rf"(?P<day>\d\d?) (?P<month>{MONTH}) {_ANY_YEAR}",
    rf"(?P<month>{MONTH})(?: (?P<day>\d\d?))? {_YEAR}",
    rf"(?P<month>{MONTH}) (?:(?P<day>\d\d?) '?|')(?P<year>\d\d)",
    rf"{_YEAR} (?P<month>{MONTH})(?: (?P<day>\d\d?))?",
    rf"{_YEAR} (?P<day>\d\d?) (?P<month>{MONTH})",
    rf"(?P<unit>q|quarter|h|half) (?P<number>\d) {_ANY_YEAR}",
    rf"(?P<number>\d) (?P<unit>q|quarter|h|half) {_ANY_YEAR}",
    rf"{_YEAR} (?P<unit>q|h) (?P<number>\d)",
    rf"{_YEAR} (?:w|week) (?P<week>\d\d?)(?: ?(?P<weekday>\d))?",
    rf"(?:w|wk|cw|week) (?P<week>\d\d?) {_YEAR}",
)


def read_date(text: str, order: Order | None = None) -> Time | None:
    """A date that gives its year. `order` settles what 03/06/2025 means."""
    weekday = re.search(rf"\b{WEEKDAY}\b\.?", text)
    rest = text.replace(weekday[0], " ", 1).strip(" ,") if weekday else text
    time = _in_numbers(rest, order) or _first_match(_SPELLED, _plain_words(rest))
    if time and weekday:
        actual = time.start.weekday()
        if time.precision != "day":
            return None
        if actual != weekday_number(weekday[0]):
            raise BadTime(f"has the wrong weekday; {time.iso} is a {WEEKDAYS[actual].title()}")
    return time


def readings(triple: re.Match[str]) -> dict[Order, date]:
    """The day that a match of `TRIPLE` is in each order that makes it one."""
    found: dict[Order, date] = {}
    for order in ORDERS:
        parts = dict(zip(order, triple.group(1, 3, 4), strict=True))
        if len(parts["y"]) > 1 and len(parts["d"]) <= 2:
            with suppress(ValueError):
                found[order] = date(_year(parts["y"]), int(parts["m"]), int(parts["d"]))
    return found


def weekday_number(name: str) -> int:
    return [day[:3] for day in WEEKDAYS].index(name[:3])


def _in_numbers(text: str, order: Order | None) -> Time | None:
    triple = re.fullmatch(TRIPLE, text, re.ASCII)
    if triple is None:
        return _first_match(_NUMERIC, text)
    found = readings(triple)
    days = list(dict.fromkeys([found[order]] if order in found else found.values()))
    if not days:
        raise ValueError("no order of its numbers makes a date")
    if len(days) > 1:
        doubt = "could be day/month or month/day"
        cause = "does not say which part is the year" if "ymd" in found else doubt
        raise BadTime(f"{cause}; write {' or '.join(map(str, days))}")
    return calendar_time(days[0])


def _plain_words(text: str) -> str:
    """ "The 3rd of June, 2025" and "3-june-2025" both become "3 june 2025"."""
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\b(?:the|of|on)\b|[-,./]", " ", text)
    for number, ordinal in enumerate(_ORDINALS, 1):
        text = re.sub(rf"\b{ordinal}\b", str(number), text)
    return " ".join(re.sub(r"(?<=\d)(?=[a-z'])|(?<=[a-z])(?=[\d'])", " ", text).split())


def _first_match(shapes: tuple[str, ...], text: str) -> Time | None:
    match = next(filter(None, (re.fullmatch(shape, text, re.ASCII) for shape in shapes)), None)
    if match is None:
        return None
    parts = {name: part for name, part in match.groupdict().items() if part}
    year = _year(parts["year"])
    if "week" in parts:
        day = date.fromisocalendar(year, int(parts["week"]), int(parts.get("weekday", 1)))
        return calendar_time(day, "day" if "weekday" in parts else "week")
    if "unit" in parts:
        unit: Precision = "quarter" if parts["unit"][0] == "q" else "half"
        return calendar_time(date(year, (int(parts["number"]) - 1) * MONTHS_IN[unit] + 1, 1), unit)
    day = date(year, _month(parts.get("month", "1")), int(parts.get("day", 1)))
    return calendar_time(day, "day" if "day" in parts else "month" if "month" in parts else "year")


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) > 2 else year + (1900 if year >= _CENTURY_TURNS_AT else 2000)


def _month(given: str) -> int:
    return int(given) if given.isdigit() else [name[:3] for name in MONTHS].index(given[:3]) + 1
