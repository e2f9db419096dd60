"""These reads give the graph as entities and relations alone, as the other servers do."""

import math
from collections.abc import Iterable, Sequence
from typing import Annotated

from msgspec import Meta, structs

from ....ledger.errors import NotFound
from ....ledger.events import ERASED, Id, Micros
from ....projections.graph import rows
from ....projections.graph.reads import Graph
from ....projections.graph.rows import Edge, Entity
from ...graph.flags import LOW_CONFIDENCE, fact_flags
from ...runtime.call import Call
from ...runtime.confidence import Decay
from ...runtime.dataset_view import DatasetView
from ...runtime.limits import QUERY_CHARS_MAX
from ...runtime.operation import Limit, Read
from ...runtime.results import Result
from .lookup import entity_named, terms_of
from .versions import (
    EntityLifetime,
    EntityVersion,
    RelationVersion,
    current_relation,
    edges_at_time,
    relation_versions,
)
from .writes import Triple

VERSIONS_MAX = 200
"""Of a history. Each version of an entity repeats all its observations."""

Query = Annotated[str, Meta(max_length=QUERY_CHARS_MAX)]


class Subgraph(Result, kw_only=True):
    entities: list[EntityVersion]
    relations: list[RelationVersion]


class ReadGraph(Read[Subgraph], frozen=True, kw_only=True):
    tool = "verbatim_read_graph"

    def run(self, call: Call) -> Subgraph:
        with call.reading(None) as view:
            return _whole(view, (_flagged(view, e) for e in _shown(view, view.graph.edges())))


class OpenNodes(Read[Subgraph], frozen=True, kw_only=True):
    tool = "verbatim_open_nodes"

    names: Sequence[str]
    both_ends: bool = False

    def run(self, call: Call) -> Subgraph:
        with call.reading(None) as view:
            found = filter(None, (entity_named(view.graph, name) for name in self.names))
            entities = _current(view.graph, {entity.id for entity in found})
            return around(view, entities, both_ends=self.both_ends)


class SearchNodes(Read[Subgraph], frozen=True, kw_only=True):
    """This read looks for one substring, in any case. With a limit, matching names come first."""

    tool = "verbatim_search_nodes"

    query: Query
    limit: Limit | None = None
    both_ends: bool = False

    def run(self, call: Call) -> Subgraph:
        wanted = self.query.lower()
        with call.reading(None) as view:
            graph = view.graph
            matching = (row.id for row in graph.entities() if _says(graph, row, wanted))
            found = _current(graph, matching)
            if self.limit:
                found.sort(key=lambda e: (e.name.lower() != wanted, wanted not in e.name.lower()))
            result = around(view, found[: self.limit], both_ends=self.both_ends)
            result.remaining = len(found) - len(result.entities)
            return result


class GetRelation(Read[Subgraph], frozen=True, kw_only=True):
    tool = "verbatim_get_relation"

    relation: Triple

    def run(self, call: Call) -> Subgraph:
        with call.reading(None) as view:
            found = _shown(view, terms_of(view.graph, *structs.astuple(self.relation)))
            if not found:
                raise NotFound(f"there is no relation {self.relation}; see open_nodes")
            return Subgraph(seq=view.seq, entities=[], relations=[_flagged(view, found[-1])])


class EntityHistory(Read[Subgraph], frozen=True, kw_only=True):
    """This read gives the versions of every entity that ever had the name, oldest first."""

    tool = "verbatim_entity_history"

    name: str

    def run(self, call: Call) -> Subgraph:
        with call.reading(None) as view:
            lives = [
                EntityLifetime(view.graph, row.id) for row in _ever_named(view.graph, self.name)
            ]
            every = [(life, number + 1) for life in lives for number in range(len(life))]
            return Subgraph(
                seq=view.seq,
                entities=[life.version(number) for life, number in every[-VERSIONS_MAX:]],
                relations=[],
                warnings=_cut_warning(len(every)),
            )


class RelationHistory(Read[Subgraph], frozen=True, kw_only=True):
    """This read gives the versions of a relation, oldest first."""

    tool = "verbatim_relation_history"

    relation: Triple

    def run(self, call: Call) -> Subgraph:
        source, relation, target = structs.astuple(self.relation)
        with call.reading(None) as view:
            graph = view.graph
            starts, ends = (
                {id for row in _ever_named(graph, name) for id in graph.family(row.id)}
                for name in (source, target)
            )
            keys = ((start, relation, end) for start in starts for end in ends)
            facts = sorted(link for key in keys for link in graph.links(rows.FACTS_BY_TRIPLE, *key))
            every = [v for _, id in facts for v in relation_versions(graph, id, source, target)]
            return Subgraph(
                seq=view.seq,
                entities=[],
                relations=every[-VERSIONS_MAX:],
                warnings=_cut_warning(len(every)),
            )


class GraphAtTime(Read[Subgraph], frozen=True, kw_only=True):
    tool = "verbatim_graph_at_time"

    occurred_at: Micros

    def run(self, call: Call) -> Subgraph:
        with call.reading(None) as view:
            graph = view.graph
            lives = _lives(graph, (id for _, id in graph.links(rows.ALL_ENTITIES)))
            edges = filter(_legible, edges_at_time(graph, self.occurred_at))
            return Subgraph(
                seq=view.seq,
                entities=list(filter(None, (life.at(self.occurred_at) for life in lives))),
                relations=[current_relation(edge) for edge in edges],
            )


class DecayedSubgraph(Subgraph, kw_only=True):
    decay: Decay


class DecayedGraph(Read[DecayedSubgraph], frozen=True, kw_only=True):
    """This read gives today's graph, with each confidence as it has faded by `at`."""

    tool = "verbatim_decayed_graph"

    at: Micros | None = None
    half_life_days: Annotated[float, Meta(gt=0)] | None = None
    fading: bool = True

    def run(self, call: Call) -> DecayedSubgraph:
        with call.reading(None) as view:
            days = (self.half_life_days or view.decay.half_life_days) if self.fading else math.inf
            decay, at = Decay(days, view.decay.floor), view.now if self.at is None else self.at
            faded = (
                structs.replace(_flagged(view, edge), confidence=decay.confidence(edge.fact, at))
                for edge in _shown(view, view.graph.edges())
            )
            return DecayedSubgraph(**structs.asdict(_whole(view, faded)), decay=decay)


def around(view: DatasetView, entities: list[EntityVersion], *, both_ends: bool) -> Subgraph:
    """The entities, with the relations that touch them or that lie between them."""
    ids = {entity.id for entity in entities}
    edges = {edge.fact.id: edge for id in ids for edge in view.graph.edges_at(id)}.values()
    wanted = (edge for edge in edges if not both_ends or {edge.source.id, edge.target.id} <= ids)
    relations = [_flagged(view, edge) for edge in _shown(view, wanted)]
    return Subgraph(seq=view.seq, entities=entities, relations=relations)


def _flagged(view: DatasetView, edge: Edge) -> RelationVersion:
    """A relation gives its confidence as a number, so that needs no flag."""
    flags = tuple(flag for flag in fact_flags(view, edge.fact) if flag != LOW_CONFIDENCE)
    return structs.replace(current_relation(edge), flags=flags)


def _whole(view: DatasetView, relations: Iterable[RelationVersion]) -> Subgraph:
    entities = _current(view.graph, (row.id for row in view.graph.entities()))
    return Subgraph(seq=view.seq, entities=entities, relations=list(relations))


def _lives(graph: Graph, ids: Iterable[Id]) -> list[EntityLifetime]:
    """Return the lifetimes, oldest first. A dangling end has none."""
    lives = (EntityLifetime(graph, id) for id in ids)
    return sorted(filter(None, lives), key=lambda life: life.order)


def _current(graph: Graph, ids: Iterable[Id]) -> list[EntityVersion]:
    return [life.latest() for life in _lives(graph, ids)]


def _shown(view: DatasetView, edges: Iterable[Edge]) -> list[Edge]:
    """Those that hold, oldest first."""
    held = (edge for edge in edges if _legible(edge) and view.holds(edge))
    return sorted(held, key=lambda edge: edge.fact.seq)


def _legible(edge: Edge) -> bool:
    """Whether both its ends are entities that can be named."""
    return all(isinstance(end, Entity) and end.name != ERASED for end in (edge.source, edge.target))


def _says(graph: Graph, entity: Entity, wanted: str) -> bool:
    own = (entity.name, entity.type, entity.description)
    return any(wanted in text.lower() for text in own) or any(
        wanted in row.text.lower() for row in graph.observations(entity.id)
    )


def _ever_named(graph: Graph, name: str) -> list[Entity]:
    return [row for row in reversed(graph.spellings(name)) if row.name == name]


def _cut_warning(count: int) -> list[str]:
    cut = f"these are the last {VERSIONS_MAX} of {count} versions; `mnemolog history` has them all"
    return [cut] if count > VERSIONS_MAX else []
