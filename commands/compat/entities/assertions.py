"""These functions state or delete an entity, an observation or a relation, word for word.

Profiles and importers share these, so both leave the same events. Nothing is trimmed or folded,
and a repeat emits nothing. `at` is the events' `occurred_at`: by default, now.
"""

from collections.abc import Iterable
from typing import Any

from ....ledger import events
from ....ledger.errors import InvalidInput, quoted
from ....ledger.events import ERASED, Id, Micros
from ....projections.graph.rows import Edge, Entity, Fact
from ...graph.assertions import Stated
from ...graph.lookup import require_edge
from ...graph.rows import metadata_text
from ...graph.terms import forget_facts, take_turns
from ...runtime.draft import Draft
from .lookup import UNTYPED, end_named, is_dangling, row_named, terms_of


def create_entity(draft: Draft, name: str, type: str, at: Micros | None = None) -> Stated:
    """One that exists is left as it is. A dangling end gets its type, and counts as new."""
    known = end_named(draft.graph, name)
    if known and not is_dangling(known):
        named = row_named(draft.graph, name) or known
        return Stated(known.id, new=False, changed=False, named=named.id)
    id = known.id if known else _new_entity(draft, name, type, at)
    if known or type == UNTYPED:
        draft.emit(events.EntityMentioned(id=id, type=type or None), at)
    return Stated(id, new=True, changed=True)


def add_observations(
    draft: Draft, entity: Id, texts: Iterable[str], at: Micros | None = None
) -> list[str]:
    """Returns those that were new. `entity` may be the row of an alias."""
    described, saying = _described(draft, entity), draft.graph.observations_saying
    added = [t for t in dict.fromkeys(texts) if t not in described and not saying(entity, t)]
    for text in added:
        draft.emit(events.ObservationAdded(id=draft.new_id(), entity=entity, text=text), at)
    return added


def state_relation(
    draft: Draft,
    source: str,
    relation: str,
    target: str,
    at: Micros | None = None,
    *,
    strength: float | None = None,
    confidence: float | None = None,
    metadata: dict[str, Any] | None = None,
) -> Stated:
    """An unknown end is left dangling. A relation that holds takes the details that differ."""
    details: dict[str, Any] = {
        "strength": strength,
        "confidence": confidence,
        "metadata": metadata_text(metadata),
    }
    if known := next(filter(draft.holds, terms_of(draft.graph, source, relation, target)), None):
        return Stated(known.fact.id, new=False, changed=_revise(draft, known.fact, details, at))
    start, end = _end(draft, source, at), _end(draft, target, at)
    id = draft.emit(
        events.FactAsserted(
            id=draft.new_id(), source=start, relation=relation, target=end, **details
        ),
        at,
    )
    if relation in draft.graph.functional:
        take_turns(draft, [require_edge(draft.graph, id)], [id])
    return Stated(id, new=True, changed=True)


def delete_entity(draft: Draft, name: str, at: Micros | None = None) -> bool:
    """Its relations go with it, even if it is only a dangling end."""
    entity = end_named(draft.graph, name)
    if entity:
        edges = list(draft.graph.edges_at(entity.id))
        forget_facts(draft, events.EntityForgotten(id=entity.id), edges, at)
        _drop_loose_ends(draft, edges, at)
    return entity is not None


def delete_observations(
    draft: Draft, entity: Id, texts: Iterable[str], at: Micros | None = None
) -> int:
    unwanted = set(texts)
    found = [row for row in draft.graph.observations(entity) if row.text in unwanted]
    for row in found:
        draft.emit(events.ObservationForgotten(id=row.id), at)
    if described := unwanted & _described(draft, entity):
        draft.emit(events.EntityMentioned(id=entity, description=""), at)
    return len(found) + len(described)


def delete_relation(
    draft: Draft, source: str, relation: str, target: str, at: Micros | None = None
) -> bool:
    """Terms that have ended are history, and stay."""
    edges = list(filter(draft.holds, terms_of(draft.graph, source, relation, target)))
    for edge in edges:
        forget_facts(draft, events.FactForgotten(id=edge.fact.id), [edge], at)
    _drop_loose_ends(draft, edges, at)
    return bool(edges)


def _new_entity(draft: Draft, name: str, type: str, at: Micros | None) -> Id:
    if name == ERASED:
        raise InvalidInput(f"{quoted(name)} is what an erased name reads as; give another")
    return draft.emit(events.EntityCreated(id=draft.new_id(), name=name, type=type), at)


def _described(draft: Draft, id: Id) -> set[str]:
    """The peers have no descriptions, so an entity's counts as one of its observations."""
    entity = draft.graph.entity(id)
    return {entity.description} if entity and entity.description else set()


def _end(draft: Draft, name: str, at: Micros | None) -> Id:
    known = row_named(draft.graph, name)
    return known.id if known else _new_entity(draft, name, UNTYPED, at)


def _revise(draft: Draft, fact: Fact, details: dict[str, Any], at: Micros | None) -> bool:
    news = {k: v for k, v in details.items() if v is not None and v != getattr(fact, k)}
    if news:
        draft.emit(events.FactReinforced(id=fact.id, **news), at)
    return bool(news)


def _drop_loose_ends(draft: Draft, deleted: list[Edge], at: Micros | None) -> None:
    """A dangling end exists only for its relations' sake."""
    graph = draft.graph
    for end in {end.id: end for edge in deleted for end in (edge.source, edge.target)}.values():
        dangling = isinstance(end, Entity) and is_dangling(end) and graph.entity(end.id)
        if dangling and next(graph.edges_at(end.id), None) is None:
            draft.emit(events.EntityForgotten(id=end.id), at)
