"""The vectors are compared by their rows, slots and checksums, which needs no model."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...ledger.record import Record
from ..runner import Unusable
from ..vectors.cache import NO_SLOT, VectorFiles
from ..vectors.projector import ROW_FIELDS, VectorRows, cache_id_in, pending_in, rows_in
from .replay import Replay


class _Replayed(VectorRows):
    def __init__(self, replay: Replay, cache: VectorFiles) -> None:
        super().__init__(replay.store)
        self._replay, self._cache = replay, cache

    def apply(self, folder: Path, records: Sequence[Record]) -> None:
        self.take_in(folder, records, self._replay.state, self._cache)


def compare(replay: Replay, projection: VectorRows) -> None:
    live = replay.store.runner.folder(projection)
    with projection.lock.shared(), projection.transaction(live, "read") as txn:
        checkpoint, cache_id = projection.checkpoint_in(txn), cache_id_in(txn)
        rows, pending = rows_in(txn), pending_in(txn)
    cache = _cache(replay.store.folder, cache_id)
    cache.check()
    folder = replay.of(_Replayed(replay, cache), checkpoint)
    with projection.transaction(folder, "read") as txn:
        replayed = rows_in(txn)
    for kind, stored in rows.items():
        expected = np.frombuffer(replayed[kind], ROW_FIELDS).copy()
        if len(stored) == len(replayed[kind]):
            waiting = np.frombuffer(stored, ROW_FIELDS)["slot"] == NO_SLOT
            expected["slot"][waiting] = NO_SLOT  # its text may have been embedded since
            pending -= int(np.count_nonzero(waiting))
        if stored != expected.tobytes():
            raise Unusable(projection.name, f"its rows of the kind {kind} differ")
    if pending:
        raise Unusable(projection.name, "its queue does not match the rows that lack a vector")


def _cache(dataset: Path, id: str) -> VectorFiles:
    for file in dataset.glob("embeddings/*/data.mdb"):
        with suppress(Unusable):
            if (cache := VectorFiles(dataset, file.parent)).contents().id == id:
                return cache
    raise Unusable(VectorRows.name, "its cache is missing or damaged")
