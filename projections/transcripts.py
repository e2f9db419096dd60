"""Transcripts are the agents' past conversations. They share the sessions' table.

Only where the messages are is kept here. Their text, which is most of the dataset, stays in the
ledger alone and is read from there.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from ..ledger import events
from ..ledger.events import ERASED, Agent, Id, MessagesRecorded, MessagesRevised, Micros
from ..ledger.log import Log
from ..ledger.record import Entry
from .message_runs import StoredMessage, messages_in, prose
from .runner import Unusable
from .tables.row import Row, born
from .tables.versioned_view import View

ALL_TRANSCRIPTS = b"R"
FORGOTTEN_TRANSCRIPTS = b"Q"
TRANSCRIPTS_BY_NAME = b"m"  # a path; a session's id
TRANSCRIPTS_BY_KEY = b"u"  # its key
ALL_SITES = b"O"  # the first transcript at each
TRANSCRIPTS_BY_SITE = b"o"  # its site
BATCHES_BY_TRANSCRIPT = b"b"  # transcript
REVISIONS_BY_BATCH = b"c"  # its seq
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
    repository: str | None
    first_commit: str | None
    origin: str | None
    birth: str | None
    count: int = 0
    opening: str | None = None
    """The start of its first prompt, which stands in for a title."""
    opening_place: int | None = None
    started_at: Micros | None = None
    ended_at: Micros | None = None
    distilled: int = 0
    """How many of its messages lessons have been drawn from."""

    @property
    def site(self) -> tuple[str, ...]:
        """All that is known of its working folder. Many conversations have the same."""
        known = (self.cwd, self.repository, self.birth, self.origin, self.first_commit)
        return tuple(each or "" for each in known)

    @property
    def heading(self) -> tuple[int, str] | None:
        """The place of the message that a search for its title finds, and that title."""
        return (
            (self.opening_place or 0, self.title) if self.title and self.title != ERASED else None
        )

    def searched(self, message: StoredMessage) -> str:
        """The text by which one of its messages is found."""
        heading, text = self.heading, message.text
        return f"{heading[1]}\n{text}" if heading and heading[0] == message.place else text


class Spot(Struct, frozen=True, array_like=True):
    """A spot says where a message lies in the ledger."""

    seq: int
    index: int


def read_run(log: Log, seq: int, revisions: Iterable[int]) -> list[StoredMessage]:
    """The messages that event `seq` recorded, with the revisions that `Transcripts` lists."""
    run = log.record(seq).event
    assert isinstance(run, MessagesRecorded)
    later = (log.record(each).event for each in revisions)
    return messages_in(run, (each for each in later if isinstance(each, MessagesRevised)))


def project(view: View, entry: Entry) -> None:
    match event := entry.event:
        case events.TranscriptDescribed():
            known, fields = view.row(event.id, Transcript), structs.asdict(event)
            row = structs.replace(known, **fields) if known else Transcript(**born(entry) | fields)
            view.save(row)
            if is_first := not view.has_links(TRANSCRIPTS_BY_SITE, *row.site):
                view.link(event.id, ALL_SITES)
            if is_first or known is None or known.site != row.site:
                view.link(event.id, TRANSCRIPTS_BY_SITE, *row.site)
            if known is None:
                view.link(event.id, ALL_TRANSCRIPTS)
                view.link(event.id, TRANSCRIPTS_BY_KEY, str(event.key))
            for name in {event.path, event.session} - {ERASED}:
                view.link(event.id, TRANSCRIPTS_BY_NAME, name)
            if event.parent and event.parent != ERASED:
                view.link(event.id, SUBAGENTS, event.parent)
        case events.MessagesRecorded():
            _record(view, entry, event)
        case events.MessagesRevised():
            _revise(view, entry, event)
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
    view.revise(
        entry,
        Transcript,
        count=batch.place + len(batch.texts),
        started_at=min(times, default=None),
        ended_at=max(times, default=None),
        **_opening(known, batch),
    )
    view.link(batch.id, BATCHES_BY_TRANSCRIPT, batch.id)
    for key in batch.keys:
        view.mark(MESSAGE_KEYS, key)


def _revise(view: View, entry: Entry, revised: MessagesRevised) -> None:
    known = view.subject(entry, Transcript)
    before, after = (view.row_at(known.id, Transcript, revised.seq - back) for back in (1, 0))
    if not (before and after and all(before.count <= at < after.count for at in revised.places)):
        raise Unusable(view.name, f"it lacks the messages that event {entry.seq} revises")
    for index, place in enumerate(revised.places):
        is_prose = revised.kinds[index] == "text" and index not in revised.injected
        if place == known.opening_place and not is_prose:
            view.save(structs.replace(known, opening=None, opening_place=None))
    view.revise(entry, Transcript, **_opening(known, revised))
    view.link(known.id, REVISIONS_BY_BATCH, str(revised.seq))


def _opening(known: Transcript, event: MessagesRecorded | MessagesRevised) -> dict[str, object]:
    """The fields of the row that change, if the event holds its first prompt."""
    for place, role, text in prose(event):
        if role == "user" and (known.opening_place is None or place <= known.opening_place):
            return {"opening": text[:OPENING_CHARS_MAX], "opening_place": place}
    return {}


class Transcripts:
    def __init__(self, view: View) -> None:
        self._view = view

    def get(self, id: Id) -> Transcript | None:
        row = self._view.row(id, Transcript)
        return row if row and not row.forgotten else None

    def ever(self, id: Id) -> Transcript | None:
        """Even if it is forgotten."""
        return self._view.row(id, Transcript)

    def all(self) -> Iterator[Transcript]:
        return self._view.rows(Transcript, ALL_TRANSCRIPTS)

    def sites(self) -> Iterator[Transcript]:
        """For each site, the first transcript that had it, as it was then."""
        rows = (self._view.row_at(id, Transcript, seq) for seq, id in self._view.links(ALL_SITES))
        return filter(None, rows)

    def at_site_of(self, other: Transcript) -> Iterator[Transcript]:
        """Some may have been given another site since."""
        return self._view.rows(Transcript, TRANSCRIPTS_BY_SITE, *other.site)

    def parent_of(self, row: Transcript) -> Transcript | None:
        named = self.named(row.parent) if row.parent else ()
        same = (each for each in named if (each.agent, each.session) == (row.agent, row.parent))
        parents = (each for each in same if not each.forgotten and each.parent != each.session)
        return min(parents, key=lambda each: each.seq, default=None)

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

    def run_with(self, key: int) -> int | None:
        """The `seq` of the event that recorded a message, even one forgotten or erased since."""
        return self._view.marked(MESSAGE_KEYS, key)

    def batches(self, id: Id) -> list[int]:
        """The `seq` of each event that holds its messages, in order."""
        return [seq for seq, _ in self._view.links(BATCHES_BY_TRANSCRIPT, id)][::-1]

    def revisions(self, batch: int) -> list[int]:
        """The `seq` of each event that revises a batch, in order."""
        return [seq for seq, _ in self._view.links(REVISIONS_BY_BATCH, str(batch))][::-1]

    def batch_holding(self, id: Id, batches: list[int], place: int) -> int:
        """An index into `batches`."""

        def count_after(seq: int) -> int:
            row = self._view.row_at(id, Transcript, seq)
            return row.count if row else 0

        return bisect_right(batches, place, key=count_after)
