"""The types that an entity may have."""

from ..ledger.errors import InvalidInput, quoted
from .arguments import nearest
from .results import Item


class EntityType(Item, kw_only=True):
    name: str
    description: str
    parent: str | None
    aliases: list[str]


_BUILT_IN = {
    "Person": "One human being",
    "Organization": "A company, team or other group that acts as one",
    "Project": "A body of work with a goal, such as a repository or a migration",
    "Product": "Something offered to users or customers",
    "System": "A service or application that runs on its own",
    "Component": "A part of a system: a module, file, table or endpoint",
    "Technology": "A language, library, tool, protocol or platform",
    "Concept": "An idea or term, and whatever no other type fits",
    "Decision": "A choice that was made",
    "Requirement": "Something that must hold: a constraint, a rule or a target",
    "Issue": "A bug, risk or open problem",
    "Event": "Something that happened or is planned, such as a release or an outage",
    "Date": "A day, a deadline or a stretch of time",
    "Place": "A location, region or environment",
    "Role": "A position that people take turns to hold",
    "Topic": "An area by which other things are grouped",
    "Lesson": "What experience taught, worth applying again",
    "Procedure": "One step in a way of working",
}
_BY_FOLDED_NAME = {name.casefold(): name for name in _BUILT_IN}


def entity_types() -> list[EntityType]:
    return [
        EntityType(name=name, description=description, parent=None, aliases=[])
        for name, description in _BUILT_IN.items()
    ]


def require_type(given: str) -> str:
    name = _BY_FOLDED_NAME.get(given.strip().casefold())
    if name is None:
        raise InvalidInput(
            f"{quoted(given)} is not an entity type; {nearest(given, _BUILT_IN)}"
            f"use one of {', '.join(_BUILT_IN)}"
        )
    return name
