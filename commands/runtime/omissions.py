"""A reply's lists are cut to their limits, and a warning says what that left out."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

COUNTED_MAX = 200


class Omissions:
    """This tally counts the items that were left out, by the noun of their list."""

    def __init__(self, counted_max: int = COUNTED_MAX) -> None:
        self._counted_max = counted_max
        self.counts = Counter[str]()
        self._unfinished = set[str]()

    def take(self, noun: str, items: Iterable[T], limit: int) -> list[T]:
        """Returns the first items. The rest are counted only so far, since each has to be read."""
        rest = iter(items)
        taken = list(islice(rest, limit))
        count = sum(1 for _ in islice(rest, self._counted_max))
        self.counts[noun] += count
        if count == self._counted_max:
            self._unfinished.add(noun)
        return taken

    def add(self, other: "Omissions") -> None:
        self.counts += other.counts
        self._unfinished |= other._unfinished

    def __str__(self) -> str:
        return ", ".join(
            f"{noun}: {count:,}{' or more' if noun in self._unfinished else ''}"
            for noun, count in self.counts.items()
            if count
        )

    def warnings(self, remedy: str) -> list[str]:
        return [f"some are left out ({self}); {remedy}"] if self.counts.total() else []
