"""Entities and facts as a drawing needs them: by id, and with every span in which they held."""

from collections.abc import Iterable
from itertools import islice

from ...ledger.events import ERASED, Id, Micros
from ...projections.graph import rows
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Edge, Entity, Node, Observation
from ...projections.graph.terms import UNKNOWN_START
from ..runtime.dataset_view import DatasetView
from ..runtime.results import Item
from ..runtime.text import excerpt
from .flags import fact_flags
from .open_contradictions import is_contested
from .rows import descriptions_text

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
