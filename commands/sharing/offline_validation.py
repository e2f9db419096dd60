"""Refuses a write that no state would take, so that it is not left to wait in the outbox.

The replica cannot say, as it may be behind. So the write is decided, to no effect, in a made-up
state that holds whatever the call names. What is invalid even there is invalid everywhere.
"""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import structs

from ...ledger import events
from ...ledger.errors import Conflict, InvalidInput, NotFound
from ...ledger.events import Id, Micros
from ...ledger.record import Entry, random_id
from ...projections.graph.name_keys import fold
from ...projections.graph.rows import PROCEDURE
from ...projections.state import State
from ..compat.entities.writes import AddObservations, DeleteObservations
from ..graph.lookup import clean_name
from ..graph.merge import MergeEntities
from ..graph.ontology.rdf_import import ImportOntology
from ..graph.ontology.types import AddEntityType, find_type
from ..graph.remember import CrossConnect, Remember
from ..history.undo import Undo
from ..runtime.draft import Draft
from ..runtime.operation import Write
from ..runtime.results import Result
from ..sessions.context import SessionSetContext
from ..sessions.lessons import PublishLessons
from ..sessions.turns import SessionAddTurn
from ..upkeep.contradictions import MarkContradiction
from ..upkeep.summaries import SetBucketSummary, buckets


def vet(operation: Write[Result], dataset: str, now: Micros) -> None:
    if isinstance(operation, Undo | ImportOntology):  # these are checked before they try to write
        return
    made_up = _MadeUp(now)
    try:
        made_up.suit(operation).decide(Draft(dataset, made_up.state, now))
    except NotFound:
        pass
    except Conflict:
        if isinstance(operation, AddEntityType):  # with a built-in type, or with its own parent
            raise


class _MadeUp:
    def __init__(self, now: Micros) -> None:
        self.state, self._now = State.empty(), now

    def suit(self, call: Write[Result]) -> Write[Result]:
        """Adds what the call needs to reach its checks. Ids are swapped for those made here."""
        match call:
            case Remember():
                self._types(each.type for each in call.entities)
                ends = (end for each in call.relations for end in (each.source, each.target))
                self._entities([*(each.name for each in call.entities), *ends])
            case CrossConnect():
                self._entities(end for each in call.relations for end in (each.source, each.target))
            case MergeEntities():
                self._entities([call.keep, call.drop])
            case AddEntityType():
                self._types([call.parent])
            case SessionAddTurn():
                self._entities([call.position or ""])
            case AddObservations() | DeleteObservations():
                self._entities(each.entity for each in call.observations)
            case PublishLessons():
                self._suit_lessons(call)
            case MarkContradiction():
                first = self._fact()
                second = (
                    first if call.first_relation_id == call.second_relation_id else self._fact()
                )
                return structs.replace(call, first_relation_id=first, second_relation_id=second)
            case SetBucketSummary():
                self._entity("member")
                return structs.replace(call, bucket_id=buckets(self.state.graph)[0].id)
            case SessionSetContext() if call.retire_entry_id is not None:
                content = call.content.strip() or "none is needed to retire an entry"
                return structs.replace(call, retire_entry_id=None, content=content)
            case _:
                pass
        return call

    def _suit_lessons(self, call: PublishLessons) -> None:
        if call.session_id:
            key = clean_name(call.session_id, "session_id")
            self._add(events.SessionStarted(id=random_id(), key=key))
        self._types(type for each in call.lessons for type in (each.entity_types or {}).values())
        titles = {fold(each.title) for each in call.lessons}
        targets = (name for each in call.lessons for name in each.applies_to or ())
        self._entities(name for name in targets if fold(name) not in titles)

    def _types(self, names: Iterable[str | None]) -> None:
        for name in names:
            if name and name.strip() and not find_type(self.state.graph, name):
                self._add(events.TypeDefined(id=random_id(), name=name, description=""))

    def _entities(self, names: Iterable[str]) -> None:
        for name in dict.fromkeys(each.strip() for each in names):
            with suppress(InvalidInput):  # which the decision will raise in its own words
                clean_name(name)
                self._entity(name)

    def _entity(self, name: str) -> Id:
        """A Procedure, since that may stand wherever any entity may."""
        return self._add(events.EntityCreated(id=random_id(), name=name, type=PROCEDURE))

    def _fact(self) -> Id:
        source, target = self._entity(random_id()), self._entity(random_id())
        fact = events.FactAsserted(id=random_id(), source=source, relation="is", target=target)
        return self._add(fact)

    def _add(self, event: events.Event) -> Id:
        self.state.apply(Entry(self.state.seq + 1, self._now, self._now, event))
        return event.id
