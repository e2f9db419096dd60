"""One dataset's vector index for one model: caught up, drained and kept ready to search."""

from ...ledger.lock import Lock
from ...ledger.log import Head
from ..documents import KINDS, Kind
from ..runner import REBUILD_WAIT_SECONDS_MAX, Checkpoint, Progress
from ..store import Store
from . import hnsw
from .embedder import Embedder
from .projector import Vectors
from .search import Shelf, VectorSearch

READ_BACKLOG_MAX = 128
"""Texts that a read embeds before it answers. It reports the rest as pending."""

DRAIN_BATCH = 128


class VectorIndex:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self.embedder = embedder
        self.projection = Vectors(store, embedder)
        self._store = store
        self._folder = store.runner.folder(self.projection)
        self._search: VectorSearch | None = None
        self._graphs: dict[Kind, hnsw.Hnsw] = {}
        self._searches = 0

    def search(self, head: Head) -> VectorSearch:
        """The index at `head` or later."""
        search = self._search
        if search is None or search.checkpoint != Checkpoint.at(head) or search.pending:
            self._store.runner.catch_up(self.projection)
            self.projection.drain(self._folder, READ_BACKLOG_MAX)
            search = self._search = self._load()
        self._searches += 1
        if self._searches == 2:  # loading a graph costs more than the one scan of a one-shot run
            self._attach_graphs(search)
        return search

    def drain(self, progress: Progress) -> tuple[int, int]:
        """Embed all that is pending, and extend the graphs. Returns texts embedded, and left."""
        self._store.runner.catch_up(self.projection)
        total, done, embedded = self._load().pending, 0, 0
        while done < total:
            taken, fresh = self.projection.drain(self._folder, DRAIN_BATCH)
            done, embedded = done + taken if taken else total, embedded + fresh
            progress("Embedding", min(done, total), total)
        with Lock(self._store.folder / "locks" / "hnsw", REBUILD_WAIT_SECONDS_MAX).exclusive():
            for kind, matrix in self.projection.cache.mapped().matrices.items():
                hnsw.extend(self._folder, kind, matrix)
        self._search = self._load()
        return embedded, self._search.pending

    def _load(self) -> VectorSearch:
        checkpoint, rows = self.projection.load(self._folder)
        mapped = self.projection.cache.mapped()  # after the rows, so that it has their slots
        search = VectorSearch(
            checkpoint,
            {k: Shelf(rows[k], mapped.matrices[k], mapped.cosine_floor) for k in KINDS},
            mapped.signs,
        )
        if self._searches >= 2:
            self._attach_graphs(search)
        return search

    def _attach_graphs(self, search: VectorSearch) -> None:
        for kind, shelf in search.shelves.items():
            path, graph = hnsw.latest(self._folder, kind), self._graphs.pop(kind, None)
            if graph is None or graph.path != path:
                graph = hnsw.load(path, self.embedder.dimensions) if path else None
            if graph is not None:
                shelf.graph = self._graphs[kind] = graph
