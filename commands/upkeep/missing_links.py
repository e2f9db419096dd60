"""A missing link is a pair of entities that notes mention together, with no fact between them."""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import combinations

from ...ledger.events import Id
from ...projections.graph.name_keys import name_words, stem
from ...projections.graph.rows import Entity, Note
from ...projections.state import State
from ..graph.dismissals import is_dismissed, pair_key
from ..graph.rows import EntityBrief, entity_brief
from ..runtime.results import Item, excerpt

NOTE_ENTITIES_MAX = 30
"""A note that lists more says little about any two of them."""

_CONTEXTS_SHOWN = 3


class MissingLink(Item, kw_only=True):
    key: str
    a: EntityBrief
    b: EntityBrief
    shared_chunks: int
    context: list[str]
    note_ids: list[str]

    def remembered(self, state: State) -> bool:
        notes_kept = all(map(state.graph.note, self.note_ids))
        return notes_kept and self.a.remembered(state) and self.b.remembered(state)


def missing_links(
    state: State, joined: Container[tuple[Id, Id]], *, likely_only: bool
) -> Iterator[MissingLink]:
    """The most shared first. `joined` holds the pairs that have a fact, lower id first.

    A link is likely if two notes are about the pair alone, or name both in one sentence.
    """
    graph = state.graph
    shared: dict[tuple[Id, Id], list[Id]] = {}
    for note in graph.notes():
        about = map(graph.entity, graph.entities_of(note))
        entities = {entity.id: entity for entity in about if entity}
        if not 1 < len(entities) <= NOTE_ENTITIES_MAX:
            continue
        by_sentence = likely_only and len(entities) > 2
        groups = _named_by_sentence(note, entities.values()) if by_sentence else [entities]
        for pair in {pair for group in groups for pair in combinations(sorted(group), 2)}:
            if pair not in joined:
                shared.setdefault(pair, []).append(note.id)
    often = (each for each in shared.items() if len(each[1]) > 1 or not likely_only)
    for pair, ids in sorted(often, key=lambda each: (-len(each[1]), each[0])):
        key, (a, b) = pair_key("cross_connect", *pair), map(graph.entity, pair)
        if a and b and not is_dismissed(state, key):
            notes = [note for id in ids[:_CONTEXTS_SHOWN] if (note := graph.row(id, Note))]
            yield MissingLink(
                key=key,
                a=entity_brief(graph, a),
                b=entity_brief(graph, b),
                shared_chunks=len(ids),
                context=[excerpt(note.summary or note.text, 300) for note in notes],
                note_ids=[note.id for note in notes],
            )


def _named_by_sentence(note: Note, entities: Iterable[Entity]) -> Iterator[list[Id]]:
    names = {entity.id: set(map(stem, name_words(entity.name))) for entity in entities}
    for sentence in re.split(r"[.!?;]\s|\n", note.text):
        words = set(map(stem, name_words(sentence)))
        yield [id for id, name in names.items() if name and name <= words]
