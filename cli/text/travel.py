"""Timelines, graphs and differences."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import cast

import msgspec

from ...commands.diff import Difference, Differences
from ...commands.history import Events
from ...commands.transcripts.rows import POINTER
from ...commands.travel import GraphRows, Replayed
from .rows import count, entity_line, fact_line, noted, one_line, when


def timeline(result: Events) -> Iterator[str]:
    """Oldest first, one heading for each commit."""
    if not result.events:
        yield f"No events in {result.dataset}."
    if result.more:
        yield "… (earlier events with a larger -n)"
    for _, group in groupby(reversed(result.events), key=lambda event: event.commit):
        commit = list(group)
        yield f"{when(commit[0].at)} UTC  {commit[0].actor} via {commit[0].channel}"
        for event in commit:
            action = event.action.partition("_")[0] if event.kind == "ontology" else event.action
            line = f"  {'@' + str(event.seq):<6} {action.replace('_', ' '):<10} {event.text}"
            day = (event.occurred_at or event.at)[:10]
            yield line if day == event.at[:10] else f"{line}  (occurred {day})"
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
        *(noted(f"~ {one_line(each.text)}", *_changes(each)) for each in result.changed),
    ]
    yield f"{result.dataset} from @{result.from_seq} to @{result.seq}"
    yield from lines or ["No change."]


def _fate(difference: Difference) -> str | None:
    return difference.after["status"] if difference.after else None


def _changes(difference: Difference) -> list[str]:
    before, after = difference.before, difference.after
    if before is None or after is None:
        return [f"learned, {after['status']}" if after else "forgotten"]
    keys = [key for key in before | after if before.get(key) != after.get(key)]
    shown = (key for key in keys if key not in ("fact", "all_evidence"))
    return [f"{key} is now {_spelled(after.get(key))}" for key in shown]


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
