"""These steps import sessions, and make the outcomes of each transition match memoose's counters.

We keep no counter, and count the sessions that took the way. Where the store counts more than
its sessions show, since some were forgotten, a stand-in of two turns carries each missing one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count
from typing import TypeVar, get_args

from ....ledger import events
from ....ledger.events import Id, Micros, Outcome
from ....projections.graph.rows import CONTRADICTS, PROCEDURE, Edge
from ....projections.sessions import Session, Sessions
from ...graph.step_outcomes import outcomes_from
from ...runtime.draft import Draft
from ..plan import Skip, Stage
from . import tables
from .store import DANGLING, GONE_HERE, MemooseStore, edge_of, subject_of
from .tables import Relation

M = TypeVar("M", tables.Turn, tables.ContextEntry)

STAND_INS_MAX = 1_000
"""For one outcome of one transition."""
_OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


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


def plan_outcomes(store: MemooseStore) -> None:
    repeats = _repeats(store)
    ways: dict[tuple[str, str], tuple[Relation, Counter[Outcome]]] = {}
    for row in store.relations.values():
        ends = (store.entity(row.source_id), store.entity(row.target_id))
        if row.name == CONTRADICTS or not all(end and end.type == PROCEDURE for end in ends):
            continue
        if repeats[row.id]:
            store.plan.change("a session that was ended again counts once", row.where)
        counted = Counter[Outcome]({o: getattr(row, o) - repeats[row.id][o] for o in _OUTCOMES})
        _, most = ways.setdefault((row.source_id, row.target_id), (row, Counter()))
        most |= counted  # one move counted for every relation between the two steps
    for row, counted in ways.values():
        key = ("outcomes", *row.ref, dict(counted))
        store.plan.add("", row.where, key, partial(_make_up, row, counted))


def _repeats(store: MemooseStore) -> dict[str, Counter[str]]:
    """For each relation, what its counters hold beyond each session's last outcome."""
    found, last = defaultdict[str, Counter[str]](Counter), dict[tuple[str, str], str]()
    for row in store.actions["traverse"]:
        taken = (row.ref_id, row.said("session_id"))
        if taken in last:
            found[row.ref_id][last[taken]] += 1
        last[taken] = row.said("outcome")
    return found


def _make_up(row: Relation, wanted: Counter[Outcome], stage: Stage) -> None:
    draft, edge = stage.draft, edge_of(stage, row)
    shown = outcomes_from(draft.state, edge.source.id).get(edge.target.id, Counter[Outcome]())
    way = f"{edge.source.name} > {edge.target.name}"
    if shown - wanted:
        stage.change("more sessions took a transition than the store counts", way)
    for outcome, missing in (wanted - shown).items():
        if missing > STAND_INS_MAX:
            stage.change(f"outcomes with no session are counted up to {STAND_INS_MAX:,}", way)
        stage.change("an outcome whose session is gone gets a stand-in", f"{way}, {outcome}")
        for _ in range(min(missing, STAND_INS_MAX)):
            _stand_in(draft, edge, outcome)


def _stand_in(draft: Draft, edge: Edge, outcome: Outcome) -> None:
    id, at = draft.new_id(), edge.fact.created_at
    draft.emit(events.SessionStarted(id=id, key=f"outcome-{id}"), at)
    for place, step in enumerate((edge.source, edge.target)):
        turn = events.TurnAdded(
            id=draft.new_id(),
            session=id,
            place=place,
            role="system",
            text="Stands in for an imported outcome.",
            position=step.id,
        )
        draft.emit(turn, at)
    draft.emit(events.SessionEnded(id=id, outcome=outcome), at)
    draft.emit(events.SessionDistilled(id=id), at)
