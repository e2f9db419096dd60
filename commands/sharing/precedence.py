"""This module keeps a write that has waited from undoing what was authored after it.

Each event is judged by what it would do to its subject's row, so no operation needs a case here.
"""

from collections.abc import Callable, Iterator
from itertools import chain, product

from msgspec import NODEFAULT, structs

from ...ledger import events
from ...ledger.clock import Period
from ...ledger.codec import ids_in, tag_of
from ...ledger.errors import Conflict
from ...ledger.events import Event, Id, Micros
from ...ledger.record import Entry, Record
from ...projections import sessions
from ...projections.documents import dependents
from ...projections.graph import rows
from ...projections.state import State
from ...projections.tables.row import Row
from ..history.undo_conflicts import stands
from ..runtime.draft import Draft
from .outbox import Waiting

_DERIVED = frozenset(
    {"seq", "created_at", "updated_at", "stated_at", "reworded_at", "cuts", "backdated", "kept"}
)
_CUMULATIVE = frozenset({"page", "valid_from", "later_starts"})
"""With the derived fields and a row's counts, these come out the same in any order of writing."""
_ENDINGS = frozenset({"forgotten", "retired_at", "override"})
"""The fields that take a row out of the present."""

Obstacle = tuple[Record, str]
"""An event of a later write, and how that write conflicts with the one that has waited."""


class Overruled(Conflict):
    """A write that was authored later rules out the whole of this one."""

    def __init__(self, later: Record, cause: str) -> None:
        super().__init__(f"a later write, @{later.envelope.last}, {cause}")


class LateDraft(Draft):
    """A draft as the author of a waiting write would have had it, which yields to later writes.

    A field that a later write has set is left out of the event, and `report` is told. Any other
    conflict raises `Overruled`.
    """

    def __init__(self, draft: Draft, waiting: Waiting, report: Callable[[str], None]) -> None:
        at = min(waiting.at or draft.now, draft.now)
        super().__init__(draft.dataset, draft.state, at, digests=draft.digests, log=draft.log)
        self.graph.set_time(draft.now)  # or a later write would be taken for a fast clock's
        self.valid = Period(at, draft.now + 1)  # so that a fact that has ended since is still known
        self.entries, self.warnings = draft.entries, draft.warnings
        self._draft, self._report = draft, report
        self._later = LaterWrites(draft, waiting)

    def emit(self, event: Event, occurred_at: Micros | None = None) -> Id:
        before, after = self.state.row(event.id), self._row_after(event)
        obstacles = chain(
            self._wipes(event),
            self._revivals(event, None if before else after),
            self._endings(event, before, after),
            self._merges(event),
        )
        for later, cause in obstacles:
            raise Overruled(later, cause)
        if contested := self._later.settings(event.id, _changes(before, after)):
            return self._emit_without(event, contested)
        return self._draft.emit(event, occurred_at)

    def _row_after(self, event: Event) -> Row | None:
        trial = self.state.scratch()
        trial.apply(Entry(trial.seq + 1, self.now, self.now, event))
        return trial.row(event.id)

    def _wipes(self, event: Event) -> Iterator[Obstacle]:
        if wipe := self._later.wipe():
            yield wipe, "forgot the whole dataset"
        if isinstance(event, events.DatasetForgotten):
            for later in filter(self._later.is_statement, self._later.records()):
                yield later, "would be forgotten with the rest"

    def _revivals(self, event: Event, new: Row | None) -> Iterator[Obstacle]:
        """A row that is newer than the write must not stand in for one that was forgotten since."""
        named = filter(None, map(self.state.row, sorted(ids_in(event))))
        for row in (*filter(None, [new]), *filter(self._later.has_made, named)):
            for namesake in _namesakes(self.state, row):
                for id in _supports(self.state, namesake):
                    for later in self._later.settings(id, {"forgotten", "retired_at"}).values():
                        yield later, "forgot what this is about"
                if isinstance(row, rows.Declaration):
                    for later in self._later.about(namesake.id):
                        yield later, "declared the relation otherwise"

    def _endings(self, event: Event, before: Row | None, after: Row | None) -> Iterator[Obstacle]:
        """Nothing may be taken out of the present that a later write has stated or built on."""
        changes, ids = _changes(before, after), list[Id]()
        if isinstance(event, events.FactSucceeded):
            dated = isinstance(before, rows.Fact) and before.valid_from
            for later in () if dated else self._later.about(event.id):
                if isinstance(later.event, events.FactStated) and event.at.at <= later.occurred_at:
                    yield later, "stated a fact that this would end"
        elif isinstance(event, events.EventReversed | events.ObservationFolded):
            pass  # an undo has checks of its own, and such a fold hides nothing
        elif "override" in changes:
            ids = [event.id]
        elif isinstance(event, events.FactFolded) and event.into is None:
            for later in filter(self._later.is_statement, self._later.about(event.id)):
                yield later, "stated a fact between the two"
        elif isinstance(event, events.CueRemoved):
            ids = [event.id]
        elif changes & _ENDINGS:
            ids = [*self.graph.family(event.id), *dependents(self.state, event.id)]
        ids += [row.id for id in ids for row in (*self.graph.cues(id), *self.graph.evidence(id))]
        for id in filter(self._is_shown, dict.fromkeys(ids)):
            for later in filter(self._later.is_statement, self._later.about(id)):
                yield later, "stated something that this would hide"

    def _merges(self, event: Event) -> Iterator[Obstacle]:
        """A merge chooses one name and one description, which only reading shows."""
        previous = self.entries[-1].event if self.entries else None
        if isinstance(event, events.EntityMerged):
            for id in self.graph.family(event.id):
                # It comes first in its commit unless it displaces a description.
                names = {"merged_into", "description"} if previous else {"merged_into"}
                for later in self._later.settings(id, names).values():
                    yield later, "chose a name or a description that this would replace"
        elif isinstance(event, events.MergeUsed) and isinstance(previous, events.EntityMentioned):
            for id in _supports(self.state, self.state.row(event.id)):
                for later in self._later.settings(id, {"merged_into"}).values():
                    yield later, "merged it into another entity"

    def _is_shown(self, id: Id) -> bool:
        match row := self.state.row(id):
            case rows.Fact():
                return self.graph.edge(id) is not None
            case rows.Note():
                return self.graph.note(id) is not None
            case _:
                return row is not None and not row.forgotten

    def _emit_without(self, event: Event, contested: dict[str, Record]) -> Id:
        names, later = sorted(contested), max(contested.values(), key=lambda record: record.seq)
        cause = f"set the {' and '.join(names).replace('_', ' ')}"
        optional = {each.name for each in structs.fields(event) if each.default is None}
        if not optional.issuperset(names):
            raise Overruled(later, "changed the same thing")
        left_out = dict.fromkeys(names)
        if "text" in names and "summary" in optional:  # which sums up the text that is left out
            left_out["summary"] = None
        rest, row = structs.replace(event, **left_out), self.state.row(event.id)
        if not _changes(row, self._row_after(rest)).isdisjoint(names):
            raise Overruled(later, cause)
        self._report(str(Overruled(later, cause)))
        latest = contested.get("description")
        if isinstance(event, events.FactElaborated) and latest and _adds(latest.event):
            assert isinstance(row, rows.Fact)
            self._draft.emit(structs.replace(rest, description=event.description))
            again = events.FactElaborated(id=event.id, description=row.description)
            return self._draft.emit(again, latest.occurred_at)
        return event.id if rest == type(event)(id=event.id) else self._draft.emit(rest)


class LaterWrites:
    """The events in force that a waiting write's author had not seen, and that were authored
    after it."""

    def __init__(self, draft: Draft, waiting: Waiting) -> None:
        assert draft.log is not None
        self._log, self._waiting = draft.log, waiting
        self._state = draft.state.at(draft.seq)
        self._seqs = range(waiting.after + 1, draft.seq + 1)

    def records(self) -> Iterator[Record]:
        return filter(None, map(self._record, self._seqs))

    def about(self, id: Id) -> Iterator[Record]:
        """Newest first."""
        for view in (self._state.graph, self._state.sessions):
            for seq in view.changes(id):
                if seq < self._seqs.start:
                    break
                if record := self._record(seq):
                    yield record

    def has_made(self, row: Row) -> bool:
        return self._is_later(row.seq)

    def wipe(self) -> Record | None:
        floor = self._state.graph.floor
        return self._record(floor) if floor in self._seqs else None

    def settings(self, id: Id, names: set[str]) -> dict[str, Record]:
        """Those of a row's fields that a later write has set, each with the last to do so."""
        found: dict[str, Record] = {}
        for record in self.about(id) if names else ():
            for name in names & self._changes_by(record):
                found.setdefault(name, record)
        return found

    def is_statement(self, record: Record) -> bool:
        """Whether the event says something, as opposed to hiding it or keeping the books."""
        quiet = events.FactSucceeded | events.FieldsErased | events.DatasetForgotten
        quiet |= events.CommitUndone | events.TermKept | events.FactRestored
        if isinstance(record.event, quiet):
            return False
        row = self._state.at(record.seq).row(record.event.id)
        return row is not None and not any(getattr(row, name, None) for name in _ENDINGS)

    def _changes_by(self, record: Record) -> set[str]:
        before, after = (self._state.at(record.seq - n).row(record.event.id) for n in (1, 0))
        return _changes(before, after)

    def _record(self, seq: int) -> Record | None:
        if not self._is_later(seq) or not stands(self._state, self._log.envelope(seq).last):
            return None
        record = self._log.record(seq)
        if isinstance(record.event, events.EventReversed) and self._is_later(record.event.seq):
            return None  # the two cancel out
        return record

    def _is_later(self, seq: int) -> bool:
        if seq not in self._seqs:
            return False
        envelope, origin = self._log.envelope(seq), self._waiting.authorship.origin
        closing = self._log.envelope(envelope.last)
        # An import, or a turn with a time of its own, does not say when it was authored.
        backdated = closing.type == tag_of(events.ItemsImported) or "when" in closing.body
        if backdated and origin and origin.machine == envelope.machine:
            return False
        return (envelope.recorded_at if backdated else envelope.occurred_at) > self._waiting.at


def _changes(before: Row | None, after: Row | None) -> set[str]:
    """The fields in which the order of writing matters, and in which two versions of a row differ.
    A new row differs in those that it was given."""
    if after is None:
        return set()
    return {
        field.name
        for field in structs.fields(after)
        if field.name not in _DERIVED | _CUMULATIVE | set(after.counts)
        and _differs(getattr(after, field.name), getattr(before, field.name, NODEFAULT))
    }


def _differs(new: object, old: object) -> bool:
    return not (new is None or new is False or new == "") if old is NODEFAULT else new != old


def _adds(event: Event) -> bool:
    """Whether a fact's description leaves room for others beside it."""
    return isinstance(event, events.FactAsserted | events.FactElaborated)


def _namesakes(state: State, row: Row) -> list[Row]:
    """The rows, hidden ones too, that a statement would have taken for this one."""
    graph = state.graph

    def linked(index: bytes, *keys: tuple[str, ...]) -> list[Row]:
        view = (
            state.sessions if isinstance(row, sessions.Session | sessions.ContextEntry) else graph
        )
        ids = dict.fromkeys(id for key in keys for _, id in view.links(index, *key))
        return [*filter(None, map(state.row, ids))]

    def family(id: Id) -> list[Id]:
        return graph.family(node.id if (node := graph.node(id)) else id)

    def alike(found: list[Row], name: str) -> list[Row]:
        return [each for each in found if getattr(each, name) == getattr(row, name)]

    match row:
        case rows.Entity():
            return [*graph.spellings(row.name)]
        case rows.Note(key=str(key)):
            return linked(rows.NOTES_BY_KEY, (key,))
        case rows.Note():
            return linked(rows.NOTES_BY_TEXT, (row.text,))
        case rows.Fact():
            triples = product(family(row.source), [row.relation], family(row.target))
            return linked(rows.FACTS_BY_TRIPLE, *triples)
        case rows.Observation():
            return alike(linked(rows.OBSERVATIONS_BY_ENTITY, *zip(family(row.entity))), "text")
        case rows.StatedCue():
            cues = linked(rows.CUES_BY_MEMORY, *zip(graph.fact_family(row.memory)))
            return alike(alike(cues, "kind"), "text")
        case rows.Declaration():
            return alike(linked(rows.ALL_DECLARATIONS, ()), "name")
        case sessions.Session():
            return linked(sessions.SESSIONS_BY_KEY, (row.key,))
        case sessions.ContextEntry():
            return alike(linked(sessions.ENTRIES_BY_SECTION, (row.section,)), "content")
        case _:
            return []


def _supports(state: State, row: Row | None) -> Iterator[Id]:
    """The row, and those with which it is hidden."""
    if row is None:
        return
    yield row.id
    if isinstance(row, rows.Note):
        facts = (id for _, id in state.graph.links(rows.FACTS_BY_NOTE, row.id))
        others = [*state.graph.entities_of(row), *facts]
    else:
        names = ("merged_into", "folded_into", "source", "target")
        others = [getattr(row, name, None) for name in names]
    for id in filter(None, others):
        if not isinstance(other := state.row(id), rows.Note):
            yield from _supports(state, other)
