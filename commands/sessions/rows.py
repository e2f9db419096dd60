"""Results show sessions, context entries and lessons as these rows."""

from collections.abc import Iterator
from itertools import islice

from ...ledger.clock import iso_of
from ...ledger.errors import NotFound, quoted
from ...ledger.events import Micros, Outcome, Section, SessionStarted
from ...projections.graph import rows
from ...projections.graph.rows import Lesson
from ...projections.sessions import ContextEntry, Session, Sessions
from ...projections.state import State
from ..graph.flags import entry_flags, lesson_flags
from ..graph.lookup import SUGGESTED_FROM_MAX, clean_name
from ..runtime.arguments import nearest
from ..runtime.dataset_view import DatasetView
from ..runtime.draft import Draft
from ..runtime.results import Item, Scored


class SessionRow(Item, kw_only=True):
    id: str
    started_at: str
    ended_at: str | None
    distilled_at: str | None
    outcome: Outcome | None
    turns: int | None = None
    key: str | None = None
    """As an upkeep candidate."""

    def remembered(self, state: State) -> bool:
        return state.sessions.session_keyed(self.id) is not None


class EntryRow(Scored, kw_only=True):
    id: int
    session_id: str
    section: Section
    content: str
    confidence: float
    created_at: str
    retired_at: str | None
    flags: list[str] = []  # noqa: RUF012

    def remembered(self, state: State) -> bool:
        entry = state.sessions.entry_numbered(self.id)
        return entry is not None and not entry.retired_at


class LessonRow(Scored, kw_only=True):
    id: str
    session_id: str | None
    title: str
    text: str
    evidence: str | None
    accepted_at: str
    entity_id: str
    chunk_id: str
    flags: list[str] = []  # noqa: RUF012

    def remembered(self, state: State) -> bool:
        return lesson_row(state, self.dataset, state.graph.row(self.id, Lesson)) is not None


def _iso(at: Micros | None) -> str | None:
    return None if at is None else iso_of(at)


def is_distilled(state: State, session: Session) -> bool:
    """Whether lessons have been published since its last turn."""
    last = next(state.sessions.turns(session.id), None)
    return session.distilled_seq > (last.seq if last else 0)


def session_row(
    session: Session, *, turns: int | None = None, key: str | None = None
) -> SessionRow:
    return SessionRow(
        id=session.key,
        started_at=iso_of(session.created_at),
        ended_at=_iso(session.ended_at),
        distilled_at=_iso(session.distilled_at),
        outcome=session.outcome,
        turns=turns,
        key=key,
    )


def entry_row(view: DatasetView, entry: ContextEntry) -> EntryRow:
    session = view.sessions.row(entry.session, Session)
    assert session is not None
    return EntryRow(
        dataset=view.dataset,
        id=entry.seq,
        session_id=session.key,
        section=entry.section,
        content=entry.content,
        confidence=entry.confidence,
        created_at=iso_of(entry.created_at),
        retired_at=_iso(entry.retired_at),
        flags=entry_flags(view, entry),
    )


def lesson_row(state: State, dataset: str, lesson: Lesson | None) -> LessonRow | None:
    """`None` once its title or its text has been forgotten."""
    entity = lesson and state.graph.entity(lesson.entity)
    note = lesson and state.graph.note(lesson.note)
    if not (lesson and entity and note):
        return None
    return LessonRow(
        dataset=dataset,
        id=lesson.id,
        session_id=lesson.session,
        title=entity.name,
        text=note.text,
        evidence=lesson.evidence,
        accepted_at=iso_of(lesson.created_at),
        entity_id=entity.id,
        chunk_id=f"{note.id}.0",
    )


def lessons(state: State, dataset: str) -> Iterator[LessonRow]:
    """Newest first."""
    stored = state.graph.rows(Lesson, rows.ALL_LESSONS)
    return filter(None, (lesson_row(state, dataset, lesson) for lesson in stored))


def with_flags(view: DatasetView, row: LessonRow) -> LessonRow:
    row.flags = lesson_flags(view, row.entity_id)
    return row


def require_session(sessions: Sessions, given: str) -> Session:
    session = sessions.session_keyed(clean_name(given, "session_id"))
    if session is None:
        hint = nearest(
            given, (each.key for each in islice(sessions.sessions(), SUGGESTED_FROM_MAX))
        )
        raise NotFound(f"there is no session {quoted(given)}; {hint}list_sessions shows them")
    return session


def open_session(draft: Draft, given: str, occurred_at: Micros | None = None) -> Session:
    """The session of that name, started now if it is new."""
    key = clean_name(given, "session_id")
    if draft.sessions.session_keyed(key) is None:
        draft.emit(SessionStarted(id=draft.new_id(), key=key), occurred_at)
    return require_session(draft.sessions, key)
