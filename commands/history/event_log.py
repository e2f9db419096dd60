"""The operations `history` and `log` list events, about one subject or in order."""

from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import groupby, islice, takewhile
from typing import Annotated, Literal

from msgspec import Meta

from ...ledger.errors import InvalidInput, NotFound, quoted
from ...ledger.events import Id
from ...projections.graph import rows
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Entity, Fact, FileVersion, Note
from ..graph.lookup import unknown_entity
from ..runtime.as_of import Seq, commit_end, parse_mark, seq_at
from ..runtime.call import Call, Reading
from ..runtime.limits import EVENTS_MAX
from ..runtime.operation import AsOf, Name, WideRead
from ..runtime.results import DatasetResult
from .event_text import EventRow, logged_row

EventLimit = Annotated[int, Meta(ge=1, le=EVENTS_MAX)]


class Events(DatasetResult, kw_only=True):
    events: list[EventRow]
    """Newest first."""
    more: bool
    """There are older ones beyond `limit`."""


class SubjectHistory(Events, kw_only=True):
    kind: str | None
    ref_id: str | None


class History(WideRead[SubjectHistory], frozen=True, kw_only=True):
    """Who recorded what and when about an entity (with its facts), a note or one fact, newest
    first. Includes what was superseded or forgotten."""

    tool = "history"

    entity: Name | None = None
    relation_id: Name | None = None
    limit: EventLimit = 50
    as_of: AsOf | None = None
    dataset: str | None = None

    def run(self, call: Call) -> SubjectHistory:
        if self.entity and self.relation_id:
            raise InvalidInput("history takes entity or relation_id, not both; name one")
        with call.reading(self.dataset, call.clocks(self.as_of)) as reading:
            graph = reading.state.at(reading.seq, below_floor=True).graph
            name = reading.graph.stand_in(self.entity or self.relation_id or "")
            subjects = _subjects(graph, name, by_name=bool(self.entity)) if name else []
            seqs = _about(graph, subjects) if name else range(reading.seq, 0, -1)
            events, more = _rows(reading, seqs, self.limit)
            kinds = {Entity: "entity", Note: "note", Fact: "relation"}
            return SubjectHistory(
                dataset=reading.dataset,
                seq=reading.seq,
                kind=kinds[type(subjects[0])] if subjects else None,
                ref_id=subjects[0].id if subjects else None,
                events=events,
                more=more,
            )


def events_about(graph: Graph, name: str) -> Iterator[int]:
    """Yields the `seq` of each event about the entity or id, newest first."""
    return _about(graph, _subjects(graph, name, by_name=True))


def _subjects(graph: Graph, name: str, *, by_name: bool) -> list[Entity | Note | Fact]:
    """All that ever went by this name or id; first, what does now."""
    found: list[Entity | Note | Fact] = []
    if by_name:
        named = graph.spellings(name)
        exact = [row for row in named if row.name == name.strip() and graph.entity(row.id)]
        named = exact + [row for row in named if not (exact and graph.entity(row.id))]
        for root in (_root(graph, row) for row in named):
            found += [root, *graph.absorbed(root.id)]
        found += filter(
            None, (graph.row(id, Note) for _, id in graph.links(rows.NOTES_BY_KEY, name))
        )
    if fact := graph.fact(name):
        found += filter(None, (graph.row(id, Fact) for id in graph.fact_family(fact.id)))
    if row := graph.row(name, Entity) or graph.row(name.partition(".")[0], Note):
        found.append(row)
    if not found and by_name:
        raise unknown_entity(graph, name, "`log` lists every event")
    if not found:
        raise NotFound(f"{quoted(name)} is not the id of a fact; `recall` gives each fact's id")
    return found + [each for row in found for each in _other_versions(graph, row)]


def _other_versions(graph: Graph, row: Entity | Note | Fact) -> Iterator[Note | Fact]:
    """Each version of a published memory is a subject of its own, and so is its original."""
    file = graph.first(FileVersion, rows.FILES_BY_SUBJECT, row.id)
    if file and not isinstance(row, Entity):
        for each in graph.rows(FileVersion, rows.FILES_BY_MEMORY, file.memory):
            ids = (*each.subjects, *each.originals)
            yield from filter(None, (graph.row(id, Note) or graph.row(id, Fact) for id in ids))


def _root(graph: Graph, entity: Entity) -> Entity:
    while entity.merged_into and (kept := graph.row(entity.merged_into, Entity)):
        entity = kept
    return entity


def _about(graph: Graph, subjects: list[Entity | Note | Fact]) -> Iterator[int]:
    def linked(index: bytes, id: Id) -> Iterator[int]:
        return (seq for seq, _ in graph.links(index, id))

    since = min(subject.seq for subject in subjects)
    streams: list[Iterator[int]] = [takewhile(lambda seq: seq > since, graph.wipes())]
    for id in {subject.id for subject in subjects}:
        streams.append(graph.changes(id))
        indexes = (
            rows.FACTS_BY_NODE,
            rows.LATER_EVENTS_BY_NODE,
            rows.NOTES_BY_ENTITY,
            rows.OBSERVATIONS_BY_ENTITY,
            rows.LESSONS_BY_ENTITY,
            rows.CONTRADICTIONS_BY_FACT,
            rows.EVIDENCE_BY_MEMORY,
            rows.CUES_BY_MEMORY,
            rows.FILES_BY_SUBJECT,
            rows.REMOVALS_BY_SUBJECT,
        )
        streams.extend(linked(index, id) for index in indexes)
    return (seq for seq, _ in groupby(merge(*streams, reverse=True)))


def _rows(reading: Reading, seqs: Iterable[int], limit: int) -> tuple[list[EventRow], bool]:
    newest = list(islice(seqs, limit + 1))
    found = [logged_row(reading, seq) for seq in newest[:limit]]
    return found, len(newest) > limit


class ReadLog(WideRead[Events], frozen=True, kw_only=True):
    """The ledger's events, newest first."""

    tool = "log"

    since: Annotated[Name, Meta(description="From a time on, or after @seq")] | None = None
    by: Literal["person", "agent"] | None = None
    conversation: Name | None = None
    limit: EventLimit = 50
    as_of: AsOf | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Events:
        since = parse_mark(self.since, "since", call.now) if self.since else Seq(0)
        with call.reading(self.dataset, call.clocks(self.as_of)) as reading:
            length = call.pins.heads[reading.dataset]  # `since` may lie beyond `as_of`
            log = reading.log if length else None
            if isinstance(since, Seq):
                after = commit_end(log, length, since.seq)
            else:
                after = seq_at(log, since.start - 1, call.now) if log else 0
            seqs = range(reading.seq, after, -1)
            chosen = self._authored(reading, seqs) if self.by or self.conversation else seqs
            events, more = _rows(reading, chosen, self.limit)
            return Events(dataset=reading.dataset, seq=reading.seq, events=events, more=more)

    def _authored(self, reading: Reading, seqs: range) -> Iterator[int]:
        for last, commit in groupby(seqs, key=lambda seq: reading.log.envelope(seq).last):
            author = reading.log.author(last)
            if self.by in (None, author.by) and self.conversation in (None, author.conversation):
                yield from commit
