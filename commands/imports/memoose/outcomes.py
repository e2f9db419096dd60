"""These steps make the outcomes of each transition match memoose's counters.

We keep no counter, and count the sessions that took the way. Where the store counts more than
its sessions show, since some were forgotten, a stand-in of two turns carries each missing one.
"""

from collections import Counter, defaultdict
from functools import partial
from typing import get_args

from ....ledger import events
from ....ledger.events import Outcome
from ....projections.graph.rows import CONTRADICTS, PROCEDURE, Edge
from ...graph.step_outcomes import outcomes_from
from ...runtime.draft import Draft
from ..plan import Stage
from .store import MemooseStore, edge_of
from .tables import Relation

STAND_INS_MAX = 1_000
"""For one outcome of one transition."""

_OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


def plan_outcomes(store: MemooseStore) -> None:
    repeats = _repeats(store)
    ways: dict[tuple[str, str], tuple[Relation, Counter[Outcome]]] = {}
    for row in store.relations.values():
        ends = (store.entity(row.source_id), store.entity(row.target_id))
        if row.name == CONTRADICTS or not all(end and end.type == PROCEDURE for end in ends):
            continue
        if repeats[row.id]:
            store.plan.change("a session that was ended again counts once", row.where)
        counted = Counter[Outcome]({o: getattr(row, o) - repeats[row.id][o] for o in _OUTCOMES})
        _, most = ways.setdefault((row.source_id, row.target_id), (row, Counter()))
        most |= counted  # one move counted for every relation between the two steps
    for row, counted in ways.values():
        key = ("outcomes", *row.ref, dict(counted))
        store.plan.add("", row.where, key, partial(_make_up, row, counted))


def _repeats(store: MemooseStore) -> dict[str, Counter[str]]:
    """For each relation, what its counters hold beyond each session's last outcome."""
    found, last = defaultdict[str, Counter[str]](Counter), dict[tuple[str, str], str]()
    for row in store.actions["traverse"]:
        taken = (row.ref_id, row.said("session_id"))
        if taken in last:
            found[row.ref_id][last[taken]] += 1
        last[taken] = row.said("outcome")
    return found


def _make_up(row: Relation, wanted: Counter[Outcome], stage: Stage) -> None:
    draft, edge = stage.draft, edge_of(stage, row)
    shown = outcomes_from(draft.state, edge.source.id).get(edge.target.id, Counter[Outcome]())
    way = f"{edge.source.name} > {edge.target.name}"
    if shown - wanted:
        stage.change("more sessions took a transition than the store counts", way)
    for outcome, missing in (wanted - shown).items():
        if missing > STAND_INS_MAX:
            stage.change(f"outcomes with no session are counted up to {STAND_INS_MAX:,}", way)
        stage.change("an outcome whose session is gone gets a stand-in", f"{way}, {outcome}")
        for _ in range(min(missing, STAND_INS_MAX)):
            _stand_in(draft, edge, outcome)


def _stand_in(draft: Draft, edge: Edge, outcome: Outcome) -> None:
    id, at = draft.new_id(), edge.fact.created_at
    draft.emit(events.SessionStarted(id=id, key=f"outcome-{id}"), at)
    for place, step in enumerate((edge.source, edge.target)):
        turn = events.TurnAdded(
            id=draft.new_id(),
            session=id,
            place=place,
            role="system",
            text="Stands in for an imported outcome.",
            position=step.id,
        )
        draft.emit(turn, at)
    draft.emit(events.SessionEnded(id=id, outcome=outcome), at)
    draft.emit(events.SessionDistilled(id=id), at)
