"""The reasons to doubt a memory. Every channel that shows one takes them from here."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from ...projections.graph import rows
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Dismissal, Edge, Fact, Lesson, Note, Statement
from ...projections.sessions import ContextEntry
from ..runtime.dataset_view import DatasetView
from .open_contradictions import is_contested
from .unmerged import branch_of, branch_of_evidence

if TYPE_CHECKING:  # every prompt imports this module, and few have evidence to check
    from ..project.evidence import Check

LOW_CONFIDENCE = "low confidence"
FROM_THE_REPOSITORY = "from the repository"
UNCHECKED = "moved or missing"
CONFIDENCE_LOW_BELOW = 0.5
LESSON_LINKS_MAX = 8

_WORST_FIRST = ("changed", "missing", "unmerged", "unchecked", "moved", "intact")


def evidence_checks(view: DatasetView, memory: Statement) -> "list[Check]":
    """The worst comes first. An earlier pointer counts no longer once its change is dismissed."""
    has_any = (
        memory.page.items.digests if isinstance(memory, Fact) else view.graph.evidence(memory.id)
    )
    if not has_any or view.checkout is None:
        return []
    from ..project.evidence import digests_of

    checks = [
        each._replace(status="unmerged")
        if each.status not in ("intact", "moved") and branch_of_evidence(view, memory, each.digest)
        else each
        for each in view.checkout.checks(digests_of(view.graph, memory))
    ]
    kept = checks[:1] + [each for each in checks[1:] if not _is_dismissed(view, memory, each)]
    return sorted(kept, key=lambda each: _WORST_FIRST.index(each.status))


def evidence_key(memory: Statement, check: "Check") -> str:
    """Fresh lines are a fresh question for upkeep, and so is the file's going."""
    gone = ":missing" * (check.status == "missing")
    return f"evidence:{memory.id}:{check.digest.hash[-8:]}{gone}"


def _is_dismissed(view: DatasetView, memory: Statement, check: "Check") -> bool:
    key = evidence_key(memory, check)
    return check.broken and any(view.graph.rows(Dismissal, rows.DISMISSALS_BY_KEY, key))


def latest_evidence(graph: Graph, memory: Statement) -> str | None:
    if isinstance(memory, Fact):
        return memory.latest_evidence
    return next((each.text for each in graph.evidence(memory.id)), None)


def statement_flags(
    view: DatasetView, memory: Statement, checks: "Sequence[Check] | None" = None
) -> list[str]:
    checks = evidence_checks(view, memory) if checks is None else checks
    if isinstance(memory, Fact):
        return fact_flags(view, memory, checks)
    return [*_file_flags(view, memory), *_evidence_flags(view, memory, checks)]


def fact_flags(view: DatasetView, fact: Fact, checks: "Sequence[Check] | None" = None) -> list[str]:
    flags = _file_flags(view, fact) + ["contested"] * is_contested(view, fact.id)
    confidence = view.decay.confidence(fact, view.now)
    if confidence is not None and confidence < CONFIDENCE_LOW_BELOW:
        flags.append(LOW_CONFIDENCE)
    checks = evidence_checks(view, fact) if checks is None else checks
    return [*flags, *_evidence_flags(view, fact, checks)]


def _file_flags(view: DatasetView, memory: Statement | ContextEntry) -> list[str]:
    """Whoever can commit to the repository may have written a published memory."""
    return [FROM_THE_REPOSITORY] if view.graph.file_of(memory.id) else []


def _evidence_flags(
    view: DatasetView, memory: Statement, checks: "Sequence[Check]"
) -> Iterator[str]:
    if branch := branch_of(view, memory):
        yield f"from {branch}"
    if not checks:
        return
    from ..project.evidence import POINTERS_CHECKED_MAX, digests_of

    worst, digest = checks[0], checks[0].digest
    which = (
        "evidence" if digest.evidence == latest_evidence(view.graph, memory) else "earlier evidence"
    )
    if worst.status == "moved":
        yield f"{which} moved to {worst.place}"
    elif worst.status == "unchecked":
        yield f"{which} {UNCHECKED}"
    elif worst.status == "unmerged" and not branch:
        yield f"{which} from {branch_of_evidence(view, memory, digest)}"
    elif worst.broken:
        plain = which == "evidence" and len(checks) == 1 and worst.place == digest.pointer
        yield f"{which} {worst.status}" + ("" if plain else f" at {worst.place}")
    paged = isinstance(memory, Fact) and memory.page.number
    if paged and any(islice(digests_of(view.graph, memory), POINTERS_CHECKED_MAX, None)):
        yield f"only the latest {POINTERS_CHECKED_MAX} pointers are checked"


def lesson_flags(view: DatasetView, entity: str) -> list[str]:
    """A lesson's evidence is kept on its links to what it applies to, or on its note."""
    lesson = view.graph.first(Lesson, rows.LESSONS_BY_ENTITY, entity)
    note = lesson and view.graph.note(lesson.note)
    memories = [*filter(None, [note]), *(link.fact for link in _applications(view, entity))]
    flags = dict.fromkeys(flag for each in memories for flag in statement_flags(view, each))
    is_merged = note and not branch_of(view, note)  # though a link may not have been stated again
    of_branches = {flag for flag in flags if flag.startswith("from ")} - {FROM_THE_REPOSITORY}
    return [flag for flag in flags if not (is_merged and flag in of_branches)]


def lesson_links(view: DatasetView, memory: Statement) -> list[Edge]:
    """Lists what a lesson applies to, given its note. Any other memory has no such links."""
    graph = view.graph
    for id in memory.page.entities[:1] if isinstance(memory, Note) else ():
        lesson, entity = graph.first(Lesson, rows.LESSONS_BY_ENTITY, id), graph.entity(id)
        if lesson and entity and lesson.note == memory.id:
            return _applications(view, entity.id)
    return []


def _applications(view: DatasetView, entity: str) -> list[Edge]:
    links = view.graph.edges_sharing("source", entity, "applies_to")
    return [*filter(view.holds, islice(links, LESSON_LINKS_MAX))]


def entry_flags(view: DatasetView, entry: ContextEntry) -> list[str]:
    flags = _file_flags(view, entry) + [f"confidence {entry.confidence:.2f}"] * (
        entry.confidence < 1
    )
    return [*flags, f"from {branch}"] if (branch := branch_of(view, entry)) else flags


def flagged(text: str, flags: Sequence[str]) -> str:
    return f"{text} ({'; '.join(flags)})" if flags else text
