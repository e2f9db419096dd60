"""`undo`: that commit was a mistake. It is reversed by new events, and stays in history."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Annotated

import msgspec
from msgspec import Meta

from ..ledger import events
from ..ledger.codec import ids_in
from ..ledger.errors import Conflict, InvalidInput
from ..ledger.events import CommitUndone, Event, EventReversed, FactSucceeded, Id
from ..ledger.record import Record
from ..projections.graph import rows
from ..projections.graph.rows import Note, Undoing
from ..projections.sessions import SESSIONS_BY_KEY, Session
from ..projections.state import State
from .call import Call
from .clocks import commit_end
from .draft import Draft
from .narration import event_row
from .operation import Write
from .results import DatasetResult

Records = Callable[[int], Record]
"""Reads the event with a given `seq`."""


class Undone(DatasetResult, kw_only=True):
    commit: int
    reversed: list[str]
    """What the commit did, event by event. Empty if it had been undone already."""


class Undo(Write[Undone], frozen=True, kw_only=True):
    """Reverse the commit that holds event `seq`, unless a later commit builds on it."""

    tool = "undo"

    seq: Annotated[int, Meta(ge=1)]

    def run(self, call: Call) -> Undone:
        # Every later event must be read, so most of that is done before writers are locked out.
        with call.reading(self.dataset) as reading:
            commit_end(reading.log if reading.seq else None, reading.seq, self.seq)

            def records(seq: int) -> Record:
                return reading.log.record(seq)

            target = _Target(reading.state, records, reading.log.commit_holding(self.seq))
            if _stands(reading.state, target.last):
                target.check(reading.state, records, after=target.last)
            checked = reading.seq
        return call.write(self.dataset, lambda draft: _reverse(draft, target, checked))


class _Target:
    """A commit to undo, and what no later commit may have done to it."""

    def __init__(self, state: State, records: Records, seqs: range) -> None:
        self.records = [records(seq) for seq in seqs]
        self.last = seqs[-1]
        if seqs.start == 1:
            raise InvalidInput("event 1 starts the ledger and cannot be undone; use `forget --all`")
        self.claims: dict[int, list[Event]] = {}
        """Later commits' events that took a name, which undoing this might give to another."""
        before = state.at(seqs.start - 1)
        own = _counted(self.records)
        self._made = {event.id for event in own if before.row(event.id) is None}
        self._wrote = {field for event in own for field in _fields(state.at(self.last), event)}
        # Undoing an undo does the first commit again, so all that it names must be as it was.
        self._again = [_original(records, e) for e in own if isinstance(e, EventReversed)]
        self._named = {id for event in self._again for id in ids_in(event)}

    def check(self, state: State, records: Records, after: int) -> None:
        if state.graph.floor > self.last:
            raise _in_the_way(self.last, state.graph.floor, "forgot the whole dataset")
        later = (records(seq) for seq in range(after + 1, state.seq + 1))
        for last, group in groupby(later, key=lambda record: record.envelope.last):
            commit = _counted(list(group))
            if not _stands(state, last):
                continue
            self.claims[last] = [event for event in commit if isinstance(event, _CLAIMING)]
            for event in commit:
                if cause := self._obstacle(state.at(last), records, event):
                    raise _in_the_way(self.last, last, cause)

    def _obstacle(self, state: State, records: Records, event: Event) -> str | None:
        if any(isinstance(each, events.DatasetForgotten) for each in self._again):
            return "would be forgotten too"
        if isinstance(event, EventReversed):
            event = _original(records, event)
        elif not self._made.isdisjoint(ids_in(event)):
            return "uses something that it made"
        elif not self._wrote.isdisjoint(_fields(state, event)):
            return "rewrote something that it wrote"
        return None if self._named.isdisjoint(ids_in(event)) else "touches the same things"


_CLAIMING = (events.EntityCreated, events.NoteWritten, events.SessionStarted)


def _counted(commit: list[Record]) -> list[Event]:
    """An automatic supersession changes no state, so it neither needs undoing nor prevents it."""
    return [r.event for r in commit if not isinstance(r.event, FactSucceeded | CommitUndone)]


def _original(records: Records, event: Event) -> Event:
    while isinstance(event, EventReversed):
        event = records(event.seq).event
    return event


def _stands(state: State, commit: int) -> bool:
    """Whether a commit is in force. Undoing an undo removes the row that this looks for."""
    return not any(state.graph.rows(Undoing, rows.COMMITS_UNDONE, str(commit)))


def _fields(state: State, event: Event) -> Iterator[tuple[Id, str]]:
    """What the event overwrote. Adding to a count or a list overwrites nothing."""
    match event:
        case events.EntityForgotten():  # so a merge cannot be undone to bring a part of it back
            yield from ((id, "into") for id in state.graph.family(event.id))
        case events.FactForgotten():
            yield from ((id, "into") for id in state.graph.fact_family(event.id))
        case events.EntityRated() | EventReversed():
            pass
        case _:
            given: dict[str, object] = msgspec.to_builtins(event)
            names = given.keys() - {"id", "tag", "session"}
            yield from ((event.id, n) for n in names if not isinstance(getattr(event, n), tuple))
            if isinstance(event, events.SessionEnded | events.SessionDistilled):
                yield event.id, type(event).__name__


def _reverse(draft: Draft, target: _Target, checked: int) -> Undone:
    told: list[str] = []
    if _stands(draft.state, target.last):
        if draft.log and draft.seq > checked:
            target.check(draft.state, draft.log.record, after=checked)
        history = draft.state.at(draft.seq, below_floor=True)
        told = [
            f"{row.action} {row.text}" for row in (event_row(history, r) for r in target.records)
        ]
        holders = {
            (c, n): _holders(draft.state, e)
            for c, each in target.claims.items()
            for n, e in enumerate(each)
        }
        draft.emit(CommitUndone(id=draft.new_id(), commit=target.last))
        for record in reversed(target.records):
            if not isinstance(record.event, FactSucceeded):
                draft.emit(EventReversed(id=record.event.id, seq=record.seq))
        for (commit, number), count in holders.items():
            if 0 < count < _holders(draft.state, target.claims[commit][number]):
                raise _in_the_way(target.last, commit, "has taken a name that this would give back")
    return Undone(dataset=draft.dataset, seq=draft.seq, commit=target.last, reversed=told)


def _holders(state: State, claim: Event) -> int:
    """How many things go by the name that the event took."""
    graph = state.graph
    match claim:
        case events.EntityCreated():
            return sum(graph.entity(row.id) is not None for row in graph.spellings(claim.name))
        case events.NoteWritten(key=str(key)):
            return sum(
                graph.note(n.id) is not None for n in graph.rows(Note, rows.NOTES_BY_KEY, key)
            )
        case events.SessionStarted():
            return len(list(state.sessions.rows(Session, SESSIONS_BY_KEY, claim.key)))
        case _:
            return 0


def _in_the_way(target: int, later: int, cause: str) -> Conflict:
    return Conflict(f"@{target} cannot be undone: commit @{later} {cause}; undo @{later} first")
