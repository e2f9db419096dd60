"""These operations give the ways on from a step, and how they have turned out."""

from heapq import nsmallest
from itertools import islice
from typing import Annotated, Literal

from msgspec import Meta

from ...ledger.errors import InvalidInput, NotFound, quoted
from ...projections.graph.reads import Graph
from ...projections.graph.rows import PROCEDURE, Edge, Entity
from ...projections.state import State
from ..graph.dismissals import DismissalRow, dismissal_of
from ..graph.flags import fact_flags
from ..graph.lookup import SUGGESTED_FROM_MAX, find_entity
from ..graph.step_outcomes import Outcomes, outcomes_from, outcomes_to
from ..runtime.arguments import nearest
from ..runtime.call import Call
from ..runtime.dataset_view import DatasetView
from ..runtime.limits import HOPS_MAX, RESULTS_MAX
from ..runtime.omissions import Omissions
from ..runtime.operation import AsOf, Limit, Name, Offset, Read, WideRead
from ..runtime.results import DatasetResult, Item

HOPS = 2
PER_HOP = 6
PER_STEP_MAX = 50

NOTE = "This is what earlier sessions recorded, not an order. Weigh it against the case at hand."


class TransitionRow(Item, kw_only=True):
    hop: int
    id: str
    source: str
    relation: str
    target: str
    condition: str | None
    advice: str | None
    pitfall: str | None
    description: str
    """The latest."""
    earlier_descriptions: list[str] = []  # noqa: RUF012
    outcomes: Outcomes
    flags: list[str] = []  # noqa: RUF012

    def remembered(self, state: State) -> bool:
        return state.graph.edge(self.id) is not None


class StepRow(Item, kw_only=True):
    id: str
    name: str
    description: str


class Guided(DatasetResult, kw_only=True):
    procedure: StepRow
    transitions: list[TransitionRow]
    dismissed: list[DismissalRow]
    note: str

    def remembered(self, state: State) -> bool:
        return state.graph.entity(self.procedure.id) is not None


class Guidance(WideRead[Guided], frozen=True):
    """The steps that can follow a Procedure, with conditions, advice, pitfalls and outcomes."""

    tool = "guidance"

    procedure: Name
    hops: Annotated[int, Meta(ge=1, le=HOPS_MAX)] = HOPS
    per_hop: Limit = PER_HOP
    as_of: AsOf | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Guided:
        with call.reading(self.dataset, call.clocks(self.as_of)) as reading:
            graph, step = reading.graph, require_step(reading.graph, self.procedure)
            omissions = Omissions()
            found = transitions(reading, step, omissions, self.hops, self.per_hop)
            dismissed = (dismissal_of(reading.state, f"transition:{row.id}") for row in found)
            return Guided(
                dataset=reading.dataset,
                seq=reading.seq,
                procedure=StepRow(id=step.id, name=step.name, description=graph.description(step)),
                transitions=found,
                dismissed=[row for row in dismissed if row],
                note=NOTE,
                warnings=omissions.warnings("raise per_hop, or ask from a later step"),
            )


class ProcedureRow(StepRow, kw_only=True):
    transitions: list[TransitionRow]


class Procedures(DatasetResult, kw_only=True):
    procedures: list[ProcedureRow]
    count: int
    """Of all the steps, listed or not."""


class ListProcedures(Read[Procedures], frozen=True, kw_only=True):
    """The steps, each with the transitions that lead on from it and their outcomes."""

    tool = "list_procedures"
    over_mcp = False

    order: Literal["name", "failures"] = "name"
    limit: Limit = 100
    offset: Offset = 0
    per_step: Annotated[int, Meta(ge=1, le=PER_STEP_MAX)] = PER_STEP_MAX
    dataset: str | None = None

    def run(self, call: Call) -> Procedures:
        with call.reading(self.dataset) as reading:
            graph = reading.graph
            steps = [entity for entity in graph.entities() if entity.type == PROCEDURE]
            omissions = Omissions()
            omissions.counts["steps"] = max(0, len(steps) - self.offset - self.limit)

            def rank(step: Entity) -> tuple[int, str]:
                ways = outcomes_from(reading.state, step.id) if self.order == "failures" else {}
                return -sum(each["failed"] for each in ways.values()), step.name.casefold()

            rows = [
                ProcedureRow(
                    id=step.id,
                    name=step.name,
                    description=graph.description(step),
                    transitions=transitions(reading, step, omissions, 1, self.per_step),
                )
                for step in nsmallest(self.offset + self.limit, steps, key=rank)[self.offset :]
            ]
            return Procedures(
                dataset=reading.dataset,
                seq=reading.seq,
                procedures=rows,
                count=len(steps),
                warnings=omissions.warnings("raise the limit, or ask guidance about one step"),
            )


def require_step(graph: Graph, name: str) -> Entity:
    step = find_entity(graph, name)
    if step is None:
        steps = (entity.name for entity in graph.entities() if entity.type == PROCEDURE)
        hint = nearest(name, islice(steps, SUGGESTED_FROM_MAX), similarity_min=50)
        raise NotFound(f"there is no step {quoted(name)}; {hint}remember a new one as a Procedure")
    if step.type != PROCEDURE:
        raise InvalidInput(f"{quoted(step.name)} has the type {step.type}; a step is a Procedure")
    return step


def transitions(
    view: DatasetView, start: Entity, omissions: Omissions, hops: int = HOPS, per_hop: int = PER_HOP
) -> list[TransitionRow]:
    """Breadth first. A step is expanded once, and a way back to an earlier one is shown."""
    found: list[TransitionRow] = []
    frontier, seen = [start.id], {start.id}
    for hop in range(1, hops + 1):
        reached: list[str] = []
        for step in frontier:
            counted = outcomes_from(view.state, step) if len(found) < RESULTS_MAX else {}
            room = min(per_hop, RESULTS_MAX - len(found))
            for edge in omissions.take("transitions", ways_on(view, step), room):
                found.append(_row(view, edge, hop, outcomes_to(counted, edge.target.id)))
                reached.append(edge.target.id)
        frontier = [step for step in dict.fromkeys(reached) if step not in seen]
        seen.update(frontier)
    return found


def ways_on(view: DatasetView, step: str) -> list[Edge]:
    """The most recently stated first."""
    edges = view.graph.edges_at(step)
    ways = (e for e in edges if e.source.id == step and e.is_transition and view.holds(e))
    return sorted(ways, key=lambda edge: -edge.fact.stated_at)


def _row(view: DatasetView, edge: Edge, hop: int, outcomes: Outcomes) -> TransitionRow:
    fact = edge.fact
    return TransitionRow(
        hop=hop,
        id=fact.id,
        source=edge.source.name,
        relation=fact.relation,
        target=edge.target.name,
        condition=fact.condition,
        advice=fact.advice,
        pitfall=fact.pitfall,
        description=fact.description,
        earlier_descriptions=list(view.graph.support(fact).descriptions),
        outcomes=outcomes,
        flags=fact_flags(view, fact),
    )
