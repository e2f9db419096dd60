"""Entities that may be one thing under two names. Only names that share a sketch are compared."""

from collections.abc import Iterator
from itertools import islice, product

from ...ledger.events import ERASED, Id
from ...projections.graph import rows
from ...projections.graph.name_keys import sketches_of
from ...projections.graph.rows import Entity
from ...projections.state import State
from ..runtime.results import Item
from .dismissals import is_dismissed, pair_key
from .name_similarity import Likeness, Spelled, likeness
from .rows import EntityBrief, entity_brief

NEIGHBOURS_COMPARED = 4
"""In alphabetical order, among the names that share a sketch."""

EXPANSIONS_MAX = 5
"""Initials that fit more names than this point to none of them."""

RECENT_COMPARED_MAX = 20


class Duplicate(Item, kw_only=True):
    key: str
    keep: EntityBrief
    drop: EntityBrief
    similarity: float
    why: str

    def remembered(self, state: State) -> bool:
        return self.keep.remembered(state) and self.drop.remembered(state)


def duplicates(state: State) -> Iterator[Duplicate]:
    """The likeliest first. The one to keep has more mentions, or else the fuller name."""
    blocks: dict[str, list[Spelled]] = {}
    for row in state.graph.rows(Entity, rows.ALL_ENTITIES):  # aliases too
        if row.name != ERASED and (entity := state.graph.entity(row.id)):
            name = Spelled.of(entity, row.name)
            for sketch in sketches_of(name.words):
                blocks.setdefault(sketch, []).append(name)
    found = [
        (pair_key("consolidate", a.entity.id, b.entity.id), a.entity, b.entity, alike)
        for sketch, block in blocks.items()
        if len(block) > 1
        for a, b in _worth_comparing(block, sketch)
        if (alike := likeness(a, b))
    ]
    groups: dict[Id, set[Id]] = {}
    for key, a, b, alike in sorted(found, key=lambda each: (-each[3].similarity, each[0])):
        # Three spellings take two merges, so the third pair is left out.
        if b.id not in groups.get(a.id, ()) and not is_dismissed(state, key):
            group = groups.get(a.id, {a.id}) | groups.get(b.id, {b.id})
            groups |= dict.fromkeys(group, group)
            briefs = [entity_brief(state.graph, e) for e in sorted((a, b), key=lambda e: e.seq)]
            briefs.sort(key=lambda brief: len(brief.name), reverse=not alike.padded)
            keep, drop = sorted(briefs, key=lambda brief: -brief.mentions)
            yield _duplicate(keep, drop, alike)


def _worth_comparing(block: list[Spelled], sketch: str) -> Iterator[tuple[Spelled, Spelled]]:
    if sketch.startswith("."):
        short = [name for name in block if len(name.letters) == 1]
        long = [name for name in block if len(name.letters) > 1]
        if len(long) <= EXPANSIONS_MAX:
            yield from product(short, long)
        return
    step = -1 if sketch.startswith(">") else 1  # names that end alike are read backwards
    block.sort(key=lambda name: name.joined[::step])
    for distance in range(1, NEIGHBOURS_COMPARED + 1):
        yield from zip(block, block[distance:], strict=False)


def near_duplicates(state: State, new: Entity) -> list[Duplicate]:
    """Of one entity, from the index: quick enough for a write's reply."""
    graph, spelled = state.graph, Spelled.of(new, new.name)
    found: dict[str, Duplicate] = {}
    for sketch in sorted(sketches_of(spelled.words)):
        earlier = graph.links(rows.ENTITIES_BY_SKETCH, sketch, until=new.seq)
        sharing = (graph.row(id, Entity) for _, id in earlier if id != new.id)
        recent = list(filter(None, islice(sharing, RECENT_COMPARED_MAX)))
        if sketch.startswith(".") and len(recent) > EXPANSIONS_MAX:
            continue
        for row in recent:
            known = graph.entity(row.id)  # by an alias too
            if known and (alike := likeness(spelled, Spelled.of(known, row.name))):
                briefs = entity_brief(graph, known), entity_brief(graph, new)
                found.setdefault(known.id, _duplicate(*briefs, alike))
    return sorted(found.values(), key=lambda each: -each.similarity)


def _duplicate(keep: EntityBrief, drop: EntityBrief, alike: Likeness) -> Duplicate:
    key = pair_key("consolidate", keep.id, drop.id)
    return Duplicate(key=key, keep=keep, drop=drop, similarity=alike.similarity, why=alike.why)
