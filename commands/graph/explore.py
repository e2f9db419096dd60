"""`explore`: a bounded part of the graph, with when each fact held, for drawing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import islice
from typing import Annotated

from msgspec import Meta

from ...ledger.clock import iso_of
from ...ledger.errors import quoted
from ...ledger.events import Id, Micros
from ...projections.graph import rows
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Edge
from ..runtime.call import Call, Reading
from ..runtime.operation import AsOf, Limit, Name, Read
from ..runtime.results import DatasetResult, Item
from .explore_rows import Drawing, FactTerm, NodeRow
from .lookup import find_entity

WHOLE_ROWS_MAX = 300
"""Of entities, and of facts. A picture of more is a hairball."""
CHANGES_PER_ROW_MAX = 4
SKIPPED_FACTS_MAX = 20_000

Link = tuple[int, Id]


class CommitMark(Item, kw_only=True):
    seq: int
    at: str


class Explored(DatasetResult, kw_only=True):
    now: Micros
    """The time of `as_of`."""
    whole: bool
    centre: Id | None
    nodes: list[NodeRow]
    facts: list[FactTerm]
    before: int | None
    """Pass it back, with `centre` as `around`, for older facts."""
    commits: list[CommitMark]
    """Where the ledger changed something in this part, oldest first."""


class Explore(Read[Explored], frozen=True, kw_only=True):
    """A part of the graph to draw, with the spans in which each fact held: the newest facts around
    an entity, or the terms of one fact. By default all of a small graph, or a busy part of a large
    one."""

    tool = "explore"
    over_mcp = False

    around: Annotated[Name, Meta(description="An entity's name, or any id")] | None = None
    before: Annotated[int, Meta(ge=2, description="From the previous page")] | None = None
    limit: Limit = 40
    as_of: AsOf | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Explored:
        with call.reading(self.dataset, call.clocks(self.as_of)) as reading:
            graph = reading.graph
            if self.around:
                return self._page(reading, _subject(graph, self.around))
            facts = list(islice(graph.links(rows.ALL_FACTS), WHOLE_ROWS_MAX + 1))
            entities = list(islice(graph.links(rows.ALL_ENTITIES), WHOLE_ROWS_MAX + 1))
            if max(len(facts), len(entities)) <= WHOLE_ROWS_MAX:
                return _explored(reading, facts, [id for _, id in entities], whole=True)
            return self._page(reading, _busiest(graph, facts, entities))

    def _page(self, reading: Reading, centre: Id | None) -> Explored:
        if centre is None:
            result = _explored(reading, [], [])
            if self.around:  # no error: on a slider, the time before a thing was known is ordinary
                result.warnings.append(f"{quoted(self.around)} is not known at @{reading.seq}")
            return result
        streams = _links_around(reading.graph, centre, self.before and self.before - 1)
        links, before = _take(reading.graph, merge(*streams, reverse=True), self.limit)
        result = _explored(reading, links, [centre])
        result.centre, result.before = centre, before
        return result


def _take(graph: Graph, links: Iterable[Link], limit: int) -> tuple[list[Link], int | None]:
    """A page, and where it ends if there is more. A few of the facts that are gone come along, for
    their commits. A long run of them ends the page early."""
    live: list[Link] = []
    gone: list[Link] = []
    last = None
    for seq, id in links:
        if len(live) == limit or len(gone) == SKIPPED_FACTS_MAX:
            return live + gone[:limit], last
        (live if graph.edge(id) else gone).append((seq, id))
        last = seq
    return live + gone[:limit], None


def _subject(graph: Graph, name: str) -> Id | None:
    if edge := graph.edge(name):
        return edge.fact.id
    node = graph.node(name) or find_entity(graph, name)
    return node.id if node else None


def _busiest(graph: Graph, facts: list[Link], entities: list[Link]) -> Id | None:
    ends = Counter(end.id for edge in _edges(graph, facts) for end in (edge.source, edge.target))
    if not ends:  # the newest are all gone, as after an import that was undone
        older = islice(graph.links(rows.ALL_FACTS), SKIPPED_FACTS_MAX)
        ends.update(edge.source.id for edge in islice(_edges(graph, older), WHOLE_ROWS_MAX))
    ends.update(node.id for _, id in entities if (node := graph.node(id)))
    return ends.most_common(1)[0][0] if ends else None


def _links_around(graph: Graph, centre: Id, until: int | None) -> list[Iterator[Link]]:
    edge = graph.edge(centre)
    if edge is None:
        return [graph.links(rows.FACTS_BY_NODE, id, until=until) for id in graph.family(centre)]
    source, relation, target = edge.triple
    if per := graph.functional.get(relation):
        index = rows.FACTS_BY_SIDE[per]
        keys = [(id, relation) for id in graph.family(edge.end(per).id)]
    else:
        index = rows.FACTS_BY_TRIPLE
        keys = [(s, relation, t) for s in graph.family(source) for t in graph.family(target)]
    others = (graph.links(index, *key, until=until) for key in keys)
    # The fact itself leads the first page, however many terms are newer.
    first = iter([] if until else [(graph.seq + 1, centre)])
    return [first, *((link for link in each if link[1] != centre) for each in others)]


def _edges(graph: Graph, links: Iterable[Link]) -> Iterator[Edge]:
    for id in dict.fromkeys(id for _, id in links):
        if (edge := graph.edge(id)) and edge.fact.id == id:
            yield edge


def _explored(
    reading: Reading, links: list[Link], nodes: list[Id], *, whole: bool = False
) -> Explored:
    drawing = Drawing(reading)
    drawing.add(_edges(reading.graph, links), filter(None, map(reading.graph.node, nodes)))
    return Explored(
        dataset=reading.dataset,
        seq=reading.seq,
        now=reading.now,
        whole=whole,
        centre=None,
        nodes=list(drawing.nodes.values()),
        facts=drawing.facts,
        before=None,
        commits=_commits(reading, {*nodes, *drawing.nodes, *(id for _, id in links)}),
    )


def _commits(reading: Reading, ids: set[Id]) -> list[CommitMark]:
    """Forgotten subjects count too: an earlier `as_of` shows them."""
    graph = reading.graph
    declarations = (seq for seq, _ in graph.links(rows.ALL_DECLARATIONS))
    seqs = {reading.seq, *islice(declarations, WHOLE_ROWS_MAX)}
    for seq in islice(graph.wipes(), CHANGES_PER_ROW_MAX):
        seqs |= {reading.log.commit_holding(seq).start - 1, seq}
    for id in ids:
        seqs.update(islice(graph.changes(id), CHANGES_PER_ROW_MAX))
        if fact := graph.row(id, rows.Fact):
            seqs.add(fact.seq)
    marks: list[CommitMark] = []
    for seq in sorted(seqs - {0}):
        if not marks or seq > marks[-1].seq:
            envelope = reading.log.envelope(seq)
            marks.append(CommitMark(seq=envelope.last, at=iso_of(envelope.recorded_at)))
    return marks
