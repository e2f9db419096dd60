"""Verbs that put things into memory, change them and get them out."""

import re
from typing import get_args

import click

from ...commands.graph.forget import Forget
from ...commands.graph.merge import MergeEntities
from ...commands.graph.remember import Remember
from ...commands.graph.supersede import Supersede
from ...commands.graph.typed_names import parse_endpoints
from ...commands.history.undo import Undo
from ...commands.recall.modes import Mode
from ...commands.recall.recall import Recall
from ..invocation import (
    Verb,
    as_of_option,
    budget_option,
    json_object,
    run,
    stdin_text,
    valid_at_option,
)
from ..syntax import parse_facts
from ..text import memory as text


@click.command(cls=Verb)
@click.argument("facts", nargs=-1)
@click.option("--desc", "description", help="What each fact means, in a sentence.")
@click.option(
    "--replace-desc",
    "replace_description",
    is_flag=True,
    default=None,
    help="Drop a known fact's earlier descriptions.",
)
@click.option("-e", "--evidence", help="Where it can be checked: repo://path#L1-L9, a URL.")
@click.option("--valid-from", metavar="T", help="When it became true.")
@click.option("--valid-to", metavar="T", help="The last year, month or day on which it is true.")
@click.option("--when", "condition", help="Between two Procedures: when to take this step.")
@click.option("--do", "advice", help="Between two Procedures: how to take it.")
@click.option("--avoid", "pitfall", help="Between two Procedures: what has gone wrong there.")
@click.option(
    "--confidence", type=float, metavar="0..1", help="How sure; it fades unless restated."
)
@click.option("--strength", type=float, metavar="0..1", help="How strong the tie is.")
@click.option("--text", "source_text", help="A note, or the text behind the facts; - reads stdin.")
@click.option("--summary", help="The text in one line.")
@click.option("--source", help="Where the text came from.")
@click.option("--key", "note_key", help="A name for the note; use it again to revise the note.")
@click.option("--entity", "lone", multiple=True, metavar="NAME:Type", help="An entity alone.")
@click.option("--observe", multiple=True, metavar="TEXT", help="An observation on each --entity.")
@click.option("--retype", is_flag=True, default=None, help="Let known entities change type.")
@click.option("--session", "session_id", metavar="ID", help="The session that learned this.")
@click.option("--stdin", is_flag=True, help="Read the tool's arguments from stdin, as JSON.")
def remember(
    facts: tuple[str, ...],
    lone: tuple[str, ...],
    observe: tuple[str, ...],
    stdin: bool,
    **options: object,
) -> None:
    """Store facts, entities or a note.

    Write a fact as 'source:Type --relation--> target:Type'. A known entity needs no type.
    Either end may be a list, as in 'A:Type, B:Type'; put a name with a comma in double quotes.
    Each option applies to every fact in the call.
    """
    details = {name: options.pop(name) for name in _FACT_OPTIONS}
    if stdin and (facts or lone):
        raise click.UsageError("Give facts as arguments or with --stdin, not both.")
    if observe and not lone:
        raise click.UsageError("An observation belongs to an entity; name it with --entity.")
    description = details.pop("description") if lone and not facts else None
    entities: list[object] = [
        {"name": end.name, "type": end.type, "description": description, "observations": observe}
        for given in lone
        for end in parse_endpoints(given)
    ]
    arguments = _facts(facts, entities, details)
    if not facts and (stray := [name for name, value in details.items() if value is not None]):
        raise click.UsageError(f"The {stray[0]} belongs to a fact, and none was given.")
    if options["source_text"] == "-":
        options["source_text"] = stdin_text()
    arguments |= json_object(stdin_text(), "stdin") if stdin else {}
    arguments |= {name: value for name, value in options.items() if value is not None}
    run(Remember, arguments, text.remembered)


_FACT_OPTIONS = (
    *("description", "replace_description", "evidence", "valid_from", "valid_to"),
    *("condition", "advice", "pitfall", "confidence", "strength"),
)


def _facts(
    facts: tuple[str, ...], entities: list[object], details: dict[str, object]
) -> dict[str, object]:
    statements = [each for fact in facts for each in parse_facts(fact)]
    typed = [end for each in statements for end in (each.source, each.target) if end.type]
    return {
        "entities": [*entities, *({"name": end.name, "type": end.type} for end in typed)],
        "relations": [
            {
                "source": each.source.name,
                "name": each.relation,
                "target": each.target.name,
                **details,
            }
            for each in statements
        ],
    }


@click.command(cls=Verb)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "-m",
    "--mode",
    type=click.Choice(get_args(Mode)),
    metavar="MODE",
    help=f"One of {', '.join(get_args(Mode))}. Default: by the wording.",
)
@click.option("-n", "--limit", type=int, metavar="N", help="Rows of each kind. Default: 10.")
@click.option("--hops", type=int, metavar="N", help="How far to follow the graph. Default: 1.")
@click.option("--superseded", "include_superseded", is_flag=True, help="Also what does not hold.")
@click.option("--no-user", is_flag=True, help="Leave out the `user` dataset.")
@as_of_option
@valid_at_option
@click.option("--explain", is_flag=True, help="Show each score by leg.")
@click.option("--host", metavar="HOSTS", help="Of all, local, remotes and routes. Default: local.")
@budget_option
def recall(query: tuple[str, ...], no_user: bool, **options: object) -> None:
    """Search this project's memory and your own.

    Put the whole query in double quotes to find an exact phrase.
    """
    run(Recall, {"query": " ".join(query), "include_user": not no_user, **options}, text.recalled)


@click.command(cls=Verb)
@click.argument("old_relation_id", metavar="OLD_ID")
@click.argument("new_relation_id", metavar="NEW_ID")
@click.option("--reason", default="", help="Why, for history.")
def supersede(**arguments: object) -> None:
    """Replace one fact by another; history keeps both."""
    run(Supersede, arguments, text.superseded)


@click.command(cls=Verb)
@click.argument("keep")
@click.argument("drop")
def merge(**arguments: object) -> None:
    """Join two entities that are one; DROP becomes an alias of KEEP."""
    run(MergeEntities, arguments, text.merged)


@click.command(cls=Verb)
@click.option("--entity", metavar="NAME", help="With its facts and the text behind them.")
@click.option("--relation-id", metavar="ID", help="One fact, with the text behind it.")
@click.option("--note", metavar="ID|KEY", help="One note.")
@click.option("--observation", "observation_id", metavar="ID", help="One observation.")
@click.option("--session", "session_id", metavar="ID", help="A session, with its turns.")
@click.option("--all", "whole_dataset", is_flag=True, help="The whole dataset.")
def forget(**arguments: object) -> None:
    """Hide something from now on; history keeps it."""
    if sum(map(bool, arguments.values())) != 1:
        raise click.UsageError(
            "Give one of --entity, --relation-id, --note, --observation, --session and --all."
        )
    run(Forget, arguments, text.forgotten)


@click.command(cls=Verb)
@click.argument("event", metavar="@N")
def undo(event: str) -> None:
    """Reverse the commit that holds event N; history keeps both."""
    if not re.fullmatch(r"@?[0-9]{1,18}", event):
        raise click.UsageError(f"{event!r} is not an event's number; write @42, as `log` shows it.")
    run(Undo, {"seq": int(event.removeprefix("@"))}, text.undone)


VERBS = (remember, recall, supersede, merge, forget, undo)
