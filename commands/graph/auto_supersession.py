"""Where one term of a functional relation ends another: settles that, and records it."""

from collections.abc import Collection, Iterable, Iterator

from ...ledger.events import FactSucceeded, Id, Moment, TermBackdated
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Edge
from ...projections.graph.terms import Term
from ..runtime.draft import Draft
from ..runtime.results import Item
from .overlapping_terms import split_terms
from .rows import fact_text

Successions = dict[tuple[Id, Id], Moment]
"""When each old fact gives way to each new one."""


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
