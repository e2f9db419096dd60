"""These operations list commits and erasures in pages, however large a commit is."""

from typing import Annotated

from msgspec import Meta

from ...ledger.codec import tag_of
from ...ledger.events import FieldsErased
from ..runtime.call import Call
from ..runtime.operation import AsOf, Read
from ..runtime.results import DatasetResult, Item
from .event_text import EventRow, logged_row

COMMITS_MAX = 100
EVENTS_PER_COMMIT_MAX = 1_000
SCAN_EVENTS_MAX = 20_000
"""How far one call looks for receipts. Writers wait for it meanwhile."""


class CommitRow(Item, kw_only=True):
    first: int
    last: int
    hash: str
    """The chain's head after it, which `verify` can be given."""
    events: list[EventRow]
    """Its first ones, oldest first."""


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
    as_of: AsOf | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Commits:
        with call.reading(self.dataset, call.clocks(self.as_of)) as reading:
            commits, last = list[CommitRow](), reading.seq
            while last and len(commits) < self.limit:
                seqs = reading.log.commit_holding(last)
                hash = reading.log.head(last).hash.hex()
                events = [logged_row(reading, seq) for seq in seqs[: self.events]]
                commits.append(CommitRow(first=seqs[0], last=last, hash=hash, events=events))
                last = seqs[0] - 1
            return Commits(
                dataset=reading.dataset, seq=reading.seq, commits=commits, older=_mark(last)
            )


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


def _mark(seq: int) -> str | None:
    return f"@{seq}" if seq else None
