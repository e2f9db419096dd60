"""What each event does to the graph's rows and indexes."""

from typing import TypeVar

from ...ledger import events
from ...ledger.events import ERASED
from ...ledger.record import Entry
from ..view import View, born
from . import rows
from .chunks import cuts
from .rows import Declaration, Entity, Fact, Note, Override, fold

T = TypeVar("T")


def project(view: View, entry: Entry) -> None:
    match event := entry.event:
        case events.RelationDeclared():
            view.save(Declaration(**born(entry), relation=event.name, per=event.per))
            view.link(event.id, rows.ALL_DECLARATIONS)
        case events.EntityCreated():
            _create_entity(view, entry, event)
        case events.EntityMentioned():
            mentions = view.subject(entry, Entity).mentions + 1
            view.revise(
                entry, Entity, type=event.type, description=event.description, mentions=mentions
            )
        case events.EntityMerged():
            view.revise(entry, Entity, merged_into=event.into)
            view.link(event.id, rows.ENTITIES_MERGED_INTO, event.into)
        case events.EntityForgotten():
            view.revise(entry, Entity, forgotten=True)
        case events.NoteWritten():
            _write_note(view, entry, event)
        case events.NoteRevised():
            _revise_note(view, entry, event)
        case events.NoteForgotten():
            view.revise(entry, Note, forgotten=True)
        case events.FactAsserted():
            _assert_fact(view, entry, event)
        case events.FactReinforced():
            _reinforce_fact(view, entry, event)
        case events.FactSuperseded():
            _revise_fact(view, entry, override=Override(event.by, event.at))
        case events.FactSucceeded():
            _revise_fact(view, entry)
        case events.FactFolded():
            _revise_fact(view, entry, folded=True, folded_into=event.into)
            if event.into:
                view.link(event.id, rows.FACTS_FOLDED_INTO, event.into)
        case events.FactForgotten():
            _revise_fact(view, entry, forgotten=True)
        case _:
            pass


def _create_entity(view: View, entry: Entry, event: events.EntityCreated) -> None:
    view.save(
        Entity(**born(entry), name=event.name, type=event.type, description=event.description)
    )
    view.link(event.id, rows.ALL_ENTITIES)
    if event.name != ERASED:
        view.link(event.id, rows.ENTITIES_BY_NAME, fold(event.name))


def _write_note(view: View, entry: Entry, event: events.NoteWritten) -> None:
    view.save(
        Note(
            **born(entry),
            text=event.text,
            cuts=cuts(event.text),
            key=event.key,
            summary=event.summary,
            source=event.source,
            metadata=event.metadata,
            entities=event.entities,
        )
    )
    view.link(event.id, rows.ALL_NOTES)
    if event.key not in (None, ERASED):
        view.link(event.id, rows.NOTES_BY_KEY, event.key)
    _link_note(view, event)


def _revise_note(view: View, entry: Entry, event: events.NoteRevised) -> None:
    view.revise(
        entry,
        Note,
        text=event.text,
        cuts=None if event.text is None else cuts(event.text),
        summary=event.summary,
        source=event.source,
        metadata=event.metadata,
        entities=_union(view.subject(entry, Note).entities, event.entities),
    )
    _link_note(view, event)


def _link_note(view: View, event: events.NoteWritten | events.NoteRevised) -> None:
    if event.text not in (None, ERASED):
        view.link(event.id, rows.NOTES_BY_TEXT, event.text)
    for entity in event.entities:
        view.link(event.id, rows.NOTES_BY_ENTITY, entity)


def _assert_fact(view: View, entry: Entry, event: events.FactAsserted) -> None:
    view.save(
        Fact(
            **born(entry),
            source=event.source,
            relation=event.relation,
            target=event.target,
            description=event.description or "",
            evidence=event.evidence,
            notes=event.notes,
            valid_from=event.valid_from,
            valid_to=event.valid_to,
            stated_at=entry.occurred_at,
        )
    )
    view.link(event.id, rows.ALL_FACTS)
    view.link(event.id, rows.FACTS_BY_TRIPLE, event.source, event.relation, event.target)
    view.link(event.id, rows.FACTS_BY_SIDE["source"], event.source, event.relation)
    view.link(event.id, rows.FACTS_BY_SIDE["target"], event.target, event.relation)
    view.link(event.id, rows.FACTS_BY_RELATION, event.relation)
    for node in (event.source, event.target):
        view.link(event.id, rows.FACTS_BY_NODE, node)
    for note in event.notes:
        view.link(event.id, rows.FACTS_BY_NOTE, note)


def _reinforce_fact(view: View, entry: Entry, event: events.FactReinforced) -> None:
    fact = view.subject(entry, Fact)
    _revise_fact(
        view,
        entry,
        description=event.description,
        evidence=_union(fact.evidence, event.evidence),
        notes=_union(fact.notes, event.notes),
        valid_to=event.valid_to,
        stated_at=entry.occurred_at,
    )
    for note in event.notes:
        if note not in fact.notes:
            view.link(event.id, rows.FACTS_BY_NOTE, note)


def _revise_fact(view: View, entry: Entry, **changes: object) -> None:
    fact = view.revise(entry, Fact, **changes)
    for node in (fact.source, fact.target):
        view.link(fact.id, rows.LATER_EVENTS_BY_NODE, node)


def _union(old: tuple[T, ...], new: tuple[T, ...]) -> tuple[T, ...]:
    """Each item once, and the latest last."""
    return (*(item for item in old if item not in new), *dict.fromkeys(new))
