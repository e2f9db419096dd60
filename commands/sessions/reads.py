"""These operations read sessions back: one in full, one as a timeline, or all as a list."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from msgspec import Meta

from ...ledger.events import Role, Section
from ...projections.state import State
from ..graph.step_outcomes import trace
from ..runtime.call import Call
from ..runtime.limits import TEXT_CHARS_MAX
from ..runtime.omissions import Omissions
from ..runtime.operation import AsOf, Limit, Name, WideRead
from ..runtime.results import DatasetResult, Item
from .rows import (
    EntryRow,
    LessonRow,
    SessionRow,
    entry_row,
    lessons,
    require_session,
    session_row,
    with_flags,
)

PRIOR_LESSONS_MAX = 50

CURATOR_RULES = (
    "Read each batch for what would change how a later session works: a mistake and its cure, a "
    "correction from the user, a way that worked. Skip what is routine, what held only for this "
    "task, and what prior_lessons already has. Most sessions teach one thing or nothing."
)
WRITER_RULES = (
    "Give each lesson a title that states it, and a text that stands alone: when it applies, what "
    "to do, and why. Cite evidence, and name what it applies to. Reuse a title to improve that "
    "lesson. Then call publish_lessons, with an empty list if there is none."
)


class SessionTurn(Item, kw_only=True):
    id: int
    session_id: str
    role: Role
    speaker: str | None = None
    text: str
    created_at: str
    position: str | None
    """The id of a step."""

    def remembered(self, state: State) -> bool:
        return state.sessions.has_turn(self.session_id, self.id)


class TraceStep(Item, kw_only=True):
    turn_id: int
    procedure_id: str
    name: str
    created_at: str

    def remembered(self, state: State) -> bool:
        return state.graph.entity(self.procedure_id) is not None


class SessionContents(DatasetResult, kw_only=True):
    session: SessionRow
    turns: list[SessionTurn]
    context: list[EntryRow]
    trace: list[TraceStep]

    def remembered(self, state: State) -> bool:
        return self.session.remembered(state)


class SessionGet(WideRead[SessionContents], frozen=True, kw_only=True):
    """One session: its turns, context entries and the steps it went through."""

    tool = "session_get"

    session_id: Name
    sections: Sequence[Section] = ()
    include_turns: bool = True
    as_of: AsOf | None = None
    dataset: str | None = None

    def run(self, call: Call) -> SessionContents:
        with call.reading(self.dataset, call.clocks(self.as_of)) as reading:
            sessions = reading.sessions
            session = require_session(sessions, self.session_id)
            steps = trace(reading.state, session.id)
            positions = {turn.id: step.id for turn, step in steps}
            turns = list(sessions.turns(session.id))[::-1] if self.include_turns else []
            entries = sessions.entries_of(session.id)
            return SessionContents(
                dataset=reading.dataset,
                seq=reading.seq,
                session=session_row(session),
                turns=[
                    SessionTurn(
                        id=turn.seq,
                        session_id=session.key,
                        role=turn.role,
                        speaker=turn.speaker,
                        text=turn.text,
                        created_at=turn.time,
                        position=positions.get(turn.id),
                    )
                    for turn in turns
                ],
                context=[
                    entry_row(reading, entry)
                    for entry in entries
                    if not self.sections or entry.section in self.sections
                ],
                trace=[
                    TraceStep(
                        turn_id=turn.seq,
                        procedure_id=step.id,
                        name=step.name,
                        created_at=turn.time,
                    )
                    for turn, step in steps
                ],
            )


class Timeline(DatasetResult, kw_only=True):
    session_id: str
    turns: int
    context_entries: int
    batches: list[str]
    prior_lessons: list[LessonRow]
    curator_rules: str
    writer_rules: str

    paged_texts = ("batches",)

    def remembered(self, state: State) -> bool:
        return state.sessions.session_keyed(self.session_id) is not None


class SessionTimeline(WideRead[Timeline], frozen=True, kw_only=True):
    """A session as batches of text, with earlier lessons, for drawing new ones from."""

    tool = "session_timeline"

    session_id: Name
    batch_chars: Annotated[int, Meta(ge=1, le=TEXT_CHARS_MAX)] = 6_000
    as_of: AsOf | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Timeline:
        with call.reading(self.dataset, call.clocks(self.as_of)) as reading:
            session = require_session(reading.sessions, self.session_id)
            turns = list(reading.sessions.turns(session.id))[::-1]
            entries = reading.sessions.entries_of(session.id)
            lines = [
                *(_line(turn.role, turn.text) for turn in turns),
                *(_line(f"context/{entry.section}", entry.content) for entry in entries),
            ]
            omissions, stored = Omissions(), lessons(reading.state, reading.dataset)
            prior = omissions.take("prior lessons", stored, PRIOR_LESSONS_MAX)
            return Timeline(
                dataset=reading.dataset,
                seq=reading.seq,
                session_id=session.key,
                turns=len(turns),
                context_entries=len(entries),
                batches=_batches(lines, self.batch_chars),
                prior_lessons=[with_flags(reading, row) for row in prior],
                warnings=omissions.warnings("recall a lesson before you publish it as new"),
                curator_rules=CURATOR_RULES,
                writer_rules=WRITER_RULES,
            )


def _line(label: str, text: str) -> str:
    """Further lines are indented, so that a turn's text cannot pass for another turn."""
    return f"[{label}] " + "\n  ".join(text.splitlines())


def _batches(lines: Iterable[str], chars_max: int) -> list[str]:
    batches: list[list[str]] = []
    size = chars_max
    for line in lines:
        if not batches or size + 1 + len(line) > chars_max:
            batches.append([])
            size = -1
        batches[-1].append(line)
        size += 1 + len(line)
    return ["\n".join(batch) for batch in batches]


class SessionList(DatasetResult, kw_only=True):
    sessions: list[SessionRow]


class ListSessions(WideRead[SessionList], frozen=True, kw_only=True):
    """This dataset's sessions, newest first."""

    tool = "list_sessions"

    limit: Limit = 20
    as_of: AsOf | None = None
    dataset: str | None = None

    def run(self, call: Call) -> SessionList:
        with call.reading(self.dataset, call.clocks(self.as_of)) as reading:
            sessions, omissions = reading.sessions, Omissions()
            newest = omissions.take("sessions", sessions.sessions(), self.limit)
            return SessionList(
                dataset=reading.dataset,
                seq=reading.seq,
                sessions=[session_row(each, turns=sessions.turn_count(each.id)) for each in newest],
                warnings=omissions.warnings("raise the limit"),
            )
