"""Picks the passage of a long text that matters, so that a hint need not give its head."""

import re
from collections.abc import Callable, Mapping
from textwrap import wrap

PASSAGE_CHARS_MAX = 400
STARTS_TRIED_MAX = 400

Weigh = Callable[[str], Mapping[str, float]]
"""Gives the telling words that a sentence has, each with its weight."""

_SENTENCE_END = r"(?<=[.!?])\s+(?=[^a-z])|(?<=[。！？])|\n\s*(?=[-*\d#\n])"


def best_passage(text: str, weigh: Weigh) -> str:
    """Whole sentences on one line, starting with the first of those that weigh most together."""
    if len(line := " ".join(text.split())) <= PASSAGE_CHARS_MAX:
        return line
    sentences = sentences_of(text)
    weights = [*map(weigh, sentences)]

    def end_of(start: int) -> int:
        end, size = start + 1, len(sentences[start])
        while (
            end < len(sentences) and (size := size + 1 + len(sentences[end])) <= PASSAGE_CHARS_MAX
        ):
            end += 1
        return end

    def worth(start: int) -> float:
        return sum(
            {k: v for each in weights[start : end_of(start)] for k, v in each.items()}.values()
        )

    starts = [n for n, each in enumerate(weights) if each][:STARTS_TRIED_MAX]
    start = max(starts, key=worth, default=0)
    end = end_of(start)
    return "… " * (start > 0) + " ".join(sentences[start:end]) + " …" * (end < len(sentences))


def sentences_of(text: str) -> list[str]:
    parts = (" ".join(part.split()) for part in re.split(_SENTENCE_END, text))
    return [piece for part in parts if part for piece in _pieces(part)]


def _pieces(sentence: str) -> list[str]:
    return wrap(sentence, PASSAGE_CHARS_MAX) if len(sentence) > PASSAGE_CHARS_MAX else [sentence]
