"""This module hides what an erasure has emptied, so that nothing goes on as `[erased]`."""

from collections.abc import Callable, Iterable

from ...ledger import events
from ...ledger.events import Event, Id
from ...projections.graph.rows import Edge, Entity, Fact, Note, Observation
from ...projections.sessions import ContextEntry, Session
from ...projections.state import State
from ...projections.transcripts import Transcript
from ..runtime.draft import Draft

Lost = Callable[[Id, str, str], bool]
"""Whether a subject has lost a field, given the field's name and its text."""


def hide_erased(draft: Draft, subjects: Iterable[Id], lost: Lost) -> int:
    """Unlike `forget`, this gives no fact its place back. Returns how many things were hidden."""
    state, hidden = draft.state, 0
    # Entities come first, since most of the rest is hidden with them.
    for id in sorted(subjects, key=lambda id: not isinstance(state.row(id), Entity)):
        if event := _hiding(state, id, lost):
            for edge in _edges_of(state, id):
                if edge.fact.relation in state.graph.functional:
                    draft.emit(events.TermKept(id=edge.fact.id))
            draft.emit(event)
            hidden += 1
    return hidden


def _hiding(state: State, id: Id, lost: Lost) -> Event | None:
    graph, sessions = state.graph, state.sessions
    match state.row(id):
        case Entity(merged_into=None, forgotten=False) as row if lost(id, "name", row.name):
            return events.EntityForgotten(id=id)
        case Note(forgotten=False) as row if lost(id, "text", row.text):
            return events.NoteForgotten(id=id)
        case Observation() as row if lost(id, "text", row.text) and graph.observation(id):
            return events.ObservationForgotten(id=id)
        case Fact(folded=False) as row if lost(id, "relation", row.relation) and graph.edge(id):
            return events.FactForgotten(id=id)
        case ContextEntry() as row if lost(id, "content", row.content) and sessions.entry(id):
            return events.ContextRetired(id=id)
        # These two have no one field that they depend on, so they go only as a whole.
        case Session(forgotten=False) if lost(id, "", ""):
            return events.SessionForgotten(id=id)
        case Transcript(forgotten=False) if lost(id, "", ""):
            return events.TranscriptForgotten(id=id)
        case _:
            return None


def _edges_of(state: State, id: Id) -> list[Edge]:
    if isinstance(state.row(id), Fact):
        return [edge for edge in [state.graph.edge(id)] if edge]
    return list(state.graph.edges_at(id))
