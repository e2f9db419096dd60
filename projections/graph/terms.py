"""When a fact holds. All of the valid-time logic is here, as pure functions.

Facts store only stated dates. Everything else follows from the terms that survive, so the order
in which they were learned does not matter, and forgetting one mends its neighbours.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

from ...ledger.clock import Period, moment_at
from ...ledger.events import Id, Micros, Moment
from .rows import Fact, Override

Status = Literal["current", "superseded", "expired", "future"]

UNKNOWN_START = -(1 << 62)


class Term(Struct, frozen=True):
    fact: Fact
    override: Override | None
    """The fact's own, pointing at the successor's id as it is after folding."""

    @property
    def start(self) -> Micros:
        """An undated fact starts when it was learned."""
        return self.fact.valid_from.at if self.fact.valid_from else self.fact.created_at

    @property
    def only_past(self) -> bool:
        """All we know is that it was over by the time we heard of it, so it ends no other."""
        return self.fact.valid_to is not None and self.fact.valid_to.at <= self.start


class Span(Struct, frozen=True):
    """One stretch of a fact's life. It is empty if the fact was replaced as it began."""

    start: Micros
    end: Moment | None
    successor: Id | None


class Standing(Struct, frozen=True):
    """A fact as seen from a period."""

    holds: bool
    """At some moment in the period."""
    status: Status
    """At the period's end."""
    span: Span


class _Place(Struct, frozen=True):
    """A term's place in line."""

    order: tuple[Micros, int, int]  # start, seq, overrides followed to get here
    term: Term

    @property
    def begins(self) -> Moment:
        dated = self.term.fact.valid_from
        return dated if dated and dated.at == self.order[0] else moment_at(self.order[0])


def spans(terms: Sequence[Term]) -> dict[Id, list[Span]]:
    """The spans of terms of which only one may hold at a time. Any other fact is passed alone."""
    line = _line(terms)
    found: dict[Id, list[Span]] = {term.fact.id: [] for term in terms}
    for term in terms:
        if term.only_past:
            found[term.fact.id].append(_span(term, term.start, None))
    for index, place in enumerate(line):
        follower = line[index + 1] if index + 1 < len(line) else None
        found[place.term.fact.id].append(_span(place.term, place.order[0], follower))
    return found


def _line(terms: Sequence[Term]) -> list[_Place]:
    by_id = {term.fact.id: term for term in terms}
    places: list[_Place] = []
    for term in terms:
        if term.only_past:
            continue
        order = (term.start, term.fact.seq, 0)
        places.append(_Place(order, term))
        # Overriding a term by an earlier one puts that one back in line, right behind it.
        while term.override and (heir := by_id.get(term.override.by)) and order[2] < len(terms):
            if (heir.start, heir.fact.seq, 0) > order:
                break
            order = (max(term.override.at.at, order[0]), order[1], order[2] + 1)
            places.append(_Place(order, heir))
            term = heir
    places.sort(key=lambda place: place.order)
    return [next(run) for _, run in groupby(places, key=lambda place: place.term.fact.id)]


def _span(term: Term, start: Micros, follower: _Place | None) -> Span:
    ends: list[tuple[Moment, Id | None]] = []  # on a tie, the first wins
    if term.override:
        ends.append((term.override.at, term.override.by))
    if follower:
        ends.append((follower.begins, follower.term.fact.id))
    if term.fact.valid_to:
        ends.append((term.fact.valid_to, None))
    if not ends:
        return Span(start, None, None)
    end, successor = min(ends, key=lambda each: each[0].at)
    ended_before_learned = term.only_past or end.at < start
    if term.fact.valid_from is None and start == term.start and ended_before_learned:
        start = UNKNOWN_START
    return Span(start, end, successor)


def standing(life: Sequence[Span], period: Period) -> Standing:
    begun = [span for span in life if span.start < period.end]
    holds = any(span.end is None or span.end.at > max(span.start, period.start) for span in begun)
    span = begun[-1] if begun else life[0]
    if span.end is not None and span.end.at < period.end:
        return Standing(holds, "superseded" if span.successor else "expired", span)
    return Standing(holds, "current" if begun else "future", span)
