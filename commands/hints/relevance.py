"""Weighs what an item shares with a prompt against what it would share by chance.

The weights were fitted on labelled prompts (docs/benchmarks.md), and rounded.
"""

from collections.abc import Iterable, Mapping
from math import log

from msgspec import Struct

from .everyday import commonness
from .items import Hint, Item
from .prompt import INFORMATION, Prompt, pairs_in, stemmed_words

HINTS_MAX = 4

PAIR_BONUS = 2.0
"""For two words that stand together in both."""
NAME_BONUS = 2.0
"""For an entity that the prompt names in full."""
PROMPT_COVERAGE_BONUS = 4.0
ITEM_COVERAGE_BONUS = 4.0
GUIDANCE_BONUS = 2.0
"""Rules and lessons are few, and were written to apply to requests that do not name them."""

SCORE_MIN = 10.5
PROMPT_MARGIN = 2.0
ORDINARY_PROMPT_NATS = 50.0
"""A prompt that says more than this has more chances to match, and must match better."""
STORE_MARGIN = 0.7
ORDINARY_DOCUMENTS = 1_000
"""Likewise for a store that holds more than this."""
SHARE_OF_BEST_MIN = 0.6
ECHO_SHARE_MIN = 0.8
"""For an item that matches no word that the better ones do not."""


class Match(Struct, frozen=True):
    hint: Hint
    score: float
    shared: frozenset[str]


def weight_in_store(weight: float, having: int, documents: int) -> float:
    """A word tells little if it is common either in the language or in the store."""
    return min(weight, log((documents + ORDINARY_DOCUMENTS) / having))


def score_needed(prompt: Prompt, documents: int) -> float:
    length = max(1.0, sum(prompt.weights.values()) / ORDINARY_PROMPT_NATS)
    size = max(1.0, documents / ORDINARY_DOCUMENTS)
    return SCORE_MIN + PROMPT_MARGIN * log(length) + STORE_MARGIN * log(size)


def match(item: Item, prompt: Prompt, weights: Mapping[str, float]) -> Match:
    """`weights` has each of the prompt's stems that the store knows."""
    names = [stemmed_words(name) for name in item.names]
    texts = [*names, stemmed_words(item.wording)]
    stems = {stem for text in texts for word in text for stem in word}
    shared = frozenset(stems & weights.keys())
    pairs = {pair for text in texts for pair in pairs_in(text)} & prompt.pairs
    named = sum(_is_named(name, prompt) for name in names)
    told = sum(prompt.weights[stem] for stem in shared)
    score = (
        sum(weights[stem] for stem in shared)
        + PAIR_BONUS * len(pairs)
        + NAME_BONUS * named
        + GUIDANCE_BONUS * (item.hint.kind != "fact")
        + PROMPT_COVERAGE_BONUS * told / (sum(prompt.weights.values()) or 1.0)
        + ITEM_COVERAGE_BONUS * told / (sum(INFORMATION[commonness(s)] for s in stems) or 1.0)
    )
    return Match(item.hint, score, shared)


def _is_named(name: list[list[str]], prompt: Prompt) -> bool:
    stems = [word[0] for word in name if commonness(word[0]) != "filler"]
    if len(stems) == 1:
        return stems[0] in prompt.weights and commonness(stems[0]) == "special"
    return bool(stems) and pairs_in(name) <= prompt.pairs


def choose(matches: Iterable[Match]) -> list[Hint]:
    """The best, and those that come close to it or answer another part of the prompt."""
    ranked = sorted(matches, key=lambda each: -each.score)
    chosen, covered = dict[str, Hint](), set[str]()
    for each in ranked:
        fresh = any(commonness(stem) == "special" for stem in each.shared - covered)
        if each.score >= ranked[0].score * (SHARE_OF_BEST_MIN if fresh else ECHO_SHARE_MIN):
            chosen.setdefault(each.hint.text, each.hint)
            covered |= each.shared
    return list(chosen.values())[:HINTS_MAX]
