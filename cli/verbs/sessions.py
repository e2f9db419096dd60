"""Verbs for sessions, and for guidance along a procedure."""

from collections import deque
from typing import cast, get_args

import click

from ...commands.runtime.arguments import parse_json
from ...commands.sessions.context import SessionSetContext
from ...commands.sessions.lessons import PublishLessons
from ...commands.sessions.procedures import Guidance
from ...commands.sessions.reads import ListSessions, SessionGet, SessionTimeline
from ...commands.sessions.turns import SessionAddTurn, SessionEnd, SessionStart
from ...ledger.errors import InvalidInput
from ...ledger.events import Outcome, Role, Section
from ..invocation import Verb, Verbs, as_of_option, budget_option, run, stdin_text
from ..text import sessions as text

_SECTION = click.Choice(get_args(Section))
_SWITCHES = ("--json", "--no-turns", "--help")


class _SessionVerbs(Verbs):
    """Takes what memoose takes and click does not: a verb's options before the verb, and
    several values after one `--sections`."""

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
    run(SessionStart, arguments, text.started)


@session.command()
@click.argument("session_id", metavar="ID")
@click.option("--role", type=click.Choice(get_args(Role)), default="user", show_default=True)
@click.option("--text", "said", required=True, help="What was said; - reads stdin.")
@click.option("--at", "position", metavar="STEP", help="The Procedure you are at; shows guidance.")
@click.option("--speaker", metavar="NAME", help="Who said it.")
@click.option("--occurred-at", metavar="T", help="When, if not now.")
def turn(said: str, **arguments: object) -> None:
    """Add a turn. A new ID starts a session."""
    arguments["text"] = stdin_text() if said == "-" else said
    run(SessionAddTurn, arguments, text.turn_stored)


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
    arguments["content"] = stdin_text() if content == "-" else content
    run(SessionSetContext, arguments, text.context_stored)


@session.command()
@click.argument("session_id", metavar="ID")
@click.option("--sections", type=_SECTION, multiple=True, metavar="SECTION...", help="Only these.")
@click.option("--no-turns", is_flag=True, help="Leave out the turns.")
@as_of_option
@budget_option
def get(no_turns: bool, **arguments: object) -> None:
    """Show a session's turns, context and steps."""
    run(SessionGet, {**arguments, "include_turns": not no_turns}, text.contents)


@session.command()
@click.argument("session_id", metavar="ID")
@as_of_option
@budget_option
def timeline(**arguments: object) -> None:
    """Show a session beside earlier lessons, to draw new ones from."""
    run(SessionTimeline, arguments, text.timeline)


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
    run(PublishLessons, arguments, text.published)


@session.command()
@click.argument("session_id", metavar="ID")
@click.option("--outcome", type=click.Choice(get_args(Outcome)), help="Counts for the steps taken.")
def end(**arguments: object) -> None:
    """End a session."""
    run(SessionEnd, arguments, text.ended)


@session.command("list")
@click.option("-n", "--limit", type=int, metavar="N", help="How many. Default: 20.")
@as_of_option
@budget_option
def list_(**arguments: object) -> None:
    """List the sessions, newest first."""
    run(ListSessions, arguments, text.listed)


@click.command(cls=Verb)
@click.argument("procedure", nargs=-1, required=True)
@click.option("--hops", type=int, metavar="N", help="How many steps ahead. Default: 2.")
@click.option("--per-hop", type=int, metavar="N", help="Ways on from each step. Default: 6.")
@as_of_option
@budget_option
def guidance(procedure: tuple[str, ...], **options: object) -> None:
    """Show what can follow a step, and how that has turned out."""
    run(Guidance, {"procedure": " ".join(procedure), **options}, text.guided)


VERBS = (session, guidance)
