"""An entity's type is either built in, or one that its dataset has defined."""

import re
from collections.abc import Sequence

from ....ledger.errors import Conflict, InvalidInput, quoted
from ....ledger.events import ERASED, Event, Id, TypeDefined
from ....projections.graph import rows
from ....projections.graph.name_keys import fold
from ....projections.graph.reads import Graph
from ....projections.graph.rows import CustomType
from ...runtime.arguments import nearest
from ...runtime.draft import Draft
from ...runtime.operation import Name, Write
from ...runtime.results import DatasetResult, Item
from ..lookup import clean_name, made_up

TYPE_NAME = r"[A-Z][A-Za-z0-9]*"

BUILT_IN = {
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
_BUILT_IN_BY_FOLD = {name.casefold(): name for name in BUILT_IN}


class EntityType(Item, kw_only=True):
    name: str
    description: str
    parent: str | None
    aliases: list[str]


def entity_types(graph: Graph) -> list[EntityType]:
    defined = [row for row in graph.rows(CustomType, rows.ALL_TYPES) if row.name != ERASED]
    own = {row.name: row for row in reversed(defined)}.values()  # a file may define one again
    return [
        *(EntityType(name=n, description=d, parent=None, aliases=[]) for n, d in BUILT_IN.items()),
        *(
            EntityType(
                name=t.name, description=t.description, parent=t.parent, aliases=[*t.aliases]
            )
            for t in sorted(own, key=lambda row: row.seq)
        ),
    ]


def custom_type(graph: Graph, given: str) -> CustomType | None:
    """By its name or an alias, in any case."""
    key = fold(given)
    found = graph.rows(CustomType, rows.TYPES_BY_NAME, key)
    return next((row for row in found if key in map(fold, (row.name, *row.aliases))), None)


def find_type(graph: Graph, given: str) -> str | None:
    if built_in := _BUILT_IN_BY_FOLD.get(fold(given)):
        return built_in
    own = custom_type(graph, given)
    return own.name if own and own.name != ERASED else None


def require_type(graph: Graph, given: str) -> str:
    name = find_type(graph, given)
    if name is None:
        hint = nearest(given, (each.name for each in entity_types(graph)))
        raise InvalidInput(
            f"{quoted(given)} is not an entity type; {hint}use one of {', '.join(BUILT_IN)}, "
            "or add a type of your own"
        )
    return name


def lineage(graph: Graph, name: str) -> list[str]:
    """The type, its parent, and so on up to its basic type."""
    line = [name]
    while (own := custom_type(graph, line[-1])) and own.parent and own.parent not in line:
        line.append(own.parent)
    return line


def define_type(
    draft: Draft,
    name: str,
    description: str,
    parent: str | None = None,
    aliases: Sequence[str] = (),
    ontology: Id | None = None,
) -> TypeDefined:
    """Add a type or replace one of the dataset's own. Returns it as it now stands."""
    graph = draft.graph
    if not re.fullmatch(TYPE_NAME, name):
        raise InvalidInput(
            f"{quoted(name)} is not a type name; use a capital, then letters or digits"
        )
    known = custom_type(graph, name)
    if built_in := _BUILT_IN_BY_FOLD.get(fold(name)):
        raise Conflict(f"{built_in} is a built-in type; use it, or choose another name")
    if known and fold(known.name) != fold(name):
        raise Conflict(f"{name} already stands for {known.name}; choose another name")
    name = known.name if known else name  # stored entities have that spelling
    parent = require_type(graph, parent) if parent else None
    if parent and name in lineage(graph, parent):
        raise Conflict(f"{name} cannot descend from itself; choose another parent than {parent}")
    others = {
        fold(each): clean_name(each, "an alias") for each in aliases if fold(each) != fold(name)
    }
    for alias in others.values():
        if (taken := find_type(graph, alias)) not in (None, name):
            raise Conflict(f"the alias {quoted(alias)} already stands for {taken}; leave it out")
    event = TypeDefined(
        id=known.id if known else draft.new_id(),
        name=name,
        description=description.strip(),
        parent=parent,
        aliases=tuple(others.values()),
        ontology=ontology,
    )
    stored = known and (known.description, known.parent, known.aliases)
    if stored != (event.description, event.parent, event.aliases):
        draft.emit(event)
    return event


class TypeAdded(DatasetResult, kw_only=True):
    name: str
    description: str
    parent: str | None
    aliases: list[str]
    basic_type: str


class AddEntityType(Write[TypeAdded], frozen=True, kw_only=True):
    """Add an entity type (PascalCase) where no existing one fits, or redefine one you added."""

    tool = "add_entity_type"

    name: Name
    description: str
    parent: Name | None = None
    aliases: Sequence[Name] = ()

    def stand_ins(self) -> list[Event]:
        return made_up(types=[self.parent])

    def decide(self, draft: Draft) -> TypeAdded:
        type = define_type(draft, self.name.strip(), self.description, self.parent, self.aliases)
        return TypeAdded(
            dataset=draft.dataset,
            seq=draft.seq,
            name=type.name,
            description=type.description,
            parent=type.parent,
            aliases=list(type.aliases),
            basic_type=lineage(draft.graph, type.name)[-1],
        )
