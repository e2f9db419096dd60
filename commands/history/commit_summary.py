"""A summary tells a commit to a person who is to decide whether it stays."""

from itertools import islice

from ...ledger.events import EntityMentioned, Event
from ...ledger.record import Author
from ..runtime.call import Reading
from ..runtime.results import Item
from .event_text import logged_row

LINES_MAX = 20


class CommitSummary(Item, kw_only=True):
    dataset: str
    commit: int
    """The `seq` that ends it."""
    at: str
    actor: str
    channel: str
    author: Author
    lines: list[str]
    more_events: int = 0


def commit_summary(reading: Reading, seqs: range) -> CommitSummary:
    telling = (seq for seq in seqs if not is_bare_mention(reading.log.record(seq).event))
    shown = [*islice(telling, LINES_MAX)] or [seqs[-1]]
    rows = [logged_row(reading, seq) for seq in shown]
    return CommitSummary(
        dataset=reading.dataset,
        commit=seqs[-1],
        at=rows[0].at,
        actor=rows[0].actor,
        channel=rows[0].channel,
        author=rows[0].author,
        lines=[f"{row.action.replace('_', ' ')} {row.text}" for row in rows],
        more_events=seqs[-1] - shown[-1] if len(shown) == LINES_MAX else 0,
    )


def is_bare_mention(event: Event) -> bool:
    return event == EntityMentioned(id=event.id)
