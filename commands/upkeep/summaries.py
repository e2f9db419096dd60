"""Entities lie in buckets by type, and each bucket has a summary that the caller writes.

A summary records what it was drawn from. It goes stale when any of that changes, and vanishes
when any of it is forgotten, since the summary may repeat it.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest

from msgspec import Struct, structs

from ...ledger.errors import InvalidInput, NotFound, quoted
from ...ledger.events import ERASED, BucketSummarized, Id
from ...projections.graph import rows
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Edge, Entity, Summary
from ...projections.state import State
from ...projections.tables.row import Row
from ..graph.dismissals import is_dismissed
from ..graph.rows import EntityBrief, entity_brief, fact_text
from ..runtime.call import Call
from ..runtime.dataset_view import DatasetView
from ..runtime.draft import Draft
from ..runtime.omissions import Omissions
from ..runtime.operation import Limit, Name, WideRead, Write
from ..runtime.results import DatasetResult, Item, excerpt

BUCKET_ENTITIES = 25
FACTS_PER_ENTITY_MAX = 10
_FACTS_READ_PER_ENTITY_MAX = 100

# So that a full bucket fits in one page of a result, with room for other work.
_LINE_CHARS_MAX = 200
_DESCRIPTION_CHARS_MAX = 80
_FACTS_BYTES_MAX = 5_000
_OBSERVATIONS_BYTES_MAX = 2_000

SUMMARY_SHAPE = (
    "One line on what these have in common, then the facts that matter most, one a line."
)


class Bucket(Struct, frozen=True):
    id: str
    label: str
    members: list[Entity]
    summary: Summary | None


def buckets(graph: Graph) -> list[Bucket]:
    """Each type's entities in the order of their making. One that has gone leaves a gap, so that
    the others stay where they are."""
    summaries = {row.bucket: row for row in graph.rows(Summary, rows.ALL_SUMMARIES)}
    made: Counter[str] = Counter()
    members: dict[tuple[str, int], list[Entity]] = {}
    for _, id in reversed(list(graph.links(rows.ALL_ENTITIES))):
        if entity := graph.row(id, Entity):
            if entity.type and not (entity.forgotten or entity.merged_into):
                part = made[entity.type] // BUCKET_ENTITIES
                members.setdefault((entity.type, part), []).append(entity)
            made[entity.type] += 1
    found: list[Bucket] = []
    for (type, part), entities in sorted(members.items()):
        id, label = f"bucket:{type}:{part}", f"{type} {part + 1}" if part else type
        found.append(Bucket(id, label, entities, summaries.get(id)))
    return found


def _facts(view: DatasetView, bucket: Bucket) -> list[Edge]:
    """Each member's newest, then each member's next, so that a cut is fair to all."""

    def newest(member: Entity) -> Iterator[Edge]:
        recent = islice(view.graph.edges_at(member.id), _FACTS_READ_PER_ENTITY_MAX)
        return islice(filter(view.holds, recent), FACTS_PER_ENTITY_MAX)

    tiers = zip_longest(*map(newest, bucket.members))
    return list({edge.fact.id: edge for tier in tiers for edge in tier if edge}.values())


def inputs_of(view: DatasetView, bucket: Bucket) -> tuple[Id, ...]:
    members = [member.id for member in bucket.members]
    observations = (row.id for id in members for row in view.graph.observations(id))
    return (*members, *observations, *(edge.fact.id for edge in _facts(view, bucket)))


def _wording(graph: Graph, id: Id) -> object:
    if edge := graph.edge(id):
        return fact_text(edge), edge.fact.valid_to
    entity = graph.entity(id)
    return entity and graph.description(entity)


def _written(state: State, summary: Summary | None) -> Summary | None:
    """The summary, unless something that it may repeat has been forgotten or undone since."""
    if summary is None or summary.summary == ERASED:
        return None
    graph = state.graph
    if any(graph.row(id, Row) is None or graph.forgotten(id) for id in summary.inputs):
        return None
    then = state.at(summary.seq).graph
    members = (id for id in summary.inputs if then.entity(id))
    if any(graph.forgotten(id) for member in members for id in _known_of(member, then, graph)):
        return None
    return summary


def _known_of(member: Id, then: Graph, now: Graph) -> Iterator[Id]:
    """What else the writer may have known: facts that had ended, or were too many to show."""
    yield from (edge.fact.id for edge in islice(then.edges_at(member), _FACTS_READ_PER_ENTITY_MAX))
    for id in then.family(member):
        for seq, subject in now.links(rows.LATER_EVENTS_BY_NODE, id):
            if seq <= then.seq:
                break
            if then.edge(subject):
                yield subject


def _is_stale(view: DatasetView, bucket: Bucket) -> bool:
    summary = _written(view.state, bucket.summary)
    if summary is None or set(summary.inputs) != set(inputs_of(view, bucket)):
        return True
    return _is_reworded(view, summary)


def _is_reworded(view: DatasetView, summary: Summary) -> bool:
    then = view.state.at(summary.seq).graph
    return any(_wording(then, id) != _wording(view.graph, id) for id in summary.inputs)


class BucketRow(Item, kw_only=True):
    id: str
    label: str
    members: int
    summary: str | None
    stale: bool
    dataset: str

    def remembered(self, state: State) -> bool:
        stored = (
            row for row in state.graph.rows(Summary, rows.ALL_SUMMARIES) if row.bucket == self.id
        )
        return self.summary is None or _written(state, next(stored, None)) is not None


def bucket_rows(view: DatasetView) -> Iterator[BucketRow]:
    """Those that have a summary first."""
    for bucket in sorted(buckets(view.graph), key=lambda bucket: bucket.summary is None):
        summary = _written(view.state, bucket.summary)
        yield BucketRow(
            id=bucket.id,
            label=bucket.label,
            members=len(bucket.members),
            summary=summary.summary if summary else None,
            stale=_is_stale(view, bucket),
            dataset=view.dataset,
        )


class StaleSummary(Item, kw_only=True):
    bucket_id: str
    label: str
    entities: list[EntityBrief]
    facts: list[str]
    observations: list[str]
    shown_ids: list[str]
    """Of those facts and observations."""
    summary_shape: str

    def remembered(self, state: State) -> bool:
        kept = all(state.graph.edge(id) or state.graph.observation(id) for id in self.shown_ids)
        return kept and all(entity.remembered(state) for entity in self.entities)


def stale_summaries(view: DatasetView) -> Iterator[StaleSummary]:
    """Summaries that have gone wrong first, then buckets that never had one."""
    for bucket in sorted(buckets(view.graph), key=lambda bucket: bucket.summary is None):
        if _is_stale(view, bucket) and not is_dismissed(view.state, bucket.id):
            yield _material(view, bucket)


def wrong_summaries(view: DatasetView) -> Iterator[StaleSummary]:
    """Those that were drawn from something that has since changed or ended, and not just grown."""
    for bucket in buckets(view.graph) if view.graph.has_links(rows.ALL_SUMMARIES) else ():
        if bucket.summary and _is_wrong(view, bucket) and not is_dismissed(view.state, bucket.id):
            yield _material(view, bucket)


def _is_wrong(view: DatasetView, bucket: Bucket) -> bool:
    if (summary := _written(view.state, bucket.summary)) is None:
        return True
    edges = filter(None, map(view.graph.edge, summary.inputs))
    return not all(map(view.holds, edges)) or _is_reworded(view, summary)


def _material(view: DatasetView, bucket: Bucket) -> StaleSummary:
    graph = view.graph
    stated = ((edge.fact.id, fact_text(edge)) for edge in _facts(view, bucket))
    observed = (
        (row.id, f"{member.name}: {row.text}")
        for member in bucket.members
        for row in graph.observations(member.id)
    )
    facts = _fitting(stated, _FACTS_BYTES_MAX)
    observations = _fitting(observed, _OBSERVATIONS_BYTES_MAX)
    briefs = (entity_brief(graph, member) for member in bucket.members)
    return StaleSummary(
        bucket_id=bucket.id,
        label=bucket.label,
        entities=[
            structs.replace(brief, description=excerpt(brief.description, _DESCRIPTION_CHARS_MAX))
            for brief in briefs
        ],
        facts=list(facts.values()),
        observations=list(observations.values()),
        shown_ids=[*facts, *observations],
        summary_shape=SUMMARY_SHAPE,
    )


def _fitting(texts: Iterator[tuple[Id, str]], room: int) -> dict[Id, str]:
    found: dict[Id, str] = {}
    for id, text in texts:
        line = excerpt(text, _LINE_CHARS_MAX)
        if (room := room - len(id) - len(line.encode())) < 0:
            break
        found[id] = line
    return found


class Buckets(DatasetResult, kw_only=True):
    buckets: list[BucketRow]
    stale_count: int


class GlobalContext(WideRead[Buckets], frozen=True, kw_only=True):
    """An overview: the summary of each bucket of entities."""

    tool = "global_context"

    limit: Limit = 20
    dataset: str | None = None

    def run(self, call: Call) -> Buckets:
        with call.reading(self.dataset) as reading:
            found = sorted(bucket_rows(reading), key=lambda row: row.summary is None)
            stale = sum(row.stale for row in found)
            omissions = Omissions()
            return Buckets(
                dataset=reading.dataset,
                seq=reading.seq,
                buckets=omissions.take("buckets", found, self.limit),
                warnings=omissions.warnings("raise the limit"),
                stale_count=stale,
            )


class Summarized(DatasetResult, kw_only=True):
    bucket_id: str
    updated: bool


class SetBucketSummary(Write[Summarized], frozen=True, kw_only=True):
    """Store the summary of a bucket that maintain listed as stale."""

    tool = "set_bucket_summary"

    bucket_id: Name
    summary: str

    def decide(self, draft: Draft) -> Summarized:
        if not (text := self.summary.strip()):
            raise InvalidInput("a summary cannot be blank; give its text")
        bucket = next((each for each in buckets(draft.graph) if each.id == self.bucket_id), None)
        if bucket is None:
            raise NotFound(f"there is no bucket {quoted(self.bucket_id)}; `context` lists them")
        known = bucket.summary
        if known is None or known.summary != text or _is_stale(draft, bucket):
            id, inputs = known.id if known else draft.new_id(), inputs_of(draft, bucket)
            draft.emit(BucketSummarized(id=id, bucket=bucket.id, summary=text, inputs=inputs))
        return Summarized(dataset=draft.dataset, seq=draft.seq, bucket_id=bucket.id, updated=True)
