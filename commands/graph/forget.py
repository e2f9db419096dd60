"""The `forget` operation hides a memory. History, and an earlier `as_of`, still have it."""

import shlex
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct

from ...ledger import events
from ...ledger.errors import InvalidInput, NotFound, quoted
from ...ledger.events import Id
from ...projections.graph.reads import Graph
from ...projections.graph.rows import NOTES_BY_KEY, Entity, Fact, Lesson, Note, Observation
from ...projections.sessions import STANDING_SECTIONS, ContextEntry
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.operation import Name, Write
from ..runtime.results import DatasetResult
from .conversation_writes import commits_of, events_of, is_remembered, statements
from .ids import identified, whole_id
from .lookup import clean_name, find_entity, require_edge, require_entity
from .terms import RestoredFact, forget_facts

NOTES_NAMED_MAX = 10
_IDS = "`list` and `recall` give the ids"


class Forgotten(DatasetResult, kw_only=True):
    deleted: bool
    """False if it had been forgotten before."""
    entities_deleted: int
    relations_deleted: int
    restored: list[RestoredFact] = []  # noqa: RUF012
    """Facts that hold again, since what had superseded them is gone."""


class Forget(Write[Forgotten], frozen=True, kw_only=True):
    """Hide one memory, entity or session, or the whole dataset. History keeps it. If a fact has
    merely changed, supersede it."""

    tool = "forget"
    destructive = True

    entity: Name | None = None
    relation_id: Name | None = None
    note: Annotated[Name, Meta(description="Its id or key")] | None = None
    observation_id: Name | None = None
    session_id: Name | None = None
    whole_dataset: bool = False
    id: Annotated[Name, Meta(description="Of any memory")] | None = None

    def run(self, call: Call) -> Forgotten:
        result = super().run(call)
        if self.session_id:
            result.warnings += _left_behind(
                call, result.dataset, clean_name(self.session_id, "session_id")
            )
        return result

    def decide(self, draft: Draft) -> Forgotten:
        targets = (
            self.id,
            self.entity,
            self.relation_id,
            self.note,
            self.observation_id,
            self.session_id,
            self.whole_dataset,
        )
        if sum(map(bool, targets)) != 1:
            raise InvalidInput(
                "forget takes exactly one of id, entity, relation_id, note, observation_id, "
                "session_id and whole_dataset; name one"
            )
        gone = _Gone()
        if self.id:
            gone = _forget_identified(draft, self.id)
        elif self.entity:
            gone = _forget_entity(draft, self.entity)
        elif self.relation_id:
            gone = _forget_fact(draft, whole_id(draft.graph, self.relation_id))
        elif self.note:
            gone = _forget_note(draft, whole_id(draft.graph, self.note))
        elif self.observation_id:
            _forget_observation(draft, whole_id(draft.graph, self.observation_id))
        elif self.session_id:
            _forget_session(draft, clean_name(self.session_id, "session_id"))
        elif not draft.seq:
            draft.warn(f"dataset {draft.dataset} does not exist")
        elif draft.seq > draft.graph.floor:
            gone = _Gone(len(list(draft.graph.entities())), sum(1 for _ in draft.graph.edges()))
            draft.emit(events.DatasetForgotten(id=draft.new_id()))
        return Forgotten(
            dataset=draft.dataset,
            seq=draft.seq,
            deleted=bool(draft.entries),
            entities_deleted=gone.entities,
            relations_deleted=gone.facts,
            restored=gone.restored,
        )


def _left_behind(call: Call, dataset: str, session: str) -> Iterator[str]:
    with call.reading(dataset) as reading:
        made = (
            id
            for seqs in commits_of(reading, session)
            for id in statements(events_of(reading, seqs))
        )
        left = sum(is_remembered(reading.state, id) for id in made)
    if left:
        yield (
            f"the facts, notes and lessons that this session stored stay ({left:,} in all); "
            f"`mnemolog undo --conversation {shlex.quote(session)}` shows them and takes them back"
        )


class _Gone(Struct, frozen=True):
    entities: int = 0
    facts: int = 0
    restored: list[RestoredFact] = []


def _forget_identified(draft: Draft, id: str) -> _Gone:
    match identified(draft.state, id):
        case Fact() as fact:
            return _forget_fact(draft, fact.id)
        case Note() as note:
            return _forget_note(draft, note.id)
        case Observation() as seen:
            _forget_observation(draft, seen.id)
        case ContextEntry() as entry:
            retire_entry(draft, entry)
        case Entity(id=row) | Lesson(entity=row):  # a lesson is the entity of its title
            if entity := draft.graph.entity(row):
                return _forget_known_entity(draft, entity)
        case None:
            is_name = find_entity(draft.graph, id) is not None
            fix = "to forget that entity, give it as `entity` (--entity)" if is_name else _IDS
            raise NotFound(f"no memory has the id {quoted(id)}; {fix}")
    return _Gone()


def retire_entry(draft: Draft, entry: ContextEntry) -> None:
    """A briefing shows one entry for all the sessions that said it, so the next would step in."""
    if entry.retired_at is None:
        standing = entry.section in STANDING_SECTIONS
        rivals = draft.sessions.entries_in([entry.section]) if standing else [entry]
        for each in [rival for rival in rivals if rival.content == entry.content]:
            draft.emit(events.ContextRetired(id=each.id))


def _forget_entity(draft: Draft, name: str) -> _Gone:
    graph = draft.graph
    if find_entity(graph, name) is None and graph.spellings(name):
        return _Gone()
    return _forget_known_entity(draft, require_entity(graph, name))


def _forget_known_entity(draft: Draft, entity: Entity) -> _Gone:
    graph = draft.graph
    edges = list(graph.edges_at(entity.id))
    backing = (id for edge in edges for id in graph.support(edge.fact).notes)
    _warn_of_revised(draft, [*(note.id for note in graph.notes_about(entity.id)), *backing])
    return _Gone(1, len(edges), forget_facts(draft, events.EntityForgotten(id=entity.id), edges))


def _forget_fact(draft: Draft, id: str) -> _Gone:
    if draft.graph.fact(id) and draft.graph.edge(id) is None:
        return _Gone()
    edge = require_edge(draft.graph, id)
    _warn_of_revised(draft, draft.graph.support(edge.fact).notes)
    return _Gone(0, 1, forget_facts(draft, events.FactForgotten(id=edge.fact.id), [edge]))


def _warn_of_revised(draft: Draft, hidden: Iterable[Id]) -> None:
    """A note keeps its links when its text is revised, so it may no longer say what goes."""
    notes = filter(None, map(draft.graph.note, dict.fromkeys(hidden)))
    for note in islice((note for note in notes if note.reworded_at), NOTES_NAMED_MAX):
        draft.warn(
            f"this also hides the note {quoted(note.key or note.id)}, which has been revised "
            "since it was linked; to keep its text, remember it again"
        )


def _forget_note(draft: Draft, name: str) -> _Gone:
    graph = draft.graph
    note = _note_named(graph, name)
    if note is None:
        raise NotFound(f"there is no note {quoted(name)}; `recall` gives each chunk's note_id")
    if note.forgotten:
        return _Gone()
    edges = list(graph.edges_at(note.id))
    return _Gone(0, len(edges), forget_facts(draft, events.NoteForgotten(id=note.id), edges))


def _note_named(graph: Graph, name: str) -> Note | None:
    """By its key, its id or a chunk's id, even if it is hidden or forgotten already."""
    key = clean_name(name, "note")
    ever_keyed = (graph.row(id, Note) for _, id in graph.links(NOTES_BY_KEY, key))
    by_id = graph.row(graph.stand_in(key.partition(".")[0]), Note)
    return graph.note_keyed(key) or by_id or next(ever_keyed, None)


def _forget_observation(draft: Draft, id: str) -> None:
    id = draft.graph.stand_in(id)
    while (row := draft.graph.row(id, Observation)) and row.folded_into:
        id = row.folded_into
    if draft.graph.observation(id):
        draft.emit(events.ObservationForgotten(id=id))
    elif row is None:
        raise NotFound(f"there is no observation {quoted(id)}; `recall` gives each one's id")


def _forget_session(draft: Draft, key: str) -> None:
    session = draft.sessions.session_keyed(key)
    if session:
        draft.emit(events.SessionForgotten(id=session.id))
    elif not draft.sessions.ever_keyed(key):
        raise NotFound(
            f"there is no session {quoted(key)}; `recall` gives each turn's session_id, and "
            "`mnemolog undo --conversation` takes back what a conversation stored"
        )
