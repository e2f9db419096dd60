"""Timelines, graphs and differences."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import cast

import msgspec

from ...commands.history.diff import Difference, Differences
from ...commands.history.event_log import Events
from ...commands.history.graph_at import GraphRows, Replayed
from ...commands.transcripts.rows import POINTER
from ..verbs.rows import count, day, entity_line, fact_line, noted, one_line, when

_EARLIER = "earlier_descriptions"


def timeline(result: Events) -> Iterator[str]:
    """Oldest first, one heading for each commit."""
    if not result.events:
        yield f"No events in {result.dataset}."
    if result.more:
        yield "… (earlier events with a larger -n)"
    for _, group in groupby(reversed(result.events), key=lambda event: event.commit):
        commit = list(group)
        yield f"{when(commit[0].at)}  {commit[0].actor} via {commit[0].channel}"
        for event in commit:
            action = event.action.partition("_")[0] if event.kind == "ontology" else event.action
            line = f"  {'@' + str(event.seq):<6} {action.replace('_', ' '):<10} {event.text}"
            occurred = day(event.occurred_at or event.at)
            yield line if occurred == day(event.at) else f"{line}  (occurred {occurred})"
    cited = " ".join(str(event.payload.get("evidence")) for event in result.events)
    for pointer in dict.fromkeys(match[0] for match in re.finditer(POINTER, cited)):
        yield f"Read the conversation: mnemolog transcripts context {pointer}"


def graph(result: GraphRows) -> Iterator[str]:
    entities = count(len(result.entities), "entity", "entities")
    facts = count(len(result.facts), "fact") + (" on this page" if result.truncated else "")
    yield f"{result.dataset} at @{result.seq}: {entities}, {facts}"
    yield from graph_rows(result)


def graph_rows(result: GraphRows) -> Iterator[str]:
    yield from (f"  {entity_line(row)}" for row in result.entities)
    yield from (f"  {fact_line(row)}" for row in result.facts)


def replayed(result: Replayed) -> Iterator[str]:
    yield from graph(result)
    yield f"head {result.head}"


def differences(result: Differences) -> Iterator[str]:
    lines = [
        *(f"+ {one_line(each.text)}" for each in result.added),
        *(noted(f"- {one_line(each.text)}", _fate(each)) for each in result.removed),
        *(noted(f"~ {_subject(each)}", *_changes(each)) for each in result.changed),
    ]
    yield f"{result.dataset} from @{result.from_seq} to @{result.seq}"
    yield from lines or ["No change."]


def _fate(difference: Difference) -> str | None:
    return difference.after["status"] if difference.after else None


def _subject(difference: Difference) -> str:
    """Without a text that has changed, which `_changes` gives beside the old one."""
    before, after = difference.before, difference.after
    if before and after:
        if difference.kind == "fact" and before["description"] != after["description"]:
            return one_line(f"{after['source']} --{after['relation']}--> {after['target']}")
        if difference.kind == "note" and before["text"] != after["text"]:
            return f"note {after['key'] or difference.id}"
    return one_line(difference.text)


def _changes(difference: Difference) -> Iterator[str]:
    before, after = difference.before, difference.after
    if before is None or after is None:
        yield f"learned, {after['status']}" if after else "forgotten"
        return
    earlier = after.get(_EARLIER, [])
    implied = {"fact", "all_evidence"}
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
        case list():  # of aliases or observations
            items = cast("list[str | dict[str, str]]", value)
            return ", ".join(one_line(i if isinstance(i, str) else i["text"]) for i in items)
        case str():
            return one_line(value)
        case _:
            return msgspec.json.encode(value).decode()
