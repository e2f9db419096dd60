"""The projector applies each event to the graph's rows and indexes."""

from typing import Any

from msgspec import structs

from ...ledger import events
from ...ledger.events import ERASED
from ...ledger.record import Entry
from ..cues import Cue, link_cited_files, link_implied_cues, link_stated_cue
from ..tables.row import Row, born, with_texts
from ..tables.versioned_view import View
from . import rows
from .chunks import cuts
from .name_keys import fold, sketches
from .rows import Entity, Fact, Note, Observation, Override
from .support import NotePage, Page, Support, wording
from .terms import restamped


def project(view: View, entry: Entry) -> None:
    match event := entry.event:
        case events.RelationDeclared():
            _set(view, entry, rows.Declaration, rows.ALL_DECLARATIONS)
        case events.OntologyImported():
            _set(view, entry, rows.OntologySource, rows.ALL_ONTOLOGIES)
        case events.TypeDefined():
            _set(view, entry, rows.CustomType, rows.ALL_TYPES)
            for name in (event.name, *event.aliases):
                view.link(event.id, rows.TYPES_BY_NAME, fold(name))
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
        case events.MergeUsed():
            pass  # undo and erasure read it from the log
        case events.EntityForgotten():
            view.revise(entry, Entity, forgotten=True)
        case events.EntityRated():
            view.revise(entry, Entity, weight=view.subject(entry, Entity).weight + event.change)
        case events.ObservationAdded():
            _set(view, entry, Observation, rows.OBSERVATIONS_BY_ENTITY, event.entity)
            view.link(event.id, rows.OBSERVATIONS_BY_TEXT, event.entity, event.text)
            view.link(event.id, rows.ALL_OBSERVATIONS)
            link_implied_cues(view, event.id, event.text, _name(view, event.entity))
        case events.ObservationForgotten() | events.ObservationFolded():
            into = event.into if isinstance(event, events.ObservationFolded) else None
            observation = view.revise(entry, Observation, forgotten=True, folded_into=into)
            view.link(event.id, rows.LATER_EVENTS_BY_NODE, observation.entity)
            if into:
                view.link(event.id, rows.FOLDED_INTO, into)
        case events.NoteWritten():
            _write_note(view, entry, event)
        case events.NoteRevised():
            _revise_note(view, entry, event)
        case events.NoteForgotten():
            view.revise(entry, Note, forgotten=True)
        case events.EvidenceAdded():
            _set(view, entry, rows.Evidence, rows.EVIDENCE_BY_MEMORY, event.memory)
            view.link(event.memory, rows.ALL_EVIDENCE)
            link_implied_cues(view, event.memory, event.text)
            link_cited_files(view, event.memory, event.digests)
        case events.CueAdded():
            _set(view, entry, rows.StatedCue, rows.CUES_BY_MEMORY, event.memory)
            link_stated_cue(view, event.id, Cue(event.kind, event.text))
        case events.CueRemoved():
            view.revise(entry, rows.StatedCue, forgotten=True)
        case events.FactAsserted():
            _assert_fact(view, entry, event)
        case events.FactReinforced():
            _reinforce_fact(view, entry, event)
        case events.FactSuperseded():
            _revise_fact(view, entry, override=Override(event.by, event.at))
            view.link(event.id, rows.FACTS_BY_SUCCESSOR, event.by)
        case events.FactRestored():
            _reset_fact(view, entry, override=None)
        case events.FactRedated():
            _reset_fact(view, entry, **structs.asdict(event))
        case events.FactRestamped():
            view.save(restamped(_revise_fact(view, entry), entry.occurred_at))
        case events.TermBackdated():
            _revise_fact(view, entry, backdated=(event.until, event.stated_at))
        case events.TermKept():
            fact = _revise_fact(view, entry, kept=True)
            view.link(fact.id, rows.KEPT_TERMS_BY_SIDE["source"], fact.source, fact.relation)
            view.link(fact.id, rows.KEPT_TERMS_BY_SIDE["target"], fact.target, fact.relation)
        case events.FactSucceeded():
            _revise_fact(view, entry)
        case events.FactFolded():
            _revise_fact(view, entry, folded=True, folded_into=event.into)
            if event.into:
                view.link(event.id, rows.FOLDED_INTO, event.into)
        case events.FactForgotten():
            _revise_fact(view, entry, forgotten=True)
        case events.ContradictionMarked():
            _set(view, entry, rows.Contradiction, rows.ALL_CONTRADICTIONS)
            for fact in (event.first, event.second):
                view.link(event.id, rows.CONTRADICTIONS_BY_FACT, fact)
        case events.CandidateDismissed():
            _set(view, entry, rows.Dismissal, rows.ALL_DISMISSALS)
            view.link(event.id, rows.DISMISSALS_BY_KEY, event.key)
        case events.BucketSummarized():
            _set(view, entry, rows.Summary, rows.ALL_SUMMARIES)
        case events.LessonPublished():
            _set(view, entry, rows.Lesson, rows.ALL_LESSONS)
            view.link(event.id, rows.LESSONS_BY_ENTITY, event.entity)
            link_implied_cues(view, event.note, event.evidence)
        case events.FileSeen():
            _set(view, entry, rows.FileVersion, rows.ALL_FILES)
            view.link(event.id, rows.FILES_BY_MEMORY, event.memory)
            for entity in event.created:
                view.link(event.id, rows.FILES_BY_CREATED, entity)
            _link_file(view, view.subject(entry, rows.FileVersion))
        case events.FileCommitted():
            git = {"commit": event.commit, "author": event.author}
            _link_file(view, view.revise(entry, rows.FileVersion, **git))
        case events.FileRetired():
            _link_file(view, view.revise(entry, rows.FileVersion, retired=True))
        case events.CheckoutSeen():
            _see_checkout(view, entry, event)
        case events.CommitUndone():
            _set(view, entry, rows.Undoing, rows.COMMITS_UNDONE, str(event.commit))
        case events.ItemsImported():
            _note_import(view, entry, event)
        case events.TextsMasked() if row := view.row(event.id, Row):
            _mask(view, with_texts(row, event), event)
        case _:
            pass


def link_reversal(view: View, row: Row | None) -> None:
    """So that an entity's history shows that something about it was undone."""
    match row:
        case Fact():
            nodes = (row.source, row.target)
        case Observation():
            nodes = (row.entity,)
        case _:
            return
    for node in nodes:
        view.link(row.id, rows.LATER_EVENTS_BY_NODE, node)


def _set(view: View, entry: Entry, kind: type[Row], index: bytes, *key: str) -> None:
    """For a row that is its event, field for field."""
    view.save(kind(**born(entry) | structs.asdict(entry.event)))
    view.link(entry.event.id, index, *key)


def _link_file(view: View, file: rows.FileVersion) -> None:
    view.link(file.id, rows.FILE_EVENTS)
    for id in (*file.subjects, *file.originals, *file.entities):
        view.link(file.id, rows.FILES_BY_SUBJECT, id)


def _see_checkout(view: View, entry: Entry, event: events.CheckoutSeen) -> None:
    _set(view, entry, rows.CheckoutState, rows.ALL_CHECKOUTS)
    view.link(event.id, rows.FILE_EVENTS)
    for file in filter(None, (view.row(id, rows.FileVersion) for id in event.removed)):
        for id in (*file.subjects, *file.entities):
            view.link(event.id, rows.REMOVALS_BY_SUBJECT, id)


def _note_import(view: View, entry: Entry, event: events.ItemsImported) -> None:
    view.save(rows.ImportReceipt(**born(entry)))
    if ERASED in event.digests:
        view.link(event.id, rows.ERASED_IMPORTS_BY_KIND, event.kind)
    for digest, subject in zip(event.digests, event.subjects, strict=True):
        if digest != ERASED:
            view.link(event.id, rows.IMPORTS_BY_DIGEST, digest)
            view.link(subject, rows.SUBJECTS_BY_DIGEST, digest)


def _mask(view: View, row: Row, event: events.TextsMasked) -> None:
    """Saves a row that has its masked texts, with what is derived from them."""
    match row:
        case Entity() if "name" in event.fields:
            _link_name(view, row.id, row.name)
        case Observation():
            view.link(row.id, rows.OBSERVATIONS_BY_TEXT, row.entity, row.text)
        case Note():
            row = structs.replace(row, cuts=cuts(row.text))
            view.link(row.id, rows.NOTES_BY_TEXT, row.text)
            if row.key and "key" in event.fields:
                view.link(row.id, rows.NOTES_BY_KEY, row.key)
        case Fact() if "evidence" in event.fields:
            texts = zip(event.fields, event.texts, strict=True)
            more = Support(tuple(text for name, text in texts if name == "evidence"))
            page = structs.replace(row.page, items=structs.replace(row.page.items, evidence=()))
            row = structs.replace(row, page=page.with_more(more, view.seq))
        case _:
            pass
    view.save(row)
    link_implied_cues(view, row.id, *event.texts)


def _create_entity(view: View, entry: Entry, event: events.EntityCreated) -> None:
    view.save(
        Entity(**born(entry), name=event.name, type=event.type, description=event.description)
    )
    view.link(event.id, rows.ALL_ENTITIES)
    _link_name(view, event.id, event.name)


def _link_name(view: View, id: events.Id, name: str) -> None:
    if name != ERASED:
        view.link(id, rows.ENTITIES_BY_NAME, fold(name))
        for sketch in sketches(name):
            view.link(id, rows.ENTITIES_BY_SKETCH, sketch)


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
            page=NotePage(event.entities),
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
        reworded_at=None if event.text is None else entry.occurred_at,
        summary=event.summary,
        source=event.source,
        metadata=event.metadata,
        page=view.subject(entry, Note).page.with_more(event.entities, entry.seq),
    )
    _link_note(view, event)


def _link_note(view: View, event: events.NoteWritten | events.NoteRevised) -> None:
    if event.text not in (None, ERASED):
        view.link(event.id, rows.NOTES_BY_TEXT, event.text)
    for entity in event.entities:
        view.link(event.id, rows.NOTES_BY_ENTITY, entity)
    link_implied_cues(view, event.id, event.text, event.summary, event.source)


def _assert_fact(view: View, entry: Entry, event: events.FactAsserted) -> None:
    view.save(
        Fact(
            **born(entry),
            source=event.source,
            relation=event.relation,
            target=event.target,
            description=event.description or "",
            page=Page(Support(event.evidence, event.digests, event.notes)),
            valid_from=event.valid_from,
            **_details(event),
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
    _link_statement(view, event, _name(view, event.source), _name(view, event.target))


def _reinforce_fact(view: View, entry: Entry, event: events.FactReinforced) -> None:
    fact = view.subject(entry, Fact)
    page, earlier = fact.page, ()
    if event.description is not None and not isinstance(event, events.FactElaborated):
        page = page.undescribed()
    elif event.description and wording(fact.description) not in ("", wording(event.description)):
        earlier = (fact.description,)
    more = Support(event.evidence, event.digests, event.notes, earlier)
    _revise_fact(
        view,
        entry,
        description=event.description,
        page=page.with_more(more, entry.seq),
        **_details(event),
        stated_at=entry.occurred_at,
    )
    _link_statement(view, event)


def _link_statement(view: View, event: events.FactStated, *names: str | None) -> None:
    for note in event.notes:
        view.link(event.id, rows.FACTS_BY_NOTE, note)
    said = (event.description, event.condition, event.advice, event.pitfall)
    link_implied_cues(view, event.id, *names, *said, *event.evidence)
    link_cited_files(view, event.id, event.digests)


def _name(view: View, id: events.Id) -> str | None:
    entity = view.row(id, Entity)
    return entity.name if entity else None


def _details(event: events.FactStated) -> dict[str, Any]:
    names = ("valid_to", "confidence", "strength", "metadata", "condition", "advice", "pitfall")
    return {name: getattr(event, name) for name in names}


def _revise_fact(view: View, entry: Entry, **changes: object) -> Fact:
    fact = view.revise(entry, Fact, **changes)
    for node in (fact.source, fact.target):
        view.link(fact.id, rows.LATER_EVENTS_BY_NODE, node)
    return fact


def _reset_fact(view: View, entry: Entry, **fields: object) -> None:
    """Here, unlike in a revision, `None` clears a field."""
    view.save(structs.replace(_revise_fact(view, entry), **fields))
