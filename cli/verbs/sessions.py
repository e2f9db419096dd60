"""These verbs record sessions, and give guidance along a procedure."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import cast, get_args

import click

from ...commands.graph.rows import arrow
from ...commands.runtime.arguments import parse_json
from ...commands.runtime.results import Scored
from ...commands.sessions.context import ContextStored, SessionSetContext
from ...commands.sessions.lessons import Published, PublishLessons
from ...commands.sessions.procedures import Guidance, Guided, TransitionRow
from ...commands.sessions.reads import (
    ListSessions,
    SessionContents,
    SessionGet,
    SessionList,
    SessionTimeline,
    Timeline,
)
from ...commands.sessions.rows import SessionRow
from ...commands.sessions.turns import (
    Ended,
    SessionAddTurn,
    SessionEnd,
    SessionStart,
    Started,
    TurnStored,
)
from ...ledger.errors import InvalidInput
from ...ledger.events import Outcome, Role, Section
from ..invocation import (
    Verb,
    Verbs,
    as_of_option,
    budget_option,
    limit_option,
    run,
    stdin_text,
    text_or_stdin,
)
from ..text import count, indented, noted, one_line, render, when
from .rows import entry_line, lesson_line, tally

_SECTION = click.Choice(get_args(Section))
_SWITCHES = ("--json", "--no-turns", "--help")


class _SessionVerbs(Verbs):
    """This group takes what memoose takes and click does not: a verb's options before the verb,
    and several values after one `--sections`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        waiting, words, options = deque(args), list[str](), list[str]()
        while waiting and waiting[0] != "--":
            word = waiting.popleft()
            if word == "--sections":
                while waiting and not waiting[0].startswith("-"):
                    options += (word, waiting.popleft())
            elif word.startswith("-"):
                options.append(word)
                if waiting and _awaits_value(word):
                    options.append(waiting.popleft())
            else:
                words.append(word)
        return super().parse_args(ctx, [*words, *options, *waiting])


def _awaits_value(option: str) -> bool:
    long = option.startswith("--") and "=" not in option and option not in _SWITCHES
    return long or option in ("-d", "-n")


@click.group(cls=_SessionVerbs)
def session() -> None:
    """Record a working session, and keep what it taught."""


@session.command()
@click.argument("session_id", metavar="[ID]", required=False)
def start(**arguments: object) -> None:
    """Start or resume a session, and show the standing rules and lessons."""
    run(SessionStart, arguments)


@render.register
def started_lines(result: Started) -> Iterator[str]:
    def origin(row: Scored) -> str:
        return "" if row.dataset == result.dataset else f"{row.dataset}: "

    yield f"{'Started' if result.new else 'Resumed'} session {result.session_id}."
    yield from indented(
        "Context", (origin(row) + entry_line(row) for row in result.standing_context)
    )
    yield from indented(
        "Lessons", (origin(row) + lesson_line(row) for row in result.recent_lessons)
    )


@session.command()
@click.argument("session_id", metavar="ID")
@click.option("--role", type=click.Choice(get_args(Role)), default="user", show_default=True)
@click.option("--text", "said", required=True, help="What was said; - reads stdin.")
@click.option("--at", "position", metavar="STEP", help="The Procedure you are at; shows guidance.")
@click.option("--speaker", metavar="NAME", help="Who said it.")
@click.option("--occurred-at", metavar="T", help="When, if not now.")
def turn(said: str, **arguments: object) -> None:
    """Add a turn. A new ID starts a session."""
    arguments["text"] = text_or_stdin(said)
    run(SessionAddTurn, arguments)


@render.register
def turn_stored_lines(result: TurnStored) -> Iterator[str]:
    yield f"Added turn {result.turn_id} to session {result.session_id}."
    if result.position:
        yield from _ways_on(result.position, result.guidance or [], result.note or "", {})


@session.command()
@click.argument("session_id", metavar="ID")
@click.option(
    "--section",
    type=_SECTION,
    required=True,
    metavar="SECTION",
    help=f"One of {', '.join(get_args(Section))}.",
)
@click.option("--text", "content", default="", help="The entry; - reads stdin.")
@click.option("--confidence", type=float, metavar="0..1", help="How sure. Default: 1.")
@click.option("--retire", "retire_entry_id", type=int, metavar="N", help="An entry to withdraw.")
def context(content: str, **arguments: object) -> None:
    """Note a goal, rule or preference, or retire one.

    In the section `feedback`, +Name or -Name moves an entity up or down in recall.
    """
    arguments["content"] = text_or_stdin(content)
    run(SessionSetContext, arguments)


@render.register
def context_stored_lines(result: ContextStored) -> Iterator[str]:
    if result.retired_entry_id is not None:
        yield f"Retired entry {result.retired_entry_id}."
    if result.entry_id is not None:
        yield f"Entry {result.entry_id} is in {result.section}."
    for name, weight in (result.weights or {}).items():
        yield f"  {name} now weighs {weight:g}"


@session.command()
@click.argument("session_id", metavar="ID")
@click.option("--sections", type=_SECTION, multiple=True, metavar="SECTION...", help="Only these.")
@click.option("--no-turns", is_flag=True, help="Leave out the turns.")
@as_of_option
@budget_option
def get(no_turns: bool, **arguments: object) -> None:
    """Show a session's turns, context and steps."""
    run(SessionGet, {**arguments, "include_turns": not no_turns})


@render.register
def contents_lines(result: SessionContents) -> Iterator[str]:
    turns = (f"{t.speaker or t.role}: {one_line(t.text)}  [{t.id}]" for t in result.turns)
    yield _session_line(result.session)
    yield from indented("Turns", turns)
    yield from indented("Context", map(entry_line, result.context))
    yield from indented("Steps", (f"{step.name}  [{step.turn_id}]" for step in result.trace))


@session.command()
@click.argument("session_id", metavar="ID")
@as_of_option
@budget_option
def timeline(**arguments: object) -> None:
    """Show a session beside earlier lessons, to draw new ones from."""
    run(SessionTimeline, arguments)


@render.register
def timeline_lines(result: Timeline) -> Iterator[str]:
    entries = count(result.context_entries, "context entry", "context entries")
    yield f"Session {result.session_id}: {count(result.turns, 'turn')}, {entries}"
    yield from (f"  {line}" for batch in result.batches for line in batch.split("\n"))
    yield from indented("Earlier lessons", map(lesson_line, result.prior_lessons))
    yield from (result.curator_rules, result.writer_rules)


@session.command()
@click.argument("session_id", metavar="[ID]", required=False)
def lessons(session_id: str | None) -> None:
    """Publish lessons from stdin, and mark the session distilled.

    \b
    Send a JSON list, which may be empty, or {"lessons": [...]}:
      [{"title": "...", "text": "...", "evidence": "...", "applies_to": ["name"]}]
    """
    if not (sent := stdin_text()).strip():
        raise InvalidInput("stdin is empty; send the lessons as a JSON list, or [] for none")
    given = parse_json(sent, "stdin")
    wrapped = cast("dict[str, object]", given) if isinstance(given, dict) else {}
    arguments = wrapped if "lessons" in wrapped else {"lessons": cast("object", given)}
    if session_id is not None:
        arguments["session_id"] = session_id
    run(PublishLessons, arguments)


@render.register
def published_lines(result: Published) -> Iterator[str]:
    for lesson in result.published:
        targets = ", ".join(lesson.applies_to)
        yield noted(f"lesson  {lesson.title}", targets and f"applies to {targets}")
    yield f"{result.dataset} is at @{result.seq}"


@session.command()
@click.argument("session_id", metavar="ID")
@click.option("--outcome", type=click.Choice(get_args(Outcome)), help="Counts for the steps taken.")
def end(**arguments: object) -> None:
    """End a session."""
    run(SessionEnd, arguments)


@render.register
def ended_lines(result: Ended) -> Iterator[str]:
    yield f"Ended session {result.session.id}" + (f": {result.outcome}." if result.outcome else ".")
    if result.trace:
        counted = count(len(result.transitions_counted), "transition")
        yield f"  {' > '.join(result.trace)}  ({counted} counted)"
    if not result.distilled:
        yield "To keep what it taught: `session timeline`, then `session lessons`."


@session.command("list")
@limit_option("How many. Default: 20.")
@as_of_option
@budget_option
def list_(**arguments: object) -> None:
    """List the sessions, newest first."""
    run(ListSessions, arguments)


@render.register
def listed_lines(result: SessionList) -> list[str]:
    return [*map(_session_line, result.sessions)] or [f"No sessions in {result.dataset}."]


@click.command(cls=Verb)
@click.argument("procedure", nargs=-1, required=True)
@click.option("--hops", type=int, metavar="N", help="How many steps ahead. Default: 2.")
@click.option("--per-hop", type=int, metavar="N", help="Ways on from each step. Default: 6.")
@as_of_option
@budget_option
def guidance(procedure: tuple[str, ...], **options: object) -> None:
    """Show what can follow a step, and how that has turned out."""
    run(Guidance, {"procedure": " ".join(procedure), **options})


@render.register
def guided_lines(result: Guided) -> Iterator[str]:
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
            "about": "; also: ".join((row.description, *reversed(row.earlier_descriptions))),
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
