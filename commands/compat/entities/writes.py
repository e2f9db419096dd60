"""These are the writes of the reference memory server and of Memento. Each makes one commit."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ....ledger.errors import NotFound, quoted
from ....ledger.events import Event, FactReinforced, Micros
from ...graph.assertions import REPEAT_MICROS_MIN, Repeats, Stated
from ...graph.lookup import made_up
from ...runtime.draft import Draft
from ...runtime.operation import Share, Write
from ...runtime.results import Result
from . import assertions
from .lookup import entity_named, row_named, terms_of
from .versions import EntityLifetime, EntityVersion, RelationVersion, current_relation


class NewEntity(Struct, frozen=True):
    name: str
    type: str
    observations: Sequence[str] = ()
    occurred_at: Micros | None = None


class Triple(Struct, frozen=True):
    source: str
    relation: str
    target: str

    def __str__(self) -> str:
        return f"{quoted(self.relation)} from {quoted(self.source)} to {quoted(self.target)}"


class NewRelation(Triple, frozen=True):
    strength: Share | None = None
    confidence: Share | None = None
    metadata: dict[str, Any] | None = None
    occurred_at: Micros | None = None


class Observations(Struct, frozen=True):
    entity: str
    texts: Sequence[str]


class EntitiesCreated(Result, kw_only=True):
    entities: list[EntityVersion]


class RelationsStated(Result, kw_only=True):
    relations: list[RelationVersion]


class ObservationsAdded(Result, kw_only=True):
    added: list[Observations]


class DeletedCount(Result, kw_only=True):
    count: int


class CreateEntities(Write[EntitiesCreated], frozen=True, kw_only=True):
    """This write creates entities, and returns those that were new."""

    tool = "verbatim_create_entities"

    entities: Sequence[NewEntity]
    extend_known: bool = False
    """An entity that exists takes the observations that it lacks."""

    def decide(self, draft: Draft) -> EntitiesCreated:
        made: list[str] = []
        repeats = Repeats()
        for each in self.entities:
            at = _not_ahead(draft, each.occurred_at)
            stated = assertions.create_entity(draft, each.name, each.type, at)
            if stated.new:
                made.append(stated.id)
            if stated.new or self.extend_known:
                repeats.count(stated.id, each.name)
                named = stated.named or stated.id
                assertions.add_observations(
                    draft, named, each.observations, at if stated.new else None
                )
        lives = (EntityLifetime(draft.graph, id) for id in made)
        return EntitiesCreated(seq=draft.seq, entities=[life.latest() for life in lives])


class CreateRelations(Write[RelationsStated], frozen=True, kw_only=True):
    """This write states relations, and returns those that were new or changed."""

    tool = "verbatim_create_relations"

    relations: Sequence[NewRelation]
    known_ends_only: bool = False
    """A relation with an unknown end is skipped, not left dangling."""

    def decide(self, draft: Draft) -> RelationsStated:
        changed: list[str] = []
        repeats = Repeats()
        for each in self.relations:
            ends = (each.source, each.target) if self.known_ends_only else ()
            if unknown := [end for end in ends if not entity_named(draft.graph, end)]:
                draft.warn(f"there is no entity {quoted(unknown[0])}, so a relation was skipped")
                continue
            if per := draft.graph.functional.get(each.relation):  # each term reads all the others
                repeats.count((getattr(each, per), each.relation), each.relation)
            if (stated := _state(draft, each)).changed:
                changed.append(stated.id)
        return _stated(draft, changed)


class UpdateRelation(Write[RelationsStated], frozen=True, kw_only=True):
    """This write changes only the details given. The relation's confidence starts to fade anew."""

    tool = "verbatim_update_relation"

    relation: NewRelation

    def decide(self, draft: Draft) -> RelationsStated:
        given = self.relation
        terms = terms_of(draft.graph, given.source, given.relation, given.target)
        known = next(filter(draft.holds, terms), None)
        if known is None:
            raise NotFound(f"there is no relation {given}; create it first")
        faded = draft.now - known.fact.stated_at >= REPEAT_MICROS_MIN
        if not _state(draft, given).changed and faded:
            draft.emit(FactReinforced(id=known.fact.id))
        return _stated(draft, [known.fact.id])


class AddObservations(Write[ObservationsAdded], frozen=True, kw_only=True):
    tool = "verbatim_add_observations"

    observations: Sequence[Observations]
    skip_unknown: bool = False

    def stand_ins(self) -> list[Event]:
        return made_up(each.entity for each in self.observations)

    def decide(self, draft: Draft) -> ObservationsAdded:
        added: list[Observations] = []
        repeats = Repeats()
        for each in self.observations:
            if entity := entity_named(draft.graph, each.entity):
                repeats.count(entity.id, each.entity)
                named = row_named(draft.graph, each.entity) or entity
                texts = assertions.add_observations(draft, named.id, each.texts)
                added.append(Observations(each.entity, texts))
                continue
            problem = f"there is no entity {quoted(each.entity)}; create it first"
            if not self.skip_unknown:
                raise NotFound(problem)
            draft.warn(problem)
        return ObservationsAdded(seq=draft.seq, added=added)


class DeleteEntities(Write[DeletedCount], frozen=True, kw_only=True):
    tool = "verbatim_delete_entities"
    destructive = True

    names: Sequence[str]

    def decide(self, draft: Draft) -> DeletedCount:
        count = sum(assertions.delete_entity(draft, name) for name in self.names)
        return DeletedCount(seq=draft.seq, count=count)


class DeleteObservations(Write[DeletedCount], frozen=True, kw_only=True):
    tool = "verbatim_delete_observations"
    destructive = True

    observations: Sequence[Observations]

    def stand_ins(self) -> list[Event]:
        return made_up(each.entity for each in self.observations)

    def decide(self, draft: Draft) -> DeletedCount:
        count, repeats = 0, Repeats()
        for each in self.observations:
            if entity := entity_named(draft.graph, each.entity):
                repeats.count(entity.id, each.entity)
                count += assertions.delete_observations(draft, entity.id, each.texts)
        return DeletedCount(seq=draft.seq, count=count)


class DeleteRelations(Write[DeletedCount], frozen=True, kw_only=True):
    tool = "verbatim_delete_relations"
    destructive = True

    relations: Sequence[Triple]

    def decide(self, draft: Draft) -> DeletedCount:
        count = sum(
            assertions.delete_relation(draft, each.source, each.relation, each.target)
            for each in self.relations
        )
        return DeletedCount(seq=draft.seq, count=count)


WRITES: tuple[type[Write[Result]], ...] = (
    CreateEntities,
    CreateRelations,
    UpdateRelation,
    AddObservations,
    DeleteEntities,
    DeleteObservations,
    DeleteRelations,
)


def _not_ahead(draft: Draft, at: Micros | None) -> Micros | None:
    """A caller's clock may run ahead of ours, but nothing has occurred in the future."""
    return None if at is None else min(at, draft.now)


def _state(draft: Draft, given: NewRelation) -> Stated:
    return assertions.state_relation(
        draft,
        given.source,
        given.relation,
        given.target,
        _not_ahead(draft, given.occurred_at),
        strength=given.strength,
        confidence=given.confidence,
        metadata=given.metadata,
    )


def _stated(draft: Draft, ids: list[str]) -> RelationsStated:
    edges = filter(None, map(draft.graph.edge, dict.fromkeys(ids)))
    return RelationsStated(seq=draft.seq, relations=[current_relation(edge) for edge in edges])
