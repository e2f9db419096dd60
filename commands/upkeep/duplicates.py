"""Entities that may be one thing under two names. Only names that share a sketch are compared."""

from collections.abc import Iterable, Iterator
from itertools import islice

from ...projections.graph import rows
from ...projections.graph.rows import Entity
from ...projections.graph.spelling import sketches
from ...projections.state import State
from ..results import Item
from ..rows import EntityBrief, entity_brief
from .dismissals import is_dismissed, pair_key
from .likeness import Likeness, Spelled, likeness

NEIGHBOURS_COMPARED = 4
"""In alphabetical order, among the names that share a sketch."""

RECENT_COMPARED_MAX = 20


class Duplicate(Item, kw_only=True):
    key: str
    keep: EntityBrief
    drop: EntityBrief
    similarity: float
    why: str

    def remembered(self, state: State) -> bool:
        return self.keep.remembered(state) and self.drop.remembered(state)


def duplicates(state: State, entities: Iterable[Entity]) -> Iterator[Duplicate]:
    """The likeliest first."""
    blocks: dict[str, list[Entity]] = {}
    for entity in entities:
        for sketch in sketches(entity.name):
            blocks.setdefault(sketch, []).append(entity)
    spelled: dict[str, Spelled] = {}
    pairs: dict[str, tuple[Entity, Entity, Likeness]] = {}
    for sketch, block in blocks.items():
        if len(block) > 1:
            names = [spelled.get(e.id) or spelled.setdefault(e.id, Spelled.of(e)) for e in block]
            for a, b in _neighbours(names, sketch):
                if alike := likeness(a, b):
                    pairs[pair_key("consolidate", a.entity.id, b.entity.id)] = (
                        a.entity,
                        b.entity,
                        alike,
                    )
    ranked = sorted(pairs.items(), key=lambda pair: (-pair[1][2].similarity, pair[0]))
    return (_duplicate(state, *pair) for key, pair in ranked if not is_dismissed(state, key))


def _neighbours(names: list[Spelled], sketch: str) -> Iterator[tuple[Spelled, Spelled]]:
    if sketch.startswith(">"):  # names that end alike
        names.sort(key=lambda name: name.joined[::-1])
    else:
        names.sort(key=lambda name: name.joined)
    short = [name for name in names if len(name.letters) == 1] if sketch.startswith("=") else []
    for index, name in enumerate(names):
        near = names[index + 1 : index + 1 + NEIGHBOURS_COMPARED]
        yield from ((name, other) for other in (*near, *short[:1]) if other is not name)


def near_duplicates(state: State, new: Entity) -> list[Duplicate]:
    """Of one entity, from the index: quick enough for a write's reply."""
    graph, spelled = state.graph, Spelled.of(new)
    found: dict[str, Duplicate] = {}
    for sketch in sorted(sketches(new.name)):
        for row in islice(graph.rows(Entity, rows.ENTITIES_BY_SKETCH, sketch), RECENT_COMPARED_MAX):
            other = graph.entity(row.id)  # by an alias too
            if other and other.seq < new.seq and other.id not in found:  # noqa: SIM102
                if alike := likeness(spelled, Spelled.of(other, row.name)):
                    found[other.id] = _duplicate(state, other, new, alike, in_order=True)
    return sorted(found.values(), key=lambda each: -each.similarity)


def _duplicate(
    state: State, a: Entity, b: Entity, alike: Likeness, *, in_order: bool = False
) -> Duplicate:
    briefs = [entity_brief(state.graph, entity) for entity in sorted((a, b), key=lambda e: e.seq)]
    if not in_order:
        briefs.sort(key=lambda brief: (-brief.mentions, -len(brief.name)))
    key = pair_key("consolidate", a.id, b.id)
    return Duplicate(
        key=key, keep=briefs[0], drop=briefs[1], similarity=alike.similarity, why=alike.why
    )
