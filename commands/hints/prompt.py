"""A prompt, read once for all the datasets that it is put to."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from ...projections.fulltext.schema import analyzer
from ...projections.fulltext.search import Word
from ...projections.fulltext.tokens import query_words
from ...projections.graph.name_keys import fold
from .common_words import Commonness, commonness

TYPED_CHARS_MAX = 3_000
PASTED_CHARS_MAX = 1_000
PASSAGE_WORDS = 40
NAME_WORDS_MAX = 3

INFORMATION: dict[Commonness, float] = {
    "filler": 0.0,
    "everyday": 3.0,
    "familiar": 4.5,
    "special": 8.5,
}
"""In nats: a word with 8.5 would turn up by chance in one text of 5,000."""
PASTED_SHARE = 0.7
"""Nobody chose the words of a log or a listing."""
PART_SHARE = 0.5
"""For `retry` in `RetryScheduler`."""

Pair = tuple[str, str]

_NAME_WORD = re.compile(r"""[^\s"'`,;:!?()\[\]{}<>*“”‘’]+""")


class Passage(Struct, frozen=True):
    """A stretch of the prompt. Words that lie further apart are not about one thing."""

    words: dict[Word, float]
    """Each with the share of its information that counts."""
    pairs: set[Pair]
    information: float
    stems: set[str]
    """Filler too."""


class Prompt:
    def __init__(self, text: str) -> None:
        pieces = text.split("```")
        typed = _ends("\n".join(pieces[::2]), TYPED_CHARS_MAX)
        pasted = _ends("\n".join(pieces[1::2]), PASTED_CHARS_MAX)
        self.typed, self.text = typed, f"{typed}\n{pasted}"
        words = [(word, 1.0) for word in stemmed_words(typed)]
        words += [(word, PASTED_SHARE) for word in stemmed_words(pasted)]
        step = PASSAGE_WORDS // 2
        starts = range(0, max(1, len(words) - step), step)
        self.passages = [_passage(words[start : start + PASSAGE_WORDS]) for start in starts]
        self.phrases = dict.fromkeys(_phrases(typed))
        """Each run of a few typed words, folded like a name. The longest come first."""
        self.weights: dict[str, float] = {}
        """What each stem tells, going by the language alone."""
        for word, share in words:
            for place, stem in enumerate(word):
                weight = information(stem) * share * (PART_SHARE if place else 1.0)
                if weight > self.weights.get(stem, 0.0):
                    self.weights[stem] = weight

    def means(self, name: str) -> bool:
        """Whether these words stand for the entity: `Redis` and `the cache`, but not `Go`."""
        stems = [stem for whole, *parts in stemmed_words(name) for stem in parts or [whole]]
        definite = any(f"{word} {fold(name)}" in self.phrases for word in ("the", "our"))
        return definite or len(stems) > 1 or "special" in map(commonness, stems)


def information(stem: str) -> float:
    return INFORMATION[commonness(stem)]


def stemmed_words(text: str) -> list[Word]:
    stems = analyzer().analyze
    return list(filter(None, (tuple(stems(" ".join(forms))) for forms in query_words(text))))


def pairs_in(words: Sequence[Word]) -> set[Pair]:
    """Words that stand side by side, in either order, with filler left out."""
    telling = (word[0] for word in words if information(word[0]))
    return {(min(pair), max(pair)) for pair in pairwise(telling) if pair[0] != pair[1]}


def _passage(words: list[tuple[Word, float]]) -> Passage:
    telling = {word: share for word, share in reversed(words) if information(word[0])}
    total = sum(share * information(word[0]) for word, share in telling.items())
    every = [word for word, _ in words]
    return Passage(telling, pairs_in(every), total, {word[0] for word in every})


def _phrases(text: str) -> Iterator[str]:
    words = [word.rstrip(".") for word in _NAME_WORD.findall(fold(text))]
    for count in range(NAME_WORDS_MAX, 0, -1):
        yield from (" ".join(words[at : at + count]) for at in range(len(words) - count + 1))


def _ends(text: str, chars_max: int) -> str:
    """The request stands before or after a long paste, as does the error in a long log."""
    half = chars_max // 2
    kept = text if len(text) <= chars_max else f"{text[:half]}\n{text[-half:]}"
    return kept.encode(errors="replace").decode()  # JSON can hold half a surrogate pair
