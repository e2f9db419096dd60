"""These steps import memoose's relations as facts, and end those that it had superseded.

There, the later write wins unless both facts are dated. Here, terms take turns by their starts.
Mostly the two agree, and where they do not, memoose's verdict is recorded as if made by hand.
"""

from collections.abc import Iterable
from functools import partial

from msgspec import Struct, structs

from ....ledger.clock import moment_at
from ....ledger.errors import InvalidInput, quoted
from ....ledger.events import (
    FactAsserted,
    FactReinforced,
    FactSucceeded,
    FactSuperseded,
    Id,
    Moment,
)
from ....projections.graph.reads import Graph
from ....projections.graph.rows import CONTRADICTS, Edge, Fact
from ...graph.rows import fact_text, metadata_text
from ...graph.terms import FACT_DETAILS
from ...times import parse_end, parse_start, parse_validity
from ..plan import ImportPlan, Key, Skip, Stage
from .store import DANGLING, MemooseStore, edge_of, entity_of
from .tables import Relation

_MARK = "contradiction:"

_NO_LONGER_CURRENT = {
    "expired": "a fact whose valid_to has passed is not current",
    "future": "a fact that starts in the future is not current yet",
    "superseded": "of several values of a functional relation, the one that starts last is current",
}


class _Dates(Struct, frozen=True):
    start: Moment | None
    end: Moment | None
    metadata: str | None = None
    """Those that could not be used, as they were written."""


def marks(row: Relation) -> str | None:
    """The id of the contradiction that this relation was made for."""
    evidence = row.evidence or ""
    made = row.name == CONTRADICTS and evidence.startswith(_MARK)
    return evidence.removeprefix(_MARK) if made else None


def supersession_ref(row: Relation) -> Key:
    return "supersession", *row.ref


def plan_facts(store: MemooseStore, relations: Iterable[Relation]) -> None:
    plan, seen = store.plan, set[tuple[str, str, str, str | None]]()
    for row in relations:
        source, target = store.entity(row.source_id), store.entity(row.target_id)
        if source is None or target is None:
            plan.skip(DANGLING, row.where)
            continue
        term = (source.id, row.name, target.id, row.valid_from)
        if term in seen:
            said = f"{source.name} {row.name} {target.name}"
            plan.change("a fact that a merge had doubled is kept once", row.where, said)
        seen.add(term)
        decide = partial(_state, store, row, _dates(plan, row))
        plan.add("facts", row.where, ("fact", row.cells()), decide, row.ref)


def _dates(plan: ImportPlan, row: Relation) -> _Dates:
    try:
        return _Dates(*parse_validity(row.valid_from, row.valid_to, row.created_at))
    except InvalidInput:
        pass
    start = end = None
    try:
        start = parse_start(row.valid_from, row.created_at) if row.valid_from else None
    except InvalidInput:
        try:
            end = parse_end(row.valid_to) if row.valid_to else None
        except InvalidInput:
            end = None
    given = {"valid_from": (row.valid_from, start), "valid_to": (row.valid_to, end)}
    unused = {name: text for name, (text, moment) in given.items() if text and not moment}
    detail = ", ".join(f"{name} {quoted(text)}" for name, text in unused.items())
    plan.change("a date that cannot be used is kept in the fact's metadata", row.where, detail)
    return _Dates(start, end, metadata_text(unused))


def _state(store: MemooseStore, row: Relation, dates: _Dates, stage: Stage) -> Id:
    draft, statement = stage.draft, _statement(store, row, dates, stage)
    earlier = edge_of(stage, row) if stage.subject(row.ref) else None
    if earlier is None:
        known = _same_term(row, statement, stage)
    else:
        # memoose reuses one row when a value comes back. Here that is a second term.
        came_back = not row.superseded and stage.subject(supersession_ref(row)) == earlier.fact.id
        known = None if came_back or not _starts_alike(earlier.fact, statement) else earlier
    if known:
        _reinforce(known.fact, statement, row, stage)
        return known.fact.id
    draft.emit(statement, row.updated_at if earlier else row.created_at)
    if not (earlier or row.superseded) and row.updated_at > row.created_at:
        draft.emit(FactReinforced(id=statement.id), row.updated_at)
    return statement.id


def _statement(store: MemooseStore, row: Relation, dates: _Dates, stage: Stage) -> FactAsserted:
    ends = filter(None, map(store.entity, (row.source_id, row.target_id)))
    source, target = (entity_of(stage, end) for end in ends)
    if source.id == target.id:
        raise Skip("both ends of a fact are one entity", f"{source.name} {row.name}")
    chunk, evidence = store.chunks.get(row.chunk_id or ""), row.evidence
    # A lesson outlives what it applies to, and a note is hidden with any fact that it backs.
    note = stage.subject(chunk.ref) if chunk and chunk.id not in store.lesson_chunks else None
    contradiction = store.contradictions.get(marks(row) or "")
    if contradiction and (id := stage.subject(contradiction.ref)):
        evidence = _MARK + id
    return FactAsserted(
        id=stage.draft.new_id(),
        source=source.id,
        relation=row.name,
        target=target.id,
        description=row.description or None,
        evidence=(evidence,) if evidence else (),
        notes=(note,) if note else (),
        valid_from=dates.start,
        valid_to=dates.end,
        metadata=dates.metadata,
        condition=row.condition or None,
        advice=row.advice or None,
        pitfall=row.pitfall or None,
    )


def _starts_alike(fact: Fact, statement: FactAsserted) -> bool:
    ours, theirs = fact.valid_from, statement.valid_from
    return theirs is None or (ours is not None and (ours.at == theirs.at or ours.iso == theirs.iso))


def _same_term(row: Relation, statement: FactAsserted, stage: Stage) -> Edge | None:
    """The dataset's own statement of it, or the other half of a doubled one."""
    draft = stage.draft
    for edge in draft.graph.edges_between(statement.source, statement.relation, statement.target):
        fact, end = edge.fact, statement.valid_to
        if end and fact.valid_to != end and fact.stated_at >= end.at and not statement.valid_from:
            continue  # it was stated after this term had ended, so it is a later one
        if statement.valid_from or not fact.valid_from:
            if _starts_alike(fact, statement):
                return edge
        elif draft.holds(edge) and not row.superseded:
            return edge
    return None


def _reinforce(fact: Fact, statement: FactAsserted, row: Relation, stage: Stage) -> None:
    """Evidence and notes add up. Of two wordings, the later stays."""
    newer = row.updated_at > fact.stated_at
    differing = {
        name: value
        for name in ("description", "valid_to", *FACT_DETAILS)
        if (value := getattr(statement, name)) and value != getattr(fact, name)
    }
    taken = {name: v for name, v in differing.items() if newer or not getattr(fact, name)}
    if kept := [name for name in differing if name not in taken]:
        stage.change("a fact keeps what was said of it later", ", ".join(kept))
    support = stage.draft.graph.support(fact)
    news = FactReinforced(
        id=fact.id,
        evidence=tuple(each for each in statement.evidence if each not in support.evidence),
        notes=tuple(each for each in statement.notes if each not in support.notes),
    )
    if taken or news != FactReinforced(id=fact.id):
        stage.draft.emit(structs.replace(news, **taken), max(row.updated_at, fact.stated_at))


def plan_supersessions(store: MemooseStore) -> None:
    stated = [
        row
        for row in store.relations.values()
        if store.entity(row.source_id) and store.entity(row.target_id) and not marks(row)
    ]
    live = [row for row in stated if not row.superseded]
    terms = {(row.source_id, row.name, row.target_id, row.valid_from) for row in live}
    values = {(row.source_id, row.name): row for row in live if row.name in store.functional}
    for row in stated:
        if (row.source_id, row.name, row.target_id, row.valid_from) not in terms:
            heir = store.relations.get(row.superseded_by or "")
            current = values.get((row.source_id, row.name))
            # The end of a chain: overriding a term by an earlier one puts that one back in line.
            if current and (row.superseded_by_rule or (heir and _same_slot(heir, row))):
                heir = current
            ref, decide = supersession_ref(row), partial(_end, row, None if heir is row else heir)
            key = (*ref, row.superseded_by, row.updated_at)
            store.plan.add("supersessions", row.where, key, decide, ref)
    for row in live:
        if row.valid_from or row.valid_to or row.name in store.functional:
            store.plan.add("", row.where, ("live", *row.ref, row.updated_at), partial(_check, row))


def _same_slot(first: Relation, second: Relation) -> bool:
    return (first.source_id, first.name) == (second.source_id, second.name)


def _end(row: Relation, successor: Relation | None, stage: Stage) -> Id:
    draft, graph, edge = stage.draft, stage.draft.graph, edge_of(stage, row)
    fact, span = edge.fact, graph.spans(edge)[-1]
    heir = graph.edge(stage.subject(successor.ref) or "") if successor else None
    if fact.override or (heir and heir.fact.id == fact.id):
        return fact.id
    rivals = bool(heir and any(rival.fact.id == heir.fact.id for rival in graph.rivals(edge)))
    if heir and rivals and row.superseded_by_rule and _precedes(graph, edge, heir):
        if span.successor and span.end:
            draft.emit(FactSucceeded(id=fact.id, by=span.successor, at=span.end), row.updated_at)
    elif fact.stated_at > row.updated_at:
        stage.change("a superseded fact stays, as it was stated here since", fact_text(edge))
    elif heir is None:
        if span.end is None or span.end.at > row.updated_at:
            stage.change(
                "a fact whose successor is gone ends when it was replaced", fact_text(edge)
            )
            draft.emit(
                FactReinforced(id=fact.id, valid_to=moment_at(row.updated_at)), row.updated_at
            )
    elif rivals and row.superseded_by_rule and _dated_apart(edge, heir):
        stage.change("dates are compared as dates, not as text", fact_text(edge))
    else:
        at, reason = heir.fact.valid_from or moment_at(row.updated_at), row.supersession_reason
        if row.superseded_by_rule:  # its own words hold ids that mean nothing here
            reason = f"functional relation {row.name}: a later statement replaced it"
        draft.emit(
            FactSuperseded(id=fact.id, by=heir.fact.id, at=at, reason=reason), row.updated_at
        )
    return fact.id


def _precedes(graph: Graph, first: Edge, second: Edge) -> bool:
    one, other = ((graph.term(edge.fact).start, edge.fact.seq) for edge in (first, second))
    return one < other


def _dated_apart(first: Edge, second: Edge) -> bool:
    one, other = first.fact.valid_from, second.fact.valid_from
    return bool(one and other and one.at != other.at and one.iso != other.iso)


def _check(row: Relation, stage: Stage) -> None:
    """Tell of each fact that memoose would recall, and we will not."""
    draft = stage.draft
    if edge := draft.graph.edge(stage.subject(row.ref) or ""):
        standing = draft.graph.standing(edge, draft.valid)
        if not standing.holds and (reason := _NO_LONGER_CURRENT.get(standing.status)):
            stage.change(reason, fact_text(edge))
