"""A candidate is a memory that holds now, in the one shape from which any hint is made."""

from collections.abc import Iterator

from msgspec import Struct

from ...ledger.events import ERASED, Id
from ...projections.cues import TEXT_CHARS_MAX
from ...projections.documents import RULE_SECTIONS
from ...projections.graph import rows
from ...projections.graph.rows import Edge, Fact, Lesson, Note, Observation, Statement
from ...projections.sessions import ContextEntry
from ..graph.flags import entry_flags, evidence_checks, lesson_flags, lesson_links, statement_flags
from ..graph.open_contradictions import is_settled_link
from ..runtime.dataset_view import DatasetView
from ..runtime.results import excerpt
from .hint import Hint, HintKind, version_of

NAME_CHARS_MAX = 100
EVIDENCE_CHARS_MAX = 120
FLAGS_MAX = 4
QUESTION_BY_TYPE = {"Person": "who", "Organization": "who", "Place": "where", "Date": "when"}


class Candidate(Struct, frozen=True):
    kind: HintKind
    row: Statement | ContextEntry
    heading: str
    """Goes before any passage: the triple, the title, the summary or the entity."""
    text: str
    names: tuple[str, ...] = ()
    """The entities that it is about."""
    evidence: tuple[str, ...] = ()
    """The latest first."""
    relation: str = ""
    question: str = ""
    """The words that ask for an end of a fact, such as `who` for a person."""
    lesson: Lesson | None = None

    @property
    def id(self) -> Id:
        return self.lesson.id if self.lesson else self.row.id

    def hint(self, view: DatasetView, passage: str, why: str, trigger: str = "") -> Hint:
        """Flags may take a look at the project's files, so call it only for those chosen."""
        row, outdated = self.row, False
        if isinstance(row, ContextEntry):
            flags = entry_flags(view, row)
        else:
            checks = evidence_checks(view, row)
            flags, outdated = statement_flags(view, row, checks), any(c.broken for c in checks)
        if self.lesson:
            flags = lesson_flags(view, self.lesson.entity)
            links = lesson_links(view, row) if isinstance(row, Note) else ()
            outdated |= any(c.broken for link in links for c in evidence_checks(view, link.fact))
        if isinstance(row, Note) and view.graph.stale(row.id, view.valid):
            flags.append("stale")
        text = _joined(": ", self.heading, passage)
        if self.evidence:
            text += f" [{excerpt(', '.join(self.evidence), EVIDENCE_CHARS_MAX)}]"
        return Hint(
            self.kind,
            view.dataset,
            str(row.seq) if isinstance(row, ContextEntry) else self.id,
            text=text,
            flags=tuple(excerpt(flag, EVIDENCE_CHARS_MAX) for flag in flags[:FLAGS_MAX]),
            trigger=trigger,
            why=why,
            outdated=outdated,
            version=version_of(self.heading, self.text, flags),
        )


def candidate(view: DatasetView, id: Id) -> Candidate | None:
    """The memory that an id stands for, unless it has been forgotten or has ended."""
    graph = view.graph
    lesson = graph.row(id, Lesson)
    match graph.statement(lesson.note if lesson else id) or view.sessions.entry(id):
        case Fact() as fact if (edge := graph.edge(fact.id)) and view.holds(edge):
            # The link from a lesson to what it applies to says nothing by itself.
            applied = fact.relation == "applies_to" and _lesson(view, edge.source.id)
            return applied or (None if is_settled_link(view, edge) else _fact(view, edge))
        case Note() as note if note.text != ERASED:
            about = note.page.entities  # a lesson's text is a note about the lesson alone
            taught = len(about) == 1 and _lesson(view, about[0])
            return taught if taught and taught.row.id == note.id else _note(view, note)
        case Observation() as seen if seen.text != ERASED and (entity := graph.entity(seen.entity)):
            name, evidence = excerpt(entity.name, NAME_CHARS_MAX), _evidence(view, seen)
            return Candidate("observation", seen, name, seen.text, (entity.name,), evidence)
        case ContextEntry() as entry if entry.section in RULE_SECTIONS and entry.content != ERASED:
            return Candidate("rule", entry, "", entry.content)
        case _:
            return None


def texts_of(found: Candidate) -> Iterator[str]:
    """Every text of a candidate that may imply a cue, but for its evidence."""
    summary = found.row.summary if isinstance(found.row, Note) else None
    yield from (*found.names, summary or "", found.text[:TEXT_CHARS_MAX])


def _fact(view: DatasetView, edge: Edge) -> Candidate:
    fact, names = edge.fact, (edge.source.name, edge.target.name)
    relation, support = fact.relation.replace("_", " "), view.graph.support(fact)
    labelled = {
        "": fact.description,
        "also: ": "; ".join(reversed(support.descriptions)),
        "when: ": fact.condition,
        "advice: ": fact.advice,
        "pitfall: ": fact.pitfall,
    }
    said = (label + text for label, text in labelled.items() if text and text != ERASED)
    types = (end.type for end in (edge.source, edge.target) if not isinstance(end, Note))
    return Candidate(
        "step" if edge.is_transition else "fact",
        fact,
        " ".join(excerpt(part, NAME_CHARS_MAX) for part in (names[0], relation, names[1])),
        "; ".join(said),
        names,
        tuple(each for each in reversed(support.evidence) if each != ERASED),
        relation,
        " ".join(QUESTION_BY_TYPE.get(each, "") for each in types),
    )


def _note(view: DatasetView, note: Note) -> Candidate:
    summary = note.summary if note.summary not in (note.text, ERASED) else None
    evidence = (*_evidence(view, note), *[note.source or ""] * (note.source not in (None, ERASED)))
    return Candidate("note", note, excerpt(summary or ""), note.text, evidence=evidence)


def _lesson(view: DatasetView, id: Id) -> Candidate | None:
    graph = view.graph
    lesson = graph.first(Lesson, rows.LESSONS_BY_ENTITY, id)
    entity, note = graph.entity(id), lesson and graph.note(lesson.note)
    if not (lesson and entity and note and note.text != ERASED):
        return None
    names = tuple(link.target.name for link in lesson_links(view, note))
    published = (lesson.evidence,) if lesson.evidence and lesson.evidence != ERASED else ()
    evidence = tuple(dict.fromkeys((*_evidence(view, note), *published)))
    return Candidate("lesson", note, entity.name, note.text, names, evidence, lesson=lesson)


def _evidence(view: DatasetView, memory: Note | Observation) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.text for each in view.graph.evidence(memory.id)))


def _joined(separator: str, *parts: str) -> str:
    return separator.join(filter(None, parts))
