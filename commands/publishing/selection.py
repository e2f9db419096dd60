"""This module finds the memories that a caller means by ids, by an entity, or by all."""

from collections.abc import Iterable, Iterator

from ...ledger.errors import NotFound, quoted
from ...ledger.events import Id
from ...projections.documents import RULE_SECTIONS
from ...projections.graph import rows
from ...projections.graph.rows import Edge, Lesson
from ..graph.ids import identified
from ..graph.lookup import require_entity
from ..runtime.dataset_view import DatasetView
from .status import whole_of


def by_id(view: DatasetView, given: str) -> Id:
    """A rule goes by its number. A forgotten memory is found as long as its file is there."""
    if found := identified(view.state, given):
        return whole_of(view, found.id)
    if original := identified(view.state.at(view.seq), given):
        if (id := view.graph.stand_in(original.id)) != original.id:
            return id
        raise NotFound(f"{quoted(given)} is published, but this checkout does not hold its file")
    raise NotFound(f"there is no memory {quoted(given)}; `mnemolog publish` lists them")


def of_entity(view: DatasetView, name: str) -> list[Id]:
    """For a step of a procedure, it includes every way that is connected to it."""
    graph = view.graph
    entity = require_entity(graph, name)
    edges, steps, seen = [*graph.edges_at(entity.id)], [entity.id], {entity.id}
    while steps:
        for edge in (each for each in graph.edges_at(steps.pop()) if each.is_transition):
            edges.append(edge)
            steps += (reached := {edge.source.id, edge.target.id} - seen)
            seen |= reached
    notes = (note.id for note in graph.notes_about(entity.id))
    return _memories(view, edges, notes, [entity.id])


def everything(view: DatasetView) -> list[Id]:
    graph = view.graph
    notes, entities = (each.id for each in graph.notes()), (each.id for each in graph.entities())
    lessons = (each.id for each in graph.rows(Lesson, rows.ALL_LESSONS))
    rules = {(e.section, e.content): e.id for e in view.sessions.entries_in(RULE_SECTIONS)}
    found = (*rules.values(), *lessons, *_memories(view, graph.edges(), notes, entities))
    return [*dict.fromkeys(found)]


def _memories(
    view: DatasetView, edges: Iterable[Edge], notes: Iterable[Id], entities: Iterable[Id]
) -> list[Id]:
    """Leaves out the facts that have ended, and the raw texts that facts were drawn from."""
    graph = view.graph

    def ids() -> Iterator[Id]:
        for edge in edges:
            if graph.standing(edge, view.valid).status in ("current", "future"):
                yield edge.fact.id
        yield from (id for id in notes if not any(graph.links(rows.FACTS_BY_NOTE, id)))
        yield from (each.id for id in entities for each in graph.observations(id))

    return [*dict.fromkeys(whole_of(view, id) for id in ids())]
