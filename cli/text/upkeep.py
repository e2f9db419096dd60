"""The worklist and its parts. A heading says how to act, and each item ends with its key."""

from collections.abc import Iterable, Iterator

from ...commands.graph.dismissals import Dismissed
from ...commands.graph.duplicates import Duplicate
from ...commands.graph.hotspots import CandidateFact, Hotspot
from ...commands.graph.rows import EntityBrief
from ...commands.transcripts.undistilled import UndistilledTranscript
from ...commands.upkeep.contradictions import ContradictionRow, ContradictionWork, Marked
from ...commands.upkeep.missing_links import Connection
from ...commands.upkeep.summaries import Buckets, StaleSummary, Summarized
from ...commands.upkeep.worklist import Candidates, ChangedEvidence, Worklist
from ..verbs.rows import count, noted, one_line, when

_NAMES_SHOWN = 4

_HOTSPOTS = "Several values: `supersede OLD_ID NEW_ID`, `contest ID ID` or `ontology functional`"
_CONTRADICTIONS = "Contradictions: `supersede OLD_ID NEW_ID` or `forget --relation-id ID`"
_HEADINGS = {
    "consolidate": "Perhaps one thing: `merge KEEP DROP`",
    "cross_connect": "Mentioned together: `remember` how they are related",
    "stale_summaries": "Summaries to write: `summarize BUCKET TEXT`",
}


def worklist(result: Worklist) -> Iterator[str]:
    yield from _section(_HOTSPOTS, map(_hotspot, result.hotspots))
    yield from _section(_CONTRADICTIONS, map(_contradiction, result.open_contradictions))
    yield from _section(_HEADINGS["consolidate"], ([_duplicate(d)] for d in result.consolidate))
    yield from _section(_HEADINGS["cross_connect"], map(_connection, result.cross_connect))
    yield from _section(
        f"{_HEADINGS['stale_summaries']}, from `candidates stale_summaries`",
        ([_bucket(each)] for each in result.stale_summaries),
    )
    yield from _section(
        "The code has changed: `remember` with fresh evidence, or `supersede`",
        map(_evidence, result.changed_evidence),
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


def candidates(result: Candidates) -> Iterable[str]:
    items = map(_at_length, result.candidates)
    return [*_section(_HEADINGS[result.kind], items)] or ["There are no candidates."]


def contradictions(result: ContradictionWork) -> Iterable[str]:
    opened = {row.id: row for row in (*result.already_flagged, *result.open_contradictions)}
    in_hotspots = {fact.relation_id for each in result.hotspots for fact in each.facts}
    others = ([_fact(fact)] for fact in result.facts if fact.relation_id not in in_hotspots)
    return [
        *_section("Facts", others),
        *_section(_HOTSPOTS, map(_hotspot, result.hotspots)),
        *_section(_CONTRADICTIONS, map(_contradiction, opened.values())),
    ] or ["No contradictions are open."]


def buckets(result: Buckets) -> Iterator[str]:
    for row in result.buckets:
        state = "no summary" if row.summary is None else "stale" if row.stale else None
        yield f"{noted(row.label, count(row.members, 'entity', 'entities'), state)}  [{row.id}]"
        yield from (f"  {line}" for line in (row.summary or "").splitlines())
    if result.stale_count:
        due = count(result.stale_count, "summary", "summaries")
        yield f"{due} to write; `candidates stale_summaries` shows from what."
    elif not result.buckets:
        yield f"{result.dataset} has no entities."


def marked(result: Marked) -> Iterator[str]:
    yield f"Both facts are contested.  [contradiction:{result.contradiction_id}]"


def dismissed(result: Dismissed) -> Iterator[str]:
    yield f"Dismissed {result.dismissed} at @{result.seq}."


def summarized(result: Summarized) -> Iterator[str]:
    yield f"Summarized {result.bucket_id} at @{result.seq}."


def _section(heading: str, items: Iterable[list[str]]) -> Iterator[str]:
    """Nothing, if there are no items. An item is its own line, then its details."""
    for number, (line, *details) in enumerate(items):
        if number == 0:
            yield heading
        yield f"  {line}"
        yield from (f"    {detail}" for detail in details)


def _at_length(item: Connection | Duplicate | StaleSummary) -> list[str]:
    match item:
        case Connection():
            return _connection(item)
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


def _connection(row: Connection) -> list[str]:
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


def _evidence(row: ChangedEvidence) -> list[str]:
    return [
        f"{row.evidence}  ({row.evidence_status})  [{row.key}]",
        f"{one_line(row.fact)}  [{row.relation_id}]",
    ]
