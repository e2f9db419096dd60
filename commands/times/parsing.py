"""A typed time is read as a date or a relative day, then the time of day and the zone."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo

from ...ledger.clock import datetime_of, local_datetime, micros_of
from ...ledger.errors import InvalidInput, quoted
from ...ledger.events import Micros
from .dates import Order, read_date
from .hours import TimeOfDay, on_day, split_clock
from .periods import BadTime, Precision, Time, calendar_time
from .relative import read_relative

TIME_CHARS_MAX = 100

_EXAMPLES = "write it like 2025-06-03, 2025-06, 3 June 2025 or 2025-06-03T14:30Z"
_RELATIVE = f"is relative, and nothing says when it was written; {_EXAMPLES}"
_STORED_LENGTHS: dict[int, Precision] = {20: "second", 27: "microsecond"}
_UNIX_DIGITS = (9, 10, 13, 16, 19)
_PREPOSITION = r"(?i)^(?:on|at|since|during|as of|(?:in|over|within)(?= the )) "
_DOUBTS = (
    (r"\b(?:few|several|some|while|recently|lately|early|mid|late|around|about)\b", "is vague"),
    (r"\b(?:spring|summer|autumn|fall|winter)\b", "names a season, whose months vary by place"),
    (r"\bfy|\bfiscal\b", "names a fiscal period, whose months vary by firm"),
    (r"^\d\d?[-/.]\d\d?\.?$", "does not say which parts are the day, the month and the year"),
)


def parse_time(
    text: str,
    argument: str,
    now: Micros | None = None,
    *,
    past: bool = True,
    order: Order | None = None,
) -> Time:
    """`now` allows relative times such as "yesterday". With `past`, as in a question, "friday"
    and "7d" look back; without it they are refused. `order` settles what 03/06/2025 means."""
    try:
        time = _read(tidied(text), now, past, order)
        datetime_of(micros_of(time.start))  # its zone may put it before the calendar's first day
    except (ValueError, OverflowError) as error:
        unreal = f"is not in the calendar ({error}); {_EXAMPLES}"
        cause = error if isinstance(error, BadTime) else unreal
        raise InvalidInput(f"{argument} {quoted(text)} {cause}") from None
    return time


def tidied(text: str) -> str:
    """Without what editors and spreadsheets add: wide digits, long dashes, quotation marks."""
    plain = unicodedata.normalize("NFKC", text).replace("’", "'")
    plain = "".join("-" if c in "‐‑‒–—―−" else c for c in plain if unicodedata.category(c) != "Cf")
    return " ".join(plain.split()).strip("'\"`“” ").removesuffix(".")


def _read(text: str, now: Micros | None, past: bool, order: Order | None) -> Time:
    if len(text) > TIME_CHARS_MAX:
        raise BadTime(f"is too long for a time; {_EXAMPLES}")
    if exact := _stored(text) or _unix(text):
        return exact
    text = re.sub(_PREPOSITION, "", text)
    if re.search(r"\dM\b", text) and not text.startswith("P"):
        raise BadTime("could count months or minutes; write mo or min")
    date, reading, zone = split_clock(text)
    if reading and not date:
        return _time_of_day(reading, zone, now, past)
    day = _date(date, now, zone, past, order)
    if day and reading and (time := _within(day, reading, zone)):
        return time
    if day and not reading and (day.is_date or not zone):
        return Time(day.start.replace(tzinfo=zone), day.precision) if zone else day
    doubts = (cause for pattern, cause in _DOUBTS if re.search(pattern, date))
    raise BadTime(f"{next(doubts, 'is not a time that can be read')}; {_EXAMPLES}")


def _within(period: Time, reading: TimeOfDay, zone: tzinfo | None) -> Time | None:
    """A time in a day, or in a part of one: "last night at 1am" is past midnight."""
    if period.precision == "day":
        return on_day(period, reading, zone)
    if period.until is None or period.until - period.start > timedelta(days=1):
        return None
    days = (calendar_time(edge.date()) for edge in (period.start, period.until))
    times = (on_day(day, reading, zone) for day in days)
    return next((time for time in times if period.start <= time.start <= period.end), None)


def _stored(text: str) -> Time | None:
    """An instant as we spell it. Replies are full of these, and need compile no pattern."""
    precision = _STORED_LENGTHS.get(len(text))
    if precision and text[10] == "T" and text[-1] == "Z":
        with suppress(ValueError):
            time = Time(datetime.fromisoformat(text), precision)
            return time if time.iso == text else None
    return None


def _unix(text: str) -> Time | None:
    """Seconds since 1970, or their thousandths, millionths or billionths."""
    match = re.fullmatch(r"(\d+)(?:\.(\d+))?", text, re.ASCII)
    if match is None or len(match[1]) not in _UNIX_DIGITS:
        return None
    fraction = (match[1][10:] + (match[2] or ""))[:6].ljust(6, "0")
    moment = datetime_of(int(match[1][:10] + fraction))
    return Time(moment, "microsecond" if moment.microsecond else "second")


def _date(
    text: str, now: Micros | None, zone: tzinfo | None, past: bool, order: Order | None
) -> Time | None:
    if edge := re.fullmatch(r"(?:the )?(start|beginning|end) of (?:the )?(.+)", text):
        name = f"this {edge[2]}" if edge[2] in ("week", "month", "quarter", "year") else edge[2]
        whole = _date(name, now, zone, past, order)
        if whole is None or not whole.is_date:
            return None
        return whole.last("day") if edge[1] == "end" else Time(whole.start, "day")
    bare = text.removeprefix("in ")
    if time := read_date(bare, order):
        return time
    base = _shown_at(now or 0, zone)
    time = read_relative(text, base, past=past) or read_relative(bare, base, past=past)
    if time and now is None:
        raise BadTime(_RELATIVE)
    return time


def _time_of_day(reading: TimeOfDay, zone: tzinfo | None, now: Micros | None, past: bool) -> Time:
    """Today's or, for a question asked before that time, yesterday's."""
    if now is None:
        raise BadTime(_RELATIVE)
    shown = _shown_at(now, zone).replace(tzinfo=None)
    to_come = calendar_time(shown.date()).start + reading.since_midnight > shown
    return on_day(calendar_time(shown.date() - timedelta(days=past and to_come)), reading, zone)


def _shown_at(now: Micros, zone: tzinfo | None) -> datetime:
    return datetime_of(now).astimezone(zone) if zone else local_datetime(now)
