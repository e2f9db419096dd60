"""Compares a prompt with the vectors that a dataset has ready. Without them, it finds nothing."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from ...ledger.errors import ModelUnavailable
from ...ledger.events import Id
from ...projections.documents import Address, Kind
from ...projections.embedding.embedder import Embedder, Embedding
from ...projections.embedding.model_name import MULTILINGUAL_MODEL
from ...projections.graph.rows import Fact, Note, Observation
from ...projections.tables.row import Row
from ..runtime.workspace import Dataset
from ..search.languages import language_of

if TYPE_CHECKING:
    from ...projections.embedding.embedder import Floats
    from ...projections.vectors.search import VectorSearch

_KINDS: dict[type[Row], Kind] = {Fact: "fact", Note: "chunk", Observation: "entity"}
SCANNED_MAX = 20_000
"""Of each kind, the latest. An older memory is weighed by its meaning once its words find it."""
CHUNKS_COMPARED_MAX = 64
WORD_WEIGHT_MIN = 0.5
MARK_WEIGHT = 0.2


class Meaning:
    def __init__(self, dataset: Dataset, text: str, weight_of: Callable[[str], float]) -> None:
        """`weight_of` says how much a word tells, so that the project's name does not drown all."""
        self._ready: tuple[VectorSearch, Floats] | None = None
        self._language: str | None = None
        """The prompt's, if the model reads many."""
        with suppress(ModelUnavailable):  # the next recall mends it, or says what is wrong
            if text.strip() and (ready := dataset.indexes.ready_vectors()):
                embedding = _embedded(ready[1], text)
                if embedding.legible:
                    self._ready = ready[0], _weighted(embedding, text, weight_of)
                    if ready[1].name == MULTILINGUAL_MODEL:
                        self._language = language_of(text)

    def translates(self, text: str) -> bool:
        """Whether the text is in another language than the prompt, and the model reads both."""
        return self._language is not None and self._language != language_of(text)

    def nearest(self, kind: Kind, seqs: range, limit: int) -> list[Address]:
        if self._ready is None:
            return []
        search, query = self._ready
        found = search.shelves[kind].nearest(query, seqs, limit, among_latest=SCANNED_MAX)
        return sorted(found, key=lambda address: -found[address])

    def cosines(self, seqs: range, memories: Sequence[Row]) -> dict[Id, float]:
        """A note counts as its nearest chunk. A memory that is not embedded yet is left out."""
        if self._ready is None:
            return {}
        (search, query), wanted = self._ready, dict[Kind, set[Address]]()
        for row in memories:
            parts = range(len(row.cuts))[:CHUNKS_COMPARED_MAX] if isinstance(row, Note) else [0]
            parts = [row.page.number] if isinstance(row, Fact) else parts
            wanted.setdefault(_KINDS.get(type(row), "rule"), set()).update(
                (row.id, n) for n in parts
            )
        found = dict[Id, float]()
        for kind, addresses in wanted.items():
            shelf = search.shelves[kind]
            for (id, _), cosine in shelf.cosines(query, shelf.slots(seqs, addresses)).items():
                found[id] = max(cosine, found.get(id, cosine))
        return found


@lru_cache(maxsize=1)
def _embedded(embedder: Embedder, text: str) -> Embedding:
    """The project's dataset and the user's mostly have one model."""
    return embedder.embed_query(text)


def _weighted(embedding: Embedding, text: str, weight_of: Callable[[str], float]) -> "Floats":
    if embedding.tokens is None:
        return embedding.vector
    from ...projections.vectors.tokenwise import pooled

    words = [*re.finditer(r"[^\W_]+", text)]
    owners = [
        next((w for w in words if w.start() < end <= w.end()), None) for _, end in embedding.spans
    ]
    weights = [
        max(WORD_WEIGHT_MIN, weight_of(word[0])) / owners.count(word) ** 0.5
        if word
        else MARK_WEIGHT
        for word in owners
    ]
    vector = pooled(embedding.tokens, weights)
    return embedding.vector if vector is None else vector
