"""The text and vector legs for one dataset, fused by score.

Rank fusion throws away how much better the first hit is than the second. So BM25 is divided by
its best value, cosines are left as they are, and the two are added.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

from ...ledger.errors import ModelUnavailable
from ...ledger.log import Head
from ...projections.documents import Address, Kind
from ...projections.fulltext.search import Word, stems
from ...projections.fulltext.tokens import STOPWORDS
from ...projections.vectors.embedder import Embedding, Floats
from ...projections.vectors.models import NO_MODEL
from ..workspace import Dataset
from .hits import Hit, best
from .question import Question

if TYPE_CHECKING:
    from ...projections.vectors.search import VectorSearch

TEXT_WEIGHT = 0.3
VECTOR_WEIGHT = 0.9

# A row is related to a query if cosine + COVERAGE_WEIGHT * coverage reaches RELATED_MIN. Coverage
# is the share of the query's words that the row has, each weighed by its rarity.
RELATED_MIN = 0.3
COVERAGE_WEIGHT = 0.6
NONSENSE_RELATED_MIN = 0.6
"""A model splits gibberish into fragments, and finds those in any name."""

CANDIDATES_MIN = 24
CANDIDATES_MAX = 10_000


class Token(Struct, frozen=True):
    """One of the model's tokens of the query, and the word that it is a piece of."""

    start: int
    word: Word | None
    """`None` for a stop word or punctuation."""
    pieces: int


class Legs:
    """Made with no lock held, since it may catch indexes up and embed."""

    def __init__(
        self, dataset: Dataset, head: Head, question: Question, embedded: dict[str, Embedding]
    ) -> None:
        self._question = question
        self._every = question.phrase is not None
        self.words = stems(question.phrase or question.text, keep_stopwords=self._every)
        self.text = dataset.indexes.text(head)
        self.vectors: VectorSearch | None = None
        self.embedding: Embedding | None = None
        self.embedder, self.pending, self.warning = NO_MODEL, 0, None
        try:
            if question.mode != "lexical" and (index := dataset.indexes.vectors()):
                name, search = index.embedder.name, index.search(head)
                if name not in embedded:
                    embedded[name] = index.embedder.embed_query(question.text)
                self.embedder, self.pending = name, search.pending
                if embedded[name].legible:
                    self.vectors, self.embedding = search, embedded[name]
        except ModelUnavailable as error:
            self.warning = f"searched by text and graph only: {error}"

    @cached_property
    def tokens(self) -> list[Token]:
        """One for each row of the embedding's `tokens`."""
        spans, text = self.embedding.spans if self.embedding else (), self._question.text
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

    def related(self, coverage: float, cosine: float | None) -> bool:
        """With no cosine to go by, any shared word will do."""
        if cosine is None:
            return coverage > 0
        return cosine + COVERAGE_WEIGHT * min(1.0, coverage) >= self._related_min

    @cached_property
    def _related_min(self) -> float:
        if any(map(self.text.knows, self.words)):
            return RELATED_MIN
        pieces = [token.pieces for token in self.tokens if token.word]
        return NONSENSE_RELATED_MIN if pieces and min(pieces) > 1 else RELATED_MIN

    @cached_property
    def _full_coverage(self) -> float:
        return sum(map(self.text.rarity, self.words)) or 1.0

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
            if exhausted or depth >= CANDIDATES_MAX:
                return
            depth, seen = depth * 4, seen | {hit.address for hit in hits}

    def candidates(self, kind: Kind, seqs: range, depth: int) -> tuple[list[Hit], bool]:
        """The related among the first `depth` of each leg, and whether there are no more."""
        bm25 = self.text.search(self.words, kind, seqs, depth, every=self._every)
        near: dict[Address, float] = {}
        if self.vectors and self.embedding:
            near = self.vectors.shelves[kind].nearest(self.embedding.vector, seqs, depth)
        cosines = near | self.cosines(kind, seqs, bm25.keys() - near.keys())
        text_scale = TEXT_WEIGHT / max(bm25.values(), default=1.0)
        hits: dict[Address, Hit] = {}
        for address in bm25 | near:
            score, cosine = bm25.get(address, 0.0), cosines.get(address)
            if self.related(score / self._full_coverage, cosine):
                vector = VECTOR_WEIGHT * max(0.0, cosine or 0.0)
                hits[address] = Hit.of(kind, address, text_scale * score, vector)
        more = (
            len(leg) == depth and len(hits.keys() & leg.keys()) > depth // 2 for leg in (bm25, near)
        )
        return list(hits.values()), not any(more)
