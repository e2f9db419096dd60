"""These operations list commits and erasures in pages, however large a commit is."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated

from msgspec import Meta

from ...ledger.codec import tag_of
from ...ledger.events import FieldsErased
from ...ledger.log import Log
from ..runtime.call import Call, Reading
from ..runtime.operation import AsOf, Name, Read
from ..runtime.results import DatasetResult, Item
from .event_log import events_about
from .event_text import EventRow, logged_row
from .undo_conflicts import stands

COMMITS_MAX = 100
EVENTS_PER_COMMIT_MAX = 1_000
SCAN_COMMITS_MAX = 20_000
"""How far one call looks for commits that pass its filters."""
SCAN_EVENTS_MAX = 20_000
"""How far one call looks for receipts. Writers wait for it meanwhile."""


class CommitRow(Item, kw_only=True):
    first: int
    last: int
    hash: str
    """The chain's head after it, which `verify` can be given."""
    events: list[EventRow]
    """Its first ones, oldest first."""
    undone: bool = False


class Commits(DatasetResult, kw_only=True):
    commits: list[CommitRow]
    older: str | None
    """The `as_of` for the next page."""


class ListCommits(Read[Commits], frozen=True, kw_only=True):
    """The ledger's commits, newest first, each with its hash and its first `events` events."""

    tool = "list_commits"
    over_mcp = False

    limit: Annotated[int, Meta(ge=1, le=COMMITS_MAX)] = 20
    events: Annotated[int, Meta(ge=1, le=EVENTS_PER_COMMIT_MAX)] = 10
    entity: Annotated[Name, Meta(description="Only the events about it")] | None = None
    author: (
        Annotated[Name, Meta(description="person, agent, a user, a host or a conversation")] | None
    ) = None
    erasures: Annotated[bool, Meta(description="Only the commits that erase")] = False
    as_of: AsOf | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Commits:
        with call.reading(self.dataset, call.clocks(self.as_of)) as reading:
            result = Commits(dataset=reading.dataset, seq=reading.seq, commits=[], older=None)
            for looked_at, (seqs, shown) in enumerate(self._candidates(reading)):
                if len(result.commits) == self.limit or looked_at == SCAN_COMMITS_MAX:
                    result.older = f"@{seqs[-1]}"
                    break
                if self._is_wanted(reading.log, seqs):
                    hash = reading.log.head(seqs[-1]).hash.hex()
                    events = [logged_row(reading, seq) for seq in shown[: self.events]]
                    row = CommitRow(first=seqs[0], last=seqs[-1], hash=hash, events=events)
                    row.undone = not stands(reading.state, row.last)
                    result.commits.append(row)
            return result

    def _candidates(self, reading: Reading) -> Iterator[tuple[range, Sequence[int]]]:
        """Yields each commit, newest first, with those of its events that are to be shown."""
        if self.entity:
            history = reading.state.at(reading.seq, below_floor=True).graph
            about = events_about(history, self.entity)
            for last, seqs in groupby(about, key=lambda seq: reading.log.envelope(seq).last):
                yield reading.log.commit_holding(last), sorted(seqs)
            return
        last = reading.seq
        while last:
            yield (commit := reading.log.commit_holding(last)), commit
            last = commit[0] - 1

    def _is_wanted(self, log: Log, seqs: range) -> bool:
        if self.erasures and log.envelope(seqs[0]).type != tag_of(FieldsErased):
            return False
        if not self.author:
            return True
        author, wanted = log.author(seqs[-1]), self.author.strip().casefold()
        names = (author.by, author.host, author.conversation, log.envelope(seqs[-1]).actor)
        return any(name and name.casefold().startswith(wanted) for name in names)


class Erasures(DatasetResult, kw_only=True):
    receipts: list[EventRow]
    older: int | None
    """The `until` that looks further back, if this call did not reach the first event."""


class ListErasures(Read[Erasures], frozen=True, kw_only=True):
    """The receipts that `erase` has left, newest first, from event `until` back."""

    tool = "list_erasures"
    over_mcp = False

    until: Annotated[int, Meta(ge=1)] | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Erasures:
        with call.reading(self.dataset) as reading:
            newest = min(self.until or reading.seq, reading.seq)
            older, tag = max(newest - SCAN_EVENTS_MAX, 0), tag_of(FieldsErased)
            seqs = (s for s in range(newest, older, -1) if reading.log.envelope(s).type == tag)
            receipts = [logged_row(reading, seq) for seq in seqs]
            return Erasures(
                dataset=reading.dataset, seq=reading.seq, receipts=receipts, older=older or None
            )
