"""A transition's outcomes are counted from the sessions' traces, so each session counts once."""

from collections import Counter
from itertools import pairwise

from ...ledger.events import Id, Outcome
from ...projections.graph.rows import Entity
from ...projections.sessions import Session, Turn
from ...projections.state import State
from ..runtime.results import Item


class Outcomes(Item, kw_only=True):
    succeeded: int
    failed: int
    abandoned: int


def trace(state: State, session: Id) -> list[tuple[Turn, Entity]]:
    """The steps that a session was at, in order, but for those forgotten since."""
    steps = (
        (turn, state.graph.entity(turn.position or "")) for turn in state.sessions.steps(session)
    )
    return [(turn, step) for turn, step in steps if step]


def moves(state: State, session: Session) -> list[tuple[Id, Id]]:
    """Each distinct move that the session's outcome speaks for: none made after its end, and
    none across a forgotten step, whose neighbours never followed each other."""
    end = session.ended_seq if session.outcome else 0
    turns = (turn for turn in state.sessions.steps(session.id) if turn.seq < end)
    steps = (state.graph.entity(turn.position or "") for turn in turns)
    return list(dict.fromkeys((a.id, b.id) for a, b in pairwise(steps) if a and b and a.id != b.id))


def outcomes_from(state: State, step: Id) -> dict[Id, Counter[Outcome]]:
    """For each step to which sessions went on from this one."""
    counted: dict[Id, Counter[Outcome]] = {}
    for session in state.sessions.visitors(state.graph.family(step)):
        for source, target in moves(state, session):
            if source == step and session.outcome:
                counted.setdefault(target, Counter())[session.outcome] += 1
    return counted


def outcomes_to(counted: dict[Id, Counter[Outcome]], target: Id) -> Outcomes:
    tally = counted.get(target, Counter[Outcome]())
    return Outcomes(
        succeeded=tally["succeeded"], failed=tally["failed"], abandoned=tally["abandoned"]
    )
