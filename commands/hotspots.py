"""Where one source has several values for one relation: perhaps a list, perhaps a conflict."""

from collections.abc import Iterable
from itertools import islice

from ..ledger.clock import Period
from ..ledger.events import Id
from ..projections.graph.reads import Graph
from ..projections.graph.rows import Edge, Entity
from .results import Item
from .rows import fact_text

HOTSPOT_FACTS_MAX = 15
_FACTS_READ_MAX = 60

# Nobody expects one value of these.
_MANY_VALUED = frozenset(
    (
        "contains",
        "is_part_of",
        "made_from",
        "exists_in",
        "contradicts",
        "mentions",
        "distilled_from",
    )
)


class HotspotFact(Item, kw_only=True):
    relation_id: str
    text: str


class Hotspot(Item, kw_only=True):
    key: str
    subject_relation: str
    facts: list[HotspotFact]


def is_transition(edge: Edge) -> bool:
    ends = (edge.source, edge.target)
    return all(isinstance(end, Entity) and end.type == "Procedure" for end in ends)


def hotspots(graph: Graph, slots: Iterable[tuple[Id, str]], valid: Period) -> list[Hotspot]:
    """Among the given pairs of a source and a relation."""
    found = (_hotspot(graph, *slot, valid) for slot in dict.fromkeys(slots))
    return [hotspot for hotspot in found if hotspot]


def _hotspot(graph: Graph, source: Id, relation: str, valid: Period) -> Hotspot | None:
    if relation in _MANY_VALUED or relation in graph.functional:
        return None
    recent = islice(graph.edges_sharing("source", source, relation), _FACTS_READ_MAX)
    holding = (e for e in recent if not is_transition(e) and graph.standing(e, valid).holds)
    edges = list(islice(holding, HOTSPOT_FACTS_MAX))
    if len({edge.target.id for edge in edges}) < 2:
        return None
    return Hotspot(
        key=f"hotspot:{source}:{relation}",
        subject_relation=f"{edges[0].source.name} {relation}",
        facts=[HotspotFact(relation_id=edge.fact.id, text=fact_text(edge)) for edge in edges],
    )
