"""The `diff` operation says how memory at one point differs from memory at another."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ...ledger import events
from ...ledger.clock import Period
from ...ledger.events import Id
from ...projections.graph.rows import Evidence, Observation, StatedCue
from ...projections.tables.row import Row
from ..graph.conversation_writes import events_of
from ..graph.rows import entity_row, fact_row, typed
from ..runtime.as_of import Clocks, Seq
from ..runtime.call import Call, Reading
from ..runtime.operation import AsOf, Name, WideRead
from ..runtime.results import DatasetResult, Item, excerpt
from .contents import lesson_rows, note_of, note_rows, rule_rows

Kind = Literal["entity", "fact", "note", "observation", "rule", "lesson"]

_FAR_REACHING = (
    events.ContradictionMarked,
    events.DatasetForgotten,
    events.EntityForgotten,
    events.EntityMerged,
    events.EventReversed,
    events.NoteForgotten,
    events.RelationDeclared,
    events.TextsMasked,
)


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
        return _differences(first, before, second, after)


class DiffCommit(WideRead[Differences], frozen=True, kw_only=True):
    """What the commit that holds event `seq` changed. Both sides are read at its time, so a fact
    that merely ended or began since the commit before is no part of it."""

    tool = "diff_commit"
    over_mcp = False

    seq: Annotated[int, Meta(ge=1)]
    dataset: str | None = None

    def run(self, call: Call) -> Differences:
        with call.reading(self.dataset, Clocks(Seq(self.seq))) as second:
            seqs = second.log.commit_holding(second.seq)
            subjects = _subjects(second, seqs)
            after = _contents(second, subjects)
        with call.reading(self.dataset, Clocks(Seq(seqs[0] - 1), second.valid)) as first:
            before = _contents(first, subjects)
        return _differences(first, before, second, after)


def _subjects(reading: Reading, seqs: range) -> list[Id] | None:
    """The facts and entities that a commit may have changed, or `None` if that may be any."""
    done = events_of(reading, seqs)
    if any(isinstance(event, _FAR_REACHING) for event in done):
        return None
    ids = dict.fromkeys(event.id for event in reversed(done))
    for graph in (reading.graph, reading.state.at(seqs[0] - 1).graph):
        for id in [*ids]:
            row = graph.row(id, Row)
            if isinstance(row, Evidence | StatedCue):
                ids[row.memory], row = None, graph.row(row.memory, Row)
            if isinstance(row, Observation) and (entity := graph.entity(row.entity)):
                ids[entity.id] = None
        edges = [*filter(None, map(graph.edge, ids))]
        ids |= dict.fromkeys(graph.all_rivals(edges))
        for edge in edges:
            ids |= {each.fact.id: None for each in graph.edges_superseded_by(edge.fact.id)}
    return [*ids]


def _differences(
    first: Reading, before: "dict[str, _Held]", second: Reading, after: "dict[str, _Held]"
) -> Differences:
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


def _contents(reading: Reading, subjects: list[Id] | None = None) -> dict[str, _Held]:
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
    for edge in graph.edges() if subjects is None else filter(None, map(graph.edge, subjects)):
        fact = fact_row(reading, edge)
        fact.decayed_confidence = None  # the mere passing of time is no change
        found[fact.id] = _Held("fact", fact.fact, fact, holds=fact.status == "current")
    for entity in (
        graph.entities() if subjects is None else filter(None, map(graph.entity, subjects))
    ):
        row = msgspec.to_builtins(entity_row(reading, entity))
        del row["mentions"]  # or every entity that was named again would count as changed
        for seen in reversed(row.get("observations", [])):
            found[seen["id"]] = _Held("observation", f"{entity.name}: {seen['text']}", seen)
        found[entity.id] = _Held("entity", typed(entity.name, entity.type), row)
    return dict(reversed(found.items()))
