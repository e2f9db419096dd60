"""The dates that a query mentions. What is not plainly a date is left alone."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from string import ascii_lowercase, ascii_uppercase

from msgspec import Struct

from ...ledger.clock import Period, datetime_of
from ...ledger.events import Micros
from ..times import MONTH, Precision, Time, month_number, truncated

_FOREVER = 1 << 62

_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)  # unlike lower(), it moves no offset
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAMED = rf"(?P<name>{MONTH})\.?"
_UNITS = (
    r"[mnu]?s|[kmgt]i?b|[kmg]?hz|px|rps|qps|iops|(?:milli)?sec(?:ond)?s|min(?:ute)?s|hours|days"
    r"|bytes|bits|char(?:acter)?s|words|tokens|lines|rows|records|items|entries|files|requests"
    r"|connections|messages|users|times"
)
# Longest first, since each match is blanked before the next shape is tried.
_SHAPES = (
    rf"{_YEAR}[-/](?P<month>\d\d)(?:[-/](?P<day>\d\d)(?:t[\d:.]+z?)?)?",
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",  # with dots, the day always comes first
    rf"(?P<day>1[3-9]|[23]\d)[-/](?P<month>\d\d?)[-/]{_YEAR}",
    rf"(?P<month>\d\d?)[-/](?P<day>1[3-9]|[23]\d)[-/]{_YEAR}",
    rf"{_DAY} (?:of )?{_NAMED},? ?{_YEAR}",
    rf"{_NAMED} {_DAY}(?:, ?| ){_YEAR}",
    rf"{_NAMED},? (?:of )?{_YEAR}",
    rf"{_YEAR}(?! ?(?:%|(?:{_UNITS})\b))",
)
_RELATIVE = r"\b(?:yesterday|last (week|month|year))\b"
_LEAD = (
    r"\b(in|during|between|from|since|after|before|until"
    r"|(?:as|end|start|beginning|middle|half|quarter|spring|summer|autumn|fall|winter) of)"
    r" (?:the )?$"
)


_Found = tuple[tuple[int, int], Time]


class Dates(Struct, frozen=True):
    times: list[Time]
    spans: list[tuple[int, int]]
    """Where each stands in the query."""
    period: Period
    """All of them, opened up by a leading "before", "after" or the like."""
    certain: bool
    """A preposition says that they are dates, where "set to 2000" might be anything."""


def dates_in(query: str, now: Micros | None = None) -> Dates | None:
    """Given `now`, "yesterday" and "last month" count too."""
    lowered = query.translate(_LOWER)
    found = _absolute(lowered) + ([] if now is None else _relative(lowered, now))
    found.sort(key=lambda each: each[0])
    if not found:
        return None
    spans, times = [span for span, _ in found], [time for _, time in found]
    start, end = min(t.period.start for t in times), max(t.period.end for t in times)
    lead = re.search(_LEAD, lowered[max(0, spans[0][0] - 20) : spans[0][0]])
    if lead and len(times) == 1:
        start, end = {
            "since": (start, _FOREVER),
            "after": (end, _FOREVER),
            "before": (-_FOREVER, start),
            "until": (-_FOREVER, end),
        }.get(lead[1], (start, end))
    certain = bool(lead) or any(time.precision != "year" for time in times)
    return Dates(times, spans, Period(start, end), certain)


def _absolute(text: str) -> list[_Found]:
    found: list[_Found] = []
    if not re.search(r"\d{4}", text):
        return found
    for shape in _SHAPES:
        rest = list(text)
        for match in re.finditer(rf"(?<![\w#:./-]){shape}(?![\w/-]|\.\d)", text, re.ASCII):
            parts = match.groupdict()
            month = month_number(parts["name"]) if "name" in parts else parts.get("month")
            precision: Precision = "day" if parts.get("day") else "month" if month else "year"
            with suppress(ValueError):
                start = datetime(
                    int(parts["year"]), int(month or 1), int(parts.get("day") or 1), tzinfo=UTC
                )
                found.append((match.span(), Time(start, precision)))
                rest[match.start() : match.end()] = " " * len(match[0])
        text = "".join(rest)
    return found


def _relative(text: str, now: Micros) -> list[_Found]:
    found: list[_Found] = []
    for match in re.finditer(_RELATIVE, text):
        units: dict[str | None, Precision] = {"week": "week", "month": "month", "year": "year"}
        unit = units.get(match[1], "day")
        just_before = truncated(datetime_of(now), unit).start - timedelta(seconds=1)
        found.append((match.span(), truncated(just_before, unit)))
    return found
