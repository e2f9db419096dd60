"""This module reads the time of day and the zone, wherever they stand beside a date."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from msgspec import Struct

from ...ledger.clock import ZONE, local_datetime, system_clock
from .periods import BadTime, Precision, Time, zoned
from .zones import named_zone

# Abbreviations with one common meaning, in hours east. CST, IST and BST each have several.
_HOURS_EAST = {
    **{"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2},
    **{"eest": 3, "msk": 3, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11},
    **{"nzst": 12, "nzdt": 13, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6},
    **{"pst": -8, "pdt": -7, "hst": -10},
}
_REGIONS = {
    "et": "America/New_York",
    "ct": "America/Chicago",
    "mt": "America/Denver",
    "pt": "America/Los_Angeles",
}
_ABBREVIATION = "|".join([*_HOURS_EAST, *_REGIONS, "cst", "ist", "bst", "ast"])
_REGION = r"(?:a[a-z]{3,9}|europe|indian|pacific|us|etc)(?:/[a-z][\w+-]*){1,2}"
_OFFSET = r"(?:utc|gmt)? ?(?P<sign>[+-])(?P<offset>\d\d?(?::?\d\d)?(?::\d\d)?)(?!\d)"
_NAME = rf"(?<![a-z])(?P<name>{_REGION}|{_ABBREVIATION})\b"
# What follows an offset only repeats it, as in "+0200 CEST" and "+02:00[Europe/Paris]".
_ZONE = rf" ?(?:{_OFFSET}(?: ?\(.*\)|\[.*\]| (?:{_ABBREVIATION})\b)?|{_NAME})"
_HALF = r" ?(?P<half>[ap])\.?m\b\.?"
_LEAD = r"(?:(?<=\d)[t_]|(?<=\d{4}):|(?:^| )(?:at |@ ?|- )?|,)"
_CLOCKS = (
    rf"{_LEAD}(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<part>[.,]\d+)?)?(?:{_HALF})?",
    rf"{_LEAD}(?P<hour>\d\d?)(?:\.(?P<minute>\d\d))?{_HALF}",
    rf"{_LEAD}(?:12 )?(?P<word>noon|midday|midnight)\b",
)
_COMPACT = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?[t ]|\d{8}(?:[t _-]|(?=\d{4})))"
    r"(?P<clock>(?P<hour>\d\d)(?:(?P<minute>\d\d)(?:(?P<second>\d\d)(?P<part>[.,]\d+)?)?)?)"
    rf"(?={_ZONE}$|$)"
)
_FLAGS = re.ASCII | re.IGNORECASE


class TimeOfDay(Struct, frozen=True):
    """A reading is what a clock shows."""

    since_midnight: timedelta
    precision: Precision


def split_clock(text: str) -> tuple[str, TimeOfDay | None, tzinfo | None]:
    """The date that is left, in lower case; the time of day; the zone."""
    if re.fullmatch(r"[\d./-]{,10}", text):  # most are, and this spares compiling the rest
        return text, None, None
    if match := re.match(_COMPACT, text, _FLAGS):
        before = text[: match.start("clock")].rstrip("tT _-")
    else:
        match = next(filter(None, (re.search(shape, text, _FLAGS) for shape in _CLOCKS)), None)
        before = text[: match.start()] if match else ""
    after = text[match.end() :] if match else text
    if match:
        zone = re.match(_ZONE, after, _FLAGS) or re.search(rf"(?= ){_ZONE}$", after, _FLAGS)
    else:
        zone = re.search(rf"(?:(?= [^+-])|(?=z$)){_ZONE}$", after, _FLAGS)
    if zone:
        after = after[: zone.start()] + after[zone.end() :]
    rest = " ".join(f"{before} {after}".lower().split()).strip(" ,")
    return rest, _reading(match) if match else None, _zone(zone) if zone else None


def on_day(day: Time, reading: TimeOfDay, zone: tzinfo | None) -> Time:
    """With no zone, the local one. A reading that daylight saving skips or repeats is refused."""
    shown = day.start.replace(tzinfo=zone or ZONE.get()) + reading.since_midnight
    first, second = (_with_offset(shown.replace(fold=fold)) for fold in (0, 1))
    if first.replace(tzinfo=None) != shown.replace(tzinfo=None):
        raise BadTime("does not exist, since the clocks went forward over it; give its offset")
    if first != second:
        either = " or ".join(Time(each, reading.precision).iso for each in (first, second))
        raise BadTime(f"came twice, since the clocks went back; write {either}")
    return Time(first, reading.precision)


def _with_offset(shown: datetime) -> datetime:
    if shown.tzinfo is None:
        return shown.astimezone() if 1 < shown.year < 9999 else zoned(shown)
    actual = shown.astimezone(UTC).astimezone(shown.tzinfo)
    return actual.replace(tzinfo=timezone(actual.utcoffset() or timedelta()))


def _reading(match: re.Match[str]) -> TimeOfDay:
    parts = {name: part.lower() for name, part in match.groupdict().items() if part}
    if "word" in parts:
        return TimeOfDay(timedelta(hours=0 if parts["word"] == "midnight" else 12), "minute")
    hour, minute, second = (int(parts.get(unit, 0)) for unit in ("hour", "minute", "second"))
    if "half" in parts:
        if hour > 12 and parts["half"] == "a":
            raise ValueError(f"there is no {hour} am")
        hour = hour if hour > 12 else hour % 12 + 12 * (parts["half"] == "p")
    micros = int(parts.get("part", ".")[1:7].ljust(6, "0"))
    since = timedelta(hours=hour, minutes=minute, seconds=second, microseconds=micros)
    if minute > 59 or second > 59 or since > timedelta(days=1):
        raise ValueError("no clock shows that time")
    if "second" in parts:
        return TimeOfDay(since, "microsecond" if "part" in parts else "second")
    return TimeOfDay(since, "minute" if parts.keys() & {"minute", "half"} else "hour")


def _zone(match: re.Match[str]) -> tzinfo | None:
    if match["sign"]:
        digits = match["offset"].replace(":", "")
        digits = ("0" * (len(digits) % 2) + digits).ljust(6, "0")
        hours, minutes, seconds = (int(digits[at : at + 2]) for at in (0, 2, 4))
        if hours > 23 or minutes > 59 or seconds > 59:
            raise ValueError("no zone has that offset")
        offset = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        return timezone(-offset if match["sign"] == "-" else offset)
    name = match["name"].lower()
    if name in _HOURS_EAST:
        return timezone(timedelta(hours=_HOURS_EAST[name]))
    if "/" in name or name in _REGIONS:
        return _region(_REGIONS.get(name, match["name"]))
    year = local_datetime(system_clock()).year
    if name.upper() in (zoned(datetime(year, month, 1, tzinfo=UTC)).tzname() for month in (1, 7)):
        return None  # it is the user's own
    raise BadTime(f"has {name.upper()}, which names several zones; give an offset, as in +05:30")


def _region(name: str) -> tzinfo:
    if zone := named_zone(name.title() if name.islower() else name):
        return zone
    raise BadTime("names no zone that this machine knows; give an offset instead")
