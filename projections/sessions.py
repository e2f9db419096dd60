"""The sessions table holds sessions, their turns, their context entries and their steps."""

import re
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import zip_longest

import msgspec
from msgspec import structs

from ..ledger import events
from ..ledger.clock import DAY, iso_of
from ..ledger.events import ERASED, Id, Micros, Moment, Outcome, Role, Section
from ..ledger.record import Entry
from . import transcripts
from .cues import link_implied_cues
from .graph.name_keys import fold
from .tables.row import Row, born, with_texts
from .tables.versioned_view import View

ALL_SESSIONS = b"S"
SESSIONS_BY_KEY = b"k"  # the caller's name
TURNS_BY_SESSION = b"t"  # session
TURNS_BY_PLACE = b"p"  # session, place
TURNS_BY_DAY = b"d"  # days since 1970
TURNS_BY_SPEAKER = b"a"  # each word of the folded name
STEPS_BY_SESSION = b"w"  # session; the turns that have a position
STEPS_BY_POSITION = b"v"  # procedure
ENTRIES_BY_SESSION = b"e"  # session
ENTRIES_BY_SECTION = b"g"  # section
ENTRIES_BY_NUMBER = b"n"  # seq
ENTRIES_BY_CONTENT = b"x"  # session, section, content

STANDING_SECTIONS: tuple[Section, ...] = (
    "rules",
    "tool_rules",
    "preferences",
    "lessons_learned",
    "environment_facts",
    "goals",
)
"""The entries of these sections outlast their session."""


class Session(Row, frozen=True, kw_only=True, tag=1):
    key: str
    ended_at: Micros | None = None
    outcome: Outcome | None = None
    distilled_at: Micros | None = None
    ended_seq: int = 0
    distilled_seq: int = 0
    """Times cannot order these against the turns, since a clock may stand still or go back."""


class Turn(Row, frozen=True, kw_only=True, tag=2):
    """Callers know a turn by its `seq`."""

    session: Id
    place: int
    role: Role
    speaker: str | None
    text: str
    position: Id | None
    when: Moment | None

    @property
    def time(self) -> str:
        return self.when.iso if self.when else iso_of(self.created_at)


class ContextEntry(Row, frozen=True, kw_only=True, tag=3):
    """Callers know an entry by its `seq`."""

    session: Id
    section: Section
    content: str
    confidence: float
    retired_at: Micros | None = None


def speaker_words(speaker: str | None) -> list[str]:
    return [] if speaker in (None, ERASED) else re.findall(r"\w+", fold(speaker or ""))


class Sessions(View):
    name = "sessions"
    version = 4
    decoder = msgspec.msgpack.Decoder(Session | Turn | ContextEntry | transcripts.Transcript)

    def project(self, entry: Entry) -> None:
        match event := entry.event:
            case events.SessionStarted():
                # Its turns may outlive its key, and must stay within reach.
                key = f"erased-{event.id}" if event.key == ERASED else event.key
                self.save(Session(**born(entry), key=key))
                self.link(event.id, ALL_SESSIONS)
                self.link(event.id, SESSIONS_BY_KEY, key)
            case events.SessionForgotten():
                self.revise(entry, Session, forgotten=True)
            case events.SessionEnded():
                at, outcome = entry.occurred_at, event.outcome
                self.revise(entry, Session, ended_at=at, ended_seq=entry.seq, outcome=outcome)
            case events.SessionDistilled():
                self.revise(entry, Session, distilled_at=entry.occurred_at, distilled_seq=entry.seq)
            case events.TurnAdded():
                self._add_turn(entry, event)
            case events.ContextAdded():
                self._add_entry(entry, event)
            case events.ContextRetired():
                self.revise(entry, ContextEntry, retired_at=entry.occurred_at)
            case events.TextsMasked() if row := self.row(event.id, Row):
                self.save(row := with_texts(row, event))
                if isinstance(row, Session):
                    self.link(row.id, SESSIONS_BY_KEY, row.key)
                elif isinstance(row, ContextEntry):
                    link_implied_cues(self, row.id, row.content)
            case _:
                transcripts.project(self, entry)

    def _add_turn(self, entry: Entry, event: events.TurnAdded) -> None:
        self.save(Turn(**born(entry) | structs.asdict(event)))
        self.link(event.id, TURNS_BY_SESSION, event.session)
        self.link(event.id, TURNS_BY_PLACE, event.session, str(event.place))
        self.link(event.id, TURNS_BY_DAY, str(entry.occurred_at // DAY))
        for word in speaker_words(event.speaker):
            self.link(event.id, TURNS_BY_SPEAKER, word)
        if event.position:
            self.link(event.id, STEPS_BY_SESSION, event.session)
            self.link(event.id, STEPS_BY_POSITION, event.position)

    def _add_entry(self, entry: Entry, event: events.ContextAdded) -> None:
        self.save(ContextEntry(**born(entry) | structs.asdict(event)))
        self.link(event.id, ENTRIES_BY_SESSION, event.session)
        self.link(event.id, ENTRIES_BY_SECTION, event.section)
        self.link(event.id, ENTRIES_BY_NUMBER, str(entry.seq))
        self.link(event.id, ENTRIES_BY_CONTENT, event.session, event.section, event.content)
        link_implied_cues(self, event.id, event.content)

    def session(self, id: Id) -> Session | None:
        session = self.row(id, Session)
        return session if session and not session.forgotten else None

    def session_keyed(self, key: str) -> Session | None:
        return self.first(Session, SESSIONS_BY_KEY, key)

    def sessions(self) -> Iterator[Session]:
        return self.rows(Session, ALL_SESSIONS)

    def turns(self, session: Id) -> Iterator[Turn]:
        """Newest first."""
        return self.rows(Turn, TURNS_BY_SESSION, session) if self.session(session) else iter(())

    def turn_at(self, session: Id, place: int) -> Turn | None:
        turn = self.first(Turn, TURNS_BY_PLACE, session, str(place))
        return turn if self.session(session) else None

    def turns_on(self, day: int) -> Iterator[Turn]:
        """Newest first. `day` counts from 1970, in UTC."""
        return (
            turn for turn in self.rows(Turn, TURNS_BY_DAY, str(day)) if self.session(turn.session)
        )

    def speaker_called(self, word: str) -> str | None:
        """The latest speaker with this word in their name."""
        turn = self.first(Turn, TURNS_BY_SPEAKER, word)
        return turn.speaker if turn else None

    def has_turn(self, key: str, seq: int) -> bool:
        session = self.session_keyed(key)
        turns = self.links(TURNS_BY_SESSION, session.id, until=seq) if session else iter(())
        linked, id = next(turns, (0, ""))
        return linked == seq and self.row(id, Turn) is not None

    def turn_count(self, session: Id) -> int:
        return sum(1 for _ in self.turns(session))

    def next_place(self, session: Id) -> int:
        last = next(self.turns(session), None)
        return last.place + 1 if last else 0

    def member_ids(self, session: Id) -> Iterator[Id]:
        """Its turns and entries, even if it is forgotten."""
        for index in (TURNS_BY_SESSION, ENTRIES_BY_SESSION):
            yield from (id for _, id in self.links(index, session))

    def ever_keyed(self, key: str) -> bool:
        return any(self.links(SESSIONS_BY_KEY, key))

    def steps(self, session: Id) -> list[Turn]:
        """The turns that have a position, oldest first."""
        return list(self.rows(Turn, STEPS_BY_SESSION, session))[::-1]

    def visitors(self, positions: Iterable[Id]) -> list[Session]:
        """The sessions that have been at any of these steps."""
        turns = (turn for id in positions for turn in self.rows(Turn, STEPS_BY_POSITION, id))
        return list(filter(None, map(self.session, {turn.session for turn in turns})))

    def entry(self, id: Id) -> ContextEntry | None:
        """Unless it is retired, or its session forgotten."""
        entry = self.row(id, ContextEntry)
        return entry if entry and not entry.retired_at and self.session(entry.session) else None

    def entry_numbered(self, seq: int) -> ContextEntry | None:
        """Even if it is retired."""
        entry = self.first(ContextEntry, ENTRIES_BY_NUMBER, str(seq))
        return entry if entry and self.session(entry.session) else None

    def entries_of(self, session: Id) -> list[ContextEntry]:
        """Oldest first."""
        return list(self._live(ENTRIES_BY_SESSION, session))[::-1]

    def entries_in(self, sections: Iterable[Section]) -> Iterator[ContextEntry]:
        """From all sessions, newest first."""
        each = (self._live(ENTRIES_BY_SECTION, section) for section in sections)
        return merge(*each, key=lambda entry: -entry.seq)

    def entries_by_turns(self, sections: Iterable[Section]) -> Iterator[ContextEntry]:
        """The newest of each section, then the next of each, so that none crowds another out."""
        each = (self._live(ENTRIES_BY_SECTION, section) for section in sections)
        return (entry for tier in zip_longest(*each) for entry in tier if entry)

    def entry_saying(self, session: Id, section: Section, content: str) -> ContextEntry | None:
        return next(self._live(ENTRIES_BY_CONTENT, session, section, content), None)

    def _live(self, index: bytes, *key: str) -> Iterator[ContextEntry]:
        return (row for row in self.rows(ContextEntry, index, *key) if self.entry(row.id))
