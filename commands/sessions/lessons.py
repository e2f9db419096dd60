"""The `publish_lessons` operation keeps what a session taught, for later ones."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from ...ledger.clock import moment_at
from ...ledger.errors import Conflict, InvalidInput, MnemologError, quoted, with_article
from ...ledger.events import (
    Event,
    FactAsserted,
    FactReinforced,
    Id,
    LessonPublished,
    NoteForgotten,
    NoteWritten,
    SessionDistilled,
    SessionStarted,
)
from ...ledger.record import random_id
from ...projections.graph import rows
from ...projections.graph.name_keys import fold
from ...projections.graph.rows import LESSON, Lesson
from ..graph.assertions import Repeats, check_copies, state_entity, state_fact, state_note
from ..graph.lookup import clean_name, find_entity, find_named, made_up, require_entity
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.operation import Name, Write
from ..runtime.repair import repairing
from ..runtime.results import DatasetResult, Item, excerpt
from ..transcripts.undistilled import has_transcript, mark_distilled
from .rows import is_distilled, require_session

DESCRIPTION_CHARS_MAX = 200


class LessonInput(Struct, frozen=True):
    title: Name
    text: str
    evidence: str | None = None
    applies_to: Sequence[Name] | None = None
    entity_types: (
        Annotated[dict[str, str], Meta(description="Name to type, for new ones")] | None
    ) = None


class PublishedLesson(Item, kw_only=True):
    id: str
    title: str
    entity_id: str
    applies_to: list[str]


class Published(DatasetResult, kw_only=True):
    published: list[PublishedLesson]


class PublishLessons(Write[Published], frozen=True, kw_only=True):
    """Keep lessons, and mark their session distilled. A known title replaces that lesson."""

    tool = "publish_lessons"

    lessons: Sequence[LessonInput]
    session_id: Name | None = None

    def evidence_pointers(self) -> list[str]:
        return [each.evidence.strip() for each in self.lessons if each.evidence and each.applies_to]

    def run(self, call: Call) -> Published:
        """The id may name a session, a transcript or both. The transcript is in another dataset,
        and is marked last: a crash in between lists it again, and loses no lesson."""
        id = self.session_id and clean_name(self.session_id, "session_id")
        if not (id and _transcribed(call, id)):
            return super().run(call)
        result = call.write(
            self.dataset, lambda draft: self._decide(draft, id), self.evidence_pointers()
        )
        try:
            repairing(call, lambda: mark_distilled(call, id))
        except MnemologError as error:
            result.warnings.append(f"the transcript is not marked as distilled: {error}")
        return result

    def stand_ins(self) -> list[Event]:
        titles = {fold(each.title) for each in self.lessons}
        targets = (name for each in self.lessons for name in each.applies_to or ())
        types = (type for each in self.lessons for type in (each.entity_types or {}).values())
        events = made_up((name for name in targets if fold(name) not in titles), types)
        if self.session_id:
            key = clean_name(self.session_id, "session_id")
            events.append(SessionStarted(id=random_id(), key=key))
        return events

    def decide(self, draft: Draft) -> Published:
        session = require_session(draft.sessions, self.session_id) if self.session_id else None
        if not (self.lessons or session):
            raise InvalidInput("there is nothing to publish; give lessons, or a session to mark")
        return self._decide(draft, session and session.key)

    def _decide(self, draft: Draft, key: str | None) -> Published:
        session = draft.sessions.session_keyed(key) if key else None
        repeats = Repeats()
        published = [_publish(draft, each, key, repeats) for each in self.lessons]
        if session and not is_distilled(draft.state, session):
            draft.emit(SessionDistilled(id=session.id))
        return Published(dataset=draft.dataset, seq=draft.seq, published=published)


def _transcribed(call: Call, session_id: str) -> bool:
    try:
        return has_transcript(call, session_id)
    except MnemologError:  # `maintain` warns of it, and a session's lessons need not wait
        return False


def _publish(
    draft: Draft, lesson: LessonInput, session: str | None, repeats: Repeats
) -> PublishedLesson:
    graph, title, text = draft.graph, clean_name(lesson.title, "a title"), lesson.text.strip()
    if not text:
        raise InvalidInput(f"the lesson {quoted(title)} has no text; say what was learned")
    if (other := find_entity(graph, title)) and other.type != LESSON:
        raise Conflict(
            f"{quoted(title)} names {with_article(other.type)}; "
            "give the lesson a title that states it"
        )
    entity = state_entity(draft, title, LESSON, excerpt(text, DESCRIPTION_CHARS_MAX)).id
    repeats.count(entity, title)
    for merged in graph.absorbed(entity):  # its lesson has gone by this title since the merge
        twin = graph.first(Lesson, rows.LESSONS_BY_ENTITY, merged.id)
        if twin and (replaced := graph.note(twin.note)):
            draft.warn(f"this also replaces the merged lesson {quoted(replaced.text, 200)}")
            draft.emit(NoteForgotten(id=twin.note))
    known = graph.first(Lesson, rows.LESSONS_BY_ENTITY, entity)
    written = NoteWritten(
        id=draft.new_id(),
        text=text,
        summary=title,
        source=session and f"session:{session}",
        session=session,
        entities=(entity,),
    )
    note = state_note(draft, written, known and graph.note(known.note))
    id, evidence = known.id if known else draft.new_id(), (lesson.evidence or "").strip() or None
    if known is None or note.changed or known.evidence != evidence:
        draft.emit(
            LessonPublished(id=id, entity=entity, note=note.id, evidence=evidence, session=session)
        )
    targets = _apply(draft, entity, lesson, evidence)
    return PublishedLesson(id=id, title=title, entity_id=entity, applies_to=targets)


def _apply(draft: Draft, entity: Id, lesson: LessonInput, evidence: str | None) -> list[str]:
    """A list replaces what the lesson applied to until now. With none, that stays as it is."""
    links = list(filter(draft.holds, draft.graph.edges_sharing("source", entity, "applies_to")))
    if lesson.applies_to is None:
        return [link.target.name for link in reversed(links)]
    check_copies(evidence or "", len(lesson.applies_to))
    types = {fold(name): type for name, type in (lesson.entity_types or {}).items()}
    targets = dict(_target(draft, name, types) for name in lesson.applies_to)
    for dropped in (link for link in links if link.target.id not in targets):
        draft.emit(FactReinforced(id=dropped.fact.id, valid_to=moment_at(draft.now)))
    for row in (row for id, (row, _) in targets.items() if id != entity):
        link = FactAsserted(
            id=draft.new_id(),
            source=entity,
            relation="applies_to",
            target=row,
            evidence=(evidence,) if evidence else (),
        )
        state_fact(draft, link)
    return [name for _, name in targets.values()]


def _target(draft: Draft, name: str, types: dict[str, str]) -> tuple[Id, tuple[Id, str]]:
    """The entity's id, with the row that bears the given name and the entity's own name."""
    if type := types.get(fold(name)):
        state_entity(draft, name, type)
    entity = require_entity(draft.graph, name, "if it is new, give its type in entity_types")
    return entity.id, ((find_named(draft.graph, name) or entity).id, entity.name)
