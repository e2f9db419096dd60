"""The `supersede` operation says that one fact has replaced another."""

from ...ledger.clock import moment_at
from ...ledger.errors import Conflict
from ...ledger.events import FactSuperseded, Id
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Fact
from ..runtime.draft import Draft
from ..runtime.operation import Name, Write
from ..runtime.results import DatasetResult
from .lookup import require_edge
from .rows import fact_text
from .terms import split_terms


class Superseded(DatasetResult, kw_only=True):
    superseded: bool
    old: str
    new: str
    old_fact: str
    new_fact: str


class Supersede(Write[Superseded], frozen=True, kw_only=True):
    """Replace one fact by another. The old one ends at the new one's valid_from, else now, and
    stays in history."""

    tool = "supersede"

    old_relation_id: Name
    new_relation_id: Name
    reason: str

    def decide(self, draft: Draft) -> Superseded:
        graph = draft.graph
        old, new = (require_edge(graph, id) for id in (self.old_relation_id, self.new_relation_id))
        distinct = old.fact.id != new.fact.id
        successor = next(iter(_successors(graph, old.fact)), None)
        if distinct and successor != new.fact.id:
            if successor and graph.edge(successor):
                raise Conflict(
                    f"{old.fact.id} was replaced by {successor} already; supersede that one instead"
                )
            if old.fact.id in _successors(graph, new.fact):
                raise Conflict(
                    f"{new.fact.id} was itself replaced by {old.fact.id}, which makes a cycle; "
                    "remember it again as a new fact, and supersede with that"
                )
            at = new.fact.valid_from or moment_at(draft.now)
            draft.emit(FactSuperseded(id=old.fact.id, by=new.fact.id, at=at, reason=self.reason))
            split_terms(draft, graph.rivals(new))
        return Superseded(
            dataset=draft.dataset,
            seq=draft.seq,
            superseded=distinct,
            old=old.fact.id,
            new=new.fact.id,
            old_fact=fact_text(old),
            new_fact=fact_text(new),
        )


def _successors(graph: Graph, fact: Fact) -> list[Id]:
    """The chain of facts that replaced this one by hand."""
    chain: list[Id] = []
    while fact.override and (heir := graph.fact(fact.override.by)) and heir.id not in chain:
        chain.append(heir.id)
        fact = heir
    return chain
