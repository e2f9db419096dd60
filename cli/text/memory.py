"""The replies to remember, recall and the verbs that change a fact."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ...commands.graph.forget import Forgotten
from ...commands.graph.merge import Merged
from ...commands.graph.remember import Remembered
from ...commands.graph.rows import EntityRow
from ...commands.graph.supersede import Superseded
from ...commands.history.undo import Undone
from ...commands.recall.render import Recalled
from ...commands.runtime.results import Scored
from ...commands.runtime.workspace import USER_DATASET
from ..verbs.rows import (
    bucket_line,
    chunk_line,
    count,
    entity_line,
    entry_line,
    fact_line,
    lesson_line,
    one_line,
    supersession_lines,
    turn_line,
)

S = TypeVar("S", bound=Scored)


def remembered(result: Remembered) -> Iterator[str]:
    for entity in result.entities:
        if not entity.merged or not result.relations:
            yield f"{'known' if entity.merged else 'new entity':10}  {entity.name}:{entity.type}"
    for fact in result.relations:
        yield f"{'new fact' if fact.new else 'known':10}  {one_line(fact.fact)}  [{fact.id}]"
    if result.note_id:
        yield f"{'note':10}  {count(result.chunks_stored, 'chunk')}  [{result.note_id}]"
    yield from supersession_lines(result.superseded)
    for hotspot in result.hotspots:
        yield f"{'hotspot':10}  {hotspot.subject_relation}: {count(len(hotspot.facts), 'value')}"
    yield f"{result.dataset} is at @{result.seq}"


def recalled(result: Recalled) -> Iterator[str]:
    def origin(dataset: str, host: str | None = None) -> str:
        if host:
            return f"{host} {dataset}: " if dataset == USER_DATASET else f"{host}: "
        return "" if dataset == result.datasets[0] else f"{dataset}: "

    def section(title: str, rows: Sequence[S] | None, line: Callable[[S], str]) -> Iterator[str]:
        if rows:
            yield title
        for row in rows or ():
            yield f"  {origin(row.dataset, row.host)}{line(row)}"
            for each in row.observations if isinstance(row, EntityRow) else ():
                yield f"    - {one_line(each.text)}  [{each.id}]"
            if row.explain:
                legs = " + ".join(f"{leg} {share:.2f}" for leg, share in row.explain.items())
                yield f"    {row.score:.2f} = {legs}"

    summarized = [row for row in result.global_context or () if row.summary]
    lines = [
        *section("Rules", result.rules, entry_line),
        *section("Lessons", result.lessons, lesson_line),
        *(["Overview"] if summarized else []),
        *(f"  {origin(row.dataset)}{bucket_line(row)}" for row in summarized),
        *section("Summaries", result.summaries, lambda row: one_line(row.summary)),
        *section("Facts", result.facts, fact_line),
        *section("Entities", result.entities, entity_line),
        *section("Notes", result.chunks, chunk_line),
        *section("Turns", result.session_turns, turn_line),
    ]
    if not lines and result.mode == "summaries":
        lines = ["No summary matches; `context` lists the buckets, and `graph` all facts."]
    unasked = [
        row.host for row in result.coverage or () if row.problem and row.status != "duplicate"
    ]
    if not lines and unasked:
        lines = [f"Nothing was found, but {', '.join(unasked)} could not be searched."]
    yield from lines or [f"Nothing in {' or '.join(result.datasets)} matches."]
    if result.more:
        titles = {"chunks": "notes", "session_turns": "turns", "global_context": "overview"}
        yield f"A higher --limit gives more {', '.join(titles.get(n, n) for n in result.more)}."
    if result.pending:
        yield f"{count(result.pending, 'text')} not yet embedded; `mnemolog index` catches up."


def superseded(result: Superseded) -> Iterator[str]:
    if result.superseded:
        yield f"superseded  {one_line(result.old_fact)}"
        yield f"by          {one_line(result.new_fact)}"
        yield f"{result.dataset} is at @{result.seq}"
    else:
        yield "Those are the same fact; nothing changed."


def merged(result: Merged) -> Iterator[str]:
    if result.kept == result.dropped:
        yield f"Both are names of {result.kept_name} already; nothing changed."
        return
    moved = count(result.relations_repointed, "fact")
    facts = f"{moved} moved, {result.relations_folded:,} folded"
    yield f"{result.dropped_name} is now an alias of {result.kept_name}: {facts}"
    yield from supersession_lines(result.superseded)
    yield f"{result.dataset} is at @{result.seq}"


def forgotten(result: Forgotten) -> Iterator[str]:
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


def undone(result: Undone) -> Iterator[str]:
    if not result.reversed:
        yield f"@{result.commit} was undone already."
        return
    yield from (f"undone  {one_line(event)}" for event in result.reversed)
    yield f"{result.dataset} is at @{result.seq}"
