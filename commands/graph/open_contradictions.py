"""A read works out which contradictions are open, so no write has to close one."""

from collections.abc import Iterator

from ...ledger.events import Id
from ...projections.graph import rows
from ...projections.graph.rows import Contradiction, Dismissal, Edge
from ..runtime.dataset_view import DatasetView

_KEY_PREFIX = "contradiction:"


def contradiction_key(contradiction: Contradiction) -> str:
    return _KEY_PREFIX + contradiction.id


def is_withdrawn(view: DatasetView, contradiction: Contradiction) -> bool:
    """To dismiss a contradiction is to judge that both facts can be true."""
    key = contradiction_key(contradiction)
    return any(view.graph.rows(Dismissal, rows.DISMISSALS_BY_KEY, key))


def sides(view: DatasetView, contradiction: Contradiction) -> tuple[Edge, Edge] | None:
    """Its two facts, unless one has been forgotten, has ended, or has folded into the other."""
    if is_withdrawn(view, contradiction):
        return None
    graph = view.graph
    first, second = graph.edge(contradiction.first), graph.edge(contradiction.second)
    if first is None or second is None or first.fact.id == second.fact.id:
        return None
    statuses = {graph.standing(edge, view.valid).status for edge in (first, second)}
    return (first, second) if statuses <= {"current", "future"} else None


def marked_on(view: DatasetView, fact: Id) -> Iterator[Contradiction]:
    """Open or not."""
    for id in view.graph.fact_family(fact):
        yield from view.graph.rows(Contradiction, rows.CONTRADICTIONS_BY_FACT, id)


def is_contested(view: DatasetView, fact: Id) -> bool:
    if not any(view.graph.links(rows.ALL_CONTRADICTIONS)):
        return False
    return any(sides(view, each) for each in marked_on(view, fact))


def is_settled_link(view: DatasetView, edge: Edge) -> bool:
    """Whether the fact only links the subjects of contradictions that are no longer open."""
    if edge.fact.relation != rows.CONTRADICTS or not edge.fact.latest_evidence:
        return False
    ids = (each.removeprefix(_KEY_PREFIX) for each in view.graph.support(edge.fact).evidence)
    marked = [view.graph.row(id, Contradiction) for id in ids]
    return all(each and not sides(view, each) for each in marked)
