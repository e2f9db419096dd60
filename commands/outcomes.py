"""How the sessions that took a transition ended. Counted from their traces, so each counts once."""

from collections import Counter
from itertools import pairwise

from ..ledger.events import Id, Outcome
from ..projections.graph.rows import Entity
from ..projections.sessions import Turn
from ..projections.state import State
from .results import Item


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


def moves(state: State, session: Id) -> list[tuple[Id, Id]]:
    """Each distinct move from one step to another."""
    steps = (step.id for _, step in trace(state, session))
    return list(dict.fromkeys(move for move in pairwise(steps) if move[0] != move[1]))


def outcomes_from(state: State, step: Id) -> dict[Id, Counter[Outcome]]:
    """For each step to which sessions went on from this one."""
    counted: dict[Id, Counter[Outcome]] = {}
    for session in state.sessions.visitors(state.graph.family(step)):
        for source, target in moves(state, session.id) if session.outcome else ():
            if source == step and session.outcome:
                counted.setdefault(target, Counter())[session.outcome] += 1
    return counted


def outcomes_to(counted: dict[Id, Counter[Outcome]], target: Id) -> Outcomes:
    tally = counted.get(target, Counter[Outcome]())
    return Outcomes(
        succeeded=tally["succeeded"], failed=tally["failed"], abandoned=tally["abandoned"]
    )
