"""This module scores the passages that a search has found, in two passes.

Words and whole-text vectors pick the candidates. A passage often answers in one sentence of
several, so the second pass matches the query token by token.
"""

from heapq import nlargest

from ...projections.documents import Address
from ..search import weights
from ..search.fusion import Fusion
from ..search.hybrid_search import HybridSearch
from .index import KIND, SEQS
from .passages import Passage

DEPTH_MIN = 32
COMPARED_MIN = 24
QUERY_TOKENS_MAX = 48


def scores_of(search: HybridSearch, wanted: int) -> dict[Address, float]:
    """Leaves out what has too little to do with the query."""
    bm25, _, cosines = search.candidates(KIND, SEQS, max(DEPTH_MIN, 2 * wanted))
    full = search.full_coverage(SEQS)
    coverages = {address: min(1.0, score / full) for address, score in bm25.items()}
    related = search.related(KIND, SEQS, coverages, cosines)
    first = Fusion(weights.DOCUMENTS, bm25, cosines, weights.TEXT_BEST_MIN * full)
    # The second pass judges better than that gate, once the query has any of the passages' words.
    has_tokens = bm25 and search.meaning.vectors and search.meaning.tokens
    embedded = sorted(cosines.keys() if has_tokens else related & cosines.keys())
    compared = nlargest(max(COMPARED_MIN, 2 * wanted), embedded, key=first.score)
    second = Fusion(weights.PASSAGES, bm25, cosines, weights.TEXT_BEST_MIN * full)
    if tokens := _token_scores(search, compared):
        scores = {a: second.score(a) + each for a, each in zip(compared, tokens, strict=True)}
    else:
        scores = {address: first.score(address) for address in compared}
    # One that has no vector yet goes by its words, on about the same scale.
    for address in related - cosines.keys():
        if coverages[address] >= weights.PASSAGE_COVERAGE_MIN:
            scores[address] = (
                weights.UNEMBEDDED_BASE + bm25[address] / max(full, *bm25.values()) / 2
            )
    best = max(scores.values(), default=0.0)
    has_all_words = any(coverages.get(a, 0.0) >= weights.PASSAGE_ALL_WORDS for a in scores)
    if tokens and best < weights.BEST_PASSAGE_MIN and not has_all_words:
        return {}
    return {a: score for a, score in scores.items() if score >= weights.PASSAGE_SHARE_MIN * best}


def prior(passage: Passage) -> float:
    if passage.kind == "commit":
        return 0.0 if passage.text else -weights.BARE_COMMIT_PENALTY
    return weights.SECTION_START * passage.opens_section


def _token_scores(search: HybridSearch, addresses: list[Address]) -> list[float]:
    """Returns nothing if the model does not show its tokens."""
    vectors, embedding = search.meaning.vectors, search.meaning.embedding
    if not (addresses and vectors and vectors.signs and embedding) or embedding.tokens is None:
        return []
    import numpy as np

    from ...projections.vectors.tokenwise import best_matches

    rarities = [search.token_rarity(token, SEQS) for token in search.meaning.tokens]
    if not (kept := nlargest(QUERY_TOKENS_MAX, range(len(rarities)), key=rarities.__getitem__)):
        return []
    slots = vectors.shelves[KIND].slots(SEQS, {*addresses})
    matches = best_matches(embedding.tokens[kept], vectors.signs, [slots[a] for a in addresses])
    rarity = np.array(rarities)[kept]
    rare = weights.RARE_TOKENS * matches @ (rarity / rarity.sum())
    return (rare + weights.PASSAGE_TOKENS * matches.mean(axis=1)).tolist()
