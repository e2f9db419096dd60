"""A table's dates are read together, since the others can tell what 03/06/2025 means."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cache

from ....ledger.errors import InvalidInput, quoted
from ...times.dates import ORDERS, TRIPLE, Order, readings
from ...times.parsing import parse_time, tidied

_TRIPLE = re.compile(rf"(?:[A-Za-z]{{3,9}},? )?{TRIPLE}(?![\d/-])", re.ASCII)
_MIDNIGHT = re.compile(r",?[ T](?:0?0:00(?::00(?:[.,]0+)?)?|12:00(?::00)? ?(?i:a\.?m))$")


class DateColumn:
    def __init__(self, name: str, cells: Iterable[str], stated: Order | None) -> None:
        self._name, self._stated = name, stated
        texts = {tidied(cell) for cell in set(cells)}
        self._days_only = all(_MIDNIGHT.search(each) for each in texts if ":" in each)
        """A spreadsheet gives every day a midnight, which would cut a last day off."""
        self.orders: dict[str, set[Order]] = {}
        """For each separator, the orders in which every date that has it can be read."""
        for match in filter(None, map(_TRIPLE.match, texts)):
            if possible := readings(match):
                self.orders.setdefault(match[2], set(ORDERS)).intersection_update(possible)
        self.iso = cache(self._iso)

    def learn_from(self, other: "DateColumn") -> None:
        """Where this column leaves the order open, another of the same file may settle it."""
        for separator, orders in self.orders.items():
            self.orders[separator] = orders & other.orders.get(separator, orders) or orders

    def _iso(self, cell: str) -> str:
        text = tidied(cell)
        if self._days_only:
            text = _MIDNIGHT.sub("", text)
        if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
            raise InvalidInput(
                f"{self._name} {quoted(cell)} is a spreadsheet's count of days; format the column "
                "as dates, and save it again"
            )
        order = self._order(cell, match) if (match := _TRIPLE.match(text)) else None
        try:
            return parse_time(text, self._name, order=order).iso
        except InvalidInput as error:
            raise InvalidInput(str(error).replace(quoted(text), quoted(cell), 1)) from None

    def _order(self, cell: str, match: re.Match[str]) -> Order | None:
        possible, named = readings(match), f"{self._name} {quoted(cell)}"
        if not possible:
            return None
        if self._stated and self._stated not in possible:
            raise InvalidInput(f"{named} is no date in the order {self._stated}; mend it")
        orders = [self._stated] if self._stated else self.orders[match[2]] or possible
        days: dict[Order, date] = {order: day for order, day in possible.items() if order in orders}
        if len(set(days.values())) > 1:
            either = " or ".join(map(str, dict.fromkeys(days.values())))
            options = " or ".join(f"--dates {order}" for order in days)
            raise InvalidInput(f"{named} could be {either}; write it so, or pass {options}")
        return next(iter(days))
