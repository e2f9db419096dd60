"""These steps import ontologies, types and functional relations. The dataset's own stay."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from ....ledger.events import Id, Micros, OntologyImported, RelationDeclared, TypeDefined
from ....projections.graph.name_keys import fold
from ...graph.lookup import check_relation
from ...graph.ontology.types import BUILT_IN, TYPE_NAME, custom_type, find_type, lineage
from ..plan import Skip, Stage
from .store import MemooseStore
from .tables import EntityType, FunctionalRelation, OntologySource


def plan_ontology(store: MemooseStore) -> None:
    plan, sources = store.plan, {row.id: row for row in store.rows(OntologySource)}
    for source in sources.values():
        key, ref = ("ontology", source.cells()), ("ontology", source.id)
        plan.add("ontologies", source.where, key, partial(_add_source, source), ref)
    added_at = {row.ref_id: row.at for row in store.actions["add_entity_type"]}
    types = {row.name: row for row in store.rows(EntityType) if row.name not in BUILT_IN}
    for type in _parents_first(types):
        source = sources.get(type.source_id or "")
        at = source.imported_at if source else added_at.get(type.name)
        key = ("type", type.cells())
        plan.add("types", type.where, key, partial(_define, type, at), ("type", type.name))
    for row in store.functional.values():
        plan.add("functional relations", row.where, ("rule", row.name), partial(_declare, row))


def _parents_first(types: Mapping[str, EntityType]) -> Iterator[EntityType]:
    waiting = dict(types)
    for name in types:
        line: list[EntityType] = []
        while row := waiting.pop(name, None):
            line.append(row)
            name = row.parent or ""
        yield from reversed(line)


def _add_source(row: OntologySource, stage: Stage) -> Id:
    event = OntologyImported(
        id=stage.draft.new_id(), name=row.name, format=row.known_format, class_count=row.class_count
    )
    return stage.draft.emit(event, row.imported_at)


def _define(row: EntityType, at: Micros | None, stage: Stage) -> Id | None:
    draft, graph = stage.draft, stage.draft.graph
    if not re.fullmatch(TYPE_NAME, row.name):
        raise Skip("it is not a type name", row.name)
    known, meant = custom_type(graph, row.name), find_type(graph, row.name)
    if meant and not (known and known.id == stage.subject(("type", row.name))):
        stage.change("the dataset's own definition of a type stays", f"{row.name} is {meant}")
        return None
    parent = find_type(graph, row.parent) if row.parent else None
    if row.parent and (parent is None or row.name in lineage(graph, parent)):
        stage.change("a type whose parent is missing or circular is a Concept", row.name)
        parent = "Concept"
    aliases = {fold(each): each for each in row.aliases if fold(each) not in ("", fold(row.name))}
    for alias in [each for each in aliases if find_type(graph, each) not in (None, row.name)]:
        stage.change("an alias that stands for another type is left out", aliases.pop(alias))
    event = TypeDefined(
        id=known.id if known else draft.new_id(),
        name=row.name,
        description=row.description,
        parent=parent,
        aliases=tuple(aliases.values()),
        ontology=stage.subject(("ontology", row.source_id)),
    )
    return draft.emit(event, at)


def _declare(row: FunctionalRelation, stage: Stage) -> None:
    draft = stage.draft
    per = draft.graph.functional.get(check_relation(row.name))
    if per is None:
        event = RelationDeclared(id=draft.new_id(), name=row.name, per="source")
        draft.emit(event, row.declared_at)
    elif per != "source":
        stage.change("a relation stays functional per target, as the dataset has it", row.name)
