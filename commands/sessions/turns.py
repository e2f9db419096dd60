"""These operations start a session, add its turns and end it."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, structs

from ...ledger.errors import InvalidInput
from ...ledger.events import Id, Moment, Outcome, Role, SessionEnded, TurnAdded
from ...ledger.record import random_id
from ...projections.sessions import Session
from ..graph.lookup import clean_name, find_named
from ..graph.step_outcomes import moves, trace
from ..runtime.call import Call
from ..runtime.dataset_view import DatasetView
from ..runtime.draft import Draft
from ..runtime.limits import WRITE_REPLY_BYTES_MAX
from ..runtime.omissions import Omissions
from ..runtime.operation import Name, Write
from ..runtime.results import DatasetResult
from ..runtime.workspace import USER_DATASET
from ..times import parse_time
from .procedures import NOTE, TransitionRow, require_step, transitions, ways_on
from .rows import (
    EntryRow,
    LessonRow,
    SessionRow,
    is_distilled,
    open_session,
    require_session,
    session_row,
)
from .standing import Standing, fitted

GOALS_MAX = 10
STANDING_BYTES_MAX = WRITE_REPLY_BYTES_MAX - 2_000


class Started(DatasetResult, kw_only=True):
    session_id: str
    new: bool
    standing_context: list[EntryRow]
    recent_lessons: list[LessonRow]


class SessionStart(Write[Started], frozen=True, kw_only=True):
    """Start or resume a session. Returns the standing rules, preferences and lessons of the
    project and the user."""

    tool = "session_start"

    session_id: Name | None = None

    def run(self, call: Call) -> Started:
        user = self._of_the_user(call)  # first, since nothing may fail after the write
        return call.write(self.dataset, lambda draft: self._start(draft, user))

    def postponed(self, call: Call) -> "tuple[SessionStart, Started]":
        key = clean_name(self.session_id, "session_id") if self.session_id else random_id()[:12]
        user = self._of_the_user(call)
        with call.reading(self.dataset) as reading:
            new = reading.sessions.session_keyed(key) is None
            return structs.replace(self, session_id=key), _started(reading, key, user, new=new)

    def _of_the_user(self, call: Call) -> list[Standing]:
        if call.dataset(self.dataset).name == USER_DATASET:
            return []
        with call.reading(USER_DATASET) as user:
            return [Standing(user, GOALS_MAX)]

    def decide(self, draft: Draft) -> Started:
        return self._start(draft, [])

    def _start(self, draft: Draft, user: list[Standing]) -> Started:
        session = open_session(draft, self.session_id or draft.new_id()[:12])
        return _started(draft, session.key, user, new=bool(draft.entries))


def _started(view: DatasetView, key: str, user: list[Standing], *, new: bool) -> Started:
    entries, lessons, omissions = fitted([Standing(view, GOALS_MAX), *user], STANDING_BYTES_MAX)
    return Started(
        dataset=view.dataset,
        seq=view.seq,
        session_id=key,
        new=new,
        standing_context=entries,
        recent_lessons=lessons,
        warnings=omissions.warnings("recall finds rules and lessons, and session_get shows goals"),
    )


class TurnStored(DatasetResult, kw_only=True):
    session_id: str
    turn_id: int
    position: str | None = None
    guidance: list[TransitionRow] | None = None
    note: str | None = None


class SessionAddTurn(Write[TurnStored], frozen=True, kw_only=True):
    """Add a turn to a session. With a position, it returns guidance on what can follow."""

    tool = "session_add_turn"
    bounded_work = True

    session_id: Name
    role: Role
    text: str
    position: Annotated[Name, Meta(description="The Procedure you are at")] | None = None
    speaker: Name | None = None
    occurred_at: Name | None = None

    def decide(self, draft: Draft) -> TurnStored:
        if not self.text.strip():
            raise InvalidInput("a turn cannot be blank; give its text")
        given = self.occurred_at
        time = parse_time(given, "occurred_at", draft.occurred_at) if given else None
        at = time.period.start if time else None
        session = open_session(draft, self.session_id, at)
        step = require_step(draft.graph, self.position) if self.position else None
        named = find_named(draft.graph, self.position) if self.position else None
        turn = TurnAdded(
            id=draft.new_id(),
            session=session.id,
            place=draft.sessions.next_place(session.id),
            role=self.role,
            text=self.text,
            speaker=(self.speaker or "").strip() or None,
            when=Moment(time.period.start, time.iso) if time else None,
            position=named.id if named else None,
        )
        draft.emit(turn, at)
        omissions = Omissions()
        ways = transitions(draft, step, omissions) if step else None
        return TurnStored(
            dataset=draft.dataset,
            seq=draft.seq,
            session_id=session.key,
            turn_id=draft.seq,
            position=step.name if step else None,
            guidance=ways,
            note=NOTE if step else None,
            warnings=omissions.warnings("guidance gives more with a higher per_hop"),
        )


class Ended(DatasetResult, kw_only=True):
    session: SessionRow
    outcome: Outcome | None
    trace: list[str]
    transitions_counted: list[str]
    distilled: bool
    next: str


class SessionEnd(Write[Ended], frozen=True, kw_only=True):
    """End a session. Its outcome counts once for each transition that it took."""

    tool = "session_end"

    session_id: Name
    outcome: Outcome | None = None

    def decide(self, draft: Draft) -> Ended:
        session = require_session(draft.sessions, self.session_id)
        last = next(draft.sessions.turns(session.id), None)
        resumed = last and last.seq > session.ended_seq
        if session.ended_at is None or resumed or self.outcome not in (None, session.outcome):
            draft.emit(SessionEnded(id=session.id, outcome=self.outcome))
            session = require_session(draft.sessions, self.session_id)
        distilled = is_distilled(draft.state, session)
        return Ended(
            dataset=draft.dataset,
            seq=draft.seq,
            session=session_row(session),
            outcome=session.outcome,
            trace=[step.name for _, step in trace(draft.state, session.id)],
            transitions_counted=list(_transitions_taken(draft, session)),
            distilled=distilled,
            next="Nothing is left to do."
            if distilled
            else "Read session_timeline, and keep what is worth keeping with publish_lessons.",
        )


def _transitions_taken(view: DatasetView, session: Session) -> Iterator[Id]:
    for source, target in moves(view.state, session):
        yield from (edge.fact.id for edge in ways_on(view, source) if edge.target.id == target)
