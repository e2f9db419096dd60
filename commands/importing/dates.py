"""Reads a table's dates, where the others can tell what 03/06/2025 means."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Literal

from ...ledger.clock import iso_of
from ...ledger.errors import InvalidInput, quoted
from ..times import MONTH, month_number, parse_time

Order = Literal["dmy", "mdy", "ymd"]
ORDERS: tuple[Order, ...] = ("dmy", "mdy", "ymd")

_CENTURY_TURNS_AT = 69  # as in POSIX: 69 is 1969, and 68 is 2068
_TRIPLE = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)\.?((?:,? .*|T.*)?)", re.ASCII)
_MIDNIGHT = re.compile(r"[ T]0?0:00(?::00(?:[.,]0+)?)?$")


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) > 2 else year + (1900 if year >= _CENTURY_TURNS_AT else 2000)


_RESPELLINGS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    ("^'", ""),  # how a spreadsheet marks text
    ("[\u2010-\u2015\u2212]", "-"),
    (r"^(\d{4}) ?[年년.] ?(\d\d?) ?[月월.] ?(\d\d?) ?[日일.]?(?= |$)", r"\1-\2-\3"),
    (r"^(\d\d?)[-/.](\d{4})$", r"\2-\1"),
    (r"^(\d{4})\.0$", r"\1"),
    (r"^(\d{10})(\d{3})?$", lambda m: iso_of(int(m[1] + (m[2] or "000")) * 1_000)),
    (
        rf"^(\d\d?)\.?[-/ ]?({MONTH})\.?[-/ ]?(\d{{4}}|\d\d)(?= |$)",
        lambda m: f"{_year(m[3])}-{month_number(m[2])}-{m[1]}",
    ),
    (
        r"(?<= )(0?[1-9]|1[0-2])((?::\d\d){1,2}) ?([ap])\.?m\.?",
        lambda m: f"{int(m[1]) % 12 + 12 * (m[3] in 'pP'):02}{m[2]}",
    ),
)


class DateColumn:
    def __init__(self, name: str, cells: Iterable[str], stated: Order | None) -> None:
        self._name, self._stated = name, stated
        spelt = {_respelt(cell) for cell in set(cells)}
        self._days_only = all(":" not in each or _MIDNIGHT.search(each) for each in spelt)
        """A spreadsheet gives every day a midnight, which would cut a last day off."""
        self.orders: dict[str, set[Order]] = {}
        """For each separator, the orders in which every date that has it can be read."""
        for match in filter(None, map(_TRIPLE.fullmatch, spelt)):
            if possible := _readings(match):
                self.orders.setdefault(match[2], set(ORDERS)).intersection_update(possible)
        self.iso = cache(self._iso)

    def learn_from(self, other: "DateColumn") -> None:
        """Where this column leaves the order open, another of the same file may settle it."""
        for separator, orders in self.orders.items():
            self.orders[separator] = orders & other.orders.get(separator, orders) or orders

    def _iso(self, cell: str) -> str:
        text = _respelt(cell)
        if self._days_only:
            text = _MIDNIGHT.sub("", text)
        if match := _TRIPLE.fullmatch(text):
            text = f"{self._day(cell, match)}{match[5].removeprefix(',')}"
        elif re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
            raise InvalidInput(
                f"{self._name} {quoted(cell)} is a spreadsheet's count of days; format the column "
                "as dates, and save it again"
            )
        try:
            return parse_time(text, self._name).iso
        except InvalidInput as error:
            raise InvalidInput(str(error).replace(quoted(text), quoted(cell), 1)) from None

    def _day(self, cell: str, match: re.Match[str]) -> date:
        readings, named = _readings(match), f"{self._name} {quoted(cell)}"
        if not readings:
            raise InvalidInput(f"{named} is not in the calendar; write it like 2025-06-03")
        if self._stated and self._stated not in readings:
            raise InvalidInput(f"{named} is no date in the order {self._stated}; mend it")
        orders = [self._stated] if self._stated else self.orders[match[2]] or readings
        days = {order: day for order, day in readings.items() if order in orders}
        if len(set(days.values())) > 1:
            either = " or ".join(map(str, dict.fromkeys(days.values())))
            options = " or ".join(f"--dates {order}" for order in days)
            raise InvalidInput(f"{named} could be {either}; write it so, or pass {options}")
        return next(iter(days.values()))


def _respelt(cell: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", cell).split())
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE | re.ASCII)
    return text


def _readings(match: re.Match[str]) -> dict[Order, date]:
    found: dict[Order, date] = {}
    for order in ORDERS:
        parts = dict(zip(order, match.group(1, 3, 4), strict=True))
        if len(parts["y"]) > 1 and len(parts["d"]) <= 2:
            with suppress(ValueError):
                found[order] = date(_year(parts["y"]), int(parts["m"]), int(parts["d"]))
    return found
