"""A write gives the right time, for good, to facts that were written under a fast clock.

A read takes them as learned just now. Left at that, they would outrank all that is said later.
"""

from ...ledger.events import FactRestamped
from ...ledger.log import Log
from ...projections.graph.terms import restamped
from .draft import Draft

EVENTS_MAX = 10_000
"""How far back the first write after a fast one looks."""
LATER_EVENTS_MAX = 50
"""How far back the others look, since a backdated event may hide that it was fast."""


def restamp(draft: Draft, log: Log) -> None:
    head, now = log.head(), draft.now
    if head.recorded_at <= now or next(draft.graph.edges(), None) is None:
        return
    reach = EVENTS_MAX if log.envelope(head.seq).occurred_at > now else LATER_EVENTS_MAX
    for seq in range(max(log.seq_at(now), head.seq - reach) + 1, head.seq + 1):
        if log.envelope(seq).occurred_at > now:
            fact = draft.graph.fact(log.record(seq).event.id)
            if fact and restamped(fact, now) != fact:
                draft.emit(FactRestamped(id=fact.id), now)
