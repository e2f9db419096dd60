"""These steps end the facts that memoose had superseded.

There, the later write wins unless both facts are dated. Here, terms take turns by their starts.
Mostly the two agree, and where they do not, memoose's verdict is recorded as if made by hand.
"""

from functools import partial

from ....ledger.clock import moment_at
from ....ledger.events import FactReinforced, FactSucceeded, FactSuperseded, Id
from ....projections.graph.reads import Graph
from ....projections.graph.rows import Edge
from ...graph.rows import fact_text
from ..plan import Stage
from .facts import marks, supersession_ref
from .store import MemooseStore, edge_of
from .tables import Relation

_NO_LONGER_CURRENT = {
    "expired": "a fact whose valid_to has passed is not current",
    "future": "a fact that starts in the future is not current yet",
    "superseded": "of several values of a functional relation, the one that starts last is current",
}


def plan_supersessions(store: MemooseStore) -> None:
    stated = [
        row
        for row in store.relations.values()
        if store.entity(row.source_id) and store.entity(row.target_id) and not marks(row)
    ]
    live = [row for row in stated if not row.superseded]
    terms = {(row.source_id, row.name, row.target_id, row.valid_from) for row in live}
    values = {(row.source_id, row.name): row for row in live if row.name in store.functional}
    for row in stated:
        if (row.source_id, row.name, row.target_id, row.valid_from) not in terms:
            heir = store.relations.get(row.superseded_by or "")
            current = values.get((row.source_id, row.name))
            # The end of a chain: overriding a term by an earlier one puts that one back in line.
            if current and (row.superseded_by_rule or (heir and _same_slot(heir, row))):
                heir = current
            ref, decide = supersession_ref(row), partial(_end, row, None if heir is row else heir)
            key = (*ref, row.superseded_by, row.updated_at)
            store.plan.add("supersessions", row.where, key, decide, ref)
    for row in live:
        if row.valid_from or row.valid_to or row.name in store.functional:
            store.plan.add("", row.where, ("live", *row.ref, row.updated_at), partial(_check, row))


def _same_slot(first: Relation, second: Relation) -> bool:
    return (first.source_id, first.name) == (second.source_id, second.name)


def _end(row: Relation, successor: Relation | None, stage: Stage) -> Id:
    draft, graph, edge = stage.draft, stage.draft.graph, edge_of(stage, row)
    fact, span = edge.fact, graph.spans(edge)[-1]
    heir = graph.edge(stage.subject(successor.ref) or "") if successor else None
    if fact.override or (heir and heir.fact.id == fact.id):
        return fact.id
    rivals = bool(heir and any(rival.fact.id == heir.fact.id for rival in graph.rivals(edge)))
    if heir and rivals and row.superseded_by_rule and _precedes(graph, edge, heir):
        if span.successor and span.end:
            draft.emit(FactSucceeded(id=fact.id, by=span.successor, at=span.end), row.updated_at)
    elif fact.stated_at > row.updated_at:
        stage.change("a superseded fact stays, as it was stated here since", fact_text(edge))
    elif heir is None:
        if span.end is None or span.end.at > row.updated_at:
            stage.change(
                "a fact whose successor is gone ends when it was replaced", fact_text(edge)
            )
            draft.emit(
                FactReinforced(id=fact.id, valid_to=moment_at(row.updated_at)), row.updated_at
            )
    elif rivals and row.superseded_by_rule and _dated_apart(edge, heir):
        stage.change("dates are compared as dates, not as text", fact_text(edge))
    else:
        at, reason = heir.fact.valid_from or moment_at(row.updated_at), row.supersession_reason
        if row.superseded_by_rule:  # its own words hold ids that mean nothing here
            reason = f"functional relation {row.name}: a later statement replaced it"
        draft.emit(
            FactSuperseded(id=fact.id, by=heir.fact.id, at=at, reason=reason), row.updated_at
        )
    return fact.id


def _precedes(graph: Graph, first: Edge, second: Edge) -> bool:
    one, other = ((graph.term(edge.fact).start, edge.fact.seq) for edge in (first, second))
    return one < other


def _dated_apart(first: Edge, second: Edge) -> bool:
    one, other = first.fact.valid_from, second.fact.valid_from
    return bool(one and other and one.at != other.at and one.iso != other.iso)


def _check(row: Relation, stage: Stage) -> None:
    """Tell of each fact that memoose would recall, and we will not."""
    draft = stage.draft
    if edge := draft.graph.edge(stage.subject(row.ref) or ""):
        standing = draft.graph.standing(edge, draft.valid)
        if not standing.holds and (reason := _NO_LONGER_CURRENT.get(standing.status)):
            stage.change(reason, fact_text(edge))
