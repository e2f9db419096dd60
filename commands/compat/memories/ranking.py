"""Ranks whole memories with recall's legs: each counts as its best chunk."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Literal

from ....ledger.events import Id
from ....projections.documents import Address
from ....projections.fulltext.schema import stemmed
from ....projections.graph.rows import Note
from ...runtime.dataset_view import DatasetView
from ...search.hybrid_search import (
    CANDIDATES_MAX,
    CANDIDATES_MIN,
    TEXT_WEIGHT,
    VECTOR_WEIGHT,
    HybridSearch,
)
from .links import walk
from .lookup import memory_id

GRAPH_WEIGHT = 0.3
"""Of a seed's score, for a memory one link away. Each further link halves it."""
SEEDS = 3
SEED_HOPS = 2
SEED_NEIGHBOURS_MAX = 100

Leg = Literal["semantic", "text", "graph"]
Scores = dict[Id, float]
"""Best first."""


def coverage(legs: HybridSearch, seqs: range, text: str) -> float:
    """The share of the query's words that a text has, each weighed by its rarity."""
    has = set(stemmed(text).split())
    found = sum(
        legs.text.rarity(word, seqs) * (1.0 if word[0] in has else _share(word[1:], has))
        for word in legs.words
        if not has.isdisjoint(word)
    )
    return found and found / legs.full_coverage(seqs)


def _share(parts: tuple[str, ...], has: set[str]) -> float:
    return sum(part in has for part in parts) / len(parts)


class MemoryRanker:
    def __init__(self, view: DatasetView, legs: HybridSearch) -> None:
        self._scene = view
        self._legs = legs
        self._seqs = view.state.seqs

    def by_words(self, wanted: int) -> Scores:
        """BM25. The index also has each memory's id, which is no part of what it says."""
        legs, words = self._legs, {stem for word in self._legs.words for stem in word}

        def says(note: Note, part: int) -> bool:
            return not words.isdisjoint(stemmed(f"{note.summary or ''} {note.chunk(part)}").split())

        return self._best(
            wanted, lambda depth: legs.text.search(legs.words, "chunk", self._seqs, depth), says
        )

    def by_meaning(self, wanted: int) -> Scores:
        """Cosines. None, if there is no model."""
        vectors, query = self._legs.vectors, self._legs.embedding
        if vectors is None or query is None:
            return {}
        shelf = vectors.shelves["chunk"]
        return self._best(wanted, lambda depth: shelf.nearest(query.vector, self._seqs, depth))

    def fused(self, wanted: int, *, expand: bool) -> dict[Leg, Scores]:
        """What each leg adds to each memory's score. A leg that took no part is left out."""
        depth = max(wanted, CANDIDATES_MIN)
        bm25, near = self.by_words(depth), self.by_meaning(depth)
        best = max(bm25.values(), default=1.0)
        text = {id: TEXT_WEIGHT * score / best for id, score in bm25.items()}
        near |= self.cosines(text.keys() - near.keys())
        seeds = {id: text[id] + _semantic(near.get(id, 0.0)) for id in islice(text, SEEDS)}
        graph = self._around(seeds) if expand else {}
        near |= self.cosines(graph.keys() - near.keys())
        legs: dict[Leg, Scores] = {}
        if self._legs.vectors:
            legs["semantic"] = {id: _semantic(near[id]) for id in self.ordered(near)}
        legs["text"] = text
        if graph:
            legs["graph"] = self.ordered(graph)
        return legs

    def cosines(self, ids: Iterable[Id]) -> Scores:
        notes = filter(None, map(self._scene.graph.note, ids))
        chunks = {(note.id, part) for note in notes for part in range(len(note.cuts))}
        return self._by_memory(self._legs.cosines("chunk", self._seqs, chunks))

    def ordered(self, scores: Scores) -> Scores:
        notes = filter(None, map(self._scene.graph.note, scores))
        ranked = sorted(notes, key=lambda note: (-scores[note.id], memory_id(note)))
        return {note.id: scores[note.id] for note in ranked}

    def _around(self, seeds: Scores) -> Scores:
        found: Scores = {}
        for seed in filter(None, map(self._scene.graph.note, seeds)):
            for step in islice(walk(self._scene, seed, SEED_HOPS), SEED_NEIGHBOURS_MAX):
                share = GRAPH_WEIGHT * seeds[seed.id] / 2 ** (step.depth - 1)
                found[step.note] = max(share, found.get(step.note, 0.0))
        return found

    def _best(
        self,
        wanted: int,
        search: Callable[[int], dict[Address, float]],
        admit: Callable[[Note, int], bool] = lambda note, part: True,
    ) -> Scores:
        """Searches deeper while the chunks of a few long memories fill the list."""
        depth, graph = max(CANDIDATES_MIN, 2 * wanted), self._scene.graph
        while True:
            chunks = search(depth)
            admitted = {
                (id, part): score
                for (id, part), score in chunks.items()
                if (note := graph.note(id)) and admit(note, part)
            }
            found = self._by_memory(admitted)
            if len(found) >= wanted or len(chunks) < depth or depth >= CANDIDATES_MAX:
                return dict(islice(found.items(), wanted))
            depth *= 4

    def _by_memory(self, chunks: dict[Address, float]) -> Scores:
        worst_first = sorted(chunks.items(), key=lambda chunk: chunk[1])
        return self.ordered({id: score for (id, _), score in worst_first})


def _semantic(cosine: float) -> float:
    return VECTOR_WEIGHT * max(0.0, cosine)
