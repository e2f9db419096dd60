"""These pure functions say when a fact holds. All of the valid-time logic is here.

Facts store only stated dates. Everything else follows from the terms that survive, so the order
in which they were learned does not matter, and forgetting one mends its neighbours.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import groupby, takewhile
from typing import Literal

from msgspec import Struct, structs

from ...ledger.clock import Period, localised, moment_at
from ...ledger.events import Id, Micros, Moment
from .rows import Fact, Override

Status = Literal["current", "superseded", "expired", "future"]

UNKNOWN_START = -(1 << 62)
_STAMPS = ("created_at", "stated_at", "updated_at")


class Term(Struct, frozen=True):
    fact: Fact
    override: Override | None
    """The fact's own, pointing at the successor's id as it is after folding."""

    @property
    def start(self) -> Micros:
        """An undated fact starts when it was learned."""
        return self.fact.valid_from.at if self.fact.valid_from else self.fact.created_at

    @property
    def last_start(self) -> Micros:
        return self.fact.later_starts[-1].at if self.fact.later_starts else self.start

    @property
    def undated(self) -> bool:
        return self.fact.valid_from is None and not self.fact.later_starts

    @property
    def is_bare(self) -> bool:
        """Nobody has said when it starts or ends."""
        return self.undated and not (self.fact.valid_to or self.override)

    def covers(self, other: "Term") -> bool:
        """Whether, by its own dates, this term holds at the other's start."""
        end = self.fact.valid_to
        return self.start <= other.start and (end is None or end.at > other.start)

    def outdates(self, undated: "Term") -> bool:
        """Whether this term was stated after an undated one, and nobody has said otherwise."""
        if self.fact.backdated is None or (self.override and self.override.by == undated.fact.id):
            return False
        seq, at = self.fact.backdated
        return undated.fact.seq <= seq and undated.fact.created_at <= at

    @property
    def only_past(self) -> bool:
        """All we know is that it was over by the time we heard of it, so it ends no other."""
        return self.fact.valid_to is not None and self.fact.valid_to.at <= self.start


class Span(Struct, frozen=True):
    """A span is one stretch of a fact's life. It is empty if the fact was replaced as it began."""

    start: Micros
    end: Moment | None
    successor: Id | None

    @property
    def empty(self) -> bool:
        return self.end is not None and self.end.at <= self.start


class Standing(Struct, frozen=True):
    """A standing is a fact's status as seen from one period."""

    holds: bool
    """At some moment in the period."""
    status: Status
    """At the period's end."""
    span: Span


class _Place(Struct, frozen=True):
    """This is a term's place in line."""

    order: tuple[Micros, int, int]  # start, seq, overrides followed to get here
    term: Term

    @property
    def begins(self) -> Moment:
        stated = (self.term.fact.valid_from, *self.term.fact.later_starts)
        at = self.order[0]
        return next((each for each in stated if each and each.at == at), None) or moment_at(at)


def restamped(fact: Fact, now: Micros) -> Fact:
    """What has been written has happened, so no time that a clock gave it lies after `now`."""
    if max(fact.created_at, fact.stated_at, fact.updated_at) <= now:
        return fact
    stamps = {at for at in (fact.created_at, fact.stated_at, fact.updated_at) if at > now}
    moved = _moved(fact, lambda moment: moment_at(now) if moment.at in stamps else moment)
    times = {name: min(getattr(fact, name), now) for name in _STAMPS}
    return structs.replace(moved, **times)


def _local(term: Term) -> Term:
    """With its calendar dates at the reader's own midnights."""
    if term.is_bare:
        return term
    override = term.override and Override(term.override.by, localised(term.override.at))
    return Term(_moved(term.fact, localised), override)


def _moved(fact: Fact, move: Callable[[Moment], Moment]) -> Fact:
    return structs.replace(
        fact,
        valid_from=fact.valid_from and move(fact.valid_from),
        valid_to=fact.valid_to and move(fact.valid_to),
        later_starts=tuple(map(move, fact.later_starts)),
        override=fact.override and Override(fact.override.by, move(fact.override.at)),
    )


def spans(terms: Sequence[Term]) -> dict[Id, list[Span]]:
    """The spans of terms of which only one may hold at a time. Any other fact is passed alone."""
    if len(terms) == 1 and (only := terms[0]).is_bare:  # as most facts are
        return {only.fact.id: [Span(only.start, None, None)]}
    terms = list(map(_local, terms))
    beaten = outdated(terms)
    line = _line(terms, beaten)
    found: dict[Id, list[Span]] = {term.fact.id: [] for term in terms}
    for term in terms:
        if term.only_past:
            found[term.fact.id].append(_span(term, term.start, None))
        elif later := beaten.get(term.fact.id):
            follower = _Place((later.start, later.fact.seq, 0), later)
            found[term.fact.id].append(_span(term, UNKNOWN_START, follower))
    for index, place in enumerate(line):
        follower = line[index + 1] if index + 1 < len(line) else None
        found[place.term.fact.id].append(_span(place.term, place.order[0], follower))
    return found


def outdated(terms: Sequence[Term]) -> dict[Id, Term]:
    """Each undated term that a later, backdated statement ends, with the term that ends it."""
    found: dict[Id, Term] = {}
    if not any(term.fact.backdated for term in terms):
        return found
    dated: list[Term] = []
    for term in sorted(terms, key=lambda term: (term.start, term.undated, term.fact.seq)):
        if not term.undated:
            dated.append(term)
        elif dated and dated[-1].covers(term) and not term.only_past:
            for later in takewhile(lambda each, term=term: each.outdates(term), reversed(dated)):
                found[term.fact.id] = later
    return found


def turns(terms: Sequence[Term]) -> list[tuple[Micros, Id]]:
    """When each term takes over, in order."""
    return [(place.order[0], place.term.fact.id) for place in _line(terms, outdated(terms))]


def _line(terms: Sequence[Term], beaten: Container[Id]) -> list[_Place]:
    by_id = {term.fact.id: term for term in terms}
    places: list[_Place] = []
    for term in terms:
        if term.only_past or term.fact.id in beaten:
            continue
        end = min((each.at for each in _stated_ends(term)), default=None)
        again = (each.at for each in term.fact.later_starts if end is None or each.at < end)
        places += (_Place((at, term.fact.seq, 0), term) for at in again)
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


def _stated_ends(term: Term) -> Iterator[Moment]:
    return filter(None, (term.fact.valid_to, term.override and term.override.at))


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
