"""These functions find entities and relations by their exact spelling, through the indexes."""

from ....projections.graph.reads import Graph
from ....projections.graph.rows import Edge, Entity

UNTYPED = ""


def is_dangling(entity: Entity) -> bool:
    """Only ever named as an end of a relation. One that was created with no type is mentioned."""
    return entity.type == UNTYPED and entity.mentions == 1


def row_named(graph: Graph, name: str) -> Entity | None:
    """The row that bears the name, even if it has been merged into another."""
    found = (row for row in graph.spellings(name) if row.name == name and graph.entity(row.id))
    return next(found, None)


def end_named(graph: Graph, name: str) -> Entity | None:
    """An entity, dangling or not. A name that was merged leads to the entity that was kept."""
    row = row_named(graph, name)
    return row and graph.entity(row.id)


def entity_named(graph: Graph, name: str) -> Entity | None:
    entity = end_named(graph, name)
    return entity if entity and not is_dangling(entity) else None


def terms_of(graph: Graph, source: str, relation: str, target: str) -> list[Edge]:
    """Newest first, whether they hold or not."""
    start, end = end_named(graph, source), end_named(graph, target)
    return list(graph.edges_between(start.id, relation, end.id)) if start and end else []
