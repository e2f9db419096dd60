"""The Markdown export shows the memory at one point. Everything is sorted by what it says, and no
id is shown, so two datasets that know the same give the same page."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ...ledger.events import ERASED
from ...projections.documents import RULE_SECTIONS
from ...projections.graph.rows import Edge, Entity, Fact, Node, Note, Statement
from ..graph.flags import entry_flags, flagged, lesson_flags, statement_flags
from ..graph.rows import cue_texts, held_until, typed
from ..runtime.dataset_view import DatasetView
from ..sessions.rows import LessonRow, lessons

TITLE_CHARS_MAX = 60

Block = tuple[str, ...]
"""The lines about one thing."""

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# An underscore within a word means nothing, and a dash or a number only at the start of a line.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_NUMBERING = re.compile(r"^(\d+)([.)])(?= |$)")


def markdown(view: DatasetView) -> Iterator[str]:
    graph = view.graph
    edges = [edge for edge in graph.edges() if view.holds(edge)]
    learned = [*lessons(view.state, view.dataset)]
    of_lessons = {lesson.chunk_id.partition(".")[0] for lesson in learned}
    notes = (note for note in graph.notes() if note.id not in of_lessons and note.text != ERASED)
    rules = {
        (flagged(f"- {entry.section}: {_inline(entry.content)}", entry_flags(view, entry)),)
        for entry in view.sessions.entries_in(RULE_SECTIONS)
        if entry.content != ERASED
    }
    yield "# Memory"
    yield from _section("Entities", (_entity(view, entity) for entity in graph.entities()))
    yield from _section("Facts", (_fact(view, e) for e in edges if not e.is_transition))
    yield from _section("Procedures", (_fact(view, e) for e in edges if e.is_transition))
    yield from _section("Rules", rules)
    yield from _section("Lessons", (_lesson(view, each) for each in learned), spaced=True)
    yield from _section("Notes", (_note(view, note) for note in notes), spaced=True)


def _section(title: str, blocks: Iterable[Block], *, spaced: bool = False) -> Iterator[str]:
    for number, block in enumerate(sorted(blocks, key=lambda each: (each[0].casefold(), each))):
        if number == 0:
            yield from ("", f"## {title}")
        if number == 0 or spaced:
            yield ""
        yield from block


def _entity(view: DatasetView, entity: Entity) -> Block:
    graph = view.graph
    line = f"- {typed(_inline(entity.name), entity.type and _inline(entity.type))}"
    aliases = _details("also called", (row.name for row in graph.absorbed(entity.id)))
    seen = sorted(
        (*_details("observed", [row.text]), *_attached(view, row, indent="    "))
        for row in graph.observations(entity.id)
    )
    return (_described(line, graph.description(entity)), *aliases, *chain.from_iterable(seen))


def _fact(view: DatasetView, edge: Edge) -> Block:
    fact = edge.fact
    parts = (_name(edge.source), fact.relation, _name(edge.target))
    span, support = view.graph.standing(edge, view.valid).span, view.graph.support(fact)
    return (
        _described(f"- {' → '.join(map(_inline, parts))}", fact.description),
        *_details("also", support.descriptions),
        *_details("from", [fact.valid_from.iso if fact.valid_from else None]),
        *_details("until", [held_until(fact, span)]),
        *_details("when", [fact.condition]),
        *_details("do", [fact.advice]),
        *_details("avoid", [fact.pitfall]),
        *_attached(view, fact, indent="  "),
    )


def _attached(view: DatasetView, memory: Statement, indent: str) -> list[str]:
    """A memory's evidence, cues and flags."""
    graph = view.graph
    if isinstance(memory, Fact):
        evidence = graph.support(memory).evidence
    else:
        evidence = (each.text for each in graph.evidence(memory.id))
    return [
        *_details("evidence", evidence, indent),
        *_details("cue", cue_texts(graph, memory.id), indent),
        *(f"{indent}- {_inline(flag)}" for flag in statement_flags(view, memory)),
    ]


def _lesson(view: DatasetView, lesson: LessonRow) -> Block:
    evidence = _details("evidence", [lesson.evidence], indent="")
    flags = [f"- {_inline(flag)}" for flag in lesson_flags(view, lesson.entity_id)]
    note = view.graph.note(lesson.chunk_id.partition(".")[0])
    attached = _attached(view, note, indent="") if note else []
    return _titled(lesson.title, [*dict.fromkeys(evidence + attached + flags)], lesson.text)


def _note(view: DatasetView, note: Note) -> Block:
    details = [
        *_details("summary", [note.summary], indent=""),
        *_details("source", [note.source], indent=""),
        *_attached(view, note, indent=""),
        *(["- outdated in part"] if view.graph.stale(note.id, view.valid) else []),
    ]
    return _titled(_name(note), details, note.text)


def _name(node: Node) -> str:
    if isinstance(node, Entity):
        return node.name
    return node.key or node.text.strip().partition("\n")[0][:TITLE_CHARS_MAX]


def _described(line: str, description: str) -> str:
    return line if description in ("", ERASED) else f"{line}: {_inline(description)}"


def _details(label: str, texts: Iterable[str | None], indent: str = "  ") -> list[str]:
    return sorted({f"{indent}- {label}: {_inline(t)}" for t in texts if t and t != ERASED})


def _titled(title: str, details: list[str], text: str) -> Block:
    """The text keeps its lines, within a fence longer than any that it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    lines = _visible(text.replace("\r\n", "\n")).strip("\n").split("\n")
    listed = [*details, ""] if details else []
    return (f"### {_inline(title)}", "", *listed, f"{fence}text", *lines, fence)


def _inline(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", _visible(" ".join(text.split())))
    return _NUMBERING.sub(r"\1\\\2", escaped)


def _visible(text: str) -> str:
    return _UNSAFE.sub(lambda match: repr(match[0])[1:-1], text)
