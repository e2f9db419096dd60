"""Estimates how likely a candidate is to bear on a prompt.

What the two share in words is weighed in nats, against what they would share by chance. A logistic
model then joins that with their nearness in meaning. Its weights were fitted on labelled prompts
(docs/reference/benchmarks.md), and rounded.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import log

from msgspec import Struct

from ...projections.fulltext.tokens import STOPWORDS
from ...projections.graph.name_keys import fold
from .candidates import Candidate
from .common_words import commonness
from .cue_matches import CueMatch, Strength
from .passages import best_passage
from .prompt import PART_SHARE, Passage, Prompt, information, pairs_in, stemmed_words

UNSEEN_DOCUMENTS = 100
"""Added to a store's size, since a word that three of five facts have may still be a rare one."""
PAIR_BONUS = 2.5
"""For two words that stand together in both, or are joined in one identifier."""
NAME_BONUS = 2.0
"""For an entity that the prompt names in full."""
ASKED_BONUS = 3.0
"""For a word that tells nothing until it stands with a name: `who`, `uses`, `written`."""
PASSAGE_COVERAGE_BONUS = 4.0
ITEM_COVERAGE_BONUS = 2.0


class Model(Struct, frozen=True, kw_only=True):
    """What each feature adds to the log odds. A lag is how far a candidate is behind the best."""

    bias: float
    words: float
    words_lag: float
    shared: float = 0.0
    """For each of the first few words that are shared."""
    cosine: float = 0.0
    cosine_lag: float = 0.0
    pointed_at: float
    guidance: float = 0.0
    """Rules and lessons were written to apply to requests that do not name them."""
    command_or_error: float


WITH_MEANING = Model(
    bias=-5.2,
    words=0.15,
    words_lag=-0.08,
    shared=0.6,
    cosine=6.5,
    cosine_lag=-2.3,
    pointed_at=0.7,
    guidance=0.4,
    command_or_error=1.2,
)
WORDS_ALONE = Model(
    bias=-4.4, words=0.4, words_lag=-0.09, pointed_at=1.1, guidance=0.5, command_or_error=1.9
)
ACROSS_LANGUAGES = Model(
    bias=-4.35, words=0, words_lag=0, cosine=10, cosine_lag=-30, pointed_at=0, command_or_error=0
)
"""No word can speak for a memory in another language, so the very nearest passes without one."""
SHARED_COUNTED_MAX = 4
WORDS_DISCOUNT = 2.5
"""A long prompt blurs its own meaning, so words that match this much better count alone."""
ASKED_MARGIN = 0.8
"""An answer to "who owns X" gains this, and then the other facts of X lose twice this."""
CROWD_MIN = 4
CROWD_MARGIN = 0.8
"""So many candidates that share the same one word and no other lose this."""
FILE_BONUS = 3.0
"""For a file that the prompt names. It is shared among the memories that cite the file."""
STATED_CUE_BONUS = 10.0

LOG_ODDS_MIN = -0.75
PASSAGES_MARGIN = 0.45
"""A long prompt has more chances to match, and must match better."""
SIZE_MARGIN = 0.4
ORDINARY_DOCUMENTS = 1_000
"""Likewise for a store that holds more than this."""


class WordMatch(Struct, frozen=True):
    score: float
    shared: frozenset[str]
    """The stems that count."""
    asked: bool
    """The prompt names one end of the fact, and asks for its relation or its other end."""


class Relevance(Struct, frozen=True):
    """All that speaks for a candidate."""

    dataset: str
    candidate: Candidate
    passage: str
    words: WordMatch
    pointed_at: bool
    """The prompt names an entity of which this is one of the few facts."""
    cue: CueMatch | None
    cosine: float | None
    margin: float
    across_languages: bool
    """It is in another language than the prompt, and the model reads both."""

    @property
    def why(self) -> str:
        words = f"it shares {', '.join(sorted(self.words.shared))}" if self.words.shared else None
        near = None if self.cosine is None else f"its nearness in meaning is {self.cosine:.2f}"
        return "; ".join(filter(None, (self.cue and self.cue.why, words, near)))


def ranked(found: Sequence[Relevance]) -> list[tuple[float, Relevance]]:
    """The best first, each with how far its log odds lie above those that a hint needs."""
    best_words = max((each.words.score for each in found), default=0.0)
    best_cosine = max((each.cosine or 0.0 for each in found), default=0.0)
    answered = {stem for each in found if each.words.asked for stem in each.words.shared}
    sharing = Counter(each.words.shared for each in found if len(each.words.shared) == 1)
    citing = Counter(each.cue.trigger for each in found if each.cue)

    def log_odds(each: Relevance, model: Model) -> float:
        words, cosine, cue = each.words, each.cosine or 0.0, each.cue
        total = model.bias + model.words * words.score + model.cosine * cosine
        total += model.words_lag * (best_words - words.score) + model.cosine_lag * (
            best_cosine - cosine
        )
        total += model.shared * min(len(words.shared), SHARED_COUNTED_MAX)
        total += model.pointed_at * each.pointed_at
        total += model.guidance * (each.candidate.kind in ("rule", "lesson"))
        if cue is None:
            return total
        if cue.strength is Strength.STATED:
            return total + STATED_CUE_BONUS
        of_file = cue.trigger.kind == "file"
        return total + (FILE_BONUS / citing[cue.trigger] if of_file else model.command_or_error)

    def surplus(each: Relevance) -> float:
        odds = log_odds(each, WORDS_ALONE)
        if each.cosine is not None:
            odds = max(odds - WORDS_DISCOUNT, log_odds(each, WITH_MEANING))
            if each.across_languages:
                odds = max(odds, log_odds(each, ACROSS_LANGUAGES))
        if each.words.asked:
            odds += ASKED_MARGIN
        elif answered and each.words.shared <= answered:
            odds -= 2 * ASKED_MARGIN
        odds -= CROWD_MARGIN * (sharing[each.words.shared] >= CROWD_MIN)
        return odds - each.margin - LOG_ODDS_MIN

    return sorted(((surplus(each), each) for each in found), key=lambda pair: -pair[0])


def weight_in_store(stem: str, having: int, documents: int) -> float:
    """A word tells little if it is common either in the language or in the store."""
    size = documents + UNSEEN_DOCUMENTS
    return information(stem) * max(0.0, log(size / max(having, 1)) / log(size))


def margin_for(prompt: Prompt, documents: int) -> float:
    size = max(1.0, documents / ORDINARY_DOCUMENTS)
    return PASSAGES_MARGIN * log(len(prompt.passages)) + SIZE_MARGIN * log(size)


def passage_for(text: str, weights: Mapping[str, float]) -> str:
    def weigh(sentence: str) -> dict[str, float]:
        stems = (stem for word in stemmed_words(sentence) for stem in word)
        return {stem: weights[stem] for stem in stems if stem in weights}

    return best_passage(text, weigh)


def word_match(
    found: Candidate, wording: str, prompt: Prompt, weights: Mapping[str, float]
) -> WordMatch:
    """With the prompt's best passage. `weights` has the prompt's stems that the store knows."""
    texts = [stemmed_words(text) for text in (*found.names, wording)]
    known = {stem: weights[stem] for t in texts for word in t for stem in word if stem in weights}
    pairs = {pair for text in texts for pair in pairs_in(text)}
    joined = {w[0] for text in texts for w in text if w[1:] and commonness(w[0]) == "special"}
    whole = sum(map(information, {word[0] for text in texts for word in text}))
    named = [t for name, t in zip(found.names, texts, strict=False) if fold(name) in prompt.phrases]
    relation = " ".join(word for word in found.relation.split() if word not in STOPWORDS)
    asked_by = {word[0] for word in stemmed_words(f"{relation} {found.question}")}

    def fit(passage: Passage) -> WordMatch:
        shared = _shared(passage, known)
        told = sum(shared.values())
        coverage = PASSAGE_COVERAGE_BONUS * told / max(passage.information, told, 1.0)
        coverage += ITEM_COVERAGE_BONUS * told / max(whole, told, 1.0)
        together = len(pairs & passage.pairs) + len(joined & shared.keys())
        names = sum(any(word[0] in shared for word in name) for name in named)
        asking = asked_by & passage.stems if names else set[str]()
        score = told + coverage + PAIR_BONUS * together + NAME_BONUS * names
        score += ASKED_BONUS * bool(asking - shared.keys())
        return WordMatch(score, frozenset(asking.union(shared)), bool(asking))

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
