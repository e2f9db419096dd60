"""A term is a period in which a fact holds. This module keeps terms in order as facts are written.

- Terms of one fact that overlap are joined, and a rival between them parts them again. A joined
  term remembers each stated start, so the order in which terms are learned does not matter.
- A later term of a functional relation ends the one before.
- Forgetting a fact gives its place back to the fact that it had superseded.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import structs

from ...ledger.clock import localised
from ...ledger.events import (
    CueAdded,
    Event,
    FactAsserted,
    FactElaborated,
    FactFolded,
    FactRedated,
    FactReinforced,
    FactRestored,
    FactSucceeded,
    FactSuperseded,
    Id,
    Micros,
    Moment,
    TermBackdated,
)
from ...projections.graph import terms
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Edge, Fact, Override
from ...projections.graph.support import distinct
from ...projections.graph.terms import Term
from ..runtime.draft import Draft
from ..runtime.results import Item
from .rows import fact_text

FACT_DETAILS = ("confidence", "strength", "metadata", "condition", "advice", "pitfall")

LATER_STARTS_MAX = 16
"""The latest are kept, as only they can decide what holds now."""

Successions = dict[tuple[Id, Id], Moment]
"""When each old fact gives way to each new one."""


def widen(draft: Draft, statement: FactAsserted, known: Sequence[Edge]) -> Edge | None:
    """Stretch the known term that a dated statement overlaps, if any, to cover it."""
    graph, dates = draft.graph, {"valid_from": statement.valid_from, "valid_to": statement.valid_to}
    line = _Line(graph, known)
    for edge in known:
        said = structs.replace(edge.fact, **dates, later_starts=(), override=None, seq=draft.seq)
        if line.overlap(edge.fact, said):
            draft.emit(_redated(graph, edge.fact, said))
            return graph.edge(edge.fact.id)
    return None


def join_terms(draft: Draft, triple: tuple[Id, str, Id]) -> int:
    """Fold the terms of a triple that overlap. Returns how many went."""
    graph, folded = draft.graph, 0
    earliest_first = sorted(graph.edges_between(*triple), key=lambda edge: _order(edge.fact))
    joinable = [edge.fact for edge in earliest_first if _can_join(edge.fact)]
    line = _Line(graph, earliest_first)
    for place in range(1, len(joinable)):
        kept, gone = joinable[place - 1 : place + 1]
        if line.overlap(kept, gone):
            if kept.valid_from and gone.seq < kept.seq:  # the id that has been in use stays
                kept, gone = gone, kept
            dates = _redated(graph, kept, gone)
            fold_fact(draft, kept, gone, kept.valid_to)
            draft.emit(dates)
            joinable[place] = graph.fact(kept.id) or kept
            line, folded = _Line(graph, earliest_first), folded + 1
    return folded


def split_terms(draft: Draft, rivals: Iterable[Edge]) -> list[Id]:
    """Give a term of its own to each later start that now follows a rival. Returns the new ones."""
    graph, made = draft.graph, list[Id]()
    waiting = [edge for edge in rivals if edge.fact.later_starts]
    while waiting:
        edge = waiting.pop()
        resumed = {span.start for span in graph.spans(edge)[1:] if not span.empty}
        starts = (each for each in edge.fact.later_starts if localised(each).at in resumed)
        if start := next(starts, None):
            made.append(_split(draft, edge.fact, start))
            waiting += filter(None, [graph.edge(made[-1])])
    return made


def fold_fact(draft: Draft, kept: Fact, gone: Fact, valid_to: Moment | None) -> None:
    draft.emit(FactFolded(id=gone.id, into=kept.id))
    _take_over(draft, kept, gone, valid_to)


def _order(fact: Fact) -> tuple[int, int]:
    return Term(fact, None).start, fact.seq


def _can_join(fact: Fact) -> bool:
    """Joining would lose somebody's verdict on a term, or that its start is unknown."""
    return not (fact.override or Term(fact, None).only_past)


class _Line:
    """The rivals of one triple's terms. They are read once, and only if the dates leave a doubt."""

    def __init__(self, graph: Graph, edges: Sequence[Edge]) -> None:
        self._graph, self._edges = graph, edges

    def overlap(self, one: Fact, other: Fact) -> bool:
        """Whether the later of two terms starts while the earlier runs, with no rival between."""
        first, second = sorted((one, other), key=_order)
        start, end = _order(first)[0], _order(second)[0]
        if not (_can_join(first) and _can_join(second)):
            return False
        if first.valid_to and first.valid_to.at <= end:
            return False
        (outdated, turns), own = self._read, {first.id, second.id}
        if first.id in outdated or second.id in outdated:
            return False
        end = max([end, *(each.at for fact in (first, second) for each in fact.later_starts)])
        between = range(bisect_left(turns, (start,)), bisect_left(turns, (end + 1,)))
        return all(turns[place][1] in own for place in between)

    @cached_property
    def _read(self) -> tuple[dict[Id, Term], list[tuple[Micros, Id]]]:
        graph, edge = self._graph, self._edges[0]
        line = graph.line(edge) if edge.fact.relation in graph.functional else []
        return terms.outdated(line), terms.turns(line)


def _redated(graph: Graph, kept: Fact, other: Fact) -> FactRedated:
    first, second = sorted((kept, other), key=_order)
    starts = (*first.later_starts, second.valid_from, *second.later_starts)
    later = {each.at: each for each in starts if each and each.at > _order(first)[0]}
    if kept.relation in graph.functional:  # each term ends the one before, so the last end stands
        last = max(second, first, key=lambda fact: Term(fact, None).last_start)
        valid_to = last.valid_to
    else:
        ends = first.valid_to and second.valid_to and (first.valid_to, second.valid_to)
        valid_to = max(ends, key=lambda end: end.at) if ends else None
    return FactRedated(
        id=kept.id,
        valid_from=first.valid_from,
        valid_to=valid_to,
        later_starts=tuple(later[at] for at in sorted(later)[-LATER_STARTS_MAX:]),
    )


def _split(draft: Draft, fact: Fact, start: Moment) -> Id:
    place = fact.later_starts.index(start)
    dates = FactRedated(id=fact.id, valid_from=fact.valid_from, valid_to=fact.valid_to)
    draft.emit(structs.replace(dates, later_starts=fact.later_starts[:place]))
    term = FactAsserted(
        id=draft.new_id(),
        source=fact.source,
        relation=fact.relation,
        target=fact.target,
        valid_from=start,
        valid_to=fact.valid_to,
    )
    made = draft.graph.fact(draft.emit(term, fact.stated_at))
    assert made is not None
    _take_over(draft, made, fact, fact.valid_to)
    for cue in reversed(draft.graph.cues(fact.id)):
        draft.emit(CueAdded(id=draft.new_id(), memory=made.id, kind=cue.kind, text=cue.text))
    if rest := fact.later_starts[place + 1 :]:
        draft.emit(structs.replace(dates, id=made.id, valid_from=start, later_starts=rest))
    if fact.override:
        reason = "as was the term that it is a part of"
        draft.emit(FactSuperseded(id=made.id, **structs.asdict(fact.override), reason=reason))
    return made.id


def _take_over(draft: Draft, kept: Fact, gone: Fact, valid_to: Moment | None) -> None:
    """Add to one fact all that was said of another."""
    ours, theirs = draft.graph.support(kept), draft.graph.support(gone)
    evidence, digests, notes = set(ours.evidence), set(ours.digests), set(ours.notes)
    stated_at = max(kept.stated_at, gone.stated_at)  # confidence fades from the last statement
    news = FactReinforced(
        id=kept.id,
        evidence=tuple(each for each in theirs.evidence if each not in evidence),
        digests=tuple(each for each in theirs.digests if each not in digests),
        notes=tuple(each for each in theirs.notes if each not in notes),
        valid_to=None if valid_to == kept.valid_to else valid_to,
        **{name: getattr(gone, name) for name in FACT_DETAILS if getattr(kept, name) is None},
    )
    if stated_at > kept.stated_at or news != FactReinforced(id=kept.id):
        draft.emit(news, stated_at)
    said = distinct(filter(None, (*theirs.descriptions, gone.description)), kept.description)
    if said and kept.description and kept.stated_at >= gone.stated_at:
        said = (*said, kept.description)  # so that it stays the latest
    for description in said:
        draft.emit(FactElaborated(id=kept.id, description=description), stated_at)


class RestoredFact(Item, kw_only=True):
    relation_id: str
    fact: str


def forget_facts(
    draft: Draft, event: Event, hidden: Sequence[Edge], at: Micros | None = None
) -> list[RestoredFact]:
    """Emit an event that hides these facts. Returns the others that now hold again."""
    graph, gone = draft.graph, {edge.fact.id: edge.fact for edge in hidden}
    replaced = [old for id in gone for old in graph.edges_superseded_by(id)]
    near = {edge.fact.id: edge for edge in replaced} | graph.all_rivals(hidden)
    ended = [id for id, edge in near.items() if id not in gone and not draft.holds(edge)]
    draft.emit(event, at)
    for old in (edge for edge in replaced if edge.fact.id not in gone):
        if heir := _next_heir(graph, old.fact, gone):
            reason = "the fact between them was forgotten"
            draft.emit(FactSuperseded(id=old.fact.id, by=heir.by, at=heir.at, reason=reason), at)
        else:
            draft.emit(FactRestored(id=old.fact.id), at)
    for triple in dict.fromkeys(edge.triple for edge in replaced):
        join_terms(draft, triple)
    again = {edge.fact.id: edge for edge in map(graph.edge, ended) if edge and draft.holds(edge)}
    return [RestoredFact(relation_id=id, fact=fact_text(edge)) for id, edge in again.items()]


def _next_heir(graph: Graph, fact: Fact, gone: dict[Id, Fact]) -> Override | None:
    """The first of its successors by hand that is not being forgotten."""
    override, passed = graph.term(fact).override, {fact.id}
    while override and override.by in gone and override.by not in passed:
        passed.add(override.by)
        override = graph.term(gone[override.by]).override
    return override if override and override.by not in passed else None


class Supersession(Item, kw_only=True):
    relation_id: str
    superseded_by: str
    reason: str
    fact: str


def take_turns(draft: Draft, stated: Iterable[Edge], new: Collection[Id]) -> list[Supersession]:
    """Put terms that have been stated in line with their rivals. Those that are `new` have a start
    that they did not have. Returns what has been superseded."""
    graph, moved = draft.graph, dict.fromkeys((*new, *settle(draft, stated, new)))
    every = successions(graph, filter(None, map(graph.edge, moved)))
    caused = {pair: at for pair, at in every.items() if not moved.keys().isdisjoint(pair)}
    record_successions(draft, caused)
    return in_effect(draft, caused)


def settle(draft: Draft, edges: Iterable[Edge], new: Collection[Id] = ()) -> list[Id]:
    """Split the terms that a rival has parted, and let a later statement beat an undated one.

    Returns the terms that this has made or moved up.
    """
    graph, changed, seen, new = draft.graph, list[Id](), set[Id](), set(new)
    for edge in edges:
        if edge.fact.relation in graph.functional and edge.fact.id not in seen:
            rivals = graph.rivals(edge)
            seen.update(rival.fact.id for rival in rivals)
            changed += _backdate(draft, [graph.term(rival.fact) for rival in rivals], new)
            changed += split_terms(draft, rivals)
    return changed


def _backdate(draft: Draft, line: list[Term], new: Collection[Id]) -> Iterator[Id]:
    """An undated term counts from when it was learned, which is only a guess. A dated one that was
    stated after it, and covers that moment, knows better."""
    undated = [term for term in line if term.undated and not term.only_past]
    before = draft.began_at
    for term in (each for each in reversed(line) if undated and not each.undated):
        if term.fact.id in new:  # what one call states is stated at once
            at = term.fact.stated_at
            earlier = (u for u in undated if u.fact.seq <= before and u.fact.stated_at <= at)
        else:
            at = term.fact.created_at
            earlier = (each for each in undated if each.fact.stated_at < at)
        beaten = [each for each in earlier if term.start < each.start and term.covers(each)]
        until = max((each.fact.seq for each in beaten), default=0)
        if until > (term.fact.backdated or (0, 0))[0]:
            yield draft.emit(TermBackdated(id=term.fact.id, until=until, stated_at=at))


def successions(graph: Graph, edges: Iterable[Edge]) -> Successions:
    """Every automatic succession among the terms that take turns with these."""
    found: Successions = {}
    seen: set[Id] = set()
    for edge in edges:
        if edge.fact.id in seen or edge.fact.relation not in graph.functional:
            continue
        for rival in reversed(graph.rivals(edge)):
            seen.add(rival.fact.id)
            override = graph.term(rival.fact).override
            for span in graph.spans(rival):
                if span.successor and span.end and not (override and override.by == span.successor):
                    found[rival.fact.id, span.successor] = span.end
    return found


def record_successions(draft: Draft, found: Successions) -> None:
    for (old, new), at in found.items():
        draft.emit(FactSucceeded(id=old, by=new, at=at))


def in_effect(draft: Draft, found: Successions) -> list[Supersession]:
    """Those that have happened by now: a successor dated 2031 retires nobody today."""
    graph, listed = draft.graph, list[Supersession]()
    for old, new in found:
        edge = graph.edge(old)
        if edge and graph.standing(edge, draft.valid).status == "superseded":
            relation = edge.fact.relation
            reason = f"functional relation {relation}: one value per {graph.functional[relation]}"
            listed.append(
                Supersession(
                    relation_id=old, superseded_by=new, reason=reason, fact=fact_text(edge)
                )
            )
    return listed
