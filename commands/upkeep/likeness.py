"""Whether two names may be one thing. It errs towards no: a wrong proposal costs a judgement."""

from msgspec import Struct

from ...projections.graph.rows import Entity
from ...projections.graph.spelling import initials, name_words

SIMILARITY_MIN = 0.84
_TYPO_CHARS_MIN = 5
_ACRONYM_CHARS_MIN = 3


class Likeness(Struct, frozen=True):
    similarity: float
    why: str


class Spelled(Struct, frozen=True):
    """An entity's name, taken apart once for many comparisons."""

    entity: Entity
    letters: list[str]
    numbers: list[str]
    joined: str

    @classmethod
    def of(cls, entity: Entity, name: str | None = None) -> "Spelled":
        words = name_words(name or entity.name)
        letters = [word for word in words if not word.isdigit()]
        return cls(entity, letters, [word for word in words if word.isdigit()], "".join(words))


def likeness(a: Spelled, b: Spelled) -> Likeness | None:
    if a.numbers != b.numbers or not a.joined:  # eu-west-1 and eu-west-2, v1.2 and v2.1
        return None
    if a.joined == b.joined or sorted(a.letters) == sorted(b.letters):
        return Likeness(1.0, "the same words")
    if a.entity.type != b.entity.type or a.entity.type == "Date":
        return None
    if _abbreviates(a, b) or _abbreviates(b, a):
        return Likeness(0.9, "one is the other's initials")
    from rapidfuzz import fuzz

    similarity = round(fuzz.ratio(a.joined, b.joined) / 100, 3)
    if similarity >= SIMILARITY_MIN and _slip(a, b):
        return Likeness(similarity, "nearly the same spelling")
    return None


def _abbreviates(short: Spelled, long: Spelled) -> bool:
    if (
        len(short.letters) != 1
        or len(long.letters) < 2
        or short.letters[0] != initials(long.letters)
    ):
        return False
    return len(short.letters[0]) >= _ACRONYM_CHARS_MIN or short.entity.name.isupper()


def _slip(a: Spelled, b: Spelled) -> bool:
    """Whether they differ by a typo or an ending, and not by a word: east and west, a and b."""
    from rapidfuzz.distance import OSA

    ours, theirs = (
        "".join(w for w in x.letters if w not in y.letters) for x, y in ((a, b), (b, a))
    )
    short, long = sorted((ours, theirs), key=len)
    if any(mark in short + long for mark in "+#"):
        return False
    if len(short) >= _TYPO_CHARS_MIN - 1 and long.startswith(short):
        return True
    return len(long) >= _TYPO_CHARS_MIN and OSA.distance(short, long) <= 1
