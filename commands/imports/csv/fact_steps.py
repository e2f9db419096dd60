"""These steps apply the rows of a table of facts to a dataset."""

from msgspec import Struct

from ....ledger.errors import quoted
from ....ledger.events import (
    EntityCreated,
    EntityMentioned,
    Event,
    FactAsserted,
    FactReinforced,
    Id,
    Micros,
)
from ....projections.graph.name_keys import fold
from ...compat.entities.lookup import UNTYPED
from ...graph.assertions import state_fact
from ...graph.lookup import find_entity, find_named, require_edge
from ...graph.ontology.types import define_type, find_type
from ...graph.terms import take_turns
from ...runtime.draft import Draft
from ...times import parse_validity
from ..plan import FORGOTTEN, Key, Skip, Stage

DEFAULT_TYPE = "Concept"


class Thing(Struct):
    """A thing is an entity as all the rows that name it describe it."""

    where: str
    name: str
    type: str | None
    at: Micros | None

    @property
    def ref(self) -> Key:
        return "entity", fold(self.name)


class Fact(Struct, frozen=True, array_like=True):
    """A dataset knows an imported row by these fields, in this order."""

    source: str
    relation: str
    target: str
    valid_from: str | None
    valid_to: str | None
    at: Micros | None
    description: str | None
    evidence: str | None
    confidence: float | None
    strength: float | None

    @property
    def ref(self) -> Key:
        return "term", fold(self.source), self.relation, fold(self.target), self.valid_from


def add_type(name: str, stage: Stage) -> Id | None:
    if find_type(stage.draft.graph, name):
        return None
    stage.change("a type that was not known was added", name)
    return define_type(stage.draft, name, "", DEFAULT_TYPE).id


def take_entity(thing: Thing, stage: Stage) -> Id:
    draft = stage.draft
    known = find_entity(draft.graph, thing.name)
    type = find_type(draft.graph, thing.type) if thing.type else None
    if known and known.type != UNTYPED:
        if type and type != known.type:
            stage.change("a known entity keeps its type", f"{quoted(known.name)}, {known.type}")
        return known.id
    if not known and stage.subject(thing.ref):
        raise Skip(FORGOTTEN)
    if type is None:
        stage.change(f"an entity with no type became a {DEFAULT_TYPE}", quoted(thing.name))
    type = type or DEFAULT_TYPE
    if known:
        return draft.emit(EntityMentioned(id=known.id, type=type), thing.at)
    return draft.emit(EntityCreated(id=draft.new_id(), name=thing.name, type=type), thing.at)


def take_fact(fact: Fact, stage: Stage) -> Id:
    draft, graph = stage.draft, stage.draft.graph
    source, target = (find_named(graph, name) for name in (fact.source, fact.target))
    if source is None or target is None or _was_withdrawn(fact, stage):
        raise Skip(FORGOTTEN)
    if graph.entity(source.id) == graph.entity(target.id):
        raise Skip("one entity is at both ends", quoted(source.name))
    start, end = parse_validity(fact.valid_from, fact.valid_to, draft.now)
    statement = FactAsserted(
        id=draft.new_id(),
        source=source.id,
        relation=fact.relation,
        target=target.id,
        description=fact.description,
        evidence=(fact.evidence,) if fact.evidence else (),
        valid_from=start,
        valid_to=end,
        confidence=fact.confidence,
        strength=fact.strength,
    )
    before = draft.seq
    stated = state_fact(_Backdated(draft, fact.at), statement)
    if stated.new or stated.redated:
        take_turns(draft, [require_edge(graph, stated.id)], [stated.id])
    if not stated.new and draft.seq != before:
        stage.change("the row was added to a fact that was known")
    return stated.id


def _was_withdrawn(fact: Fact, stage: Stage) -> bool:
    """An edited row must not revive what was forgotten, or superseded by hand, since it came."""
    earlier = stage.subject(fact.ref)
    edge = stage.draft.graph.edge(earlier) if earlier else None
    return bool(earlier) and (edge is None or edge.fact.override is not None)


class _Backdated(Draft):
    """This draft emits at the row's own time. A row that says nothing new reinforces nothing."""

    def __init__(self, draft: Draft, at: Micros | None) -> None:
        super().__init__(draft.dataset, draft.state, draft.now, draft.new_id)
        self._draft, self._at = draft, at

    def emit(self, event: Event, occurred_at: Micros | None = None) -> Id:
        if event == FactReinforced(id=event.id):
            return event.id
        return self._draft.emit(event, self._at)
