"""This module ranks whole memories with the hybrid search. Each counts as its best chunk."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Literal

from ....ledger.events import Id
from ....projections.documents import Address, Kind
from ....projections.fulltext.schema import stemmed
from ....projections.graph.rows import Note
from ...runtime.dataset_view import DatasetView
from ...search import weights
from ...search.fusion import DEPTH_MIN, Fusion, depths
from ...search.hybrid_search import HybridSearch
from .links import walk
from .lookup import memory_id

SEEDS = 3
SEED_HOPS = 2
SEED_NEIGHBOURS_MAX = 100

PENDING_WARNING = "{:,} texts are not yet indexed by meaning"

Leg = Literal["semantic", "text", "graph"]
Scores = dict[Id, float]
"""Best first."""


def coverage(search: HybridSearch, seqs: range, text: str) -> float:
    """The share of the query's words that a text has, each weighed by its rarity."""
    has = set(stemmed(text).split())
    found = sum(
        search.text.rarity(word, seqs) * (1.0 if word[0] in has else _share(word[1:], has))
        for word in search.words
        if not has.isdisjoint(word)
    )
    return found and found / search.full_coverage(seqs)


def _share(parts: tuple[str, ...], has: set[str]) -> float:
    return sum(part in has for part in parts) / len(parts)


class MemoryRanker:
    def __init__(self, view: DatasetView, search: HybridSearch) -> None:
        self._view = view
        self._search = search
        self._seqs = view.state.seqs

    def by_words(self, wanted: int) -> Scores:
        """BM25. The index also has each memory's id, which is no part of what it says."""
        words = {stem for word in self._search.words for stem in word}

        def says(note: Note, part: int) -> bool:
            return not words.isdisjoint(stemmed(f"{note.summary or ''} {note.chunk(part)}").split())

        return self._best(wanted, self._search.by_words, says)

    def by_meaning(self, wanted: int) -> Scores:
        """Cosines. None, if there is no model."""
        return self._best(wanted, self._search.meaning.nearest)

    def fused(self, wanted: int, *, expand: bool) -> dict[Leg, Scores]:
        """What each leg adds to each memory's score. A leg that took no part is left out."""
        depth = max(wanted, DEPTH_MIN)
        bm25, cosines = self.by_words(depth), self.by_meaning(depth)
        cosines |= self.cosines(bm25.keys() - cosines.keys())
        fusion = Fusion(weights.DOCUMENTS, bm25, cosines)
        graph = self._around({id: fusion.score(id) for id in islice(bm25, SEEDS)}) if expand else {}
        cosines |= self.cosines(graph.keys() - cosines.keys())
        fusion = Fusion(weights.DOCUMENTS, bm25, cosines)
        legs: dict[Leg, Scores] = {}
        if self._search.meaning.vectors:
            legs["semantic"] = {id: fusion.vector(id) for id in self.ordered(cosines)}
        legs["text"] = {id: fusion.text(id) for id in bm25}
        if graph:
            legs["graph"] = self.ordered(graph)
        return legs

    def cosines(self, ids: Iterable[Id]) -> Scores:
        notes = filter(None, map(self._view.graph.note, ids))
        chunks = {(note.id, part) for note in notes for part in range(len(note.cuts))}
        return self._by_memory(self._search.meaning.cosines("chunk", self._seqs, chunks))

    def ordered(self, scores: Scores) -> Scores:
        notes = filter(None, map(self._view.graph.note, scores))
        ranked = sorted(notes, key=lambda note: (-scores[note.id], memory_id(note)))
        return {note.id: scores[note.id] for note in ranked}

    def _around(self, seeds: Scores) -> Scores:
        found: Scores = {}
        for seed in filter(None, map(self._view.graph.note, seeds)):
            for step in islice(walk(self._view, seed, SEED_HOPS), SEED_NEIGHBOURS_MAX):
                share = weights.MEMORY_LINK_SHARE * seeds[seed.id] / 2 ** (step.depth - 1)
                found[step.note] = max(share, found.get(step.note, 0.0))
        return found

    def _best(
        self,
        wanted: int,
        leg: Callable[[Kind, range, int], dict[Address, float]],
        admit: Callable[[Note, int], bool] = lambda note, part: True,
    ) -> Scores:
        """Searches deeper while the chunks of a few long memories fill the list."""
        found: Scores = {}
        for depth in depths(wanted):
            chunks = leg("chunk", self._seqs, depth)
            admitted = {
                (id, part): score
                for (id, part), score in chunks.items()
                if (note := self._view.graph.note(id)) and admit(note, part)
            }
            found = self._by_memory(admitted)
            if len(found) >= wanted or len(chunks) < depth:
                break
        return dict(islice(found.items(), wanted))

    def _by_memory(self, chunks: dict[Address, float]) -> Scores:
        worst_first = sorted(chunks.items(), key=lambda chunk: chunk[1])
        return self.ordered({id: score for (id, _), score in worst_first})
