"""These steps import sessions, with their turns and context entries."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count
from typing import TypeVar

from ....ledger import events
from ....ledger.events import Id, Micros
from ....projections.sessions import Session, Sessions
from ..plan import Skip, Stage
from . import tables
from .store import DANGLING, GONE_HERE, MemooseStore, subject_of

M = TypeVar("M", tables.Turn, tables.ContextEntry)


def plan_sessions(store: MemooseStore) -> None:
    plan, sessions = store.plan, sorted(store.sessions.values(), key=lambda row: row.started_at)
    for row in sessions:
        plan.add("sessions", row.where, row.ref, partial(_start, row))
    # An outcome speaks only for the steps before it, so the turns after an end must follow it.
    turns = list(_members(store, tables.Turn))
    _plan_turns(store, (each for each in turns if not _after_end(*each)))
    for row in sessions:
        if row.ended_at is not None:
            plan.add("", row.where, (*row.ref, row.ended_at, row.outcome), partial(_end, row))
        if row.distilled_at is not None:
            plan.add("", row.where, (*row.ref, "distilled"), partial(_mark_distilled, row))
    _plan_turns(store, (each for each in turns if _after_end(*each)))
    for session, entry in _members(store, tables.ContextEntry):
        ref = (*session.ref, "entry", entry.id)
        plan.add("context entries", entry.where, ref, partial(_add_entry, session, entry))
        if entry.retired_at is not None:
            plan.add("", entry.where, (*ref, "retired"), partial(_retire, ref, entry.retired_at))


def _free_key(sessions: Sessions, wanted: str) -> str:
    keys = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(key for key in keys if sessions.session_keyed(key) is None)


def _members(store: MemooseStore, model: type[M]) -> Iterator[tuple[tables.Session, M]]:
    for row in store.rows(model):
        if session := store.sessions.get(row.session_id):
            yield session, row
        else:
            store.plan.skip(DANGLING, row.where)


def _after_end(session: tables.Session, turn: tables.Turn) -> bool:
    return session.ended_at is not None and turn.created_at > session.ended_at


def _plan_turns(store: MemooseStore, turns: Iterable[tuple[tables.Session, tables.Turn]]) -> None:
    for session, turn in turns:
        step = store.entity(turn.position)
        if turn.position and step is None:
            store.plan.change("a turn's position is no longer in the store", turn.where)
        key = (*session.ref, "turn", turn.id)
        store.plan.add("turns", turn.where, key, partial(_add_turn, session, turn, step))


def _session_of(stage: Stage, row: tables.Session) -> Session:
    session = stage.draft.sessions.session(subject_of(stage, row.ref))
    if session is None:
        raise Skip(GONE_HERE)
    return session


def _start(row: tables.Session, stage: Stage) -> Id:
    draft = stage.draft
    key = _free_key(draft.sessions, row.id)
    if key != row.id:
        stage.change("a session whose name is taken gets another", f"{row.id} is {key}")
    return draft.emit(events.SessionStarted(id=draft.new_id(), key=key), row.started_at)


def _end(row: tables.Session, stage: Stage) -> Id:
    event = events.SessionEnded(id=_session_of(stage, row).id, outcome=row.outcome)
    return stage.draft.emit(event, row.ended_at)


def _mark_distilled(row: tables.Session, stage: Stage) -> Id:
    event = events.SessionDistilled(id=_session_of(stage, row).id)
    return stage.draft.emit(event, row.distilled_at)


def _add_turn(
    row: tables.Session, turn: tables.Turn, step: tables.Entity | None, stage: Stage
) -> Id:
    draft, session = stage.draft, _session_of(stage, row)
    position = stage.subject(step.ref) if step else None
    if turn.position and position is None:
        position = draft.new_id()  # it names nothing, and keeps its neighbours from being joined
    event = events.TurnAdded(
        id=draft.new_id(),
        session=session.id,
        place=draft.sessions.next_place(session.id),
        role=turn.role,
        text=turn.text,
        position=position,
    )
    return draft.emit(event, turn.created_at)


def _add_entry(row: tables.Session, entry: tables.ContextEntry, stage: Stage) -> Id:
    event = events.ContextAdded(
        id=stage.draft.new_id(),
        session=_session_of(stage, row).id,
        section=entry.section,
        content=entry.content,
        confidence=entry.confidence,
    )
    return stage.draft.emit(event, entry.created_at)


def _retire(ref: tuple[object, ...], at: Micros, stage: Stage) -> Id:
    id = subject_of(stage, ref)
    if stage.draft.sessions.entry(id):
        stage.draft.emit(events.ContextRetired(id=id), at)
    return id
