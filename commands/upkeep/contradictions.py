"""A contradiction marks two facts that cannot both be true, until someone finds out which is."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice

from ...ledger.clock import iso_of
from ...ledger.errors import Conflict, InvalidInput
from ...ledger.events import ContradictionMarked, FactAsserted, Id
from ...projections.graph import rows
from ...projections.graph.rows import CONTRADICTS, Contradiction, Edge
from ...projections.state import State
from ..graph.assertions import state_fact
from ..graph.hotspots import HOTSPOT_FACTS_MAX, CandidateFact, Hotspot, candidate_fact, hotspots
from ..graph.lookup import require_edge, require_entity
from ..graph.open_contradictions import contradiction_key, is_withdrawn, marked_on, sides
from ..graph.rows import fact_text
from ..runtime.call import Call
from ..runtime.dataset_view import DatasetView
from ..runtime.draft import Draft
from ..runtime.omissions import Omissions
from ..runtime.operation import Name, WideRead, Write
from ..runtime.results import DatasetResult, Item

OPEN_LISTED_MAX = 50
FACTS_READ_PER_ENTITY_MAX = 1_000

GUIDANCE = (
    "Two facts conflict only if they cannot both be true at once. If one replaced the other, call "
    "supersede. If both claim the present and you cannot tell, call mark_contradiction. If several "
    "values are fine, call dismiss_candidate with the hotspot's key."
)


class ContradictionRow(Item, kw_only=True):
    id: str
    key: str
    first_relation_id: str
    second_relation_id: str
    first: str
    second: str
    reason: str
    confidence: float
    created_at: str
    resolved_by: None

    def remembered(self, state: State) -> bool:
        return all(map(state.graph.edge, (self.first_relation_id, self.second_relation_id)))


def open_contradictions(
    view: DatasetView, among: Iterable[Contradiction] | None = None
) -> Iterator[ContradictionRow]:
    for row in view.graph.rows(Contradiction, rows.ALL_CONTRADICTIONS) if among is None else among:
        if both := sides(view, row):
            yield ContradictionRow(
                id=row.id,
                key=contradiction_key(row),
                first_relation_id=both[0].fact.id,
                second_relation_id=both[1].fact.id,
                first=fact_text(both[0]),
                second=fact_text(both[1]),
                reason=row.reason,
                confidence=row.confidence,
                created_at=iso_of(row.created_at),
                resolved_by=None,
            )


class ContradictionWork(DatasetResult, kw_only=True):
    facts: list[CandidateFact]
    hotspots: list[Hotspot]
    already_flagged: list[ContradictionRow]
    open_contradictions: list[ContradictionRow]
    guidance: str


class ContradictionCandidates(WideRead[ContradictionWork], frozen=True, kw_only=True):
    """The facts around some entities or facts, to check for conflicts. With neither, the open
    contradictions."""

    tool = "contradiction_candidates"

    entity_names: Sequence[Name] = ()
    relation_ids: Sequence[Name] = ()
    dataset: str | None = None

    def run(self, call: Call) -> ContradictionWork:
        with call.reading(self.dataset) as reading:
            graph, labels = reading.graph, count()
            named = [require_edge(graph, id) for id in self.relation_ids]
            nodes = [require_entity(graph, name).id for name in self.entity_names]
            nodes += [end.id for edge in named for end in (edge.source, edge.target)]
            around = [_holding(reading, node) for node in dict.fromkeys(nodes)]
            omissions = Omissions()
            latest = (
                e for each in around for e in omissions.take("facts", each, HOTSPOT_FACTS_MAX)
            )
            shown = {e.fact.id: e for e in (*named, *latest)}
            listed = omissions.take(
                "open_contradictions", open_contradictions(reading), OPEN_LISTED_MAX
            )
            flagged = {row.id: row for id in shown for row in marked_on(reading, id)}
            slots = (e.triple[:2] for each in around for e in each if e.source.id in nodes)
            return ContradictionWork(
                dataset=reading.dataset,
                seq=reading.seq,
                facts=[candidate_fact(reading, edge, next(labels)) for edge in shown.values()],
                hotspots=list(hotspots(reading, slots, labels=labels)),
                already_flagged=list(open_contradictions(reading, flagged.values())),
                open_contradictions=listed,
                warnings=omissions.warnings("recall and maintain find them"),
                guidance=GUIDANCE,
            )


def _holding(view: DatasetView, node: Id) -> list[Edge]:
    """The most recently stated first."""
    edges = islice(view.graph.edges_at(node), FACTS_READ_PER_ENTITY_MAX)
    return sorted(filter(view.holds, edges), key=lambda edge: -edge.fact.stated_at)


class Marked(DatasetResult, kw_only=True):
    contradiction_id: str
    contradicts_edge: str | None


class MarkContradiction(Write[Marked], frozen=True, kw_only=True):
    """Flag two facts that cannot both be true. They show as contested until one is superseded or
    forgotten."""

    tool = "mark_contradiction"

    first_relation_id: Name
    second_relation_id: Name
    reason: str
    confidence: float = 0.8

    def decide(self, draft: Draft) -> Marked:
        graph, ids = draft.graph, (self.first_relation_id, self.second_relation_id)
        if not self.reason.strip():
            raise InvalidInput("a contradiction needs a reason, for whoever settles it; give one")
        if len(set(ids)) == 1 or len({require_edge(graph, id).fact.id for id in ids}) == 1:
            raise InvalidInput("a fact cannot contradict itself; name two facts")
        first, second = (require_edge(graph, id) for id in ids)
        for edge in (first, second):
            if (status := graph.standing(edge, draft.valid).status) in ("superseded", "expired"):
                raise Conflict(f"{edge.fact.id} is {status} already; name two facts that hold")
        theirs = {
            row.id for row in marked_on(draft, second.fact.id) if not is_withdrawn(draft, row)
        }
        known = next((row for row in marked_on(draft, first.fact.id) if row.id in theirs), None)
        id, confidence = known.id if known else draft.new_id(), max(0.0, min(1.0, self.confidence))
        pair = (known.first, known.second) if known else (first.fact.id, second.fact.id)
        if known is None or (known.reason, known.confidence) != (self.reason, confidence):
            draft.emit(
                ContradictionMarked(
                    id=id, first=pair[0], second=pair[1], reason=self.reason, confidence=confidence
                )
            )
        source, target = (require_edge(graph, fact).source.id for fact in pair)
        link = FactAsserted(
            id=draft.new_id(),
            source=source,
            relation=CONTRADICTS,
            target=target,
            evidence=(f"contradiction:{id}",),
        )
        edge_id = state_fact(draft, link).id if source != target else None
        return Marked(
            dataset=draft.dataset, seq=draft.seq, contradiction_id=id, contradicts_edge=edge_id
        )
