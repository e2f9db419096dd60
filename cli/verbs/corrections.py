"""These verbs correct what is stored: `supersede`, `merge`, `forget` and `undo`."""

import re
import sys
from collections.abc import Iterator

import click

from ...commands.graph.forget import Forget, Forgotten
from ...commands.graph.merge import Merged, MergeEntities
from ...commands.graph.supersede import Supersede, Superseded
from ...commands.history.commit_summary import CommitSummary
from ...commands.history.take_back import TakenBack, UndoConversation
from ...commands.history.undo import Undo, Undone
from ...commands.runtime.call import Call
from ...commands.runtime.workspace import USER_DATASET
from ..invocation import Verb, cli_workspace, invocation, run
from ..terminal import print_lines
from ..text import count, one_line, render
from .rows import commit_heading, supersession_lines


@click.command(cls=Verb)
@click.argument("old_relation_id", metavar="OLD_ID")
@click.argument("new_relation_id", metavar="NEW_ID")
@click.option("--reason", default="", help="Why, for history.")
def supersede(**arguments: object) -> None:
    """Replace one fact by another; history keeps both."""
    run(Supersede, arguments)


@render.register
def superseded_lines(result: Superseded) -> Iterator[str]:
    if result.superseded:
        yield f"superseded  {one_line(result.old_fact)}"
        yield f"by          {one_line(result.new_fact)}"
        yield f"{result.dataset} is at @{result.seq}"
    else:
        yield "Those are the same fact; nothing changed."


@click.command(cls=Verb)
@click.argument("keep")
@click.argument("drop")
def merge(**arguments: object) -> None:
    """Join two entities that are one; DROP becomes an alias of KEEP."""
    run(MergeEntities, arguments)


@render.register
def merged_lines(result: Merged) -> Iterator[str]:
    if result.kept == result.dropped:
        yield f"Both are names of {result.kept_name} already; nothing changed."
        return
    moved = count(result.relations_repointed, "fact")
    facts = f"{moved} moved, {result.relations_folded:,} folded"
    yield f"{result.dropped_name} is now an alias of {result.kept_name}: {facts}"
    yield from supersession_lines(result.superseded)
    yield f"{result.dataset} is at @{result.seq}"


@click.command(cls=Verb)
@click.argument("id", required=False)
@click.option("--entity", metavar="NAME", help="With its facts and the text behind them.")
@click.option("--relation-id", metavar="ID", help="One fact, with the text behind it.")
@click.option("--note", metavar="ID|KEY", help="One note.")
@click.option("--observation", "observation_id", metavar="ID", help="One observation.")
@click.option("--session", "session_id", metavar="ID", help="A session, with its turns.")
@click.option("--all", "whole_dataset", is_flag=True, help="The whole dataset.")
def forget(**arguments: object) -> None:
    """Hide something from now on; history keeps it.

    ID is that of any memory, or the start of it.
    """
    if sum(map(bool, arguments.values())) != 1:
        raise click.UsageError(
            "Give an ID, or one of --entity, --relation-id, --note, --observation, --session and "
            "--all."
        )
    run(Forget, arguments)


@render.register
def forgotten_lines(result: Forgotten) -> Iterator[str]:
    if not result.deleted:
        yield "That was forgotten already." if result.seq else "There is nothing to forget."
        return
    counts = (
        (result.entities_deleted, "entity", "entities"),
        (result.relations_deleted, "fact", None),
    )
    what = " and ".join(count(*each) for each in counts if each[0])
    done = f"Forgot {what}" if what else "Forgotten"
    yield f"{done} at @{result.seq}. History keeps what was there."
    for each in result.restored:
        yield f"holds again  {one_line(each.fact)}  [{each.relation_id}]"


@click.command(cls=Verb)
@click.argument("event", metavar="[@N]", required=False)
@click.option("--conversation", metavar="ID", help="All that it wrote, after showing that.")
@click.option("--yes", is_flag=True, help="With --conversation: undo without asking.")
def undo(event: str | None, conversation: str | None, yes: bool) -> None:
    """Reverse the commit that holds event N; history keeps both."""
    if (event is None) == (conversation is None):
        raise click.UsageError("Give an event's number, such as @42, or --conversation.")
    if event is not None:
        run(Undo, {"seq": event_number(event)})
        return
    shown = run(UndoConversation, {"conversation": conversation, "yes": yes})
    if yes or not shown.commits or invocation().json:
        return
    if not can_ask():
        print_lines(["Nothing has changed yet; add --yes to undo these."])
    elif click.confirm("Undo these?"):
        run(UndoConversation, {"conversation": conversation, "yes": True}, _outcome_lines)


def event_number(given: str) -> int:
    if not re.fullmatch(r"@?[0-9]{1,18}", given):
        raise click.UsageError(f"{given!r} is not an event's number; write @42, as `log` shows it.")
    return int(given.removeprefix("@"))


def can_ask() -> bool:
    """Some agents' shells are terminals too, and would wait for an answer for ever."""
    on_terminal = sys.stdin.isatty() and sys.stdout.isatty() and not invocation().json
    return on_terminal and Call(cli_workspace()).caller.by == "person"


def summary_lines(commit: CommitSummary, home: str | None = None) -> Iterator[str]:
    where = " -d user" if commit.dataset == USER_DATASET != home else ""
    yield f"@{commit.commit}{where}  {commit_heading(commit)}"
    yield from (f"  {one_line(line)}" for line in commit.lines)
    if commit.more_events:
        yield f"  … and {count(commit.more_events, 'more event')}"


@render.register
def taken_back_lines(result: TakenBack) -> Iterator[str]:
    yield from (line for commit in result.commits for line in summary_lines(commit))
    if not result.commits:
        yield "Nothing of that conversation is left to undo."
    elif result.undone:
        yield from _outcome_lines(result)


def _outcome_lines(result: TakenBack) -> Iterator[str]:
    if whole := len(result.commits) - len(result.leftovers):
        yield f"Undid {count(whole, 'commit')}. History keeps what was there."
    for each in result.leftovers:
        forgot = f"Forgot {count(each.forgotten, 'thing')} that only it had stated; the rest stays"
        yield f"{each.cause}. {forgot if each.forgotten else 'It stays'}."


@render.register
def undone_lines(result: Undone) -> Iterator[str]:
    if not result.reversed:
        yield f"@{result.commit} was undone already."
        return
    yield from (f"undone  {one_line(event)}" for event in result.reversed)
    yield f"{result.dataset} is at @{result.seq}"
