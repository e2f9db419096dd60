"""This module finds entities and facts by what a caller wrote, and checks new names."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from ...ledger.errors import Conflict, InvalidInput, NotFound, quoted
from ...ledger.events import ERASED, EntityCreated, Event, TypeDefined
from ...ledger.record import random_id
from ...projections.graph.reads import Graph
from ...projections.graph.rows import PROCEDURE, Edge, Entity, Lesson, Statement
from ..runtime.arguments import nearest
from .ids import whole_id

SUGGESTED_FROM_MAX = 20_000

_RELATION = re.compile(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)*")
RELATION_RULE = "lower-case words joined by single underscores, starting with a letter: owned_by"


def clean_name(name: str, what: str = "a name") -> str:
    cleaned = " ".join(name.split())
    invisible = all(unicodedata.category(each) in ("Cc", "Cf", "Zs") for each in cleaned)
    if invisible or cleaned == ERASED:
        raise InvalidInput(f"{what} cannot be {quoted(name) if cleaned else 'blank'}; give one")
    return cleaned


def check_relation(name: str) -> str:
    if not _RELATION.fullmatch(name):
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
        mended = "_".join(re.findall(r"[a-z0-9]+", spaced))
        fix = f"write {quoted(mended)}" if _RELATION.fullmatch(mended) else f"use {RELATION_RULE}"
        raise InvalidInput(f"{quoted(name)} is not a relation name; {fix}")
    return name


def find_entity(graph: Graph, name: str) -> Entity | None:
    """By the exact spelling, else by the one name that folds the same. A merged name counts."""
    named = find_named(graph, name)
    return named and graph.entity(named.id)


def find_named(graph: Graph, name: str) -> Entity | None:
    """The row that bears the name itself, even if it has been merged into another.

    What is said of a name is stored with this row, so that it goes along if the merge is undone.
    """
    found = [(row, entity) for row in graph.spellings(name) if (entity := graph.entity(row.id))]
    exact = [row for row, _ in found if row.name == name.strip()]
    if exact or len({entity.id for _, entity in found}) == 1:
        return (exact or [found[0][0]])[0]
    if found:
        options = " or ".join(quoted(row.name) for row, _ in found)
        raise Conflict(f"{quoted(name)} could be {options}; use the exact spelling")
    return None


def require_entity(graph: Graph, name: str, fix: str = "`recall` shows what is known") -> Entity:
    entity = find_entity(graph, name)
    if entity is None:
        raise unknown_entity(graph, name, fix)
    return entity


def unknown_entity(graph: Graph, name: str, fix: str) -> NotFound:
    known = (each.name for each in islice(graph.entities(), SUGGESTED_FROM_MAX))
    return NotFound(f"there is no entity {quoted(name)}; {nearest(name, known)}{fix}")


def made_up(entities: Iterable[str] = (), types: Iterable[str | None] = ()) -> list[Event]:
    """Stand-ins for `Write.validate`. Each entity is a Procedure, which may stand anywhere."""
    named = {name for name in types if name and name.strip()}
    events: list[Event] = [TypeDefined(id=random_id(), name=name, description="") for name in named]
    for name in dict.fromkeys(each.strip() for each in entities):
        with suppress(InvalidInput):  # which the decision will raise in its own words
            clean_name(name)
            events.append(EntityCreated(id=random_id(), name=name, type=PROCEDURE))
    return events


def require_edge(graph: Graph, id: str) -> Edge:
    edge = graph.edge(id) or graph.edge(id := whole_id(graph, id))
    if edge is None:
        cause = "has been forgotten" if graph.fact(id) else "is not the id of a fact"
        raise NotFound(f"{quoted(id)} {cause}; `recall` gives each fact's id")
    return edge


def find_statement(graph: Graph, id: str) -> Statement | None:
    """Finds a fact, a note or an observation by its id, a note by its key, or a lesson's note."""
    lesson = graph.row(graph.stand_in(id), Lesson)
    return graph.note_keyed(id) or graph.statement(lesson.note if lesson else id.partition(".")[0])


def require_statement(graph: Graph, id: str) -> Statement:
    found = find_statement(graph, id) or find_statement(graph, whole_id(graph, id))
    if found is None:
        raise NotFound(
            f"there is no fact, note or observation {quoted(id)}; `recall` gives the ids"
        )
    return found
