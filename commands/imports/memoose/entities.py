"""These steps import entities, the names merged into them, their mentions and their weights."""

from functools import partial

from ....ledger.events import (
    EntityCreated,
    EntityMentioned,
    EntityMerged,
    EntityRated,
    Id,
    ObservationAdded,
)
from ....projections.graph.rows import Entity
from ...graph.lookup import clean_name, find_entity
from ...graph.merge import MergeEntities
from ...graph.ontology.types import find_type
from ...graph.rows import entity_brief
from ...sessions.context import WEIGHT_MAX, WEIGHT_MIN
from ..plan import Skip, Stage
from . import tables
from .store import DANGLING, MemooseStore, entity_of

MENTIONS_MAX = 10_000
"""Of one entity. Each costs an event."""


def plan_entities(store: MemooseStore) -> None:
    plan = store.plan
    for row in store.entities.values():
        key = (*row.ref, row.type, row.description)
        plan.add("entities", row.where, key, partial(_state, row), row.ref)
    forgotten_at = {row.ref_id: row.at for row in store.actions["forget"]}
    for merge in store.merges:
        kept = store.entity(merge.ref_id)
        if kept is None or forgotten_at.get(merge.ref_id, 0) > merge.at:
            plan.skip(DANGLING, merge.where)
        elif merge.said("dropped") in store.entities:
            plan.skip("a merged name is an entity again", merge.where, merge.said("dropped_name"))
        else:
            key = ("alias", merge.said("dropped"), merge.at)
            plan.add("merged names", merge.where, key, partial(_add_alias, merge, kept))
    weights = {row.entity_id: row.feedback for row in store.rows(tables.Weight)}
    for row in store.entities.values():
        if row.mentions > MENTIONS_MAX:
            plan.change(f"mentions are counted up to {MENTIONS_MAX:,}", row.where, row.name)
        if row.mentions > 1:
            plan.add("", row.where, ("mentions", *row.ref, row.mentions), partial(_mention, row))
        weight, ref = max(WEIGHT_MIN, min(WEIGHT_MAX, weights.get(row.id, 1))), ("weight", *row.ref)
        plan.add("", row.where, (*ref, weight), partial(_rate, row, weight), ref)


def _state(row: tables.Entity, stage: Stage) -> Id:
    draft, earlier = stage.draft, stage.subject(row.ref)
    known = entity_of(stage, row) if earlier else find_entity(draft.graph, row.name)
    type = find_type(draft.graph, row.type)
    if type is None:
        stage.change("an entity whose type is not defined is a Concept", row.name)
        type = "Concept"
    if known is None:
        event = EntityCreated(
            id=draft.new_id(), name=row.name, type=type, description=row.description
        )
        return draft.emit(event, row.created_at)
    # What an earlier copy of this row made is brought up to date. Anything else only gains.
    made_by_row = known.created_at == row.created_at
    retyped = type != known.type and (made_by_row or not known.type)
    if type != known.type and not retyped:
        stage.change("an entity keeps the type that it has here", f"{known.name} ({known.type})")
    described = row.description not in ("", known.description)
    if described and known.description and not made_by_row:
        _observe(row, known, stage)
        described = False
    if retyped or described:
        mention = EntityMentioned(
            id=known.id,
            type=type if retyped else None,
            description=row.description if described else None,
        )
        draft.emit(mention, row.updated_at)
    return known.id


def _observe(row: tables.Entity, known: Entity, stage: Stage) -> None:
    draft = stage.draft
    if all(each.text != row.description for each in draft.graph.observations(known.id)):
        stage.change("a second description is kept as an observation", known.name)
        event = ObservationAdded(id=draft.new_id(), entity=known.id, text=row.description)
        draft.emit(event, row.updated_at)


def _add_alias(merge: tables.Action, row: tables.Entity, stage: Stage) -> Id:
    draft, kept = stage.draft, entity_of(stage, row)
    name = clean_name(merge.said("dropped_name"), "a merged name")
    known = find_entity(draft.graph, name)
    if known is None:
        alias = draft.emit(EntityCreated(id=draft.new_id(), name=name, type=kept.type), merge.at)
        return draft.emit(EntityMerged(id=alias, into=kept.id), merge.at)
    if known.id != kept.id:
        if known.type != kept.type:
            raise Skip("a merged name has another type here; `merge` it if it is the same", name)
        MergeEntities(keep=kept.name, drop=known.name).decide(draft)
    return known.id


def _mention(row: tables.Entity, stage: Stage) -> Id:
    """Up to the store's count, which holds those of its merged names and of earlier copies."""
    draft, entity = stage.draft, entity_of(stage, row)
    for _ in range(entity_brief(draft.graph, entity).mentions, min(row.mentions, MENTIONS_MAX)):
        draft.emit(EntityMentioned(id=entity.id), row.updated_at)
    return entity.id


def _rate(row: tables.Entity, weight: float, stage: Stage) -> Id:
    entity = entity_of(stage, row)
    change = round(weight - entity.weight, 4)
    if change and (entity.weight == 1 or stage.subject(("weight", *row.ref))):
        stage.draft.emit(EntityRated(id=entity.id, change=change), row.updated_at)
    elif change and weight != 1:
        stage.change("an entity keeps the weight that it has here", entity.name)
    return entity.id
