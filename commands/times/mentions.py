"""This module finds the dates that a query or a fact mentions, and has `parse_time` read them.

Its patterns only mark where a date stands. They are stricter than `parse_time`, since in running
text "may" or "2000 ms" is no date.
"""

import re
from contextlib import suppress
from string import ascii_lowercase, ascii_uppercase

from msgspec import Struct

from ...ledger.clock import Period
from ...ledger.errors import InvalidInput
from ...ledger.events import Micros
from .dates import MONTH, WEEKDAYS
from .parsing import parse_time
from .periods import Time
from .relative import NUMBER_WORD

_FOREVER = 1 << 62

_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)  # unlike lower(), it moves no offset
_YEAR = r"(?:19|20)\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_NAMED = rf"{MONTH}\.?"
_UNITS = (
    r"[mnu]?s|[kmgt]i?b|[kmg]?hz|px|rps|qps|iops|(?:milli)?sec(?:ond)?s|min(?:ute)?s|hours|days"
    r"|bytes|bits|char(?:acter)?s|words|tokens|lines|rows|records|items|entries|files|requests"
    r"|connections|messages|users|times"
)
# Longest first, since each match is blanked before the next shape is tried.
_DATED = (
    rf"{_YEAR}[-/]\d\d(?:[-/]\d\d(?P<clock>t[\d:.]*\dz?)?)?",
    rf"\d\d?[-/.]\d\d?[-/.]{_YEAR}",
    rf"{_DAY}[ -](?:of )?{_NAMED}[,-]? ?{_YEAR}",
    rf"{_NAMED} {_DAY}(?:, ?| ){_YEAR}",
    rf"(?:{_NAMED}|q[1-4]|h[12]),? (?:of )?{_YEAR}|{_YEAR}(?:[ -]?q[1-4]|-w\d\d)|\d\d/{_YEAR}",
    rf"{_YEAR}(?! ?(?:%|(?:{_UNITS})\b))",
)
_COUNTED = rf"(?:\d{{1,4}}|an?|{NUMBER_WORD}) (?:minute|hour|day|week|month|year)s?"
# "Today" and "this week" mostly ask for the present, and "on Dec 1" may be any year's.
_RELATIVE = (
    rf"(?:the day before )?yesterday|last (?:week|month|quarter|year|{'|'.join(WEEKDAYS)})",
    rf"{_COUNTED} ago|(?:last|past) {_COUNTED}|past (?:week|month|year)",
    rf"(?<=since )(?:today|this (?:week|month|quarter|year)|{_NAMED} {_DAY}|{_DAY} {MONTH}"
    rf"|{MONTH}|{'|'.join(WEEKDAYS)})",
)
_RELATIVE_CUES = ("yesterday", "last ", " ago", "past ", "since ")  # they spare compiling the above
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
    found = sorted(_found(lowered, now), key=lambda each: each[0])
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


def _found(text: str, now: Micros | None) -> list[_Found]:
    found: list[_Found] = []
    dated = _DATED if re.search(r"\d{4}", text) else ()
    relative = _RELATIVE if now is not None and any(cue in text for cue in _RELATIVE_CUES) else ()
    for shape in (*dated, *relative):
        rest = list(text)
        for match in re.finditer(rf"(?<![\w#:./-])(?:{shape})(?![\w/-]|\.\d)", text, re.ASCII):
            # A question about an instant is about its day. With dots, the day always comes first.
            date = match[0].removesuffix(match.groupdict().get("clock") or "")
            with suppress(InvalidInput):
                time = parse_time(date, "query", now, order="dmy" if "." in date else None)
                found.append((match.span(), time))
                rest[match.start() : match.end()] = " " * len(match[0])
        text = "".join(rest)
    return found
