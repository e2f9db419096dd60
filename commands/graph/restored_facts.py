"""Forgetting a fact gives its place back to the fact that it had superseded."""

from collections.abc import Sequence

from ...ledger.events import Event, FactRestored, FactSuperseded, Id, Micros
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Edge, Fact, Override
from ..runtime.draft import Draft
from ..runtime.results import Item
from .overlapping_terms import join_terms
from .rows import fact_text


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
