"""The text and vector legs for one dataset, fused by score.

Rank fusion throws away how much better the first hit is than the second. So BM25 is divided by
its best value, cosines are left as they are, and the two are added.
"""

from collections.abc import Callable

from ...ledger.errors import ModelUnavailable
from ...ledger.log import Head
from ...projections.documents import Address, Kind
from ...projections.fulltext.search import stems
from ...projections.vectors.embedder import Floats
from ...projections.vectors.models import NO_MODEL
from ..workspace import Dataset
from .hits import Hit
from .question import Question

TEXT_WEIGHT = 0.4
VECTOR_WEIGHT = 0.8
COSINE_MIN = 0.25
"""Below this, a row that shares no word with the query is unrelated to it."""

CANDIDATES_MIN = 40
CANDIDATES_MAX = 10_000


class Legs:
    """Made with no lock held, since it may catch indexes up and embed."""

    def __init__(
        self, dataset: Dataset, head: Head, question: Question, embedded: dict[str, Floats]
    ) -> None:
        self._every = question.phrase is not None
        self._words = stems(question.phrase or question.text, keep_stopwords=self._every)
        self._text = dataset.indexes.text(head)
        self._vectors = None
        self.embedder, self.pending, self.warning = NO_MODEL, 0, None
        try:
            index = None if question.mode == "lexical" else dataset.indexes.vectors()
        except ModelUnavailable as error:
            index, self.warning = None, f"searched by text and graph only: {error}"
        if index:
            self.embedder = index.embedder.name
            if self.embedder not in embedded:
                embedded[self.embedder] = index.embedder.embed_query(question.text)
            self._vectors = index.search(head), embedded[self.embedder]
            self.pending = self._vectors[0].pending

    def search(
        self, kind: Kind, seqs: range, wanted: int, admit: Callable[[Address], bool]
    ) -> list[Hit]:
        """At least `wanted` admitted hits if there are so many, looking deeper as needed."""
        depth = max(CANDIDATES_MIN, 2 * wanted)
        while True:
            hits, exhausted = self._candidates(kind, seqs, depth)
            admitted = [hit for hit in hits if admit(hit.address)]
            if len(admitted) >= wanted or exhausted or depth >= CANDIDATES_MAX:
                return admitted
            depth *= 4

    def _candidates(self, kind: Kind, seqs: range, depth: int) -> tuple[list[Hit], bool]:
        bm25 = self._text.search(self._words, kind, seqs, depth, every=self._every)
        near: dict[Address, float] = {}
        cosines: dict[Address, float] = {}
        if self._vectors:
            shelf, query = self._vectors[0].shelves[kind], self._vectors[1]
            near = {a: c for a, c in shelf.nearest(query, seqs, depth).items() if c >= COSINE_MIN}
            cosines = near | shelf.cosines(query, seqs, bm25.keys() - near.keys())
        top = max(bm25.values(), default=1.0)
        hits = [
            Hit(
                kind,
                address,
                {
                    "text": TEXT_WEIGHT * bm25.get(address, 0.0) / top,
                    "vector": VECTOR_WEIGHT * max(0.0, cosines.get(address, 0.0)),
                    "graph": 0.0,
                },
            )
            for address in bm25 | near
        ]
        return hits, len(bm25) < depth and len(near) < depth
