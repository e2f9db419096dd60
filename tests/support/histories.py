"""Rules as histories: `given(*events).when(operation)`, then events, nothing or a refusal.

Nothing here touches a disk or a clock.
"""

from itertools import count

import pytest

from mnemolog.commands.runtime.draft import Draft
from mnemolog.ledger.clock import SECOND, Period
from mnemolog.ledger.events import EntityCreated, FactAsserted, Moment, RelationDeclared
from mnemolog.projections.state import State
from support.clock import at

NOW = at("2026-06-15T12:00:00")


def id_of(label):
    """A well-formed id for a label of up to eight letters."""
    return label.encode().rjust(8, b"\0").hex()


NEW = [id_of(f"new{number}") for number in range(20)]
"""The ids that a decision is handed, in order."""


def start_of(year):
    return Moment(at(f"{year}-01-01"), str(year))


def end_of(year):
    return Moment(at(f"{year + 1}-01-01"), str(year))


def entities(*names):
    return [EntityCreated(id=id_of(name), name=name, type="Concept") for name in names]


def functional(relation, per="source"):
    return RelationDeclared(id=id_of("rule"), name=relation, per=per)


def fact(id, triple, since=None, until=None, **details):
    """`triple` is "source relation target"; `since` and `until` are years."""
    source, relation, target = triple.split()
    return FactAsserted(
        id=id,
        source=id_of(source),
        relation=relation,
        target=id_of(target),
        valid_from=since and start_of(since),
        valid_to=until and end_of(until),
        **details,
    )


class given:
    """Events that were recorded a second apart, just before `NOW`."""

    def __init__(self, *events):
        self._events = events

    def state(self):
        state = State.empty()
        for ago, event in zip(count(len(self._events), -1), self._events):
            Draft("test", state, NOW - ago * SECOND).emit(event)
        return state

    def holding(self, iso=None):
        """The ids of the facts that hold at an instant, by default now."""
        graph, instant = self.state().graph, Period.instant(at(iso) if iso else NOW)
        return {edge.fact.id for edge in graph.edges() if graph.standing(edge, instant).holds}

    def when(self, operation, *, after=0):
        return _Decision(operation, Draft("test", self.state(), NOW + after, iter(NEW).__next__))


class _Decision:
    def __init__(self, operation, draft):
        self._operation, self._draft = operation, draft

    def then(self, *events):
        """Exactly these events are emitted. Returns the operation's result."""
        __tracebackhide__ = True
        result = self._operation.decide(self._draft)
        emitted = tuple(entry.event for entry in self._draft.entries)
        assert emitted == events, f"\nemitted:  {emitted}\nexpected: {events}"
        return result

    def then_nothing(self):
        return self.then()

    def then_refused(self, error, saying):
        with pytest.raises(error, match=saying):
            self._operation.decide(self._draft)
