"""This module searches by meaning, and finds nothing where no model can read the query."""

import re
from collections.abc import Callable, Collection
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from ...ledger.errors import ModelUnavailable
from ...ledger.events import Id
from ...ledger.log import Head
from ...projections.documents import Address, Kind
from ...projections.embedding.embedder import Embedding, Floats
from ...projections.embedding.models import NO_MODEL
from ...projections.fulltext.search import Word, stems
from ...projections.fulltext.tokens import STOPWORDS
from .corpus import Corpus

if TYPE_CHECKING:
    from ...projections.vectors.search import VectorSearch


class QueryToken(Struct, frozen=True):
    """A query token is one of the model's tokens, with the word that it is a piece of."""

    start: int
    word: Word | None
    """This is `None` for a stop word or punctuation."""
    pieces: int


class VectorLeg:
    """The vector leg holds a query's embedding and one dataset's vectors, or else neither.

    Make it with no lock held, since it may catch the index up and embed. `embedded` keeps the
    query's embedding by model, so that the datasets of one recall share it.
    """

    def __init__(
        self,
        dataset: Corpus,
        head: Head,
        query: str,
        *,
        wanted: bool = True,
        embedded: dict[str, Embedding] | None = None,
        hurried: bool = False,
    ) -> None:
        self._query, embedded = query, {} if embedded is None else embedded
        self.vectors: VectorSearch | None = None
        self.embedding: Embedding | None = None
        self.model, self.pending = NO_MODEL, 0
        self.failure: str | None = None
        """This says why the model could not be had."""
        self.refused: str | None = None
        """This warns of the stored texts that the model would not take."""
        try:
            if wanted and (index := dataset.indexes.vectors()):
                name, vectors = index.embedder.name, index.search(head, hurried=hurried)
                if name not in embedded:
                    embedded[name] = index.embedder.embed_query(query)
                self.model, self.pending = name, vectors.pending
                self.refused = vectors.refused(head.seq)
                if embedded[name].legible:
                    self.vectors, self.embedding = vectors, embedded[name]
        except ModelUnavailable as error:
            self.failure = str(error)

    def nearest(
        self, kind: Kind, seqs: range, depth: int, query: "Floats | None" = None
    ) -> dict[Address, float]:
        """Return the cosines of the nearest documents. `query` replaces the query's own vector."""
        if self.vectors is None or self.embedding is None:
            return {}
        vector = self.embedding.vector if query is None else query
        return self.vectors.shelves[kind].nearest(vector, seqs, depth)

    def cosines(
        self, kind: Kind, seqs: range, addresses: Collection[Address], query: "Floats | None" = None
    ) -> dict[Address, float]:
        """Return the cosines of documents that another leg found, if they are embedded yet."""
        if self.vectors is None or self.embedding is None or not addresses:
            return {}
        shelf = self.vectors.shelves[kind]
        vector = self.embedding.vector if query is None else query
        return shelf.cosines(vector, shelf.slots(seqs, addresses))

    def among(
        self, kind: Kind, seqs: range, ids: frozenset[Id], depth: int, also: Collection[Address]
    ) -> dict[Address, float]:
        """Return the cosines of these subjects' nearest documents, and of those in `also`."""
        if self.vectors is None or self.embedding is None:
            return {}
        shelf, vector = self.vectors.shelves[kind].of(ids), self.embedding.vector
        near = shelf.nearest(vector, seqs, depth)
        return near | shelf.cosines(vector, shelf.slots(seqs, {*also} - near.keys()))

    def pending_in(self, kind: Kind, ids: frozenset[Id]) -> int:
        """Count these subjects' documents that wait for a vector."""
        return min(self.pending, self.vectors.shelves[kind].of(ids).pending) if self.vectors else 0

    @cached_property
    def tokens(self) -> list[QueryToken]:
        """There is one of these for each row of the embedding's `tokens`."""
        spans, text = self.embedding.spans if self.embedding else (), self._query
        words = list(re.finditer(r"[^\W_]+", text[: spans[-1][1] + 50] if spans else ""))
        owners = [next((w for w in words if w.start() < end <= w.end()), None) for _, end in spans]
        telling = {w: stems(w[0]) for w in words if w[0].lower() not in STOPWORDS}
        return [
            QueryToken(
                start,
                next(iter(telling.get(owner, ())), None) if owner else None,
                owners.count(owner),
            )
            for (start, _), owner in zip(spans, owners, strict=True)
        ]

    def reweighed(self, weight: Callable[[QueryToken], float]) -> "Floats | None":
        """Return the query's vector with its tokens weighed anew, if the model shows its tokens."""
        if self.embedding is None or self.embedding.tokens is None:
            return self.embedding and self.embedding.vector
        from ...projections.vectors.tokenwise import pooled

        return pooled(self.embedding.tokens, [weight(token) for token in self.tokens])
