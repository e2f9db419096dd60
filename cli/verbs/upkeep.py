"""These verbs show what needs a judgement, and record it.

In their text, a heading says how to act, and each item ends with its key.
"""

from collections.abc import Iterable, Iterator
from typing import get_args

import click

from ...commands.graph.dismissals import DismissCandidate, Dismissed
from ...commands.graph.duplicates import Duplicate
from ...commands.graph.hotspots import CandidateFact, Hotspot
from ...commands.graph.rows import EntityBrief
from ...commands.transcripts.undistilled import UndistilledTranscript
from ...commands.upkeep.contradictions import (
    ContradictionCandidates,
    ContradictionRow,
    ContradictionWork,
    MarkContradiction,
    Marked,
)
from ...commands.upkeep.missing_links import MissingLink
from ...commands.upkeep.summaries import (
    Buckets,
    GlobalContext,
    SetBucketSummary,
    StaleSummary,
    Summarized,
)
from ...commands.upkeep.worklist import (
    CandidateKind,
    Candidates,
    ChangedEvidence,
    ChangedNote,
    Maintain,
    MemifyCandidates,
    Worklist,
)
from ..invocation import Verb, budget_option, limit_option, run, text_or_stdin
from ..text import count, noted, one_line, render, when

_NAMES_SHOWN = 4
_HOTSPOTS = "Several values: `supersede OLD_ID NEW_ID`, `contest ID ID` or `ontology functional`"
_CONTRADICTIONS = "Contradictions: `supersede OLD_ID NEW_ID` or `forget ID`"
_HEADINGS = {
    "consolidate": "Perhaps one thing: `merge KEEP DROP`",
    "cross_connect": "Mentioned together: `remember` how they are related",
    "stale_summaries": "Summaries to write: `summarize BUCKET TEXT`",
}


@click.command(cls=Verb)
@limit_option("Items in each list. Default: 10.")
@budget_option
def maintain(**arguments: object) -> None:
    """List what needs a judgement; changes nothing."""
    run(Maintain, arguments)


@render.register
def worklist_lines(result: Worklist) -> Iterator[str]:
    yield from _section(_HOTSPOTS, map(_hotspot, result.hotspots))
    yield from _section(_CONTRADICTIONS, map(_contradiction, result.open_contradictions))
    yield from _section(_HEADINGS["consolidate"], ([_duplicate(d)] for d in result.consolidate))
    yield from _section(_HEADINGS["cross_connect"], map(_missing_link, result.cross_connect))
    yield from _section(
        f"{_HEADINGS['stale_summaries']}, from `candidates stale_summaries`",
        ([_bucket(each)] for each in result.stale_summaries),
    )
    yield from _section(
        "The code has changed: `remember` with fresh evidence, or `supersede`",
        map(_evidence, result.changed_evidence),
    )
    yield from _section(
        "The code behind a note has changed: `remember --id ID` with fresh evidence, or `forget`",
        map(_evidence, result.changed_notes),
    )
    yield from _section(
        "Sessions to draw lessons from: `session timeline ID`, then `session lessons ID`",
        (
            [f"{noted(row.id, row.ended_at and f'ended {when(row.ended_at)}')}  [{row.key}]"]
            for row in result.undistilled_sessions
        ),
    )
    yield from _section(
        "Conversations to distill: `transcripts show POINTER --limit 30`, `session lessons ID`",
        map(_transcript, result.undistilled_transcripts),
    )
    yield from _section(
        "Dismissed", ([f"{one_line(row.reason)}  [{row.key}]"] for row in result.dismissed)
    )
    if result.pending:
        yield f"{count(result.pending, 'item')} to judge; `dismiss KEY --reason WHY` declines one."
    else:
        yield f"Nothing in {result.dataset} needs attention."


@click.command(cls=Verb)
@click.argument("kind", type=click.Choice(get_args(CandidateKind)))
@limit_option("How many. Default: 20.")
@budget_option
def candidates(**arguments: object) -> None:
    """Show one of maintain's lists, with the text to judge it by."""
    run(MemifyCandidates, arguments)


@render.register
def candidates_lines(result: Candidates) -> Iterable[str]:
    items = map(_at_length, result.candidates)
    return [*_section(_HEADINGS[result.kind], items)] or ["There are no candidates."]


@click.command(cls=Verb)
@click.argument("entity_names", nargs=-1, metavar="[ENTITY]...")
@budget_option
def contradictions(**arguments: object) -> None:
    """Show open contradictions, and the facts around each ENTITY."""
    run(ContradictionCandidates, arguments)


@render.register
def contradictions_lines(result: ContradictionWork) -> Iterable[str]:
    opened = {row.id: row for row in (*result.already_flagged, *result.open_contradictions)}
    in_hotspots = {fact.relation_id for each in result.hotspots for fact in each.facts}
    others = ([_fact(fact)] for fact in result.facts if fact.relation_id not in in_hotspots)
    return [
        *_section("Facts", others),
        *_section(_HOTSPOTS, map(_hotspot, result.hotspots)),
        *_section(_CONTRADICTIONS, map(_contradiction, opened.values())),
    ] or ["No contradictions are open."]


@click.command(cls=Verb)
@click.argument("first_relation_id", metavar="FACT_ID")
@click.argument("second_relation_id", metavar="OTHER_ID")
@click.option("--reason", required=True, help="Why they cannot both be true.")
@click.option("--confidence", type=float, metavar="0..1", help="That they conflict. Default: 0.8.")
def contest(**arguments: object) -> None:
    """Mark two facts that cannot both be true."""
    run(MarkContradiction, arguments)


@render.register
def marked_lines(result: Marked) -> Iterator[str]:
    yield f"Both facts are contested.  [contradiction:{result.contradiction_id}]"


@click.command(cls=Verb)
@click.argument("key")
@click.option("--reason", required=True, help="Why, for whoever looks next.")
def dismiss(**arguments: object) -> None:
    """Decline an item of maintain, so that it is not proposed again."""
    run(DismissCandidate, arguments)


@render.register
def dismissed_lines(result: Dismissed) -> Iterator[str]:
    yield f"Dismissed {result.dismissed} at @{result.seq}."


@click.command(cls=Verb)
@limit_option("How many buckets. Default: 20.")
@budget_option
def context(**arguments: object) -> None:
    """Show the summary of each bucket of entities."""
    run(GlobalContext, arguments)


@render.register
def buckets_lines(result: Buckets) -> Iterator[str]:
    for row in result.buckets:
        state = "no summary" if row.summary is None else "stale" if row.stale else None
        yield f"{noted(row.label, count(row.members, 'entity', 'entities'), state)}  [{row.id}]"
        yield from (f"  {line}" for line in (row.summary or "").splitlines())
    if result.stale_count:
        due = count(result.stale_count, "summary", "summaries")
        yield f"{due} to write; `candidates stale_summaries` shows from what."
    elif not result.buckets:
        yield f"{result.dataset} has no entities."


@click.command(cls=Verb)
@click.argument("bucket_id", metavar="BUCKET")
@click.argument("summary", metavar="TEXT")
def summarize(bucket_id: str, summary: str) -> None:
    """Store a bucket's summary; - reads stdin.

    `mnemolog candidates stale_summaries` shows what to write it from.
    """
    arguments = {"bucket_id": bucket_id, "summary": text_or_stdin(summary)}
    run(SetBucketSummary, arguments)


@render.register
def summarized_lines(result: Summarized) -> Iterator[str]:
    yield f"Summarized {result.bucket_id} at @{result.seq}."


def _section(heading: str, items: Iterable[list[str]]) -> Iterator[str]:
    """Nothing, if there are no items. An item is its own line, then its details."""
    for number, (line, *details) in enumerate(items):
        if number == 0:
            yield heading
        yield f"  {line}"
        yield from (f"    {detail}" for detail in details)


def _at_length(item: MissingLink | Duplicate | StaleSummary) -> list[str]:
    match item:
        case MissingLink():
            return _missing_link(item)
        case Duplicate():
            return [_duplicate(item), _entity(item.keep), _entity(item.drop)]
        case StaleSummary():
            texts = map(one_line, (*item.facts, *item.observations))
            return [f"{item.label}  [{item.bucket_id}]", *map(_entity, item.entities), *texts]


def _entity(row: EntityBrief) -> str:
    return f"{row.name}:{row.type}  {one_line(row.description)}".rstrip()


def _fact(row: CandidateFact) -> str:
    since = row.valid_from and f"from {when(row.valid_from)}"
    return f"{noted(one_line(row.text), since, row.evidence, *row.flags)}  [{row.relation_id}]"


def _hotspot(row: Hotspot) -> list[str]:
    return [f"{row.subject_relation}-->  [{row.key}]", *map(_fact, row.facts)]


def _contradiction(row: ContradictionRow) -> list[str]:
    return [
        f"{one_line(row.reason)}  [{row.key}]",
        f"{one_line(row.first)}  [{row.first_relation_id}]",
        f"{one_line(row.second)}  [{row.second_relation_id}]",
    ]


def _duplicate(row: Duplicate) -> str:
    return f'keep "{row.keep.name}", drop "{row.drop.name}"  ({row.why})  [{row.key}]'


def _missing_link(row: MissingLink) -> list[str]:
    pair = noted(f"{row.a.name} and {row.b.name}", f"in {count(row.shared_chunks, 'note')}")
    return [f"{pair}  [{row.key}]", *map(one_line, row.context)]


def _bucket(row: StaleSummary) -> str:
    names = ", ".join(entity.name for entity in row.entities[:_NAMES_SHOWN])
    more = len(row.entities) - _NAMES_SHOWN
    return f"{row.label}: {names}{f' and {more} more' if more > 0 else ''}  [{row.bucket_id}]"


def _transcript(row: UndistilledTranscript) -> list[str]:
    last = row.ended_at and f"until {when(row.ended_at)}"
    about = noted(row.session_id, row.agent, count(row.new_messages, "new message"), last)
    return [f"{about}  [{row.key}]", f"{row.pointer}  {one_line(row.title or '')}".rstrip()]


def _evidence(row: ChangedEvidence | ChangedNote) -> list[str]:
    text, id = (row.text, row.id) if isinstance(row, ChangedNote) else (row.fact, row.relation_id)
    return [
        f"{row.evidence}  ({row.evidence_status})  [{row.key}]",
        f"{one_line(text)}  [{id}]",
    ]
