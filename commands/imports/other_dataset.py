"""This module copies one dataset's commits into another, each with its author and its time.

What both know becomes one row. Nothing that the receiving dataset holds is forgotten or reworded.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count, filterfalse

from msgspec import Struct, structs

from ...ledger import events
from ...ledger.codec import id_fields
from ...ledger.events import ERASED, Event, Id
from ...ledger.record import Origin, Record
from ...projections.graph import rows
from ...projections.graph.name_keys import fold
from ..graph.lookup import find_entity
from ..history.undo_conflicts import stands
from ..runtime.call import Authorship, Call, Reading
from ..runtime.draft import Draft
from ..runtime.results import Result

_STATED = events.FactStated.__struct_fields__
_OF_ITS_LEDGER = (events.LedgerCreated, events.FieldsErased, events.DatasetForgotten)
_OF_FILES = (events.FileSeen, events.CheckoutSeen)
"""Both clones give a version of a published file the same ids, so it is never joined to a twin."""


class _Commit(Struct, frozen=True):
    origin: Origin
    records: list[Record]
    lasting: set[Id]
    """The subjects that still stand as the commit made them. Only these are joined to a twin."""


class _Copied(Result, kw_only=True):
    is_new: bool


def copy_commits(call: Call, source: str, target: str) -> int:
    """Returns how many were new to the target. After a kill, it goes on where it stopped."""
    workspace, copier, copied = call.workspace, _Copier(), 0
    with Call(workspace).reading(source) as reading:
        commits = [*_standing(reading)]
    for done, seqs in enumerate(commits, 1):
        with Call(workspace).reading(source) as reading:
            commit = _commit(reading, seqs)
        writer = Call(workspace, authorship=Authorship(origin=commit.origin))
        copied += writer.write(target, partial(copier.decide, commit)).is_new
        workspace.progress("Copying commits", done, len(commits))
    return copied


def _standing(reading: Reading) -> Iterator[range]:
    """An undo and the commit that it reverses cancel out."""
    for seqs in reading.commits():
        is_undo = isinstance(reading.log.record(seqs[0]).event, events.CommitUndone)
        if seqs[0] > reading.graph.floor and not is_undo and stands(reading.state, seqs[-1]):
            yield seqs


def _commit(reading: Reading, seqs: range) -> _Commit:
    graph, records = reading.graph, [reading.log.record(seq) for seq in seqs]

    def lasts(id: Id) -> bool:
        if edge := graph.edge(id):
            return edge.fact.id == id and reading.holds(edge) and not edge.fact.valid_to
        if note := graph.note(id):
            return not note.reworded_at
        entity = graph.entity(id)
        return bool(entity and entity.id == id) or bool(graph.observation(id))

    last = records[-1].envelope
    origin = Origin(last.actor, last.channel, last.machine, reading.log.author(seqs[-1]))
    return _Commit(origin, records, {each.event.id for each in records if lasts(each.event.id)})


class _Copier:
    def __init__(self) -> None:
        self._twins = dict[Id, Id]()
        self._seqs = dict[int, int]()

    def decide(self, commit: _Commit, draft: Draft) -> _Copied:
        graph, digest = draft.graph, commit.records[0].envelope.commit
        receipt = graph.first(rows.ImportReceipt, rows.IMPORTS_BY_DIGEST, digest)
        is_of_files = any(isinstance(each.event, _OF_FILES) for each in commit.records)
        before = draft.state.at(draft.seq)
        for record in commit.records:
            event = record.event
            if receipt:
                twin = graph.links(rows.SUBJECTS_BY_DIGEST, f"{digest}:{event.id}")
                self._twins.update((event.id, id) for _, id in twin)
            elif is_of_files and not isinstance(
                event, events.EntityCreated | events.SessionStarted
            ):
                if before.row(event.id) is None or _adds_to_a_version(event):
                    draft.emit(self._renamed(event), min(record.occurred_at, draft.now))
            elif not isinstance(event, _OF_ITS_LEDGER):
                for each in self._fitted(draft, event, lasts=event.id in commit.lasting):
                    draft.emit(each, min(record.occurred_at, draft.now))
            self._seqs[record.seq] = receipt.seq if receipt else draft.seq
        subjects = {record.event.id for record in commit.records} & self._twins.keys()
        if not receipt and (draft.entries or subjects):
            id, twins = draft.new_id(), {f"{digest}:{s}": self._twins[s] for s in subjects}
            draft.emit(
                events.ItemsImported(
                    id=id, kind="clone", digests=(digest, *twins), subjects=(id, *twins.values())
                )
            )
        return _Copied(seq=draft.seq, is_new=bool(draft.entries))

    def _fitted(self, draft: Draft, given: Event, *, lasts: bool) -> Iterator[Event]:
        graph, event = draft.graph, self._renamed(given)
        if twin := _twin(draft, event, lasts=lasts):
            self._twins[given.id] = twin
        id = self._twins.get(given.id)
        match event:
            case events.EntityCreated() | events.EntityMentioned() if id:
                yield from _described(draft, id, event.description)
            case events.FactAsserted() if id:
                stated = {name: getattr(event, name) for name in _STATED}
                yield structs.replace(events.FactElaborated(**stated), id=id)
            case events.FactReinforced() if id:
                yield events.FactElaborated(**structs.asdict(event))
            case events.NoteWritten() if id:
                yield events.NoteRevised(id=id, entities=event.entities)
            case events.NoteWritten() if event.key:
                free = filterfalse(graph.note_keyed, _variants(event.key))
                yield structs.replace(event, key=next(free))
            case events.SessionStarted():
                free = filterfalse(draft.sessions.session_keyed, _variants(event.key))
                yield structs.replace(event, key=next(free))
            case events.TypeDefined() | events.RelationDeclared() | events.ObservationAdded() if id:
                pass
            case events.MergeUsed():
                yield structs.replace(event, seq=self._seqs.get(event.seq, draft.seq))
            case events.TermBackdated():
                yield structs.replace(event, until=self._seqs.get(event.until, draft.seq))
            case _:
                yield event

    def _renamed(self, event: Event) -> Event:
        twins, changes = self._twins, dict[str, object]()
        for name in id_fields(type(event)):
            value: Id | tuple[Id, ...] | None = getattr(event, name)
            if isinstance(value, str):
                changes[name] = twins.get(value, value)
            elif value:
                changes[name] = tuple(twins.get(id, id) for id in value)
        return structs.replace(event, **changes)


def _adds_to_a_version(event: Event) -> bool:
    """Only the publisher's ledger knows which private memory a file stands in for."""
    names_original = isinstance(event, events.FileSeen) and bool(event.originals)
    return names_original or isinstance(event, events.FileCommitted)


def _twin(draft: Draft, event: Event, *, lasts: bool) -> Id | None:
    """Finds the row that the dataset has already for what the event makes."""
    graph = draft.graph
    match event:
        case events.EntityCreated() if lasts and event.name != ERASED:
            found = filter(None, [find_entity(graph, event.name)])
        case events.ObservationAdded() if lasts:
            found = graph.observations_saying(event.entity, event.text)
        case events.NoteWritten() if lasts:
            same = (event.text, event.key, event.summary, event.source, event.metadata)
            notes = graph.rows(rows.Note, rows.NOTES_BY_TEXT, event.text)
            found = (
                n
                for n in notes
                if graph.note(n.id) and (n.text, n.key, n.summary, n.source, n.metadata) == same
            )
        case events.FactAsserted() if lasts:
            edges = graph.edges_between(event.source, event.relation, event.target)
            held = (edge.fact for edge in edges if draft.holds(edge))
            found = (fact for fact in held if event.valid_from in (None, fact.valid_from))
        case events.TypeDefined():
            found = graph.rows(rows.CustomType, rows.TYPES_BY_NAME, fold(event.name))
        case events.RelationDeclared():
            declared = graph.rows(rows.Declaration, rows.ALL_DECLARATIONS)
            found = (each for each in declared if each.name == event.name)
        case _:
            return None
    return next((row.id for row in found if row.id != event.id), None)


def _described(draft: Draft, id: Id, description: str | None) -> Iterator[Event]:
    """An entity has one description, so a second is kept as an observation."""
    entity = draft.graph.entity(id)
    if not (entity and description) or description in (entity.description, ERASED):
        return
    if not entity.description:
        yield events.EntityMentioned(id=entity.id, description=description)
    elif not any(draft.graph.observations_saying(entity.id, description)):
        yield events.ObservationAdded(id=draft.new_id(), entity=entity.id, text=description)


def _variants(key: str) -> Iterator[str]:
    yield key
    yield from (f"{key}-{number}" for number in count(2))
