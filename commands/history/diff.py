"""The `diff` operation says how memory at one point differs from memory at another."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ...ledger.clock import Period
from ..graph.rows import entity_row, fact_row, typed
from ..runtime.call import Call, Reading
from ..runtime.operation import AsOf, Name, WideRead
from ..runtime.results import DatasetResult, Item, excerpt
from .contents import lesson_rows, note_of, note_rows, rule_rows

Kind = Literal["entity", "fact", "note", "observation", "rule", "lesson"]


class Difference(Item, kw_only=True):
    kind: Kind
    id: str
    text: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    """The row at each point; null where it was unknown or forgotten."""


class Differences(DatasetResult, kw_only=True):
    from_seq: int
    added: list[Difference]
    removed: list[Difference]
    changed: list[Difference]


class Diff(WideRead[Differences], frozen=True, kw_only=True):
    """What was added, removed (forgotten, superseded or expired) and changed between two points."""

    tool = "diff"

    start: Annotated[Name, Meta(description="@seq, or a time: a period counts from its start")]
    end: AsOf | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Differences:
        points = call.clocks(self.start), call.clocks(self.end)
        start, end = (point.as_of for point in points)
        if isinstance(start, Period) and isinstance(end, Period) and end.end <= start.start:
            points = points[0], points[1].at_start()  # backwards, over the same stretch
        else:
            points = points[0].at_start(), points[1]
        with call.reading(self.dataset, points[0]) as first:
            before = _contents(first)
        with call.reading(self.dataset, points[1]) as second:
            after = _contents(second)
        result = Differences(
            dataset=second.dataset,
            seq=second.seq,
            from_seq=first.seq,
            added=[],
            removed=[],
            changed=[],
        )
        for id, held in (before | after).items():
            old, new = before.get(id), after.get(id)
            if old == new:
                continue
            was, is_now = bool(old and old.holds), bool(new and new.holds)
            into = result.changed if was == is_now else result.added if is_now else result.removed
            into.append(
                Difference(kind=held.kind, id=id, text=held.text, before=_row(old), after=_row(new))
            )
        return result


class _Held(msgspec.Struct, frozen=True):
    kind: Kind
    text: str
    row: object
    holds: bool = True


def _row(held: _Held | None) -> dict[str, Any] | None:
    return msgspec.to_builtins(held.row) if held else None


def _contents(reading: Reading) -> dict[str, _Held]:
    graph, found = reading.graph, dict[str, _Held]()
    for rule in reversed(rule_rows(reading)):
        found[str(rule.id)] = _Held("rule", f"{rule.section}: {rule.content}", rule)
    lessons = {note_of(lesson): lesson for lesson in lesson_rows(reading)}
    for note in reversed(note_rows(reading)):
        row = msgspec.to_builtins(note)
        del row["id"]
        if lesson := lessons.get(note.id):
            row |= {"title": lesson.title, "evidence": note.evidence or lesson.evidence}
            found[note.id] = _Held("lesson", f"lesson {lesson.title}: {excerpt(note.text)}", row)
        else:
            found[note.id] = _Held("note", excerpt(note.text), row)
    for edge in graph.edges():
        fact = fact_row(reading, edge)
        fact.decayed_confidence = None  # the mere passing of time is no change
        found[fact.id] = _Held("fact", fact.fact, fact, holds=fact.status == "current")
    for entity in graph.entities():
        row = msgspec.to_builtins(entity_row(reading, entity))
        del row["mentions"]  # or every entity that was named again would count as changed
        for seen in reversed(row.get("observations", [])):
            found[seen["id"]] = _Held("observation", f"{entity.name}: {seen['text']}", seen)
        found[entity.id] = _Held("entity", typed(entity.name, entity.type), row)
    return dict(reversed(found.items()))
