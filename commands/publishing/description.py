"""This module describes a stored memory as a file, without anything that must stay private."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import structs

from ...ledger.clock import iso_of
from ...ledger.events import ERASED, Id
from ...projections.documents import RULE_SECTIONS
from ...projections.graph.rows import (
    CONTRADICTS,
    PROCEDURE,
    CustomType,
    Declaration,
    Edge,
    Entity,
    Fact,
    Lesson,
    Note,
    Observation,
    Statement,
)
from ...projections.sessions import ContextEntry
from ..project.evidence import Digest, digests_of
from ..project.pointers import pointer_in
from ..runtime.dataset_view import DatasetView
from .memory_file import LIST_ITEMS_MAX, MemoryFile, evidence_line

TRANSCRIPT_POINTER = "transcript://"
_PRIVATE_SOURCE = re.compile(rf"{TRANSCRIPT_POINTER}|^(?:session|turn):|(?:^|\s)(?:~|file:/)?/\S+/")
"""It points into a conversation, or at a place on this machine such as an agent's log."""


def describe(view: DatasetView, id: Id) -> MemoryFile | None:
    """Returns `None` if the memory has gone, or is of a kind that cannot be published."""
    graph, row = view.graph, view.state.row(id)
    match row:
        case Fact() if (edge := graph.edge(id)) and edge.fact.id == id:
            file = _fact(view, edge)
        case Note() if graph.note(id):
            file = _note(view, row)
        case Observation() if graph.observation(id) and (entity := graph.entity(row.entity)):
            about, attached = (_typed(entity),), _attached(view, row)
            file = MemoryFile(kind="observation", about=about, text=row.text, **attached)
        case Lesson():
            file = _lesson(view, row)
        case ContextEntry() if row.section in RULE_SECTIONS and view.sessions.entry(id):
            doubt = row.confidence if row.confidence < 1 else None
            file = MemoryFile(kind="rule", section=row.section, confidence=doubt, text=row.content)
        case CustomType():
            names: dict[str, Any] = {"parent": row.parent or "", "aliases": row.aliases}
            file = MemoryFile(kind="type", name=row.name, text=row.description, **names)
        case Declaration():
            return declaration(view, row.name)
        case _:
            return None
    return file and structs.replace(file, id=id, learned=iso_of(row.created_at))


def declaration(view: DatasetView, relation: str) -> MemoryFile | None:
    per = view.graph.functional.get(relation)
    return per and MemoryFile(kind="relation", name=relation, one_per=per)


def without_erased(file: MemoryFile) -> MemoryFile:
    changes: dict[str, Any] = {}
    for name, value in structs.asdict(file).items():
        if value == ERASED:
            changes[name] = ""
        elif type(value) is tuple:
            changes[name] = tuple(each for each in getattr(file, name) if each != ERASED)
    return structs.replace(file, **changes)


def _typed(entity: Entity) -> str:
    return f"{entity.name}:{entity.type if entity.type not in ('', ERASED) else 'Concept'}"


def _fact(view: DatasetView, edge: Edge) -> MemoryFile | None:
    fact, source, target = edge.fact, edge.source, edge.target
    if isinstance(source, Note) or isinstance(target, Note) or fact.relation == CONTRADICTS:
        return None

    def step(entity: Entity) -> str:
        return view.graph.description(entity) if entity.type == PROCEDURE else ""

    return MemoryFile(
        kind="fact",
        source=_typed(source),
        source_description=step(source),
        relation=fact.relation,
        target=_typed(target),
        target_description=step(target),
        valid_from=fact.valid_from.iso if fact.valid_from else "",
        valid_to=fact.valid_to.iso if fact.valid_to else "",
        condition=fact.condition or "",
        advice=fact.advice or "",
        pitfall=fact.pitfall or "",
        confidence=fact.confidence,
        strength=fact.strength,
        also=view.graph.support(fact).descriptions[-LIST_ITEMS_MAX:],
        metadata=fact.metadata or "",
        text=fact.description,
        **_attached(view, fact),
    )


def _note(view: DatasetView, note: Note) -> MemoryFile:
    entities = filter(None, map(view.graph.entity, view.graph.entities_of(note)))
    return MemoryFile(
        kind="note",
        title=note.summary if note.summary and note.summary != note.text else "",
        name=note.key or "",
        source=note.source if note.source and not _PRIVATE_SOURCE.search(note.source) else "",
        about=tuple(dict.fromkeys(map(_typed, entities))),
        metadata=note.metadata or "",
        text=note.text,
        **_attached(view, note),
    )


def _lesson(view: DatasetView, lesson: Lesson) -> MemoryFile | None:
    graph = view.graph
    entity, note = graph.entity(lesson.entity), graph.note(lesson.note)
    if not (entity and note):
        return None
    links = [*filter(view.holds, graph.edges_sharing("source", entity.id, "applies_to"))][::-1]
    return MemoryFile(
        kind="lesson",
        title=entity.name,
        about=tuple(_typed(link.target) for link in links if isinstance(link.target, Entity)),
        text=note.text,
        **_attached(view, note, [link.fact for link in links], lesson.evidence),
    )


def _attached(
    view: DatasetView, memory: Statement, links: Sequence[Fact] = (), more: str | None = None
) -> dict[str, Any]:
    graph = view.graph
    if isinstance(memory, Fact):
        texts = graph.support(memory).evidence
    else:
        texts = (
            *(each.text for each in reversed(graph.evidence(memory.id))),
            *filter(None, [more]),
        )
    digests = {d.pointer: d for each in (*links, memory) for d in digests_of(graph, each)}
    cues = graph.cues(memory.id)[::-1]
    fields = {"on_file": "file", "on_command": "command", "on_error": "error", "when": "when"}
    return {"evidence": _evidence(texts, [*digests.values()][::-1])} | {
        name: tuple(dict.fromkeys(cue.text for cue in cues if cue.kind == kind))
        for name, kind in fields.items()
    }


def _evidence(texts: Iterable[str], digests: Sequence[Digest]) -> tuple[str, ...]:
    """Words stay as they were typed. A pointer gives way to its place and digest, if it has one."""
    files = {each.pointer.path.rpartition("/")[2] for each in digests}
    words = (
        text
        for text in dict.fromkeys(texts)
        if not _PRIVATE_SOURCE.search(text)
        and (" " in (path := pointer_in(text).path) or path.rpartition("/")[2] not in files)
    )
    places = (evidence_line(each.pointer, each.hash) for each in digests)
    return (*words, *places)[-LIST_ITEMS_MAX:]
