"""A prompt, read once for all the datasets that it is put to."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ...projections.fulltext.schema import analyzer
from ...projections.fulltext.tokens import query_words
from .everyday import Commonness, commonness

TYPED_CHARS_MAX = 2_000
PASTED_CHARS_MAX = 1_500
NAME_WORDS_MAX = 4

INFORMATION: dict[Commonness, float] = {"filler": 0.0, "everyday": 3.0, "special": 7.0}
"""In nats: a word with 7 would turn up by chance in one text of a thousand."""
PASTED_SHARE = 0.7
"""Nobody chose the words of a log or a listing."""
PART_SHARE = 0.5
"""For `retry` in `RetryScheduler`."""

_PUNCTUATION = "\"'`.,;:!?()[]{}<>*“”‘’"


class Prompt:
    def __init__(self, text: str) -> None:
        pieces = text.split("```")
        typed = _ends("\n".join(pieces[::2]), TYPED_CHARS_MAX)
        pasted = _ends("\n".join(pieces[1::2]), PASTED_CHARS_MAX)
        self._typed = typed
        self.weights: dict[str, float] = {}
        """What each stem tells, going by the language alone. Typed words come first."""
        self.pairs: set[tuple[str, str]] = set()
        for part, share in ((typed, 1.0), (pasted, PASTED_SHARE)):
            words = stemmed_words(part)
            self.pairs |= pairs_in(words)
            for whole, *parts in words:
                self._weigh(whole, share)
                for each in parts:
                    self._weigh(each, share * PART_SHARE)

    def _weigh(self, stem: str, share: float) -> None:
        if (weight := share * INFORMATION[commonness(stem)]) > self.weights.get(stem, 0.0):
            self.weights[stem] = weight

    def phrases(self) -> Iterator[str]:
        """Each run of a few words, which may be an entity's name. The longest come first."""
        words = [word.strip(_PUNCTUATION).removesuffix("'s") for word in self._typed.split()]
        for count in range(NAME_WORDS_MAX, 0, -1):
            for start in range(len(words) - count + 1):
                yield " ".join(words[start : start + count])


def stemmed_words(text: str) -> list[list[str]]:
    """Each word's stem, then those of its parts."""
    stem = analyzer().analyze
    return list(filter(None, (stem(" ".join(forms)) for forms in query_words(text))))


def pairs_in(words: list[list[str]]) -> set[tuple[str, str]]:
    """Stems that stand side by side, in either order, with filler left out."""
    stems = (stem for whole, *parts in words for stem in parts or [whole])
    telling = (stem for stem in stems if commonness(stem) != "filler")
    return {(min(pair), max(pair)) for pair in pairwise(telling) if pair[0] != pair[1]}


def _ends(text: str, chars_max: int) -> str:
    """The request stands before or after a long paste, as does the error in a long log."""
    half = chars_max // 2
    kept = text if len(text) <= chars_max else f"{text[:half]}\n{text[-half:]}"
    return re.sub("[\ud800-\udfff]", " ", kept)
