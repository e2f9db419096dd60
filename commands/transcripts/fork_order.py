"""This module orders logs so that an original is read before its forks.

A message belongs to the first log that it is read from, and not every fork says that it is one.
"""

from collections.abc import Iterator
from pathlib import Path

from ...ledger.events import Micros
from ..project.folders import birth_of
from .readers.protocol import Source

BORN_WITH_MICROS = 1_000_000
"""A log that was made this soon after its first message has copied that from no other."""


def begun_at(source: Source) -> tuple[Micros, Micros]:
    """A copied or rewritten file is born anew, so the earliest sign of it counts."""
    signs = [source.begun, _born_at(source), source.modified]
    if source.agent == "claude":
        from .readers.claude import first_prompt_at

        signs.append(first_prompt_at(source))
    return min(filter(None, signs), default=0), source.modified


def _born_at(source: Source) -> Micros | None:
    birth = birth_of(Path(source.path))
    return birth.nanos // 1000 if birth and birth.nanos else None


class ForkOrigins:
    """The origins of a log that is read out of turn are those that it may have been copied from."""

    def __init__(self, oldest_first: list[Source]) -> None:
        # The other agents mark their forks.
        self._unopened = (source for source in oldest_first if source.agent == "claude")
        self._families: dict[str, list[Source]] = {}
        self._opened: set[str] = set()

    def of(self, source: Source) -> Iterator[Source]:
        """The older logs, of any folder, that open with the same message."""
        if source.agent != "claude":
            return
        from .readers.claude import opening

        id, at = opening(source)
        born = _born_at(source)
        if not id or (at and born and abs(born - at) < BORN_WITH_MICROS):
            return
        while source.path not in self._opened and (each := next(self._unopened, None)):
            self._opened.add(each.path)
            self._families.setdefault(opening(each)[0] or "", []).append(each)
        for each in self._families.get(id, ()):
            if each is source:
                return
            yield each
