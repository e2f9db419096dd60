"""These steps import memoose's chunks as notes, and its lessons."""

from collections import defaultdict
from functools import partial

from ....ledger.events import Id, LessonPublished, NoteRevised, NoteWritten
from ....projections.graph import rows
from ....projections.graph.name_keys import fold
from ..plan import Skip, Stage
from .forgotten import REPEATS_FORGOTTEN
from .store import DANGLING, GONE_HERE, MemooseStore, entity_of
from .tables import Chunk, ChunkLink, Entity, Lesson


def plan_notes(store: MemooseStore) -> None:
    linked, forgotten = defaultdict[str, list[Entity]](list), store.forgotten
    for link in store.rows(ChunkLink):
        if (entity := store.entity(link.entity_id)) and link.chunk_id in store.chunks:
            linked[link.chunk_id].append(entity)
        else:
            store.plan.skip(DANGLING, link.where)
    withdrawn = {row.chunk_id for row in store.lessons if _title_of(store, row) is None}
    for row in store.chunks.values():
        text = f"{row.text}\n{row.summary or ''}"
        repeats = row.id not in store.lesson_chunks and forgotten.drawn_from(text, row.created_at)
        if repeats or row.id in withdrawn:
            store.plan.skip(REPEATS_FORGOTTEN, row.where)
        else:
            key = ("note", row.cells(), sorted(entity.id for entity in linked[row.id]))
            store.plan.add("notes", row.where, key, partial(_write, row, linked[row.id]), row.ref)


def _write(row: Chunk, linked: list[Entity], stage: Stage) -> Id:
    draft, earlier = stage.draft, stage.subject(row.ref)
    imported = (each for each in linked if stage.subject(each.ref))
    entities = tuple(dict.fromkeys(entity_of(stage, each).id for each in imported))
    summary, source = row.summary or None, row.source or None
    known = draft.graph.note(earlier) if earlier else draft.graph.note_saying(row.text)
    if known is None:
        if earlier:
            raise Skip(GONE_HERE)
        event = NoteWritten(
            id=draft.new_id(), text=row.text, summary=summary, source=source, entities=entities
        )
        return draft.emit(event, row.created_at)
    about = set(draft.graph.entities_of(known))
    revision = NoteRevised(
        id=known.id,
        summary=None if known.summary else summary,
        source=None if known.source else source,
        entities=tuple(id for id in entities if id not in about),
    )
    if revision != NoteRevised(id=known.id):
        draft.emit(revision, row.created_at)
    return known.id


def plan_lessons(store: MemooseStore) -> None:
    for row in sorted(store.lessons, key=lambda row: row.accepted_at):
        if entity := _title_of(store, row):
            key = ("lesson", row.cells())
            store.plan.add("lessons", row.where, key, partial(_publish, store, row, entity))
        else:  # memoose goes on serving a lesson whose entity was forgotten
            store.plan.skip(DANGLING, row.where)


def _title_of(store: MemooseStore, row: Lesson) -> Entity | None:
    if row.entity_id:
        return store.entity(row.entity_id)
    return next((e for e in store.entities.values() if fold(e.name) == fold(row.title)), None)


def _publish(store: MemooseStore, row: Lesson, title: Entity, stage: Stage) -> Id:
    draft, graph, entity = stage.draft, stage.draft.graph, entity_of(stage, title)
    known = graph.first(rows.Lesson, rows.LESSONS_BY_ENTITY, entity.id)
    if known and known.created_at > row.accepted_at:
        raise Skip("the dataset has a newer lesson of that title", row.title)
    source = store.sessions.get(row.session_id or "")
    session = draft.sessions.session(stage.subject(source.ref) or "") if source else None
    note = graph.note_saying(row.text)
    written = NoteWritten(id=draft.new_id(), text=row.text, entities=(entity.id,))
    event = LessonPublished(
        id=known.id if known else draft.new_id(),
        entity=entity.id,
        note=note.id if note else draft.emit(written, row.accepted_at),
        evidence=row.evidence or None,
        session=session.key if session else None,
    )
    return draft.emit(event, row.accepted_at)
