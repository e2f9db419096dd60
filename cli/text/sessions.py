"""Sessions, lessons and guidance."""

from collections.abc import Iterable, Iterator, Sequence

from ...commands.graph.rows import arrow
from ...commands.runtime.results import Scored
from ...commands.sessions.context import ContextStored
from ...commands.sessions.lessons import Published
from ...commands.sessions.procedures import Guided, TransitionRow
from ...commands.sessions.reads import SessionContents, SessionList, Timeline
from ...commands.sessions.rows import SessionRow
from ...commands.sessions.turns import Ended, Started, TurnStored
from ..verbs.rows import count, entry_line, lesson_line, noted, one_line, tally, when


def started(result: Started) -> Iterator[str]:
    def origin(row: Scored) -> str:
        return "" if row.dataset == result.dataset else f"{row.dataset}: "

    yield f"{'Started' if result.new else 'Resumed'} session {result.session_id}."
    yield from _block("Context", (origin(row) + entry_line(row) for row in result.standing_context))
    yield from _block("Lessons", (origin(row) + lesson_line(row) for row in result.recent_lessons))


def turn_stored(result: TurnStored) -> Iterator[str]:
    yield f"Added turn {result.turn_id} to session {result.session_id}."
    if result.position:
        yield from _ways_on(result.position, result.guidance or [], result.note or "", {})


def context_stored(result: ContextStored) -> Iterator[str]:
    if result.retired_entry_id is not None:
        yield f"Retired entry {result.retired_entry_id}."
    if result.entry_id is not None:
        yield f"Entry {result.entry_id} is in {result.section}."
    for name, weight in (result.weights or {}).items():
        yield f"  {name} now weighs {weight:g}"


def contents(result: SessionContents) -> Iterator[str]:
    turns = (f"{t.speaker or t.role}: {one_line(t.text)}  [{t.id}]" for t in result.turns)
    yield _session_line(result.session)
    yield from _block("Turns", turns)
    yield from _block("Context", map(entry_line, result.context))
    yield from _block("Steps", (f"{step.name}  [{step.turn_id}]" for step in result.trace))


def timeline(result: Timeline) -> Iterator[str]:
    entries = count(result.context_entries, "context entry", "context entries")
    yield f"Session {result.session_id}: {count(result.turns, 'turn')}, {entries}"
    yield from (f"  {line}" for batch in result.batches for line in batch.split("\n"))
    yield from _block("Earlier lessons", map(lesson_line, result.prior_lessons))
    yield from (result.curator_rules, result.writer_rules)


def published(result: Published) -> Iterator[str]:
    for lesson in result.published:
        targets = ", ".join(lesson.applies_to)
        yield noted(f"lesson  {lesson.title}", targets and f"applies to {targets}")
    yield f"{result.dataset} is at @{result.seq}"


def ended(result: Ended) -> Iterator[str]:
    yield f"Ended session {result.session.id}" + (f": {result.outcome}." if result.outcome else ".")
    if result.trace:
        counted = count(len(result.transitions_counted), "transition")
        yield f"  {' > '.join(result.trace)}  ({counted} counted)"
    if not result.distilled:
        yield "To keep what it taught: `session timeline`, then `session lessons`."


def listed(result: SessionList) -> list[str]:
    return [*map(_session_line, result.sessions)] or [f"No sessions in {result.dataset}."]


def guided(result: Guided) -> Iterator[str]:
    reasons = {row.key.partition(":")[2]: row.reason for row in result.dismissed}
    return _ways_on(result.procedure.name, result.transitions, result.note, reasons)


def _ways_on(
    step: str, rows: Sequence[TransitionRow], note: str, dismissed: dict[str, str]
) -> Iterator[str]:
    yield f"From {step}" if rows else f"Nothing is known to follow {step}."
    for row in rows:
        way = noted(arrow(row.source, row.relation, row.target), *row.flags)
        yield f"  {row.hop}. {way}{tally(row.outcomes)}  [{row.id}]"
        details = {
            "about": row.description,
            "when": row.condition,
            "do": row.advice,
            "avoid": row.pitfall,
            "dismissed": dismissed.get(row.id),
        }
        yield from (f"     {word}: {one_line(text)}" for word, text in details.items() if text)
    if rows:
        yield note


def _session_line(row: SessionRow) -> str:
    return noted(
        f"{row.id}  {when(row.started_at)}",
        None if row.turns is None else count(row.turns, "turn"),
        row.outcome or ("ended" if row.ended_at else "open"),
        "distilled" if row.distilled_at else None,
    )


def _block(title: str, lines: Iterable[str]) -> list[str]:
    indented = [f"  {line}" for line in lines]
    return [title, *indented] if indented else []
