"""Sessions: what was said, turn by turn."""

from ..ledger.errors import InvalidInput
from ..ledger.events import Id, Role, SessionStarted, TurnAdded
from .draft import Draft
from .names import clean_name
from .operation import Name, Write
from .results import DatasetResult
from .times import parse_time


class TurnStored(DatasetResult, kw_only=True):
    session_id: str
    turn_id: int


class SessionAddTurn(Write[TurnStored], frozen=True, kw_only=True):
    """Add a turn to a session, which is created if it is new."""

    tool = "session_add_turn"

    session_id: Name
    role: Role
    text: str
    speaker: Name | None = None
    occurred_at: Name | None = None

    def decide(self, draft: Draft) -> TurnStored:
        if not self.text.strip():
            raise InvalidInput("a turn cannot be blank; give its text")
        at = parse_time(self.occurred_at, "occurred_at").period.start if self.occurred_at else None
        key = clean_name(self.session_id, "session_id")
        session = _session(draft, key, at)
        turn = TurnAdded(
            id=draft.new_id(),
            session=session,
            place=draft.sessions.next_place(session),
            role=self.role,
            text=self.text,
            speaker=(self.speaker or "").strip() or None,
        )
        draft.emit(turn, at)
        return TurnStored(dataset=draft.dataset, seq=draft.seq, session_id=key, turn_id=draft.seq)


def _session(draft: Draft, key: str, occurred_at: int | None) -> Id:
    session = draft.sessions.session_keyed(key)
    return (
        session.id
        if session
        else draft.emit(SessionStarted(id=draft.new_id(), key=key), occurred_at)
    )
