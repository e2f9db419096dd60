"""Records, for history, where one term of a functional relation ends another."""

from collections.abc import Iterable

from ..ledger.events import FactSucceeded, Id, Moment
from ..projections.graph.reads import Graph
from ..projections.graph.rows import Edge
from .draft import Draft
from .results import Item
from .rows import fact_text

Successions = dict[tuple[Id, Id], Moment]
"""When each old fact gives way to each new one."""


class Supersession(Item, kw_only=True):
    relation_id: str
    superseded_by: str
    reason: str
    fact: str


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
