"""Weighs what an item shares with a prompt against what it would share by chance.

The weights were fitted on labelled prompts (docs/reference/benchmarks.md), and rounded.
"""

from collections.abc import Iterable, Mapping
from math import log

from msgspec import Struct

from ...projections.graph.name_keys import fold
from .common_words import commonness
from .items import Hint, Item
from .prompt import PART_SHARE, Passage, Prompt, information, pairs_in, stemmed_words

HINTS_MAX = 4

UNSEEN_DOCUMENTS = 10_000
"""Added to a store's size, since a word that five of fifty facts have is still a rare one."""

PAIR_BONUS = 2.5
"""For two words that stand together in both, or are joined in one identifier."""
NAME_BONUS = 2.0
"""For an entity that the prompt names in full."""
POINTED_AT_BONUS = 3.0
"""More if that entity has few facts."""
ASKED_BONUS = 3.0
"""For a word that tells nothing until it stands with a name: `who`, `uses`, `written`."""
GUIDANCE_BONUS = 2.0
"""Rules and lessons are few, and were written to apply to requests that do not name them."""
PASSAGE_COVERAGE_BONUS = 4.0
ITEM_COVERAGE_BONUS = 2.0

SCORE_MIN = 9.5
PASSAGES_MARGIN = 1.5
"""A long prompt has more chances to match, and must match better."""
ORDINARY_DOCUMENTS = 1_000
"""Likewise for a store that holds more than this: ten times the chances need ten times the odds."""

FRESH_WORDS_MIN = 2
"""What a further hint must match that no better one has."""
TIE_SHARE_MIN = 0.9


class Match(Struct, frozen=True):
    hint: Hint
    score: float
    shared: frozenset[str]
    pointed_at: bool
    """The prompt names an entity of which this is one of the few facts."""


def weight_in_store(stem: str, having: int, documents: int) -> float:
    """A word tells little if it is common either in the language or in the store."""
    return min(information(stem), log((documents + UNSEEN_DOCUMENTS) / having))


def score_needed(prompt: Prompt, documents: int) -> float:
    size = max(1.0, documents / ORDINARY_DOCUMENTS)
    return SCORE_MIN + PASSAGES_MARGIN * log(len(prompt.passages)) + log(size)


def match(item: Item, prompt: Prompt, weights: Mapping[str, float], *, pointed_at: bool) -> Match:
    """With the passage that it fits best. `weights` has the prompt's stems that the store knows."""
    texts = [stemmed_words(text) for text in (*item.names, item.wording)]
    known = {stem: weights[stem] for t in texts for word in t for stem in word if stem in weights}
    pairs = {pair for text in texts for pair in pairs_in(text)}
    joined = {w[0] for text in texts for w in text if w[1:] and commonness(w[0]) == "special"}
    whole = sum(map(information, {word[0] for text in texts for word in text}))
    named = [t for name, t in zip(item.names, texts, strict=False) if fold(name) in prompt.phrases]
    asked_by = {word[0] for word in stemmed_words(item.asked_by)}

    def fit(passage: Passage) -> Match:
        shared = _shared(passage, known)
        told = sum(shared.values())
        coverage = PASSAGE_COVERAGE_BONUS * told / max(passage.information, told, 1.0)
        coverage += ITEM_COVERAGE_BONUS * told / max(whole, told, 1.0)
        together = len(pairs & passage.pairs) + len(joined & shared.keys())
        names = sum(any(word[0] in shared for word in name) for name in named)
        asking = asked_by & passage.stems if names else set[str]()
        score = told + coverage + PAIR_BONUS * together + NAME_BONUS * names
        score += ASKED_BONUS * bool(asking - shared.keys()) + POINTED_AT_BONUS * pointed_at
        score += GUIDANCE_BONUS * (item.hint.kind != "fact")
        return Match(item.hint, score, frozenset(asking.union(shared)), pointed_at)

    return max(map(fit, prompt.passages), key=lambda each: each.score)


def _shared(passage: Passage, known: Mapping[str, float]) -> dict[str, float]:
    """An identifier counts whole or else by its parts, and never both ways."""
    shared: dict[str, float] = {}
    for (whole, *parts), share in passage.words.items():
        if whole in known:
            shared[whole] = max(shared.get(whole, 0.0), share * known[whole])
        else:
            for part in (part for part in parts if part in known):
                shared.setdefault(part, share * PART_SHARE * known[part])
    return shared


def choose(matches: Iterable[Match]) -> list[Hint]:
    """The best, those that fit the same words as well, and those that answer another part."""
    ranked = sorted(matches, key=lambda each: -each.score)
    chosen, covered = dict[str, Hint](), set[str]()
    for each in ranked:
        # Many facts may share one word, unless it names an entity that has few.
        specific = len(each.shared) > 1 or each.pointed_at
        close = each.score >= TIE_SHARE_MIN * ranked[0].score and each.shared >= ranked[0].shared
        fresh = len(each.shared - covered) >= (1 if each.pointed_at else FRESH_WORDS_MIN)
        if not chosen or fresh or (close and specific):
            chosen.setdefault(each.hint.text, each.hint)
            covered.update(each.shared)
    return list(chosen.values())
