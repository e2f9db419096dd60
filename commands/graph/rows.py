"""Results show entities, facts, chunks and turns as these rows."""

from collections.abc import Sequence
from typing import Any

import msgspec

from ...ledger.clock import localised
from ...ledger.events import ERASED
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Edge, Entity, Fact, Note, Observation, StatedCue
from ...projections.graph.support import Support
from ...projections.graph.terms import Span, Status
from ...projections.sessions import Session, Turn
from ...projections.state import State
from ..project.evidence import EvidenceStatus
from ..runtime.dataset_view import DatasetView
from ..runtime.results import Item, Scored
from ..times import spelled_as_end
from .flags import latest_evidence
from .open_contradictions import is_contested
from .step_outcomes import Outcomes, outcomes_from, outcomes_to


class MachineRow(Item, kw_only=True):
    host: str
    route: list[str]
    status: str
    """ok, duplicate, unreachable, timeout, missing, outdated, refused, too_far or failed."""
    latency_ms: int | None
    version: str | None
    problem: str | None


class ObservationRow(Item, kw_only=True):
    id: str
    text: str
    evidence: str | None = None
    cues: list[str] = []  # noqa: RUF012
    flags: list[str] = []  # noqa: RUF012
    """In recall only: the reasons to doubt it, in words."""

    def remembered(self, state: State) -> bool:
        return state.graph.observation(self.id) is not None


class EntityBrief(Item, kw_only=True):
    id: str
    name: str
    type: str
    description: str
    mentions: int

    def remembered(self, state: State) -> bool:
        return state.graph.entity(self.id) is not None


class EntityRow(Scored, kw_only=True):
    id: str
    name: str
    type: str
    description: str
    mentions: int
    aliases: list[str] = []  # noqa: RUF012
    observations: list[ObservationRow] = []  # noqa: RUF012
    more_observations: int = 0
    """In recall only: how many are left out."""

    def remembered(self, state: State) -> bool:
        return state.graph.entity(self.id) is not None


class FactRow(Scored, kw_only=True):
    id: str
    fact: str
    source: str
    relation: str
    target: str
    description: str
    """The latest."""
    earlier_descriptions: list[str] = []  # noqa: RUF012
    evidence: str | None
    all_evidence: list[str]
    valid_from: str | None
    valid_to: str | None
    """As stated. `held_until` also takes successors into account."""
    held_until: str | None = None
    status: Status
    superseded: bool
    superseded_by: str | None
    contested: bool
    confidence: float | None = None
    decayed_confidence: float | None = None
    strength: float | None = None
    metadata: dict[str, Any] | None = None
    condition: str | None = None
    advice: str | None = None
    pitfall: str | None = None
    cues: list[str] = []  # noqa: RUF012
    """Those that were stated, such as `on file *.sql`."""
    outcomes: Outcomes | None = None
    """For a transition between two steps."""
    evidence_status: EvidenceStatus | msgspec.UnsetType | None = msgspec.UNSET
    """In recall only, since it comes from the project's files and not from the ledger."""
    flags: list[str] = []  # noqa: RUF012
    """The reasons to doubt it, in words. A diff leaves them out."""
    when: str | msgspec.UnsetType | None = msgspec.UNSET
    """In temporal recall only."""

    def remembered(self, state: State) -> bool:
        return state.graph.edge(self.id) is not None


class GuidedFactRow(FactRow, kw_only=True):
    """One with any of the three has all three keys, as memoose's callers expect."""

    condition: str | None  # pyright: ignore[reportGeneralTypeIssues]
    advice: str | None  # pyright: ignore[reportGeneralTypeIssues]
    pitfall: str | None  # pyright: ignore[reportGeneralTypeIssues]


class ChunkRow(Scored, kw_only=True):
    id: str
    note_id: str
    summary: str | None
    text: str
    source: str | None
    stale: bool
    key: str | None = None
    metadata: dict[str, Any] | None = None
    evidence: str | None = None
    cues: list[str] = []  # noqa: RUF012
    flags: list[str] = []  # noqa: RUF012
    """In recall only: the reasons to doubt it, in words."""

    def remembered(self, state: State) -> bool:
        return state.graph.note(self.note_id) is not None


class TurnRow(Scored, kw_only=True):
    session_id: str
    turn_id: int
    role: str
    speaker: str | None = None
    text: str
    occurred_at: str

    def remembered(self, state: State) -> bool:
        return state.sessions.has_turn(self.session_id, self.turn_id)


def entity_brief(graph: Graph, entity: Entity) -> EntityBrief:
    return EntityBrief(
        id=entity.id,
        name=entity.name,
        type=entity.type,
        description=graph.description(entity),
        mentions=entity.mentions + sum(row.mentions for row in graph.absorbed(entity.id)),
    )


def entity_row(
    view: DatasetView, entity: Entity, best: Sequence[str] = (), most: int | None = None
) -> EntityRow:
    """With more than `most` observations, it has those that are `best`, and then the latest."""
    graph = view.graph
    every = shown = graph.observations(entity.id)
    if most is not None and len(every) > most:
        places = {id: place for place, id in enumerate(best)}
        shown = sorted(every, key=lambda each: (places.get(each.id, len(best)), -each.seq))[:most]
    return EntityRow(
        **msgspec.structs.asdict(entity_brief(graph, entity)),
        dataset=view.dataset,
        aliases=[row.name for row in graph.absorbed(entity.id)],
        observations=[_observation_row(graph, each) for each in shown],
        more_observations=len(every) - len(shown),
    )


def _observation_row(graph: Graph, observation: Observation) -> ObservationRow:
    id, evidence = observation.id, latest_evidence(graph, observation)
    return ObservationRow(
        id=id, text=observation.text, evidence=evidence, cues=cue_texts(graph, id)
    )


def cue_text(cue: StatedCue) -> str:
    return f"when {cue.text}" if cue.kind == "when" else f"on {cue.kind} {cue.text}"


def cue_texts(graph: Graph, id: str) -> list[str]:
    return [*dict.fromkeys(map(cue_text, reversed(graph.cues(id))))]


def typed(name: str, type: str) -> str:
    """A peer's dangling end has no type."""
    return f"{name} ({type})" if type else name


def arrow(source: str, relation: str, target: str) -> str:
    return f"{source} --{relation}--> {target}"


def fact_text(edge: Edge) -> str:
    triple = arrow(edge.source.name, edge.fact.relation, edge.target.name)
    fact = edge.fact
    guidance = (("when", fact.condition), ("do", fact.advice), ("avoid", fact.pitfall))
    detail = fact.description or "; ".join(f"{word} {text}" for word, text in guidance if text)
    return f"{triple}: {detail}" if detail else triple


def descriptions_text(fact: Fact, support: Support) -> str:
    """All that was said of a fact, the latest first."""
    said = (fact.description, *reversed(support.descriptions))
    return "; ".join(each for each in said if each and each != ERASED)


def held_until(fact: Fact, span: Span) -> str | None:
    if span.end is None:
        return None
    if fact.valid_from and span.end.at <= localised(fact.valid_from).at:  # replaced before it began
        return fact.valid_from.iso
    return spelled_as_end(span.end) if span.successor else span.end.iso


def fact_row(view: DatasetView, edge: Edge) -> FactRow:
    graph, fact, standing = view.graph, edge.fact, view.graph.standing(edge, view.valid)
    counted = outcomes_from(view.state, edge.source.id) if edge.is_transition else None
    superseded, span = standing.status == "superseded", standing.span
    successor = graph.edge(span.successor) if superseded and span.successor else None
    support = graph.support(fact)
    row = GuidedFactRow if fact.condition or fact.advice or fact.pitfall else FactRow
    return row(
        dataset=view.dataset,
        id=fact.id,
        fact=fact_text(edge),
        source=edge.source.name,
        relation=fact.relation,
        target=edge.target.name,
        description=fact.description,
        earlier_descriptions=list(support.descriptions),
        evidence=fact.latest_evidence,
        all_evidence=list(support.evidence),
        valid_from=fact.valid_from.iso if fact.valid_from else None,
        valid_to=fact.valid_to.iso if fact.valid_to else None,
        held_until=held_until(fact, span),
        status=standing.status,
        superseded=superseded,
        superseded_by=successor.fact.id if successor else None,
        contested=is_contested(view, fact.id),
        confidence=fact.confidence,
        decayed_confidence=view.decay.confidence(fact, view.now),
        strength=fact.strength,
        metadata=metadata_of(fact.metadata),
        condition=fact.condition,
        advice=fact.advice,
        pitfall=fact.pitfall,
        cues=cue_texts(graph, fact.id),
        outcomes=None if counted is None else outcomes_to(counted, edge.target.id),
    )


def chunk_row(view: DatasetView, note: Note, part: int) -> ChunkRow:
    return ChunkRow(
        dataset=view.dataset,
        id=f"{note.id}.{part}",
        note_id=note.id,
        summary=note.summary if note.summary and part == 0 else None,
        text=note.chunk(part),
        source=note.source,
        stale=view.graph.stale(note.id, view.valid),
        key=note.key,
        metadata=metadata_of(note.metadata),
        evidence=latest_evidence(view.graph, note),
        cues=cue_texts(view.graph, note.id),
    )


def turn_row(dataset: str, session: Session, turn: Turn) -> TurnRow:
    return TurnRow(
        dataset=dataset,
        session_id=session.key,
        turn_id=turn.seq,
        role=turn.role,
        speaker=turn.speaker,
        text=turn.text,
        occurred_at=turn.time,
    )


def metadata_text(metadata: dict[str, Any] | None) -> str | None:
    """Metadata is stored as one text field, so that it can be erased like any other."""
    return None if metadata is None else msgspec.json.encode(metadata).decode()


def metadata_of(text: str | None) -> dict[str, Any] | None:
    return None if text is None or text == ERASED else msgspec.json.decode(text)
