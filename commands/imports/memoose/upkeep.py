"""These steps import contradictions, dismissals and the summaries of buckets."""

from collections.abc import Sequence
from functools import partial

from ....ledger.events import BucketSummarized, CandidateDismissed, ContradictionMarked, Id, Micros
from ....projections.graph import rows
from ...graph.dismissals import is_dismissed, pair_key
from ...graph.open_contradictions import contradiction_key, marked_on, sides
from ...upkeep import summaries
from ..plan import Skip, Stage
from .facts import marks, plan_facts
from .forgotten import REPEATS_FORGOTTEN
from .store import DANGLING, GONE_HERE, MemooseStore, edge_of, entity_of, subject_of
from .tables import Action, Bucket, Contradiction, Entity, Relation


def plan_contradictions(store: MemooseStore) -> None:
    planned: set[str] = set()
    for row in store.contradictions.values():
        first, second = map(store.relations.get, (row.first_relation_id, row.second_relation_id))
        if first and second:
            key, decide = ("contradiction", row.cells()), partial(_mark, row, first, second)
            store.plan.add("contradictions", row.where, key, decide, row.ref)
            planned.add(row.id)
        else:
            store.plan.skip(DANGLING, row.where)
    # Their evidence is the contradiction's id, which is known only now.
    for link in filter(marks, store.relations.values()):
        if marks(link) in planned:
            plan_facts(store, [link])
        else:
            store.plan.skip(DANGLING, link.where)


def _mark(row: Contradiction, first: Relation, second: Relation, stage: Stage) -> Id:
    draft = stage.draft
    one, other = (edge_of(stage, each).fact.id for each in (first, second))
    if one == other:
        raise Skip("both sides of a contradiction are one fact")
    theirs = {each.id for each in marked_on(draft, other)}
    id = next((each.id for each in marked_on(draft, one) if each.id in theirs), None)
    if id is None:
        event = ContradictionMarked(
            id=draft.new_id(), first=one, second=other, reason=row.reason, confidence=row.confidence
        )
        id = draft.emit(event, row.created_at)
    marked = draft.graph.row(id, rows.Contradiction)
    if row.resolved_by and marked and sides(draft, marked):
        stage.change("a settled contradiction whose facts both hold is dismissed")
        _dismiss(stage, contradiction_key(marked), "It was settled before the import.", None)
    return id


def plan_dismissals(store: MemooseStore) -> None:
    for row in {row.ref_id: row for row in store.actions["dismiss"]}.values():
        if store.forgotten.named_in(row.said("reason")):
            store.plan.skip(REPEATS_FORGOTTEN, row.where)
        else:
            key = ("dismissal", row.ref_id, row.at)
            store.plan.add("dismissals", row.where, key, partial(_take_dismissal, store, row))


def _take_dismissal(store: MemooseStore, row: Action, stage: Stage) -> Id | None:
    key = _our_key(store, row.ref_id, stage)
    if is_dismissed(stage.draft.state, key):
        return None
    return _dismiss(stage, key, row.said("reason"), row.at)


def _dismiss(stage: Stage, key: str, reason: str, at: Micros | None) -> Id:
    return stage.draft.emit(CandidateDismissed(id=stage.draft.new_id(), key=key, reason=reason), at)


def _our_key(store: MemooseStore, key: str, stage: Stage) -> str:
    def entity(id: str) -> Id:
        if row := store.entity(id):
            return entity_of(stage, row).id
        raise Skip(DANGLING)

    kind, _, rest = key.partition(":")
    match kind, rest.split(":"):
        case "hotspot", [source, relation]:
            return f"hotspot:{entity(source)}:{relation}"
        case "consolidate" | "cross_connect", [first, second]:
            return pair_key(kind, entity(first), entity(second))
        case "transition", _ if rest in store.relations:
            return f"transition:{edge_of(stage, store.relations[rest]).fact.id}"
        case "session", _ if rest in store.sessions:
            if session := stage.draft.sessions.session(subject_of(stage, store.sessions[rest].ref)):
                return f"session:{session.key}"
            raise Skip(GONE_HERE)
        case "transition" | "session", _:
            raise Skip(DANGLING)
        case _:
            raise Skip("a dismissal's key names no kind of candidate", kind)


def plan_summaries(store: MemooseStore) -> None:
    written = {row.ref_id: row.at for row in store.actions["set_bucket_summary"]}
    for row in store.rows(Bucket):
        if not row.summary:
            continue
        members = list(filter(None, map(store.entity, row.member_ids)))
        if store.forgotten.named_in(row.summary):
            store.plan.skip(REPEATS_FORGOTTEN, row.where)
        elif not members or len(members) < len(row.member_ids):
            store.plan.skip(DANGLING, row.where)
        else:
            decide = partial(_summarize, row, members, written.get(row.id, row.updated_at))
            key = ("summary", row.id, row.summary)
            store.plan.add("summaries", row.where, key, decide, ("summary", row.id))


def _summarize(row: Bucket, members: Sequence[Entity], at: Micros, stage: Stage) -> Id:
    """On the bucket that has most of its members."""
    draft, ids = stage.draft, {entity_of(stage, each).id for each in members}
    ours = summaries.buckets(draft.graph)
    bucket = max(ours, key=lambda each: sum(member.id in ids for member in each.members))
    known = bucket.summary
    if known and (known.id != stage.subject(("summary", row.id)) or known.created_at > at):
        raise Skip("the bucket has a summary already", bucket.id)
    if {member.id for member in bucket.members} != ids:
        stage.change("a summary is stale, as its bucket has other members here", bucket.id)
    elif not row.summary_stale:
        ids = set(summaries.inputs_of(draft, bucket))
    event = BucketSummarized(
        id=known.id if known else draft.new_id(),
        bucket=bucket.id,
        summary=row.summary or "",
        inputs=tuple(sorted(ids)),
    )
    return draft.emit(event, at)
