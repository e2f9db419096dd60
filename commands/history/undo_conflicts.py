"""This module finds what stands in the way of undoing a commit.

A reversal puts fields back as they were. That gives the state as if the commit had not been made
only if nothing since has built on it, which is what is checked here.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import msgspec

from ...ledger import events
from ...ledger.clock import Period
from ...ledger.codec import ids_in
from ...ledger.errors import Conflict, quoted
from ...ledger.events import ERASED, CommitUndone, Event, Id
from ...ledger.record import Record
from ...projections.documents import dependents
from ...projections.graph import rows
from ...projections.graph.name_keys import fold
from ...projections.graph.reads import Graph
from ...projections.graph.rows import CustomType, Entity, Note, Observation, Undoing
from ...projections.sessions import SESSIONS_BY_KEY, Session
from ...projections.state import State
from ...projections.tables.row import Row
from ..graph.rows import fact_text

Records = Callable[[int], Record]
"""Reads the event with a given `seq`."""

Field = tuple[Id, str]

AUTOMATIC = (events.FactSucceeded, events.FactRestamped)
"""Nobody asked for these, so they neither need undoing nor prevent it."""
Holders = Callable[[State], set[Id]]
"""Finds the things that have one name, or say one thing."""


def stands(state: State, commit: int) -> bool:
    """Whether a commit is in force. Undoing an undo removes the row that this looks for."""
    return not any(state.graph.rows(Undoing, rows.COMMITS_UNDONE, str(commit)))


class Footprint(NamedTuple):
    """A footprint is what a commit has used and written. An undo has that of what it is about."""

    seqs: range
    first: int
    """The commit that it is about ends here."""
    ids: set[Id]
    types: set[str | None]
    fields: set[Field]


class Footprints:
    """A run of undos would read the same later commits each time, and so it has them kept."""

    def __init__(self, *, keep: bool = False) -> None:
        self._keep, self._kept = keep, dict[int, Footprint]()

    def after(self, seq: int, state: State, records: Records) -> Iterator[Footprint]:
        while seq < state.seq:
            found = self._kept.get(seq) or _footprint(state, records, seq + 1)
            if self._keep:
                self._kept[seq] = found
            yield found
            seq = found.seqs[-1]


def _footprint(state: State, records: Records, start: int) -> Footprint:
    opening = records(start)
    seqs = range(start, opening.envelope.last + 1)
    done = _first_done(records, [opening, *map(records, seqs[1:])])
    counted, after = _counted(done), state.at(first := done[-1].envelope.last)
    ids = {id for event in counted for id in ids_in(event)}
    fields = {field for event in counted for field in _fields(after, event)}
    return Footprint(seqs, first, ids, {*map(_type_used, counted)}, fields)


class UndoTarget:
    """A commit to undo, and what no later commit may have done to it."""

    def __init__(self, state: State, records: Records, seqs: range, later: Footprints) -> None:
        self._reader = later
        self.records = [records(seq) for seq in seqs]
        self.last = self._checked = seqs[-1]
        before, after = state.at(seqs.start - 1), state.at(self.last)
        self._is_undo = isinstance(self.records[0].event, CommitUndone)
        self._events = _counted(_first_done(records, self.records))
        self._is_wipe = any(isinstance(e, events.DatasetForgotten) for e in self._events)
        self._named = {id for event in self._events for id in ids_in(event)}
        self._made = {event.id for event in self._events if before.row(event.id) is None}
        self._types = {
            e.name for e in self._events if isinstance(e, events.TypeDefined) and e.id in self._made
        }
        self._wrote = {field for event in self._events for field in _fields(after, event)}
        self._later: list[range] = []

    def check(self, state: State, records: Records) -> None:
        """Refuse if a commit since the last check is in the way."""
        then = state.at(self.last)
        if state.graph.floor > then.graph.floor:
            wipe = records(next(state.graph.wipes())).envelope.last
            raise self._refusal(wipe, "forgot the whole dataset")
        for later in self._reader.after(self._checked, state, records):
            last, first = later.seqs[-1], later.first
            self._later.append(later.seqs)
            if cause := self._obstacle(later):
                # What was done and undone again since the target has cancelled out.
                stood = first <= self.last and stands(then, first)
                if stands(state, last) and stands(state, first) != stood:
                    raise self._refusal(last, cause)
        self._checked = state.seq

    def _obstacle(self, later: Footprint) -> str | None:
        if self._is_undo and self._is_wipe and later.ids:
            return "came after it, in a dataset that was forgotten as a whole"
        if self._is_undo and not self._named.isdisjoint(later.ids):
            return "touches the same things"  # nothing is decided again, so all must be as it was
        if not (self._made.isdisjoint(later.ids) and self._types.isdisjoint(later.types)):
            return "uses something that it made"
        if not self._wrote.isdisjoint(later.fields):
            return "rewrote something that it wrote"
        return None

    def check_names(self, before: State, after: State) -> None:
        """Refuse if the reversal, from `before` to `after`, gives back a name that is taken."""
        for row in filter(None, map(after.row, dict.fromkeys(self.touched(after)))):
            for name in _names(row):
                held = _holders(before, row, name)
                if held and len(_holders(after, row, name)) > len(held):
                    raise self._taken(before, partial(_holders, like=row, name=name), name)

    def check_twins(self, before: State, after: State, now: Period) -> None:
        """Refuse if the reversal would make a fact hold twice, or give an observation twice."""
        earlier = before.at(self.records[0].seq - 1)
        for what, twins in dict(_statements(after.graph, self.touched(after), now)).values():
            if (count := len(twins(after))) > 1 and count > max(
                len(twins(before)), len(twins(earlier))
            ):
                raise self._taken(before, twins, what, "has stated {} too")

    def _taken(
        self, state: State, holders: Holders, name: str, deed: str = "has taken the name {}"
    ) -> Conflict:
        """Blames the last commit that changed who has it."""
        held = holders(state)
        took = (each[-1] for each in self._later[::-1] if holders(state.at(each[0] - 1)) != held)
        cause = f"{deed.format(quoted(name))}, which this would give back"
        return self._refusal(next(took, state.seq), cause)

    def touched(self, state: State) -> Iterator[Id]:
        """All that the reversal may bring back."""
        if self._is_wipe:
            for index in (rows.ALL_ENTITIES, rows.ALL_NOTES, rows.ALL_TYPES):
                for _, id in state.graph.links(index):
                    yield from (id, *dependents(state, id))
            for session in state.sessions.sessions():
                yield from (session.id, *dependents(state, session.id))
        for event in self._events:
            yield from sorted(ids_in(event))
            if isinstance(event, events.RelationDeclared):
                yield from (edge.fact.id for edge in state.graph.edges_named(event.name))
            elif isinstance(event, _HIDING):
                yield from state.graph.family(event.id)
                yield from dependents(state, event.id)

    def _refusal(self, later: int, cause: str) -> Conflict:
        return Conflict(
            f"@{self.last} cannot be undone: commit @{later} {cause}; undo @{later} first"
        )


_HIDING = (events.EntityForgotten, events.FactForgotten, events.NoteForgotten)


def _first_done(records: Records, commit: list[Record]) -> list[Record]:
    """The commit that an undo, or an undo of an undo, is about. Any other is about itself."""
    while isinstance(opening := commit[0].event, CommitUndone):
        first = last = opening.commit
        while records(first - 1).envelope.last == last:
            first -= 1
        commit = [records(seq) for seq in range(first, last + 1)]
    return commit


def _counted(commit: list[Record]) -> list[Event]:
    return [r.event for r in commit if not isinstance(r.event, AUTOMATIC)]


def _type_used(event: Event) -> str | None:
    """Events know a type by its name, not by its id."""
    if isinstance(event, events.EntityCreated | events.EntityMentioned):
        return event.type
    return event.parent if isinstance(event, events.TypeDefined) else None


def _fields(state: State, event: Event) -> Iterator[Field]:
    """What the event wrote, and the merges and folds that it took for granted."""
    graph = state.graph
    match event:
        case events.EntityMentioned() | events.NoteRevised():
            given: dict[str, object] = msgspec.to_builtins(event)
            yield from ((event.id, name) for name in given.keys() - {"id", "tag"})
        case events.EntityMerged():
            yield event.id, "into"
        case events.EntityForgotten():
            yield from ((id, "into") for id in graph.family(event.id)[1:])
        case events.FactForgotten():
            yield from ((id, "into") for id in graph.fact_family(event.id)[1:])
        case events.FactFolded():
            yield event.id, "into"
            yield from ((id, "FactReinforced") for id in ids_in(event))
            fact = graph.row(event.id, rows.Fact)
            for end in filter(None, map(graph.node, (fact.source, fact.target) if fact else ())):
                yield from ((id, "into") for id in graph.family(end.id)[1:])
        case events.MergeUsed():
            ours, theirs = _merges_above(graph, event.id), _merges_above(graph, event.other)
            yield from ((id, "into") for id in ours ^ theirs)
        case events.FactReinforced() | events.FactRedated():
            yield event.id, "FactReinforced"
        case events.FactRestored():
            yield event.id, "FactSuperseded"
        case _:  # it rewrites what the last of its kind wrote: a weight, a time of stating
            yield event.id, type(event).__name__


def _merges_above(graph: Graph, id: Id) -> set[Id]:
    """The rows whose merges lead from this one to the entity that it stands for."""
    row = graph.row(id, Entity)
    return {id, *_merges_above(graph, row.merged_into)} if row and row.merged_into else set()


def _statements(
    graph: Graph, ids: Iterable[Id], now: Period
) -> Iterator[tuple[Hashable, tuple[str, Holders]]]:
    """What these facts and observations say, and a way to find all that say the same."""
    for id in ids:
        if edge := graph.edge(id):
            yield edge.triple, (fact_text(edge), partial(_terms_holding, edge.triple, now))
        elif seen := graph.observation(id):
            yield (seen.entity, seen.text), (seen.text, partial(_observed, seen))


def _terms_holding(triple: tuple[Id, str, Id], now: Period, state: State) -> set[Id]:
    graph = state.graph
    source, target = graph.node(triple[0]), graph.node(triple[2])
    edges = graph.edges_between(source.id, triple[1], target.id) if source and target else ()
    return {edge.fact.id for edge in edges if graph.standing(edge, now).holds}


def _observed(like: Observation, state: State) -> set[Id]:
    shown = state.graph.entity(like.entity)
    return {
        row.id for row in state.graph.observations(like.entity) if shown and row.text == like.text
    }


def _names(row: Row) -> list[str]:
    match row:
        case Entity():
            names = [row.name]
        case CustomType():
            names = [row.name, *row.aliases]
        case Note() | Session():
            names = [row.key]
        case _:
            names = []
    return [name for name in names if name and name != ERASED]


def _holders(state: State, like: Row, name: str) -> set[Id]:
    """The things of that row's kind that go by the name."""
    graph = state.graph
    match like:
        case Entity():
            found = (row for row in graph.spellings(name) if graph.entity(row.id))
        case CustomType():
            named = graph.rows(CustomType, rows.TYPES_BY_NAME, fold(name))
            found = (row for row in named if fold(name) in map(fold, _names(row)))
        case Note():
            found = (row for row in graph.rows(Note, rows.NOTES_BY_KEY, name) if graph.note(row.id))
        case _:
            found = state.sessions.rows(Session, SESSIONS_BY_KEY, name)
    return {row.id for row in found}
