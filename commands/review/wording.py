"""This module lists the texts of a commit that a person can reword, and rewords one."""

from collections.abc import Iterator
from typing import Literal

from ...ledger import events
from ...ledger.errors import NotFound, quoted
from ...ledger.events import Id
from ...projections.graph.rows import LESSON
from ...projections.state import State
from ..graph.conversation_writes import events_of
from ..runtime.call import Reading
from ..runtime.draft import Draft
from ..runtime.results import Item, excerpt
from ..sessions.lessons import DESCRIPTION_CHARS_MAX

TEXTS_MAX = 20


class Wording(Item, kw_only=True):
    id: str
    kind: Literal["note", "rule", "observation", "description"]
    text: str


def wordings(reading: Reading, seqs: range) -> list[Wording]:
    """A fact with no description is offered only where the commit has no other text."""
    ids = dict.fromkeys(
        event.id
        for event in events_of(reading, seqs)
        if not isinstance(event, events.EntityMentioned) or event.description
    )
    found = [each for id in ids for each in _wording(reading.state, id)]
    return ([each for each in found if each.text] or found)[:TEXTS_MAX]


def _wording(state: State, id: Id) -> Iterator[Wording]:
    graph = state.graph
    if note := graph.note(id):
        yield Wording(id=id, kind="note", text=note.text)
    elif entry := state.sessions.entry(id):
        yield Wording(id=id, kind="rule", text=entry.content)
    elif observation := graph.observation(id):
        yield Wording(id=id, kind="observation", text=observation.text)
    elif edge := graph.edge(id):
        yield Wording(id=id, kind="description", text=edge.fact.description)
    elif (entity := graph.entity(id)) and entity.description and entity.type != LESSON:
        yield Wording(id=id, kind="description", text=entity.description)


def reword(draft: Draft, id: Id, text: str) -> None:
    graph = draft.graph
    if not (old := next(_wording(draft.state, id), None)):
        raise NotFound(f"{quoted(id)} has been forgotten; `mnemolog remember` stores it anew")
    if old.text == text:
        return
    if note := graph.note(id):
        about = filter(None, map(graph.entity, graph.entities_of(note)))
        titles = [each for each in about if each.type == LESSON and each.name == note.summary]
        outdated = note.summary and not titles  # it sums up the old text
        draft.emit(events.NoteRevised(id=id, text=text, summary="" if outdated else None))
        for title in titles:
            opening = excerpt(text, DESCRIPTION_CHARS_MAX)
            draft.emit(events.EntityMentioned(id=title.id, description=opening))
    elif entry := draft.sessions.entry(id):
        draft.emit(events.ContextRetired(id=id))
        draft.emit(
            events.ContextAdded(
                id=draft.new_id(),
                session=entry.session,
                section=entry.section,
                content=text,
                confidence=entry.confidence,
            )
        )
    elif observation := graph.observation(id):
        _replace_observation(draft, id, observation.entity, text)
    elif edge := graph.edge(id):
        draft.emit(events.FactReinforced(id=edge.fact.id, description=text))
    elif entity := graph.entity(id):
        draft.emit(events.EntityMentioned(id=entity.id, description=text))


def _replace_observation(draft: Draft, old: Id, entity: Id, text: str) -> None:
    """No event revises an observation, so a new one takes over its cues and its evidence."""
    graph = draft.graph
    cues, evidence = [*graph.cues(old)], [*graph.evidence(old)]
    draft.emit(events.ObservationForgotten(id=old))
    if any(graph.observations_saying(entity, text)):
        return
    new = draft.emit(events.ObservationAdded(id=draft.new_id(), entity=entity, text=text))
    for cue in reversed(cues):
        draft.emit(events.CueAdded(id=draft.new_id(), memory=new, kind=cue.kind, text=cue.text))
    for each in reversed(evidence):
        draft.emit(
            events.EvidenceAdded(
                id=draft.new_id(), memory=new, text=each.text, digests=each.digests
            )
        )
