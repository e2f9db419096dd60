"""Cursor wraps what was typed in `<user_query>`, with the time and its own context around it."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import Any

from ....ledger.clock import micros_of
from ....ledger.events import Micros
from .content import texts
from .message_builder import MessageBuilder

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TIME = re.compile(
    r"<timestamp>\w+, (\w{3})\w* (\d\d?), (\d{4}), (\d\d?):(\d\d)\s([AP])M "
    r"\(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)</timestamp>"
)
_OPENING, _CLOSING = "\n<user_query>", "</user_query>"


def add_prompt(builder: MessageBuilder, content: Any) -> None:
    """The last query counts, since an attached file comes before it and may hold any text."""
    text = "\n".join(texts(content))
    before, opening, rest = f"\n{_TIME.sub('', text, 1)}".rpartition(_OPENING)
    typed, closing, after = rest.rpartition(_CLOSING)
    if opening and closing:
        builder.add(0, "user", "text", before, injected=True)
        builder.prompt(0, typed)
        builder.add(0, "user", "text", after, injected=True)
    else:
        builder.prompt(0, text, injected=text.lstrip().startswith("<"))


def time_in(content: Any) -> Micros | None:
    """From `Monday, Aug 24, 2026, 3:01 PM (UTC-5)`, which is English in every locale."""
    if not (found := _TIME.search("\n".join(texts(content)))):
        return None
    month, day, year, hour, minute, half, zone_hours, zone_minutes = found.groups("0")
    sign = -1 if zone_hours.startswith("-") else 1
    offset = timedelta(hours=int(zone_hours), minutes=sign * int(zone_minutes))
    with suppress(ValueError, OverflowError):
        date = (int(year), _MONTHS.index(month) + 1, int(day))
        clock = (int(hour) % 12 + 12 * (half == "P"), int(minute))
        at = micros_of(datetime(*date, *clock, tzinfo=timezone(offset)))
        return at if 0 < at < 1e17 else None
    return None
