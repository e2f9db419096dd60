"""An HNSW graph over the first slots of a matrix. Slots beyond it are scanned exactly.

Nothing is ever deleted from it, since a question about the past needs the old vectors too.
"""

from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ...ledger.files import sync
from .embedder import Floats

TAIL_SLOTS_MAX = 2_000
"""Below this many, an exact scan is about as quick as a graph, so none is built or extended."""

_LINKS = 16
_EF_CONSTRUCTION = 100
_EF_SEARCH = 128


class Hnsw:
    def __init__(self, path: Path, index: Any) -> None:
        self.path = path
        self.index = index

    def __len__(self) -> int:
        return self.index.get_current_count()

    def nearest(self, query: Floats, count: int) -> NDArray[np.int64]:
        """About the `count` nearest slots; none if the graph cannot reach so many."""
        try:
            return self.index.knn_query(query, count, num_threads=1)[0][0].astype(np.int64)
        except RuntimeError:
            return np.empty(0, np.int64)


def latest(folder: Path, kind: str) -> Path | None:
    """A snapshot is named `kind.slots.checksum.hnsw`."""
    return max(folder.glob(f"{kind}.*.hnsw"), key=slots_in, default=None)


def slots_in(path: Path | None) -> int:
    return int(path.name.split(".")[1]) if path else 0


def load(path: Path, dimensions: int) -> Hnsw | None:
    """`None` if the file is gone or damaged. hnswlib would follow a damaged link and crash."""
    with suppress(OSError, RuntimeError):
        if _checksum(path) == path.name.split(".")[2]:
            index = _empty(dimensions)
            index.load_index(str(path))
            index.set_ef(_EF_SEARCH)  # not saved with the graph
            return Hnsw(path, index)
        path.unlink()
    return None


def extend(folder: Path, kind: str, matrix: Floats) -> bool:
    """Write a snapshot of the whole matrix, if enough of it lies beyond the last one."""
    old = latest(folder, kind)
    if len(matrix) - slots_in(old) < TAIL_SLOTS_MAX:
        return False
    if old and (graph := load(old, matrix.shape[1])):
        index = graph.index
        index.resize_index(len(matrix))
    else:
        index = _empty(matrix.shape[1])
        index.init_index(len(matrix), M=_LINKS, ef_construction=_EF_CONSTRUCTION)
    start = index.get_current_count()
    index.add_items(matrix[start:], np.arange(start, len(matrix)))
    _save(index, folder, kind)
    if old:
        old.unlink(missing_ok=True)
    return True


def _save(index: Any, folder: Path, kind: str) -> None:
    partial = folder / f"{kind}.partial"
    try:
        index.save_index(str(partial))
        if partial.stat().st_size != index.index_file_size():  # hnswlib reports no write error
            raise OSError(f"{partial} could not be written in full")
        partial.chmod(0o600)
        sync(partial)
        partial.rename(folder / f"{kind}.{index.get_current_count()}.{_checksum(partial)}.hnsw")
    finally:
        partial.unlink(missing_ok=True)


def _empty(dimensions: int) -> Any:
    return import_module("hnswlib").Index("ip", dimensions)


def _checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = crc32(block, checksum)
    return f"{checksum:08x}"
