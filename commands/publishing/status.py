"""This module says whether a memory is private, published or pending. Ask `status_of`."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from msgspec import structs

from ...ledger.events import ERASED, Id
from ...projections.graph import rows
from ...projections.graph.rows import Edge, Fact, FileVersion, Lesson, Note
from ..runtime.dataset_view import DatasetView
from .description import describe, without_erased

Status = Literal["private", "published", "changed", "forgotten", "replaces"]
PENDING: tuple[Status, ...] = ("changed", "forgotten", "replaces")
"""The next `publish` rewrites or removes the file, or adds a fact that ends a published one."""
ERASABLE_LISTS = ("also", "evidence", "on_file", "on_command", "on_error", "when")


class Publication(NamedTuple):
    status: Status
    version: FileVersion | None = None
    changes: dict[str, Any] = {}  # noqa: RUF012
    """These fields of the file are to have other values."""
    replaces: tuple[FileVersion, ...] = ()
    """It has ended these published facts, and no file says so yet."""


def whole_of(view: DatasetView, id: Id) -> Id:
    """Returns the memory that an id belongs to. A lesson's note and links are published with it."""
    graph = view.graph
    match graph.statement(id):
        case Note(page=page) as row if len(page.entities) == 1:
            lesson = graph.first(Lesson, rows.LESSONS_BY_ENTITY, page.entities[0])
            return lesson.id if lesson and lesson.note == row.id else row.id
        case Fact(relation="applies_to") as row:
            return (graph.first(Lesson, rows.LESSONS_BY_ENTITY, row.source) or row).id
        case row:
            return row.id if row else graph.stand_in(id)


def status_of(view: DatasetView, id: Id) -> Publication:
    """Takes the id of a fact, a note, an observation, a lesson or a rule's row."""
    graph, id = view.graph, whole_of(view, id)
    version, edge = graph.file_of(id), graph.edge(id)
    ended = tuple(_ended_by(view, edge, is_published=bool(version))) if edge else ()
    if version is None:
        return Publication("replaces" if ended else "private", replaces=ended)
    if (now := describe(view, id)) is None:
        return Publication("forgotten", version)
    # A file that was written by hand has spellings of its own, so it is compared as it was read.
    then = describe(view.earlier(version.seq), id)
    changes = {
        name: value
        for name, value in structs.asdict(without_erased(now)).items()
        if name != "learned" and value != getattr(then, name, None)
    }
    if version.path == ERASED:  # the lists of its file may hold what memory has lost
        changes |= {name: getattr(without_erased(now), name) for name in ERASABLE_LISTS}
    return Publication("changed" if changes or ended else "published", version, changes, ended)


def _ended_by(view: DatasetView, edge: Edge, *, is_published: bool) -> Iterator[FileVersion]:
    graph = view.graph
    if not graph.holdings.epoch:
        return
    ended = [*graph.edges_superseded_by(edge.fact.id)]
    if not is_published and edge.fact.relation in graph.functional and view.holds(edge):
        ended += (
            rival
            for rival in graph.rivals(edge)
            if graph.standing(rival, view.valid).status == "superseded"
            and rival.fact.id not in graph.holdings.replaced
            and not _is_ended_by_a_file(view, rival)
        )
    for id in dict.fromkeys(each.fact.id for each in ended):
        said = graph.holdings.replaced.get(id)
        if not (said and said[0] == edge.fact.id) and (version := graph.file_of(id)):
            yield version


def _is_ended_by_a_file(view: DatasetView, edge: Edge) -> bool:
    successor = view.graph.standing(edge, view.valid).span.successor
    return bool(successor and view.graph.file_of(successor))
