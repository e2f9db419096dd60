"""Where one source has several values for a relation that should have one."""

from collections.abc import Iterable, Iterator
from itertools import count, islice

from ...ledger.clock import iso_of
from ...ledger.events import Id
from ...projections.graph.rows import Edge
from ...projections.state import State
from ..runtime.dataset_view import DatasetView
from ..runtime.results import Item
from .cardinality import expects_one_value
from .dismissals import VALUES_READ_MAX, is_dismissed
from .flags import fact_flags
from .rows import fact_text

HOTSPOT_FACTS_MAX = 15

Slot = tuple[Id, str]
"""A source and a relation."""


class CandidateFact(Item, kw_only=True):
    fact_id: str
    """A short label, good within one reply."""
    relation_id: str
    subject: str
    relation: str
    object: str
    text: str
    evidence: str | None
    valid_from: str | None
    valid_to: str | None
    updated_at: str
    flags: list[str] = []  # noqa: RUF012

    def remembered(self, state: State) -> bool:
        return state.graph.edge(self.relation_id) is not None


class Hotspot(Item, kw_only=True):
    key: str
    subject_relation: str
    facts: list[CandidateFact]

    def remembered(self, state: State) -> bool:
        return all(fact.remembered(state) for fact in self.facts)


def candidate_fact(view: DatasetView, edge: Edge, number: int) -> CandidateFact:
    fact = edge.fact
    return CandidateFact(
        fact_id=f"F{number}",
        relation_id=fact.id,
        subject=edge.source.name,
        relation=fact.relation,
        object=edge.target.name,
        text=fact_text(edge),
        evidence=fact.latest_evidence,
        valid_from=fact.valid_from.iso if fact.valid_from else None,
        valid_to=fact.valid_to.iso if fact.valid_to else None,
        updated_at=iso_of(fact.stated_at),
        flags=fact_flags(view, fact),
    )


def hotspots(
    view: DatasetView,
    slots: Iterable[Slot],
    facts_max: int = HOTSPOT_FACTS_MAX,
    labels: Iterator[int] | None = None,
) -> Iterator[Hotspot]:
    """Among the given slots, but for those dismissed."""
    labels = labels or count()
    for source, relation in dict.fromkeys(slots):
        key = f"hotspot:{source}:{relation}"
        if view.graph.functional.get(relation) == "source":
            continue
        recent = islice(view.graph.edges_sharing("source", source, relation), VALUES_READ_MAX)
        values = {
            e.target.id: e for e in islice(filter(lambda e: _counts(view, e), recent), facts_max)
        }
        rivals = len(values) > 1 and expects_one_value(
            relation, (e.target for e in values.values())
        )
        if rivals and not is_dismissed(view.state, key):
            edges = list(values.values())
            yield Hotspot(
                key=key,
                subject_relation=f"{edges[0].source.name} --{relation}",
                facts=[candidate_fact(view, edge, next(labels)) for edge in edges],
            )


def _counts(view: DatasetView, edge: Edge) -> bool:
    return not edge.is_transition and view.holds(edge)
