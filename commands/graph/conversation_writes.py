"""This module finds the commits that a conversation made, and what memory still holds of them."""

from collections.abc import Iterable, Iterator

from ...ledger import events
from ...ledger.codec import ids_in
from ...ledger.events import Event, Id
from ...projections.sessions import SESSIONS_BY_KEY
from ...projections.state import State
from ..runtime.call import Reading

_STATEMENTS = (
    events.FactAsserted | events.NoteWritten | events.ObservationAdded | events.ContextAdded
)


def commits_of(reading: Reading, conversation: str) -> Iterator[range]:
    """Yields those that it made, and those that name it as their session, oldest first."""
    sessions = {id for _, id in reading.sessions.links(SESSIONS_BY_KEY, conversation)}
    hidden = {id for id in sessions if not reading.sessions.session(id)}
    signs = [each.encode() for each in (conversation, *sessions)]

    def names_it(event: Event) -> bool:
        labelled = getattr(event, "session", None) == conversation
        return labelled or not sessions.isdisjoint(ids_in(event))

    for seqs in reading.commits():
        # Looking at the bytes first spares most commits from being decoded.
        values = (reading.log.value(seq) for seq in seqs)
        if seqs[0] > reading.graph.floor and any(s in value for value in values for s in signs):
            done = events_of(reading, seqs)
            own = reading.log.author(seqs[-1]).conversation == conversation
            if (own or any(map(names_it, done))) and not all(hidden & ids_in(e) for e in done):
                yield seqs


def events_of(reading: Reading, seqs: range) -> list[Event]:
    return [reading.log.record(seq).event for seq in seqs]


def statements(done: Iterable[Event]) -> list[Id]:
    """Returns the facts, notes, observations and context entries that these events made."""
    return [event.id for event in done if isinstance(event, _STATEMENTS)]


def is_remembered(state: State, id: Id) -> bool:
    graph = state.graph
    return bool(
        graph.edge(id) or graph.note(id) or graph.observation(id) or state.sessions.entry(id)
    )
