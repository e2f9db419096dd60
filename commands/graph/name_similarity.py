"""Whether two names may be one thing. It errs towards no: a wrong proposal costs a judgement."""

import re

from msgspec import Struct

from ...projections.graph.name_keys import bare_words, initials, name_words
from ...projections.graph.rows import Entity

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

    @classmethod
    def of(cls, entity: Entity, name: str) -> "Spelled":
        """`name` is the entity's own, or an alias."""
        words = name_words(name)
        letters = [word for word in words if not word.isdigit()]
        numbers = [word for word in words if word.isdigit()]
        return cls(entity, name, words, letters, numbers, "".join(words))


def likeness(a: Spelled, b: Spelled) -> Likeness | None:
    if a.numbers != b.numbers or not a.joined:  # eu-west-1 and eu-west-2, v1.2 and v2.1
        return None
    if a.entity.id == b.entity.id or "Date" in (a.entity.type, b.entity.type):
        return None
    if a.joined == b.joined or _reordered(a, b):
        return Likeness(1.0, "the same words")
    if why := _adds_nothing(*sorted((a, b), key=lambda name: len(name.joined))):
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
    if not short.letters:
        return None
    name, same_type = "".join(short.letters), short.entity.type == long.entity.type
    rest = "".join(long.letters[1:])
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
    return sorted(a.letters) == sorted(b.letters) and _DIRECTIONS.isdisjoint(a.letters)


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
