"""These verbs show the past: timelines, the graph at any time, and what has changed."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import cast

import click
import msgspec

from ...commands.history.diff import Diff, Difference, Differences
from ...commands.history.event_log import Events, History, ReadLog
from ...commands.history.graph_at import GetGraph, GraphRows, Replay, Replayed
from ...commands.transcripts.rows import POINTER
from ..invocation import Verb, as_of_option, budget_option, limit_option, run, valid_at_option
from ..text import count, day, noted, one_line, render
from .rows import commit_heading, entity_line, entry_line, fact_line, lesson_line

_limit = limit_option("The newest N. Default: 50.")
_superseded = click.option(
    "--superseded", "include_superseded", is_flag=True, help="Also facts that do not hold."
)
_EARLIER = "earlier_descriptions"


@click.command(cls=Verb)
@click.argument("entity", metavar="[NAME]", required=False)
@click.option("--relation-id", metavar="ID", help="One fact, in place of NAME.")
@_limit
@as_of_option
@budget_option
def history(**arguments: object) -> None:
    """Show the timeline of an entity, a note or a fact."""
    run(History, arguments)


@render.register
def timeline_lines(result: Events) -> Iterator[str]:
    """Events come oldest first, under one heading for each commit."""
    if not result.events:
        yield f"No events in {result.dataset}."
    if result.more:
        yield "… (earlier events with a larger -n)"
    for _, group in groupby(reversed(result.events), key=lambda event: event.commit):
        commit = list(group)
        yield commit_heading(commit[0])
        for event in commit:
            action = event.action.partition("_")[0] if event.kind == "ontology" else event.action
            line = f"  {'@' + str(event.seq):<6} {action.replace('_', ' '):<10} {event.text}"
            occurred = day(event.occurred_at or event.at)
            yield line if occurred == day(event.at) else f"{line}  (occurred {occurred})"
    cited = " ".join(str(event.payload.get("evidence")) for event in result.events)
    for pointer in dict.fromkeys(match[0] for match in re.finditer(POINTER, cited)):
        yield f"Read the conversation: mnemolog transcripts context {pointer}"


@click.command(cls=Verb)
@as_of_option
@valid_at_option
@_superseded
@budget_option
def graph(**arguments: object) -> None:
    """List the entities, and the facts that hold."""
    run(GetGraph, arguments, _graph_lines)


def _graph_lines(result: GraphRows) -> Iterator[str]:
    """Only the first page has a heading."""
    entities = count(len(result.entities), "entity", "entities")
    facts = count(len(result.facts), "fact") + (" on this page" if result.truncated else "")
    yield f"{result.dataset} at @{result.seq}: {entities}, {facts}"
    yield from graph_rows_lines(result)


@click.command(cls=Verb)
@as_of_option
@valid_at_option
@_superseded
@budget_option
def replay(**arguments: object) -> None:
    """Work out the whole memory from the log alone, for an audit."""
    run(Replay, arguments, _replayed_lines)


def _replayed_lines(result: Replayed) -> Iterator[str]:
    yield from _graph_lines(result)
    yield f"head {result.head}"


@click.command(cls=Verb)
@click.argument("start", metavar="FROM")
@click.argument("end", metavar="[TO]", required=False)
@budget_option
def diff(**arguments: object) -> None:
    """Show what changed between two times or @SEQs. FROM counts from its start."""
    run(Diff, arguments)


@render.register
def differences_lines(result: Differences) -> Iterator[str]:
    # An observation has a line of its own, so its entity need not say the same.
    changed = (each for each in result.changed if each.kind != "entity" or any(_changes(each)))
    lines = [
        *(f"+ {one_line(each.text)}" for each in result.added),
        *(noted(f"- {one_line(each.text)}", _fate(each)) for each in result.removed),
        *(noted(f"~ {_subject(each)}", *_changes(each)) for each in changed),
    ]
    yield f"{result.dataset} from @{result.from_seq} to @{result.seq}"
    yield from lines or ["No change."]


@click.command(cls=Verb)
@click.option("--since", metavar="T", help="From a time on, or after @SEQ.")
@click.option("--by", type=click.Choice(["person", "agent"]), help="Only their commits.")
@click.option("--conversation", metavar="ID", help="Only its commits.")
@_limit
@as_of_option
@budget_option
def log(**arguments: object) -> None:
    """List the ledger's events, commit by commit."""
    run(ReadLog, arguments)


@render.register
def graph_rows_lines(result: GraphRows) -> Iterator[str]:
    for row in result.entities:
        yield f"  {entity_line(row)}"
        for seen in row.observations if isinstance(result, Replayed) else ():
            yield noted(f"    observed: {one_line(seen.text)}", seen.evidence, *seen.cues)
    yield from (f"  {fact_line(row)}" for row in result.facts)
    if isinstance(result, Replayed):
        for note in result.notes:
            line = f"  note{f' {note.key}' if note.key else ''}: {one_line(note.text)}"
            yield f"{noted(line, note.evidence, *note.cues)}  [{note.id}]"
        yield from (f"  {entry_line(row)}" for row in result.rules)
        yield from (f"  lesson {lesson_line(row)}" for row in result.lessons)


def _fate(difference: Difference) -> str | None:
    return difference.after["status"] if difference.after else None


def _subject(difference: Difference) -> str:
    """Without a text that has changed, which `_changes` gives beside the old one."""
    before, after = difference.before, difference.after
    if before and after:
        if difference.kind == "fact" and before["description"] != after["description"]:
            return one_line(f"{after['source']} --{after['relation']}--> {after['target']}")
        if difference.kind in ("note", "lesson") and before["text"] != after["text"]:
            return f"{difference.kind} {after.get('title') or after['key'] or difference.id}"
    return one_line(difference.text)


def _changes(difference: Difference) -> Iterator[str]:
    before, after = difference.before, difference.after
    if before is None or after is None:
        yield f"learned, {after['status']}" if after else "forgotten"
        return
    earlier = after.get(_EARLIER, [])
    implied = {"fact", "all_evidence", "observations"}
    if {*before.get(_EARLIER, [])} == {*earlier} - {before.get("description")}:
        implied.add(_EARLIER)
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if key not in implied and old != new:
            change = f"{key} is now {_spelled(new)}"
            word = "beside" if key == "description" and old in earlier else "was"
            was = _spelled(old)
            yield (
                change if old in (None, "") or isinstance(old, list) else f"{change}, {word} {was}"
            )


def _spelled(value: object) -> str:
    match value:
        case None | [] | "":
            return "empty"
        case list():
            return ", ".join(map(one_line, cast("list[str]", value)))
        case str():
            return one_line(value)
        case _:
            return msgspec.json.encode(value).decode()
