"""This module finds entities that may be one thing under two names.

Only names that share a sketch are compared. It errs towards no, as a proposal costs a judgement.
"""

import re
from collections.abc import Iterator
from itertools import islice, product

from msgspec import Struct

from ...ledger.events import ERASED, Id
from ...projections.graph import rows
from ...projections.graph.name_keys import bare_words, initials, name_words, sketches_of
from ...projections.graph.rows import Entity
from ...projections.state import State
from ..runtime.results import Item
from .dismissals import is_dismissed, pair_key
from .rows import EntityBrief, entity_brief

NEIGHBOURS_COMPARED = 4
"""In alphabetical order, among the names that share a sketch."""

EXPANSIONS_MAX = 5
"""Initials that fit more names than this point to none of them."""

RECENT_COMPARED_MAX = 20

SIMILARITY_MIN = 0.84
_TYPO_CHARS_MIN = 5
_ENDING_CHARS_MAX = 2
_SINGULAR_CHARS_MIN = 3
_ACRONYM_CHARS_MIN = 3
_DIRECTIONS = frozenset(("to", "from", "into", "over", "before", "after"))
_SECURE_PROTOCOLS = frozenset(("https", "ftps", "ldaps", "imaps", "smtps", "amqps", "mqtts"))
"""Not plurals."""
_QUALIFIERS = """
old new legacy next mock fake stub test dev staging prod production canary beta internal external
public private admin local remote async sync non un anti pre post sub base default primary backup
read write eu us
"""
_QUALIFIER = frozenset(_QUALIFIERS.split())
_NAMESPACED = re.compile(r"@?[^\W_]+[-_/.]\S+")
_NEVER_PART_OF_A_NAME = frozenset(("the", "component"))


class Likeness(Struct, frozen=True):
    similarity: float
    why: str
    padded: bool = False
    """Whether the longer name only adds words that say nothing."""


class Spelled(Struct, frozen=True):
    """An entity's name, taken apart once for many comparisons."""

    entity: Entity
    name: str
    words: list[str]
    letters: list[str]
    numbers: list[str]
    joined: str
    lettering: str
    """Like `joined`, without the numbers."""

    @classmethod
    def of(cls, entity: Entity, name: str) -> "Spelled":
        """`name` is the entity's own, or an alias."""
        words = name_words(name)
        letters = [word for word in words if not word.isdigit()]
        numbers = [word for word in words if word.isdigit()]
        return cls(entity, name, words, letters, numbers, "".join(words), "".join(letters))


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


def likeness(a: Spelled, b: Spelled) -> Likeness | None:
    if a.numbers != b.numbers or not a.joined:  # eu-west-1 and eu-west-2, v1.2 and v2.1
        return None
    if a.entity.id == b.entity.id or "Date" in (a.entity.type, b.entity.type):
        return None
    if a.joined == b.joined or _reordered(a, b):
        return Likeness(1.0, "the same words")
    if why := _adds_nothing(*((a, b) if len(a.joined) <= len(b.joined) else (b, a))):
        return Likeness(0.85, why, padded=True)
    if a.entity.type != b.entity.type:
        return None
    if _abbreviates(a, b) or _abbreviates(b, a):
        return Likeness(0.9, "one is the other's initials")
    ours = "".join([word for word in a.letters if word not in b.letters])
    theirs = "".join([word for word in b.letters if word not in a.letters])
    # What is left is where they differ. A slip is seldom in the first letter: sync and async.
    if not ours or ours[:1] != theirs[:1]:
        return None
    short, long = sorted((ours, theirs), key=len)
    if long in _SECURE_PROTOCOLS:
        return None
    if len(short) >= _SINGULAR_CHARS_MIN and long in _plurals(short):
        return Likeness(0.95, "singular and plural")
    if _slip(short, long) and (similarity := _similarity(a, b)) >= SIMILARITY_MIN:
        return Likeness(similarity, "nearly the same spelling")
    return None


def _adds_nothing(short: Spelled, long: Spelled) -> str | None:
    """Why the words that only the longer name has may not make it another thing."""
    if not (name := short.lettering) or name not in long.lettering:
        return None
    rest, same_type = "".join(long.letters[1:]), short.entity.type == long.entity.type
    if name == "".join(bare_words(long.letters)) or (long.letters[:1], rest) == (["the"], name):
        # A user is not the user service, but the parser is the parser component.
        added = set(long.letters) - set(short.letters)
        if added <= _NEVER_PART_OF_A_NAME or same_type:
            return "one only adds a generic word"
    if same_type and long.letters[2:] and name == rest:
        prefixed = _NAMESPACED.fullmatch(long.name) and long.letters[0] not in _QUALIFIER
        return "one only adds a prefix" if prefixed else None
    return None


def _reordered(a: Spelled, b: Spelled) -> bool:
    """`csv to json` is not `json to csv`."""
    is_as_long = len(a.lettering) == len(b.lettering)
    return (
        is_as_long and sorted(a.letters) == sorted(b.letters) and _DIRECTIONS.isdisjoint(a.letters)
    )


def _abbreviates(short: Spelled, long: Spelled) -> bool:
    if len(short.letters) != 1 or len(long.letters) < 2:
        return False
    plausible = len(short.letters[0]) >= _ACRONYM_CHARS_MIN or short.entity.name.isupper()
    return plausible and short.letters[0] == initials(long.letters)


def _plurals(word: str) -> tuple[str, ...]:
    if word.endswith(("s", "x", "sh", "ch")):
        return (f"{word}es",)
    return f"{word}s", f"{word.removesuffix('y')}ies"


def _slip(short: str, long: str) -> bool:
    """Whether they are a typo or an ending apart, and not two words: east and west, a and b."""
    if len(long) < _TYPO_CHARS_MIN or long[-1] in "+#*":
        return False
    if long.startswith(short):
        return len(long) - len(short) <= _ENDING_CHARS_MAX
    if short[:-1] == long[:-1]:  # authn and authz, Maria and Mario
        return False
    from rapidfuzz.distance import OSA

    return OSA.distance(short, long) <= 1


def _similarity(a: Spelled, b: Spelled) -> float:
    from rapidfuzz import fuzz

    return round(fuzz.ratio(a.joined, b.joined) / 100, 3)
