"""What a hint can be about: a fact, a rule or a lesson that holds now."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct, structs

from ...ledger.events import ERASED, Id
from ...projections.documents import Kind
from ...projections.fulltext.tokens import STOPWORDS
from ...projections.graph import rows
from ...projections.graph.rows import Edge, Lesson, Note
from ..graph.flags import entry_flags, fact_flags, flagged, lesson_flags
from ..graph.open_contradictions import is_settled_link
from ..runtime.dataset_view import DatasetView

TEXT_CHARS_MAX = 500
NAME_CHARS_MAX = 100
EVIDENCE_CHARS_MAX = 120
WORDING_CHARS_MAX = 1_000
"""A long text shares words with every prompt, so only its start is compared."""
LESSON_TARGETS_MAX = 8
FLAGS_MAX = 4
QUESTION_BY_TYPE = {"Person": "who", "Organization": "who", "Place": "where", "Date": "when"}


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
    asked_by: str = ""
    """The words that ask for a fact once an end is named: `owned who` for `owned_by` a person."""


def items_among(view: DatasetView, kind: Kind, ids: Iterable[Id]) -> Iterator[Item]:
    """What documents of the text index stand for, as far as that still holds."""
    return (item for id in ids for item in _item(view, kind, id))


def with_flags(view: DatasetView, hint: Hint) -> Hint:
    """Flags may take a look at the project's files, so only the chosen hints get them."""
    flags = list[str]()
    if hint.kind == "fact" and (edge := view.graph.edge(hint.id)):
        flags = fact_flags(view, edge.fact)
    elif hint.kind == "lesson" and (lesson := view.graph.row(hint.id, Lesson)):
        flags = lesson_flags(view, lesson.entity)
    elif hint.kind == "rule" and (entry := view.sessions.entry(hint.id)):
        flags = entry_flags(entry.confidence)
    ending = flagged("", [_line(flag, EVIDENCE_CHARS_MAX) for flag in flags[:FLAGS_MAX]])
    return structs.replace(hint, text=_line(hint.text, TEXT_CHARS_MAX - len(ending)) + ending)


def _item(view: DatasetView, kind: Kind, id: Id) -> Iterator[Item]:
    if kind == "rule":
        if (entry := view.sessions.entry(id)) and entry.content != ERASED:
            hint = Hint("rule", view.dataset, id, _line(entry.content))
            yield Item(hint, (), _line(entry.content, WORDING_CHARS_MAX))
    elif kind == "chunk":  # a lesson's text is a note about the lesson alone
        note = view.graph.row(id, Note)
        if note and len(about := view.graph.entities_of(note)) == 1:
            yield from _lesson(view, about[0])
    elif (edge := view.graph.edge(id)) and view.holds(edge) and not is_settled_link(view, edge):
        # The link from a lesson to what it applies to says nothing by itself.
        lessons = edge.fact.relation == "applies_to" and list(_lesson(view, edge.source.id))
        yield from lessons or [_fact(view, edge)]


def _fact(view: DatasetView, edge: Edge) -> Item:
    fact, names = edge.fact, (edge.source.name, edge.target.name)
    relation = fact.relation.replace("_", " ")
    support = view.graph.support(fact)
    labelled = {
        "": fact.description,
        "also: ": "; ".join(reversed(support.descriptions)),
        "when: ": fact.condition,
        "advice: ": fact.advice,
        "pitfall: ": fact.pitfall,
    }
    said = {label: text for label, text in labelled.items() if text and text != ERASED}
    evidence = ", ".join(each for each in reversed(support.evidence) if each != ERASED)
    text = " ".join(_line(part, NAME_CHARS_MAX) for part in (names[0], relation, names[1]))
    if said:
        text += ": " + "; ".join(label + each for label, each in said.items())
    ending = f" [{_line(evidence, EVIDENCE_CHARS_MAX)}]" if evidence else ""
    hint = Hint("fact", view.dataset, fact.id, _line(text, TEXT_CHARS_MAX - len(ending)) + ending)
    wording = ". ".join((relation, *said.values(), evidence))
    asked_by = [word for word in relation.split() if word not in STOPWORDS]
    types = (end.type for end in (edge.source, edge.target) if not isinstance(end, Note))
    asked_by += (QUESTION_BY_TYPE.get(each, "") for each in types)
    return Item(hint, names, _line(wording, WORDING_CHARS_MAX), " ".join(asked_by))


def _lesson(view: DatasetView, id: Id) -> Iterator[Item]:
    graph = view.graph
    lesson = graph.first(Lesson, rows.LESSONS_BY_ENTITY, id)
    entity, note = graph.entity(id), lesson and graph.note(lesson.note)
    if lesson and entity and note and note.text != ERASED:
        links = islice(graph.edges_sharing("source", entity.id, "applies_to"), LESSON_TARGETS_MAX)
        names = tuple(link.target.name for link in links if view.holds(link))
        text = f"{entity.name}: {note.text}"
        hint = Hint("lesson", view.dataset, lesson.id, _line(text))
        yield Item(hint, names, _line(text, WORDING_CHARS_MAX))


def _line(text: str, chars_max: int = TEXT_CHARS_MAX) -> str:
    line = " ".join(text.split())
    return line if len(line) <= chars_max else line[: chars_max - 1].rstrip() + "…"
