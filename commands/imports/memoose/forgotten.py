"""This module finds text that repeats a forgotten row, since memoose deletes only the row."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Mapping

from ....ledger.clock import SECOND
from ....ledger.events import Micros
from ....projections.graph.name_keys import fold
from .tables import Action

CALL_MICROS_MAX = 60 * SECOND
"""From a call's first write to its last, with time to load a model and embed."""

REPEATS_FORGOTTEN = "it repeats something that was forgotten"

_FACT = re.compile(r"(.+?) --\w+--> (.+?)(?:: |$)", re.DOTALL)

Names = tuple[str, ...]
"""An entity's name, or those of a fact's two ends."""


class Forgotten:
    def __init__(self, actions: Mapping[str, list[Action]], kept: Container[str]) -> None:
        forgets = [row for row in actions["forget"] if row.ref_id not in kept]
        self._ids = {row.ref_id for row in forgets}
        self._entities = {fold(row.said("name")) for row in forgets} - {""}
        statements = (
            row for kind in ("create", "merge", "assert", "reassert") for row in actions[kind]
        )
        self._stated = sorted((row.at, names) for row in statements if (names := self._names(row)))
        self._all = {names for _, names in self._stated} | {(name,) for name in self._entities}

    def _names(self, statement: Action) -> Names:
        fact = _FACT.match(statement.said("fact"))
        names = tuple(map(fold, fact.groups() if fact else [statement.said("name")]))
        if statement.ref_id in self._ids:
            return tuple(filter(None, names))
        return tuple(name for name in names if name in self._entities)

    def named_in(self, text: str) -> bool:
        return _names_any(text, self._all)

    def drawn_from(self, text: str, written_at: Micros) -> bool:
        """Whether the text came with a call that stated something forgotten, and names it. The
        links that would tell for certain were deleted with the row."""
        first = bisect_left(self._stated, written_at - CALL_MICROS_MAX, key=lambda each: each[0])
        last = bisect_right(self._stated, written_at, key=lambda each: each[0])
        return _names_any(text, (names for _, names in self._stated[first:last]))


def _names_any(text: str, things: Iterable[Names]) -> bool:
    folded = fold(text)

    def named(name: str) -> bool:  # only ASCII has edges to its words: Chinese has no spaces
        whole = rf"(?<![a-z0-9_]){re.escape(name)}(?![a-z0-9_])"
        return name in folded and re.search(whole, folded) is not None

    return any(all(map(named, names)) for names in things)
