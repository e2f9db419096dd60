"""Entities, facts, chunks and turns as results show them."""

from typing import Any

import msgspec

from ..ledger.clock import Period, iso_of
from ..ledger.events import ERASED
from ..projections.graph.reads import Graph
from ..projections.graph.rows import Edge, Entity, Note
from ..projections.graph.terms import Status
from ..projections.sessions import Session, Turn
from ..projections.state import State
from .results import Item


class Scored(Item, kw_only=True):
    """A row that recall can return. Elsewhere it has no score."""

    dataset: str
    score: float | None = None
    explain: dict[str, float] | None = None


class EntityRow(Scored, kw_only=True):
    id: str
    name: str
    type: str
    description: str
    mentions: int
    aliases: list[str] = []  # noqa: RUF012

    def remembered(self, state: State) -> bool:
        return state.graph.entity(self.id) is not None


class FactRow(Scored, kw_only=True):
    id: str
    fact: str
    source: str
    relation: str
    target: str
    description: str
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
    when: str | msgspec.UnsetType | None = msgspec.UNSET
    """In temporal recall only."""

    def remembered(self, state: State) -> bool:
        return state.graph.edge(self.id) is not None


class ChunkRow(Scored, kw_only=True):
    id: str
    note_id: str
    summary: str | None
    text: str
    source: str | None
    stale: bool
    key: str | None = None
    metadata: dict[str, Any] | None = None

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
        session = state.sessions.session_keyed(self.session_id)
        return session is not None and session.seq < self.turn_id


def entity_row(graph: Graph, dataset: str, entity: Entity) -> EntityRow:
    absorbed = graph.absorbed(entity.id)
    return EntityRow(
        dataset=dataset,
        id=entity.id,
        name=entity.name,
        type=entity.type,
        description=graph.description(entity),
        mentions=entity.mentions + sum(row.mentions for row in absorbed),
        aliases=[row.name for row in absorbed],
    )


def arrow(source: str, relation: str, target: str) -> str:
    return f"{source} --{relation}--> {target}"


def fact_text(edge: Edge) -> str:
    triple = arrow(edge.source.name, edge.fact.relation, edge.target.name)
    return f"{triple}: {edge.fact.description}" if edge.fact.description else triple


def fact_row(graph: Graph, dataset: str, edge: Edge, valid: Period) -> FactRow:
    fact, standing = edge.fact, graph.standing(edge, valid)
    superseded, span = standing.status == "superseded", standing.span
    successor = graph.edge(span.successor) if superseded and span.successor else None
    return FactRow(
        dataset=dataset,
        id=fact.id,
        fact=fact_text(edge),
        source=edge.source.name,
        relation=fact.relation,
        target=edge.target.name,
        description=fact.description,
        evidence=fact.evidence[-1] if fact.evidence else None,
        all_evidence=list(fact.evidence),
        valid_from=fact.valid_from.iso if fact.valid_from else None,
        valid_to=fact.valid_to.iso if fact.valid_to else None,
        held_until=span.end.iso if span.end else None,
        status=standing.status,
        superseded=superseded,
        superseded_by=successor.fact.id if successor else None,
        contested=False,
    )


def chunk_row(graph: Graph, dataset: str, note: Note, part: int, valid: Period) -> ChunkRow:
    return ChunkRow(
        dataset=dataset,
        id=f"{note.id}.{part}",
        note_id=note.id,
        summary=note.summary if part == 0 else None,
        text=note.chunk(part),
        source=note.source,
        stale=graph.stale(note.id, valid),
        key=note.key,
        metadata=metadata_of(note.metadata),
    )


def turn_row(dataset: str, session: Session, turn: Turn) -> TurnRow:
    return TurnRow(
        dataset=dataset,
        session_id=session.key,
        turn_id=turn.seq,
        role=turn.role,
        speaker=turn.speaker,
        text=turn.text,
        occurred_at=iso_of(turn.created_at),
    )


def metadata_text(metadata: dict[str, Any] | None) -> str | None:
    """Metadata is stored as one text field, so that it can be erased like any other."""
    return None if metadata is None else msgspec.json.encode(metadata).decode()


def metadata_of(text: str | None) -> dict[str, Any] | None:
    return None if text is None or text == ERASED else msgspec.json.decode(text)
