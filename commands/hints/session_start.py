"""What a conversation should know as it starts. Nothing here writes to a ledger."""

from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from ...ledger.clock import DAY
from ...ledger.files import write_atomically
from ..runtime.call import Call
from ..sessions.standing import Standing
from ..transcripts.undistilled import undistilled_transcripts
from ..upkeep.contradictions import open_contradictions
from ..upkeep.worklist import undistilled_sessions

GOALS_MAX = 3
COUNTED_MAX = 20
UNDISTILLED_DUE_MIN = 3
REMINDER_INTERVAL = DAY


class Upkeep(Struct, frozen=True):
    """The parts of the worklist that take no scan of the facts."""

    contradictions: int
    sessions: int
    transcripts: int


def standing(call: Call, dataset: str) -> Standing:
    with call.reading(dataset) as reading:
        return Standing(reading, GOALS_MAX)


def upkeep_reminder(call: Call, conversation: str | None) -> Upkeep | None:
    """What is due, if that is enough to mention and has not been mentioned for a day."""
    store = call.dataset().store
    stamp = store.folder / "reminded"
    last = stamp.read_bytes() if stamp.exists() else b""
    if not store.exists() or 0 <= call.now - int.from_bytes(last) < REMINDER_INTERVAL:
        return None
    others = [
        row
        for row in undistilled_transcripts(call, None, COUNTED_MAX)
        if row.session_id != conversation
    ]
    with call.reading(None) as reading:
        sessions = _count(undistilled_sessions(reading.state))
        due = Upkeep(_count(open_contradictions(reading)), sessions, len(others))
    if not due.contradictions and due.sessions + due.transcripts < UNDISTILLED_DUE_MIN:
        return None
    write_atomically(stamp, call.now.to_bytes(8))
    return due


def _count(items: Iterable[object]) -> int:
    return sum(1 for _ in islice(items, COUNTED_MAX))
