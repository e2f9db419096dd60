"""A functional relation holds one value at a time. This operation declares one."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from ....ledger.events import RelationDeclared, Side
from ...runtime.draft import Draft
from ...runtime.operation import Name, Write
from ...runtime.results import DatasetResult
from ..lookup import check_relation
from ..terms import Successions, Supersession, in_effect, record_successions, settle, successions


class Declared(DatasetResult, kw_only=True):
    functional_relations: list[str]
    functional_per: dict[str, Side]
    superseded: list[Supersession]


class DeclareFunctionalRelations(Write[Declared], frozen=True, kw_only=True):
    """Make relations hold one value at a time per source (owned_by) or per target (owns), so a
    later fact supersedes an earlier one. Applies to stored facts too."""

    tool = "declare_functional_relations"

    names: Annotated[Sequence[Name], Meta(min_length=1)]
    per: Side = "source"

    def decide(self, draft: Draft) -> Declared:
        graph = draft.graph
        caused: Successions = {}
        for name in map(check_relation, self.names):
            if graph.functional.get(name) != self.per:
                draft.emit(RelationDeclared(id=draft.new_id(), name=name, per=self.per))
                settle(draft, list(graph.edges_named(name)))
                caused |= successions(graph, graph.edges_named(name))
        record_successions(draft, caused)
        functional = dict(sorted(graph.functional.items()))
        return Declared(
            dataset=draft.dataset,
            seq=draft.seq,
            functional_relations=list(functional),
            functional_per=functional,
            superseded=in_effect(draft, caused),
        )
