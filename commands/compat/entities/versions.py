"""This module works out the versions of entities and relations from what each event left behind.

The clock here is `occurred_at`, so that imported history has its own dates. What was undone never
happened, and what was erased is not in the rows.
"""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, TypeVar

from msgspec import Struct, structs

from ....ledger.clock import Period
from ....ledger.events import ERASED, Id, Micros
from ....projections.graph import rows, terms
from ....projections.graph.reads import Graph
from ....projections.graph.rows import Edge, Entity, Fact, Observation
from ....projections.tables.row import Row
from ...graph.rows import metadata_of
from .lookup import is_dangling

R = TypeVar("R", bound=Row)


class EntityVersion(Struct, frozen=True, kw_only=True):
    id: Id
    name: str
    type: str
    observations: list[str]
    version: int
    created_at: Micros
    since: Micros
    until: Micros | None


class RelationVersion(Struct, frozen=True, kw_only=True):
    source: str
    relation: str
    target: str
    strength: float | None
    confidence: float | None
    metadata: dict[str, Any] | None
    created_at: Micros
    since: Micros
    until: Micros | None = None
    flags: tuple[str, ...] = ()


def timeline(graph: Graph, id: Id, kind: type[R]) -> list[tuple[int, R]]:
    """A subject's rows with their `seq`, oldest first. Each overrides those dated after it."""
    line: list[tuple[int, R]] = []
    for seq in reversed(list(graph.changes(id))):
        row = graph.row_at(id, kind, seq)
        while line and (row is None or line[-1][1].updated_at >= row.updated_at):
            line.pop()
        if row:
            line.append((seq, row))
    return line


class EntityLifetime:
    """A lifetime runs from an entity's creation to its deletion or merge, version by version."""

    def __init__(self, graph: Graph, id: Id) -> None:
        self._states: list[Entity] = []
        self._ended: Micros | None = None
        self.order = 0
        """Sorts entities as they were created, which for a dangling end is when it got a type."""
        for seq, row in timeline(graph, id, Entity):
            if row.forgotten or row.merged_into:
                self._ended = row.updated_at
                break
            last = self._states[-1] if self._states else None
            same = last and (last.type, last.description) == (row.type, row.description)
            if not (same or is_dangling(row) or row.name == ERASED):
                self._states.append(row)
                self.order = self.order or seq
        self._said: list[tuple[Observation, Micros, Micros | None]] = []
        if self._states:
            said = _observed(graph, id, self._states[0].updated_at)
            self._said = sorted(said, key=lambda each: each[0].seq)
        changes = {at for _, *span in self._said for at in span if at is not None}
        self._opened = sorted(changes | {row.updated_at for row in self._states})

    def __len__(self) -> int:
        return len(self._opened)

    def latest(self) -> EntityVersion:
        return self.version(len(self))

    def at(self, instant: Micros) -> EntityVersion | None:
        number = bisect_right(self._opened, instant)
        over = self._ended is not None and self._ended <= instant
        return self.version(number) if number and not over else None

    def version(self, number: int) -> EntityVersion:
        """Counted from 1."""
        since = self._opened[number - 1]
        state = next(row for row in reversed(self._states) if row.updated_at <= since)
        texts = [
            row.text
            for row, start, end in self._said
            if start <= since and (end is None or since < end)
        ]
        return EntityVersion(
            id=state.id,
            name=state.name,
            type=state.type,
            observations=list(dict.fromkeys([state.description] * bool(state.description) + texts)),
            version=number,
            created_at=self._opened[0],
            since=since,
            until=self._opened[number] if number < len(self) else self._ended,
        )


def _observed(
    graph: Graph, entity: Id, since: Micros
) -> Iterator[tuple[Observation, Micros, Micros | None]]:
    """Each with its start and end. Those of a merged entity arrive with the merge."""
    for _, id in graph.links(rows.OBSERVATIONS_BY_ENTITY, entity):
        if row := graph.row(id, Observation):
            start = max(since, row.created_at)
            if not row.forgotten or row.updated_at > start:
                yield row, start, row.updated_at if row.forgotten else None
    for merged in graph.rows(Entity, rows.ENTITIES_MERGED_INTO, entity):
        if merged.merged_into == entity:
            yield from _observed(graph, merged.id, max(since, merged.updated_at))


def current_relation(edge: Edge) -> RelationVersion:
    return _relation(edge.fact, edge.source.name, edge.target.name)


def _relation(fact: Fact, source: str, target: str) -> RelationVersion:
    return RelationVersion(
        source=source,
        relation=fact.relation,
        target=target,
        strength=fact.strength,
        confidence=fact.confidence,
        metadata=metadata_of(fact.metadata),
        created_at=fact.created_at,
        since=fact.stated_at,
    )


def relation_versions(graph: Graph, id: Id, source: str, target: str) -> list[RelationVersion]:
    """One for each time that it was stated. The last ends when it, or either end, went."""
    line = [row for _, row in timeline(graph, id, Fact)]
    if not line:
        return []
    ends = [row.updated_at for row in line if row.forgotten or row.folded]
    for end in (line[-1].source, line[-1].target):
        row = graph.row(end, Entity)
        while row and row.merged_into:
            row = graph.row(row.merged_into, Entity)
        if row and row.forgotten:
            ends.append(row.updated_at)
    if (edge := graph.edge(id)) and (expiry := graph.spans(edge)[-1].end):
        ends.append(expiry.at)
    stated = list({row.stated_at: row for row in line}.values())
    untils = [*(row.stated_at for row in stated[1:]), min(ends, default=None)]
    return [
        structs.replace(_relation(row, source, target), until=until)
        for row, until in zip(stated, untils, strict=True)
    ]


def edges_at_time(graph: Graph, instant: Micros) -> list[Edge]:
    """Those between entities that had been stated by then, and held then. Oldest first."""
    nodes: dict[Id, Entity | None] = {}

    def node(id: Id) -> Entity | None:
        if id not in nodes:
            line = timeline(graph, id, Entity)
            # An end is there from the first, even if its relation is dated before it.
            row = _row_then(line, instant) or (line[0][1] if line else None)
            live = row if row and not row.forgotten else None
            nodes[id] = node(live.merged_into) if live and live.merged_into else live
        return nodes[id]

    rivals: dict[object, list[Edge]] = {}
    for _, id in graph.links(rows.ALL_FACTS):
        fact = _row_then(timeline(graph, id, Fact), instant)
        if fact and not (fact.forgotten or fact.folded):
            source, target = node(fact.source), node(fact.target)
            if source and target:
                edge, per = Edge(fact, source, target), graph.functional.get(fact.relation)
                rivals.setdefault((edge.end(per).id, fact.relation) if per else id, []).append(edge)
    held: list[Edge] = []
    for edges in rivals.values():
        spans = terms.spans(
            [*(graph.term(edge.fact) for edge in edges), *graph.kept_terms(edges[0])]
        )
        then = Period.instant(instant)
        held += (edge for edge in edges if terms.standing(spans[edge.fact.id], then).holds)
    return sorted(held, key=lambda edge: edge.fact.seq)


def _row_then(line: list[tuple[int, R]], instant: Micros) -> R | None:
    return next((row for _, row in reversed(line) if row.updated_at <= instant), None)
