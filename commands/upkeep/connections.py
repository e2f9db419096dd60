"""Entities that notes mention together, with no fact between them."""

from collections.abc import Container, Iterator
from itertools import combinations

from ...ledger.events import Id
from ...projections.graph.rows import Note
from ...projections.state import State
from ..narration import excerpt
from ..results import Item
from ..rows import EntityBrief, entity_brief
from .dismissals import is_dismissed, pair_key

NOTE_ENTITIES_MAX = 30
"""A note that lists more says little about any two of them."""

_CONTEXTS_SHOWN = 3


class Connection(Item, kw_only=True):
    key: str
    a: EntityBrief
    b: EntityBrief
    shared_chunks: int
    context: list[str]
    note_ids: list[str]

    def remembered(self, state: State) -> bool:
        notes_kept = all(map(state.graph.note, self.note_ids))
        return notes_kept and self.a.remembered(state) and self.b.remembered(state)


def connections(
    state: State, joined: Container[tuple[Id, Id]], shared_min: int
) -> Iterator[Connection]:
    """The most shared first. `joined` holds the pairs that have a fact, lower id first."""
    graph = state.graph
    shared: dict[tuple[Id, Id], list[Id]] = {}
    for note in graph.notes():
        entities = sorted({entity.id for entity in map(graph.entity, note.entities) if entity})
        for pair in combinations(entities if len(entities) <= NOTE_ENTITIES_MAX else (), 2):
            if pair not in joined:
                shared.setdefault(pair, []).append(note.id)
    often = (each for each in shared.items() if len(each[1]) >= shared_min)
    for pair, ids in sorted(often, key=lambda each: (-len(each[1]), each[0])):
        key, (a, b) = pair_key("cross_connect", *pair), map(graph.entity, pair)
        if a and b and not is_dismissed(state, key):
            notes = [note for id in ids[:_CONTEXTS_SHOWN] if (note := graph.row(id, Note))]
            yield Connection(
                key=key,
                a=entity_brief(graph, a),
                b=entity_brief(graph, b),
                shared_chunks=len(ids),
                context=[excerpt(note.summary or note.text, 300) for note in notes],
                note_ids=[note.id for note in notes],
            )
