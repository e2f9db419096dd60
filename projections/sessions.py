"""Sessions and their turns."""

from collections.abc import Iterator

import msgspec

from ..ledger import events
from ..ledger.events import ERASED, Id, Role
from ..ledger.record import Entry
from .view import Row, View, born

ALL_SESSIONS = b"S"
SESSIONS_BY_KEY = b"k"  # the caller's name
TURNS_BY_SESSION = b"t"  # session
TURNS_BY_PLACE = b"p"  # session, place


class Session(Row, frozen=True, kw_only=True, tag=1):
    key: str


class Turn(Row, frozen=True, kw_only=True, tag=2):
    """Callers know a turn by its `seq`."""

    session: Id
    place: int
    role: Role
    speaker: str | None
    text: str


class Sessions(View):
    name = "sessions"
    version = 1
    decoder = msgspec.msgpack.Decoder(Session | Turn)

    def project(self, entry: Entry) -> None:
        match event := entry.event:
            case events.SessionStarted():
                self.save(Session(**born(entry), key=event.key))
                self.link(event.id, ALL_SESSIONS)
                if event.key != ERASED:
                    self.link(event.id, SESSIONS_BY_KEY, event.key)
            case events.SessionForgotten():
                self.revise(entry, Session, forgotten=True)
            case events.TurnAdded():
                self._add_turn(entry, event)
            case _:
                pass

    def _add_turn(self, entry: Entry, event: events.TurnAdded) -> None:
        self.save(
            Turn(
                **born(entry),
                session=event.session,
                place=event.place,
                role=event.role,
                speaker=event.speaker,
                text=event.text,
            )
        )
        self.link(event.id, TURNS_BY_SESSION, event.session)
        self.link(event.id, TURNS_BY_PLACE, event.session, str(event.place))

    def session(self, id: Id) -> Session | None:
        session = self.row(id, Session)
        return session if session and not session.forgotten else None

    def session_keyed(self, key: str) -> Session | None:
        return next(self.rows(Session, SESSIONS_BY_KEY, key), None)

    def sessions(self) -> Iterator[Session]:
        return self.rows(Session, ALL_SESSIONS)

    def turns(self, session: Id) -> Iterator[Turn]:
        """Newest first."""
        return self.rows(Turn, TURNS_BY_SESSION, session) if self.session(session) else iter(())

    def turn_at(self, session: Id, place: int) -> Turn | None:
        turn = next(self.rows(Turn, TURNS_BY_PLACE, session, str(place)), None)
        return turn if self.session(session) else None

    def next_place(self, session: Id) -> int:
        last = next(self.turns(session), None)
        return last.place + 1 if last else 0

    def turn_ids(self, session: Id) -> Iterator[Id]:
        """Of a forgotten session too."""
        return (id for _, id in self.links(TURNS_BY_SESSION, session))

    def ever_keyed(self, key: str) -> bool:
        return any(self.links(SESSIONS_BY_KEY, key))
