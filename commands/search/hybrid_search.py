"""The text and vector legs for one dataset, fused by score.

Rank fusion throws away how much better the first hit is than the second. So BM25 is divided by
its best value, cosines are left as they are, and the two are added.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from itertools import islice
from math import log10
from typing import TYPE_CHECKING

from msgspec import Struct

from ...ledger.errors import ModelUnavailable
from ...ledger.log import Head
from ...projections.documents import Address, Kind
from ...projections.embedding.embedder import Embedding, Floats
from ...projections.embedding.models import NO_MODEL
from ...projections.fulltext.search import QUERY_WORDS_MAX, Word, stems
from ...projections.fulltext.tokens import STOPWORDS
from ..runtime.workspace import Dataset
from .hits import Hit, best

if TYPE_CHECKING:
    from ...projections.vectors.search import VectorSearch

TEXT_WEIGHT = 0.3
VECTOR_WEIGHT = 0.9
TEXT_BEST_MIN = 0.5
"""The best BM25 counts as at least this coverage, so that a stray word does not get full marks."""

# Relatedness is cosine + COVERAGE_WEIGHT * coverage², where coverage is the share of the query's
# words that a row has, each weighed by its rarity. A list is empty unless its best row is clearly
# related; the rest of it may be less so.
COVERAGE_WEIGHT = 1.0
BEST_RELATED_MIN = 0.22
CHANCE_MARGIN = 0.028
"""More for each tenfold of rows: among many, one is a little like the query by chance."""
NAME_MARGIN = 0.1
"""More for entities: a short name is a little like many things."""
ROW_RELATED_MIN = 0.15
ROW_SHARE_OF_BEST_MIN = 0.3
NONSENSE_RELATED_MIN = 0.6
"""A model splits gibberish into fragments, and finds those in any name."""

IDENTIFIER_PIECES_MIN = 3

CANDIDATES_MIN = 24
CANDIDATES_MAX = 10_000


class Token(Struct, frozen=True):
    """One of the model's tokens of the query, and the word that it is a piece of."""

    start: int
    word: Word | None
    """`None` for a stop word or punctuation."""
    pieces: int


class HybridSearch:
    """Made with no lock held, since it may catch indexes up and embed."""

    def __init__(
        self,
        dataset: Dataset,
        head: Head,
        query: str,
        *,
        phrase: str | None = None,
        by_meaning: bool = True,
        embedded: dict[str, Embedding] | None = None,
    ) -> None:
        self._query, embedded = query, {} if embedded is None else embedded
        self._every = phrase is not None
        asked = phrase or query
        words = stems(asked, keep_stopwords=self._every, most=QUERY_WORDS_MAX + 1)
        self.words = words[:QUERY_WORDS_MAX]
        self.cuts: list[str] = []
        """A warning for each cap that has left something out."""
        if len(words) > QUERY_WORDS_MAX and not phrase:
            self.cuts.append(f"only the query's first {QUERY_WORDS_MAX} key words were searched")
        self.text = dataset.indexes.text(head)
        self.vectors: VectorSearch | None = None
        self.embedding: Embedding | None = None
        self.embedder, self.pending, self.warning = NO_MODEL, 0, None
        try:
            if by_meaning and (index := dataset.indexes.vectors()):
                name, search = index.embedder.name, index.search(head)
                if name not in embedded:
                    embedded[name] = index.embedder.embed_query(query)
                self.embedder, self.pending = name, search.pending
                self.warning = search.refused(head.seq)
                if embedded[name].legible:
                    self.vectors, self.embedding = search, embedded[name]
        except ModelUnavailable as error:
            self.warning = f"searched by text and graph only: {error}"

    @cached_property
    def tokens(self) -> list[Token]:
        """One for each row of the embedding's `tokens`."""
        spans, text = self.embedding.spans if self.embedding else (), self._query
        words = list(re.finditer(r"[^\W_]+", text[: spans[-1][1] + 50] if spans else ""))
        owners = [next((w for w in words if w.start() < end <= w.end()), None) for _, end in spans]
        telling = {w: stems(w[0]) for w in words if w[0].lower() not in STOPWORDS}
        return [
            Token(
                start,
                next(iter(telling.get(owner, ())), None) if owner else None,
                owners.count(owner),
            )
            for (start, _), owner in zip(spans, owners, strict=True)
        ]

    def part_of_query(self, weight: Callable[[Token], float]) -> "Floats | None":
        """The query's vector with its tokens weighed anew. The whole, if the model hides them."""
        if self.embedding is None or self.embedding.tokens is None:
            return self.embedding and self.embedding.vector
        from ...projections.vectors.tokenwise import pooled

        return pooled(self.embedding.tokens, [weight(token) for token in self.tokens])

    def related(
        self,
        kind: Kind,
        seqs: range,
        coverages: Mapping[Address, float],
        cosines: Mapping[Address, float],
    ) -> set[Address]:
        """Those that have to do with the query. With no cosine, any shared word will do."""
        found = {a for a, coverage in coverages.items() if coverage and a not in cosines}
        rated = {
            a: max(0.0, c) + COVERAGE_WEIGHT * min(1.0, coverages.get(a, 0.0)) ** 2
            for a, c in cosines.items()
        }
        rows = len(self.vectors.shelves[kind].matrix) if self.vectors else 0
        needed = (
            BEST_RELATED_MIN + CHANCE_MARGIN * log10(rows or 1) + NAME_MARGIN * (kind == "entity")
        )
        top = max(rated.values(), default=0.0)
        if top >= NONSENSE_RELATED_MIN or (top >= needed and not self._is_nonsense(seqs)):
            floor = max(ROW_RELATED_MIN, ROW_SHARE_OF_BEST_MIN * top)
            found.update(address for address, rating in rated.items() if rating >= floor)
        if coverages and not found and (identifiers := self._identifiers(seqs)):
            return (
                set(self.text.search(identifiers, kind, seqs, max(CANDIDATES_MIN, len(coverages))))
                & coverages.keys()
            )
        return found

    def _identifiers(self, seqs: range) -> list[Word]:
        """Hashes, codes and coined names: a model makes little of them, but they match no text by
        chance, however much else a query says."""
        odd = (token.word for token in self.tokens if token.pieces >= IDENTIFIER_PIECES_MIN)
        return [word for word in dict.fromkeys(odd) if word and self.text.knows(word, seqs)]

    def _is_nonsense(self, seqs: range) -> bool:
        """Neither the store nor the model knows any of its words."""
        if any(self.text.knows(word, seqs) for word in self.words):
            return False
        pieces = [token.pieces for token in self.tokens if token.word]
        return bool(pieces) and min(pieces) > 1

    def full_coverage(self, seqs: range) -> float:
        return sum(self.text.rarity(word, seqs) for word in self.words) or 1.0

    def cosines(
        self, kind: Kind, seqs: range, addresses: Collection[Address], query: "Floats | None" = None
    ) -> dict[Address, float]:
        if self.vectors is None or self.embedding is None or not addresses:
            return {}
        shelf = self.vectors.shelves[kind]
        return shelf.cosines(
            self.embedding.vector if query is None else query, shelf.slots(seqs, addresses)
        )

    def search(
        self, kind: Kind, seqs: range, wanted: int, admit: Callable[[Address], bool]
    ) -> list[Hit]:
        """The best `wanted` hits that are admitted. Admitting reads rows, so it is done lazily."""
        return list(
            islice((hit for hit in self.ranked(kind, seqs, wanted) if admit(hit.address)), wanted)
        )

    def ranked(self, kind: Kind, seqs: range, wanted: int) -> Iterator[Hit]:
        """Related hits, best first. Asked for more than it has, it searches deeper."""
        depth, seen = max(CANDIDATES_MIN, 2 * wanted), set[Address]()
        while wanted and self.text.holds(kind):
            hits, exhausted = self.candidates(kind, seqs, depth)
            yield from (hit for hit in best(hits) if hit.address not in seen)
            if exhausted:
                return
            if depth >= CANDIDATES_MAX:
                self.cuts.append(f"only the best {depth:,} {kind} matches were read; add a word")
                return
            depth, seen = depth * 4, seen | {hit.address for hit in hits}

    def candidates(self, kind: Kind, seqs: range, depth: int) -> tuple[list[Hit], bool]:
        """The related among the first `depth` of each leg, and whether there are no more."""
        bm25 = self.text.search(self.words, kind, seqs, depth, every=self._every)
        near: dict[Address, float] = {}
        if self.vectors and self.embedding:
            near = self.vectors.shelves[kind].nearest(self.embedding.vector, seqs, depth)
        cosines = near | self.cosines(kind, seqs, bm25.keys() - near.keys())
        full = self.full_coverage(seqs)
        related = self.related(kind, seqs, {a: score / full for a, score in bm25.items()}, cosines)
        scale = TEXT_WEIGHT / max(*bm25.values(), TEXT_BEST_MIN * full, 0.0)
        hits = [
            Hit.of(kind, a, scale * bm25.get(a, 0.0), VECTOR_WEIGHT * max(0.0, cosines.get(a, 0.0)))
            for a in related
        ]
        more = (
            len(leg) == depth and len(related & leg.keys()) > depth // 2 for leg in (bm25, near)
        )
        return hits, not any(more)
