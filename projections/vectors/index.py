"""A vector index catches up, embeds and searches one dataset with one model."""

from contextlib import suppress

from ...ledger.errors import Busy, ModelUnavailable
from ...ledger.lock import Lock
from ...ledger.log import Head
from ...ledger.read_only import ReadOnly, raising_read_only
from ..documents import KINDS, Kind
from ..embedding import pace
from ..embedding.embedder import Embedder
from ..file_checks import Watch
from ..runner import REBUILD_WAIT_SECONDS_MAX, Checkpoint, Progress
from ..store import Store
from . import hnsw
from .cache import Mapped
from .projector import Vectors
from .search import Shelf, VectorSearch

READ_BACKLOG_MAX = 128
"""Texts that a read embeds before it answers. It reports the rest as pending."""

DRAIN_BATCH = 256

_SEARCHES_BEFORE_GRAPHS = 1
"""Loading a graph costs more than the one scan of a one-shot run."""

_HURRIED_WAIT_SECONDS = 0.1
_FOREIGN_BUILD = (
    "hnswlib was compiled for another processor, so a server's searches are slower; install it "
    "again on this machine, without pip's or uv's cache"
)


def stored_vectors(store: Store, embedder: Embedder) -> VectorSearch:
    """The index as it lies on disk, which may be behind. Raises `Unusable` or `Busy`."""
    projection = Vectors(store, embedder, _HURRIED_WAIT_SECONDS)
    checkpoint, rows, mapped, refusals = projection.load(store.runner.folder(projection))
    return VectorSearch(checkpoint, _shelves(rows, mapped), mapped.signs, refusals)


def _shelves(rows: dict[Kind, bytes], mapped: Mapped) -> dict[Kind, Shelf]:
    return {
        kind: Shelf(rows.pop(kind), matrix, mapped.cosine_floor)
        for kind, matrix in mapped.matrices.items()
    }


class VectorIndex:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self.embedder = embedder
        self.projection = Vectors(store, embedder)
        self._store = store
        self._folder = store.runner.folder(self.projection)
        self._search: VectorSearch | None = None
        self._files = Watch(())
        self._graphs: dict[Kind, hnsw.Hnsw | None] = {}
        self._searches = 0

    def search(self, head: Head, *, hurried: bool = False) -> VectorSearch:
        """The index at `head` or later. A hurried read leaves a long backlog wholly to others."""
        search = self._search if self._files.unchanged() else None
        self._searches += 1
        if search is None or search.checkpoint != Checkpoint.at(head) or search.pending:
            self._catch_up()
            search = self._load() if hurried else None
            if search is None or 0 < search.pending <= READ_BACKLOG_MAX:
                self._embed_some()
                search = self._load()
        elif self._searches == _SEARCHES_BEFORE_GRAPHS + 1:
            search = self._load()
        return search

    def _catch_up(self) -> None:
        try:
            self._store.runner.catch_up(self.projection)
        except ReadOnly as error:
            raise ModelUnavailable(f"the vectors are behind, and {error}") from error

    def _embed_some(self) -> None:
        """A long backlog is left to whoever is at it. A short one waits for nobody."""
        with suppress(ReadOnly), raising_read_only():  # they are then reported as pending
            try:
                self._take_turn(READ_BACKLOG_MAX, wait_seconds=0)
            except Busy:
                if self.projection.pending(self._folder) <= READ_BACKLOG_MAX:
                    self.projection.drain(self._folder, READ_BACKLOG_MAX)

    def _take_turn(self, texts_max: int, wait_seconds: float) -> tuple[int, int]:
        """All take from the front of the queue, so two at once would embed the same texts."""
        with Lock(self._store.folder / "locks" / "embedding", wait_seconds).exclusive():
            return self.projection.drain(self._folder, texts_max)

    def drain(self, progress: Progress) -> tuple[int, int]:
        """Embed all that is pending, and extend the graphs. Returns texts embedded, and left."""
        self._store.runner.catch_up(self.projection)
        if getattr(self.embedder, "insists", False):  # not a server's, which drains after each call
            self.projection.queue_refused(self._folder)
        total, done, embedded = self._load().pending, 0, 0
        while done < total:
            taken, fresh = self._take_turn(DRAIN_BATCH, pace.turn_wait_seconds())
            done, embedded = done + taken if taken else total, embedded + fresh
            progress("Embedding", min(done, total), total)
        with Lock(self._store.folder / "locks" / "hnsw", REBUILD_WAIT_SECONDS_MAX).exclusive():
            for kind in KINDS:
                while self._extend_graph(kind):
                    progress("Embedding", total, total)  # by which the caller can stop us
        return embedded, self._load().pending

    def warnings(self) -> list[str]:
        """Of what could not be done, for whoever has just drained the queue."""
        search = self._search or self._load()
        large = any(len(each.matrix) >= hnsw.SLOTS_MIN for each in search.shelves.values())
        foreign = large and not hnsw.runs_here(self.embedder.dimensions)
        return [*filter(None, [search.refused(search.checkpoint.seq)])] + [_FOREIGN_BUILD] * foreign

    def _extend_graph(self, kind: Kind) -> bool:
        mapped = self.projection.cache.mapped()  # anew for each shard, to let go of the last one's
        return hnsw.extend(mapped.graphs, kind, mapped.matrices[kind])

    def _load(self) -> VectorSearch:
        checkpoint, rows, mapped, refusals = self.projection.load(self._folder)
        shelves = _shelves(rows, mapped)
        for kind, matrix in mapped.matrices.items():
            if self._searches > _SEARCHES_BEFORE_GRAPHS and len(matrix) >= hnsw.SLOTS_MIN:
                graph = hnsw.load(mapped.graphs, kind, matrix.shape[1], self._graphs.get(kind))
                shelves[kind].graph = self._graphs[kind] = graph
        search = VectorSearch(checkpoint, shelves, mapped.signs, refusals)
        self._search, self._files = search, mapped.files
        return search
