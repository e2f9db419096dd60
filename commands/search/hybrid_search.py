"""This module searches one dataset by words and by meaning, and keeps the hits that are related."""

from collections.abc import Iterator, Mapping
from math import log10

from ...ledger.log import Head
from ...projections.documents import Address, Kind
from ...projections.embedding.embedder import Embedding
from ...projections.fulltext.search import QUERY_WORDS_MAX, Word, stems
from . import weights
from .corpus import Corpus
from .fusion import DEPTH_MIN, Fusion, RankedHit, best, depths
from .vector_leg import QueryToken, VectorLeg

IDENTIFIER_PIECES_MIN = 3

Scores = dict[Address, float]


class HybridSearch:
    """A hybrid search puts one query to one dataset's text index and vector index.

    Make it with no lock held, since it may catch the indexes up and embed. With a `phrase`, a
    document must have every word of it.
    """

    def __init__(
        self,
        dataset: Corpus,
        head: Head,
        query: str,
        *,
        phrase: str | None = None,
        by_meaning: bool = True,
        embedded: dict[str, Embedding] | None = None,
    ) -> None:
        self._every = phrase is not None
        words = stems(phrase or query, keep_stopwords=self._every, most=QUERY_WORDS_MAX + 1)
        self.words = words[:QUERY_WORDS_MAX]
        self.cuts: list[str] = []
        """This holds a warning for each cap that has left something out."""
        if len(words) > QUERY_WORDS_MAX and not phrase:
            self.cuts.append(f"only the query's first {QUERY_WORDS_MAX} key words were searched")
        self.text = dataset.indexes.text(head)
        self.meaning = leg = VectorLeg(dataset, head, query, wanted=by_meaning, embedded=embedded)
        self.warning = (
            f"searched by text and graph only: {leg.failure}" if leg.failure else leg.refused
        )

    def warnings(self, if_pending: str) -> list[str]:
        """Say what the vector leg missed. `if_pending` is formatted with a count of texts."""
        pending = self.meaning.pending
        return [each for each in (self.warning, pending and if_pending.format(pending)) if each]

    def ranked(self, kind: Kind, seqs: range, wanted: int) -> Iterator[RankedHit]:
        """Yield the related hits, best first, and search deeper when they run out."""
        if not (wanted and self.text.holds(kind)):
            return
        full, seen, depth = self.full_coverage(seqs), set[Address](), 0
        for depth in depths(wanted):
            bm25, near, cosines = self.candidates(kind, seqs, depth)
            related = self.related(kind, seqs, {a: s / full for a, s in bm25.items()}, cosines)
            fusion = Fusion(weights.DOCUMENTS, bm25, cosines, weights.TEXT_BEST_MIN * full)
            yield from best(RankedHit.of(kind, address, fusion) for address in related - seen)
            full_legs = (leg for leg in (bm25, near) if len(leg) == depth)
            if not any(len(related & leg.keys()) > depth // 2 for leg in full_legs):
                return
            seen |= related
        self.cuts.append(f"only the best {depth:,} {kind} matches were read; add a word")

    def nearest(self, kind: Kind, seqs: range) -> list[RankedHit]:
        """Return the best hits, related or not, unless the query is nonsense."""
        if not self.text.holds(kind) or self._is_nonsense(seqs):
            return []
        bm25, _, cosines = self.candidates(kind, seqs, DEPTH_MIN)
        best_min = weights.TEXT_BEST_MIN * self.full_coverage(seqs)
        fusion = Fusion(weights.DOCUMENTS, bm25, cosines, best_min)
        near = (a for a, cosine in cosines.items() if cosine >= weights.NEAREST_COSINE_MIN)
        return [RankedHit.of(kind, address, fusion) for address in near]

    def by_words(self, kind: Kind, seqs: range, depth: int) -> Scores:
        return self.text.search(self.words, kind, seqs, depth, every=self._every)

    def candidates(self, kind: Kind, seqs: range, depth: int) -> tuple[Scores, Scores, Scores]:
        """Return the first `depth` by BM25, the first `depth` by cosine, and the cosines of all."""
        bm25, near = self.by_words(kind, seqs, depth), self.meaning.nearest(kind, seqs, depth)
        return bm25, near, near | self.meaning.cosines(kind, seqs, bm25.keys() - near.keys())

    def full_coverage(self, seqs: range) -> float:
        """Return about what BM25 gives a document that has each word of the query once."""
        return sum(self.text.rarity(word, seqs) for word in self.words) or 1.0

    def token_rarity(self, token: QueryToken, seqs: range) -> float:
        if token.word is None:
            return weights.STOP_WORD_RARITY
        return self.text.rarity(token.word, seqs) / token.pieces**0.5

    def related(
        self,
        kind: Kind,
        seqs: range,
        coverages: Mapping[Address, float],
        cosines: Mapping[Address, float],
    ) -> set[Address]:
        """Return those that have to do with the query. With no cosine, any shared word will do."""
        found = {a for a, coverage in coverages.items() if coverage and a not in cosines}
        rated = {
            a: max(0.0, c) + weights.COVERAGE * min(1.0, coverages.get(a, 0.0)) ** 2
            for a, c in cosines.items()
        }
        rows = self.meaning.vectors.shelves[kind].count(seqs) if self.meaning.vectors else 0
        needed = weights.BEST_TURN_RELATED_MIN if kind == "turn" else weights.BEST_RELATED_MIN
        needed += weights.CHANCE_MARGIN * log10(rows or 1)
        needed += weights.NAME_MARGIN * (kind == "entity")
        top = max(rated.values(), default=0.0)
        if top >= weights.NONSENSE_RELATED_MIN or (top >= needed and not self._is_nonsense(seqs)):
            floor = max(weights.ROW_RELATED_MIN, weights.ROW_SHARE_OF_BEST_MIN * top)
            found.update(address for address, rating in rated.items() if rating >= floor)
        if coverages and not found and (identifiers := self._identifiers(seqs)):
            having = self.text.search(identifiers, kind, seqs, max(DEPTH_MIN, len(coverages)))
            return having.keys() & coverages.keys()
        return found

    def _identifiers(self, seqs: range) -> list[Word]:
        """Find the query's hashes, codes and coined names. A model makes little of them, but they
        match no text by chance, however much else the query says."""
        odd = (t.word for t in self.meaning.tokens if t.pieces >= IDENTIFIER_PIECES_MIN)
        return [word for word in dict.fromkeys(odd) if word and self.text.knows(word, seqs)]

    def _is_nonsense(self, seqs: range) -> bool:
        """A query is nonsense if neither the store nor the model knows any of its words."""
        if any(self.text.knows(word, seqs) for word in self.words):
            return False
        pieces = [token.pieces for token in self.meaning.tokens if token.word]
        return bool(pieces) and min(pieces) > 1
