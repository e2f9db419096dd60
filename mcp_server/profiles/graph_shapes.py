"""The arguments and results that Memento took over from the reference memory server."""

from typing import Any

from pydantic import Field

from ...commands.compat.entities.versions import EntityVersion, RelationVersion
from ...commands.compat.entities.writes import Observations, ObservationsAdded, Triple
from .arguments import Arguments

Json = dict[str, Any]


class EntityArgument(Arguments):
    name: str = Field(description="Exact, and case-sensitive")
    type: str = Field(alias="entityType")
    observations: list[str] = Field(description="Short statements about it")


class RelationArgument(Arguments):
    source: str = Field(alias="from", description="An entity's name")
    target: str = Field(alias="to", description="An entity's name")
    relation: str = Field(alias="relationType", description="A verb, as in works_at")

    def triple(self) -> Triple:
        return Triple(self.source, self.relation, self.target)


class Addition(Arguments):
    entity: str = Field(alias="entityName")
    contents: list[str]

    def texts(self) -> Observations:
        return Observations(self.entity, self.contents)


class Deletion(Arguments):
    entity: str = Field(alias="entityName")
    observations: list[str] = Field(description="Each exactly as it is stored")

    def texts(self) -> Observations:
        return Observations(self.entity, self.observations)


def entity_json(entity: EntityVersion) -> Json:
    return {"name": entity.name, "entityType": entity.type, "observations": entity.observations}


def relation_json(relation: RelationVersion) -> Json:
    return {"from": relation.source, "to": relation.target, "relationType": relation.relation}


def additions_json(result: ObservationsAdded) -> list[Json]:
    return [{"entityName": each.entity, "addedObservations": each.texts} for each in result.added]
