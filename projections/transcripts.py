"""Agents' past conversations. They share the sessions' table.

Only where the messages are is kept here. Their text, which is most of the dataset, stays in the
ledger alone and is read from there.
"""

from bisect import bisect_right
from collections.abc import Iterator

from msgspec import Struct, structs

from ..ledger import events
from ..ledger.events import ERASED, Agent, Id, MessageKind, MessagesRecorded, Micros, Role
from ..ledger.record import Entry
from .row import Row, born
from .view import View

ALL_TRANSCRIPTS = b"R"
FORGOTTEN_TRANSCRIPTS = b"Q"
TRANSCRIPTS_BY_NAME = b"m"  # a path; a session's id
TRANSCRIPTS_BY_KEY = b"u"  # its key
BATCHES_BY_TRANSCRIPT = b"b"  # transcript
SUBAGENTS = b"y"  # the parent's session id
MESSAGE_KEYS = b"z"  # a message's key

OPENING_CHARS_MAX = 120


class Transcript(Row, frozen=True, kw_only=True, tag=4):
    agent: Agent
    key: int
    session: str
    path: str
    cwd: str | None
    title: str | None
    parent: str | None
    count: int = 0
    opening: str | None = None
    """The start of its first prompt, which stands in for a title."""
    started_at: Micros | None = None
    ended_at: Micros | None = None
    distilled: int = 0
    """How many of its messages lessons have been drawn from."""


class Spot(Struct, frozen=True, array_like=True):
    """Where a message lies in the ledger."""

    seq: int
    index: int


class StoredMessage(Struct, frozen=True):
    transcript: Id
    place: int
    line: int
    at: Micros | None
    role: Role
    kind: MessageKind
    injected: bool
    text: str


def message_in(batch: MessagesRecorded, index: int) -> StoredMessage:
    return StoredMessage(
        batch.id,
        batch.place + index,
        batch.lines[index],
        batch.times[index],
        batch.roles[index],
        batch.kinds[index],
        index in batch.injected,
        batch.texts[index],
    )


def prose(batch: MessagesRecorded) -> Iterator[StoredMessage]:
    """Prompts and answers: what a person or the model said."""
    every = (message_in(batch, index) for index, kind in enumerate(batch.kinds) if kind == "text")
    return (message for message in every if not message.injected and message.text != ERASED)


def project(view: View, entry: Entry) -> None:
    match event := entry.event:
        case events.TranscriptDescribed():
            known, fields = view.row(event.id, Transcript), structs.asdict(event)
            view.save(
                structs.replace(known, **fields) if known else Transcript(**born(entry) | fields)
            )
            if known is None:
                view.link(event.id, ALL_TRANSCRIPTS)
                view.link(event.id, TRANSCRIPTS_BY_KEY, str(event.key))
            for name in {event.path, event.session} - {ERASED}:
                view.link(event.id, TRANSCRIPTS_BY_NAME, name)
            if event.parent and event.parent != ERASED:
                view.link(event.id, SUBAGENTS, event.parent)
        case events.MessagesRecorded():
            _record(view, entry, event)
        case events.TranscriptDistilled():
            view.revise(entry, Transcript, distilled=event.count)
        case events.TranscriptForgotten():
            view.revise(entry, Transcript, forgotten=True)
            view.link(event.id, FORGOTTEN_TRANSCRIPTS)
        case _:
            pass


def _record(view: View, entry: Entry, batch: MessagesRecorded) -> None:
    known = view.subject(entry, Transcript)
    times = [at for at in (known.started_at, known.ended_at, *batch.times) if at is not None]
    prompts = (message.text for message in prose(batch) if message.role == "user")
    view.revise(
        entry,
        Transcript,
        count=batch.place + len(batch.texts),
        opening=known.opening or next(prompts, "")[:OPENING_CHARS_MAX] or None,
        started_at=min(times, default=None),
        ended_at=max(times, default=None),
    )
    view.link(batch.id, BATCHES_BY_TRANSCRIPT, batch.id)
    for key in batch.keys:
        view.mark(MESSAGE_KEYS, key)


class Transcripts:
    def __init__(self, view: View) -> None:
        self._view = view

    def get(self, id: Id) -> Transcript | None:
        row = self._view.row(id, Transcript)
        return row if row and not row.forgotten else None

    def all(self) -> Iterator[Transcript]:
        return self._view.rows(Transcript, ALL_TRANSCRIPTS)

    def keyed(self, key: int) -> Transcript | None:
        """Even if it is forgotten."""
        ids = (id for _, id in self._view.links(TRANSCRIPTS_BY_KEY, str(key)))
        return next((row for id in ids if (row := self._view.row(id, Transcript))), None)

    def named(self, name: str) -> list[Transcript]:
        """By a path that it has had, or its session's id. Forgotten ones too."""
        ids = dict.fromkeys(id for _, id in self._view.links(TRANSCRIPTS_BY_NAME, name))
        return [row for id in ids if (row := self._view.row(id, Transcript))]

    def with_subagents(self, transcripts: list[Transcript]) -> list[Transcript]:
        """And theirs in turn. One that shares its parent's session id is nobody's parent."""
        found, waiting = dict[Id, Transcript](), [*transcripts]
        while waiting:
            row = waiting.pop()
            if row.id not in found and row.parent != row.session:
                waiting += self._view.rows(Transcript, SUBAGENTS, row.session)
            found[row.id] = row
        return [*found.values()]

    def forgotten(self) -> list[Id]:
        return [id for _, id in self._view.links(FORGOTTEN_TRANSCRIPTS) if self.get(id) is None]

    def has_had(self, key: int) -> bool:
        """Whether a message was ever recorded, even if it has been forgotten or erased since."""
        return self._view.marked(MESSAGE_KEYS, key)

    def batches(self, id: Id) -> list[int]:
        """The `seq` of each event that holds its messages, in order."""
        return [seq for seq, _ in self._view.links(BATCHES_BY_TRANSCRIPT, id)][::-1]

    def batch_holding(self, id: Id, batches: list[int], place: int) -> int:
        """An index into `batches`."""

        def count_after(seq: int) -> int:
            row = self._view.row_at(id, Transcript, seq)
            return row.count if row else 0

        return bisect_right(batches, place, key=count_after)
