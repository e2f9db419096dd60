"""What a hint can be about: a fact, a rule or a lesson that holds now."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from ...ledger.events import ERASED, Id
from ...projections.documents import Kind
from ...projections.graph import rows
from ...projections.graph.rows import Edge, Entity, Lesson
from ..contested import is_contested
from ..scene import Scene

TEXT_CHARS_MAX = 500
NAME_CHARS_MAX = 100
EVIDENCE_CHARS_MAX = 120


class Hint(Struct, frozen=True):
    kind: Literal["fact", "rule", "lesson"]
    dataset: str
    id: str
    text: str
    """One line, of at most `TEXT_CHARS_MAX` characters."""


class Item(Struct, frozen=True):
    hint: Hint
    names: tuple[str, ...]
    """The entities that it is about."""
    wording: str
    """What it says of them."""


def items_at(scene: Scene, kind: Kind, id: Id) -> Iterator[Item]:
    """What a document of the text index stands for, if that still holds."""
    if kind == "rule":
        if (entry := scene.sessions.entry(id)) and entry.content != ERASED:
            hint = Hint("rule", scene.dataset, id, _line(entry.content))
            yield Item(hint, (), entry.content)
    elif kind == "chunk":
        note = scene.graph.note(id)
        if note and len(note.entities) == 1:
            yield from _lesson(scene, note.entities[0])
    elif (edge := scene.graph.edge(id)) and scene.holds(edge):
        # The link from a lesson to what it applies to says nothing by itself.
        lessons = edge.fact.relation == "applies_to" and list(_lesson(scene, edge.source.id))
        yield from lessons or [_fact(scene, edge)]


def _fact(scene: Scene, edge: Edge) -> Item:
    fact, names = edge.fact, (edge.source.name, edge.target.name)
    relation = fact.relation.replace("_", " ")
    labelled = {
        "": fact.description,
        "when: ": fact.condition,
        "advice: ": fact.advice,
        "pitfall: ": fact.pitfall,
    }
    said = {label: text for label, text in labelled.items() if text and text != ERASED}
    evidence = ", ".join(each for each in fact.evidence if each != ERASED)
    text = " ".join(_line(part, NAME_CHARS_MAX) for part in (names[0], relation, names[1]))
    if said:
        text += ": " + "; ".join(label + each for label, each in said.items())
    ending = f" [{_line(evidence, EVIDENCE_CHARS_MAX)}]" if evidence else ""
    if is_contested(scene, fact.id):
        ending += " (contested)"
    hint = Hint("fact", scene.dataset, fact.id, _line(text, TEXT_CHARS_MAX - len(ending)) + ending)
    return Item(hint, names, ". ".join((relation, *said.values(), evidence)))


def _lesson(scene: Scene, id: Id) -> Iterator[Item]:
    graph = scene.graph
    lesson = graph.first(Lesson, rows.LESSONS_BY_ENTITY, id)
    entity, note = graph.entity(id), lesson and graph.note(lesson.note)
    if lesson and entity and note and note.text != ERASED:
        links = graph.edges_sharing("source", entity.id, "applies_to")
        names = (e.target.name for e in links if isinstance(e.target, Entity) and scene.holds(e))
        text = f"{entity.name}: {note.text}"
        yield Item(Hint("lesson", scene.dataset, lesson.id, _line(text)), tuple(names), text)


def _line(text: str, chars_max: int = TEXT_CHARS_MAX) -> str:
    line = " ".join(text.split())
    return line if len(line) <= chars_max else line[: chars_max - 1].rstrip() + "…"
