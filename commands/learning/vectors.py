"""This module keeps the passages' vectors in a cache that all of a project's checkouts share."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from ...ledger.errors import Busy, ModelUnavailable
from ...ledger.lock import WAIT_SECONDS_MAX, Lock
from ...ledger.log import Head
from ...ledger.read_only import ReadOnly, raising_read_only
from ...projections.documents import STILL_CURRENT, Kind
from ...projections.embedding import pace
from ...projections.embedding.embedder import Embedder
from ...projections.file_checks import Watch
from ...projections.runner import Checkpoint, Progress, Unusable
from ...projections.vectors.cache import NO_SLOT, VectorCache
from ...projections.vectors.projector import ROW_FIELDS
from ...projections.vectors.search import Shelf, VectorSearch
from .index import KIND, PassageIndex

BATCH = 64
READ_BACKLOG_MAX = 16
"""A read embeds the passages that lack a vector, if they are no more than after a small edit."""


class PassageVectors:
    def __init__(
        self,
        folder: Path,
        index: PassageIndex,
        embedder: Embedder,
        only: list[int] | None = None,
        wait: float = WAIT_SECONDS_MAX,
    ) -> None:
        """With `only`, it reads those passages' vectors, and a search embeds nothing."""
        self.embedder, self.index, self._folder = embedder, index, folder
        self._cache = VectorCache(folder, embedder, wait)
        self._numbers = [*dict.fromkeys(only or index.numbers())]
        self._backlog_max = 0 if only else READ_BACKLOG_MAX
        self._search: VectorSearch | None = None
        self._files = Watch(())

    def search(self, head: Head, *, hurried: bool = False) -> VectorSearch:
        search = self._search
        if search is None or not self._files.unchanged() or not len(search.shelves[KIND].matrix):
            search = self._load()
        if not hurried and 0 < search.pending <= self._backlog_max:
            with suppress(ReadOnly, Busy, Unusable, ModelUnavailable), raising_read_only():
                self._embed(self._cache.repair(), self._lacking(self._numbers), wait=0)
                search = self._load()
        return search

    def pending(self) -> int:
        return len(self._lacking(self._numbers))

    def drain(self, progress: Progress) -> int:
        """Several processes may do this at once, and take turns. Returns how many lacked one."""
        if not (lacking := self._lacking(self._numbers)):
            return 0
        id, total = self._cache.repair(), len(self._numbers)
        for done in range(0, len(lacking), BATCH):
            self._embed(id, lacking[done : done + BATCH], pace.turn_wait_seconds())
            progress("Embedding", min(total, total - len(lacking) + done + BATCH), total)
        return len(lacking)

    def _embed(self, id: str, numbers: list[int], wait: float) -> None:
        with Lock(self._folder / "locks" / "embedding", wait).exclusive():
            if passages := [*filter(None, map(self.index.numbered, self._lacking(numbers)))]:
                embeddings = self.embedder.embed([each.gist for each in passages])
                self._cache.put(id, [(KIND, _key(each.number)) for each in passages], embeddings)

    def _lacking(self, numbers: list[int]) -> list[int]:
        with suppress(Unusable):
            slots = self._cache.slots_of(map(_key, numbers))
            return [number for number, slot in zip(numbers, slots, strict=True) if slot == NO_SLOT]
        return numbers

    def _load(self) -> VectorSearch:
        rows = np.zeros(len(self._numbers), ROW_FIELDS)
        rows["subject"], rows["since"], rows["until"] = self._numbers, 1, STILL_CURRENT
        try:
            rows["slot"] = self._cache.slots_of(map(_key, self._numbers))
            mapped = self._cache.mapped()
            matrix, floor, signs = mapped.matrices[KIND], mapped.cosine_floor, mapped.signs
            self._files = mapped.files
        except Unusable:  # there is none yet, or the next batch starts it again
            rows["slot"], floor, signs = NO_SLOT, 0.0, None
            matrix = np.empty((0, self.embedder.dimensions), np.float32)
        shelves: dict[Kind, Shelf] = {KIND: Shelf(rows.tobytes(), matrix, floor)}
        self._search = VectorSearch(Checkpoint(), shelves, signs, ())
        return self._search


def _key(number: int) -> bytes:
    return number.to_bytes(16, signed=True)
