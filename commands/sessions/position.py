"""A session's position is its step in a procedure. Every prompt asks, so this imports little."""

from typing import TYPE_CHECKING

from msgspec import Struct

from ...projections.sessions import STEPS_BY_SESSION, Turn
from ..runtime.call import Call
from ..runtime.omissions import Omissions

if TYPE_CHECKING:
    from .procedures import TransitionRow


class Position(Struct, frozen=True):
    step: str
    transitions: "list[TransitionRow]"
    omissions: Omissions


def position_of(call: Call, session_key: str) -> Position | None:
    """`None` unless the session has declared one since it last ended, and a way leads on."""
    with call.reading(None) as reading:
        session = reading.sessions.session_keyed(session_key)
        turn = session and reading.sessions.first(Turn, STEPS_BY_SESSION, session.id)
        step = turn and reading.graph.entity(turn.position or "")
        if not (session and turn and step):
            return None
        from .procedures import PER_STEP_MAX, transitions

        if turn.seq < session.ended_seq:
            return None
        omissions = Omissions()
        ways = transitions(reading, step, omissions, hops=1, per_hop=PER_STEP_MAX)
        return Position(step.name, ways, omissions) if ways else None
