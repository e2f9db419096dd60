"""The `explore` operation gives a bounded part of the graph for drawing, with each fact's terms."""

from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import islice
from typing import Annotated

from msgspec import Meta

from ...ledger.clock import iso_of
from ...ledger.errors import quoted
from ...ledger.events import ERASED, Id, Micros
from ...projections.graph import rows
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Edge, Entity, Node, Observation
from ...projections.graph.terms import UNKNOWN_START
from ..runtime.call import Call, Reading
from ..runtime.dataset_view import DatasetView
from ..runtime.operation import AsOf, Limit, Name, Read
from ..runtime.results import DatasetResult, Item, excerpt
from .flags import fact_flags
from .lookup import find_entity
from .open_contradictions import is_contested
from .rows import descriptions_text

WHOLE_ROWS_MAX = 300
"""Of entities, and of facts. A picture of more is a hairball."""
CHANGES_MAX = 10_000
"""The rows of a page share this many marks. Those before `as_of` come first."""
VARIED_SCAN_MAX = 2_000
VARIED_PER_RELATION = 3
SKIPPED_FACTS_MAX = 20_000

Link = tuple[int, Id]

DETAILS_MAX = 20
"""The newest observations of an entity, and the newest evidence of a fact."""
TEXT_CHARS_MAX = 1_000
NOTE_TYPE = "note"
"""In lower case, so no entity has it."""


class NodeRow(Item, kw_only=True):
    id: Id
    name: str
    type: str
    description: str
    aliases: list[str]
    observations: list[str]


class FactTerm(Item, kw_only=True):
    id: Id
    source: Id
    relation: str
    target: Id
    description: str
    evidence: list[str]
    spans: list[tuple[Micros | None, Micros | None]]
    """It holds from each start, and no longer at that end. `None` is open."""
    line: str
    """The same for terms that take turns."""
    contested: bool
    flags: list[str] = []  # noqa: RUF012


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
    varied: Annotated[bool, Meta(description="Add older facts of relations that it lacks")] = False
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
        if self.varied and before and not self.before and reading.graph.node(centre):
            links += islice(_other_relations(reading.graph, centre, links, before), self.limit)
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


def _other_relations(graph: Graph, centre: Id, page: list[Link], before: int) -> Iterator[Link]:
    """A busy entity's newest facts are often all alike, and would hide such as who owns it."""
    shown = Counter(edge.fact.relation for edge in _edges(graph, page))
    streams = [
        graph.links(index, id, relation, until=before - 1)
        for relation in graph.functional
        for id in graph.family(centre)
        for index in rows.FACTS_BY_SIDE.values()
    ]
    streams.append(merge(*_links_around(graph, centre, before - 1), reverse=True))
    for seq, id in dict.fromkeys(link for s in streams for link in islice(s, VARIED_SCAN_MAX)):
        fact = graph.row(id, rows.Fact)
        if fact and shown[fact.relation] < VARIED_PER_RELATION and graph.edge(id):
            shown[fact.relation] += 1
            yield seq, id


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
    share = CHANGES_MAX // max(len(ids), WHOLE_ROWS_MAX // 10)
    for seq in islice(graph.wipes(), share):
        seqs |= {reading.log.commit_holding(seq).start - 1, seq}
    for id in ids:
        seqs.update(islice(graph.changes(id), share))
        seqs.update(seq for seq, _ in islice(graph.links(rows.OBSERVATIONS_BY_ENTITY, id), share))
        if row := graph.row(id, rows.Fact) or graph.row(id, Entity):
            seqs.add(row.seq)
    marks: list[CommitMark] = []
    for seq in sorted(seqs - {0}):
        if not marks or seq > marks[-1].seq:
            envelope = reading.log.envelope(seq)
            marks.append(CommitMark(seq=envelope.last, at=iso_of(envelope.recorded_at)))
    return marks


class Drawing:
    def __init__(self, view: DatasetView, present: Graph | None = None) -> None:
        """What `present` has forgotten is left out, even if the view's earlier graph has it."""
        self._scene, self._graph = view, view.graph
        self._present = present or view.graph
        self.nodes: dict[Id, NodeRow] = {}
        self.facts: list[FactTerm] = []

    def add(self, edges: Iterable[Edge], nodes: Iterable[Node] = ()) -> None:
        for edge in edges:
            ends = (edge.source, edge.target)
            if self._present.edge(edge.fact.id) and all(self._present.node(e.id) for e in ends):
                self.facts.append(self._term(edge))
                self.add((), ends)
        for node in nodes:
            if node.id not in self.nodes and self._present.node(node.id):
                self.nodes[node.id] = self._node(node)

    def _term(self, edge: Edge) -> FactTerm:
        fact, per = edge.fact, self._graph.functional.get(edge.fact.relation)
        support = self._graph.support(fact)
        return FactTerm(
            id=fact.id,
            source=edge.source.id,
            relation=fact.relation,
            target=edge.target.id,
            description=_short(descriptions_text(fact, support)),
            evidence=[_short(each) for each in support.evidence[-DETAILS_MAX:] if each != ERASED],
            spans=[
                (None if span.start == UNKNOWN_START else span.start, span.end and span.end.at)
                for span in self._graph.spans(edge)
            ],
            line=" ".join((edge.end(per).id, fact.relation) if per else edge.triple),
            contested=is_contested(self._scene, fact.id),
            flags=fact_flags(self._scene, fact),
        )

    def _node(self, node: Node) -> NodeRow:
        if not isinstance(node, Entity):
            text = _short(node.text) if self._present.note(node.id) else ""
            return NodeRow(
                id=node.id,
                name=node.name,
                type=NOTE_TYPE,
                description=text,
                aliases=[],
                observations=[],
            )
        absorbed = [row for row in self._graph.absorbed(node.id) if self._present.entity(row.id)]
        family = [node, *absorbed]
        return NodeRow(
            id=node.id,
            name=node.name,
            type=node.type,
            description=_short(next((row.description for row in family if row.description), "")),
            aliases=[row.name for row in absorbed],
            observations=self._observations(family),
        )

    def _observations(self, family: list[Entity]) -> list[str]:
        found = (self._graph.rows(Observation, rows.OBSERVATIONS_BY_ENTITY, e.id) for e in family)
        newest = [row for each in found for row in islice(each, DETAILS_MAX)]
        kept = [row for row in newest if self._present.observation(row.id)]
        return [_short(row.text) for row in sorted(kept, key=lambda row: row.seq)[-DETAILS_MAX:]]


def _short(text: str) -> str:
    if text == ERASED:
        return ""
    return text if len(text) <= TEXT_CHARS_MAX else excerpt(text, TEXT_CHARS_MAX)
