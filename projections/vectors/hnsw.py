"""HNSW graphs cover the first slots of a matrix. Slots beyond them are scanned exactly.

Nothing is ever deleted from a graph, since a question about the past needs the old vectors too.
A large matrix has several, one after another, which bounds what building and saving one costs.
"""

import resource
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...ledger.files import make_private_folder, sync
from ...ledger.record import random_id
from .. import headroom
from ..embedding import pace
from ..embedding.embedder import Floats
from ..file_checks import checksum

if TYPE_CHECKING:
    from concurrent.futures import Executor

SLOTS_MIN = 12_000
"""Below this many, an exact scan is as quick as a graph, so none is built."""

TAIL_SLOTS_MAX = 2_000
"""So many may lie beyond a graph before it is extended."""

SHARD_SLOTS_MAX = 125_000

_LINKS = 32
_EF_CONSTRUCTION = 200


class Hnsw:
    def __init__(self, shards: Mapping[Path, Any]) -> None:
        self.shards = shards

    def __len__(self) -> int:
        return max(slots_in(path).stop for path in self.shards)

    def nearest(self, query: Floats, count: int) -> NDArray[np.int64]:
        """About the `count` nearest slots of each shard; none if one cannot reach so many.

        `count` is also the breadth of the search, so ask for many more than are needed.
        """

        def search(index: Any) -> NDArray[np.uint64]:
            slots, _ = index.knn_query(query, min(count, index.get_current_count()), num_threads=1)
            return slots[0]

        is_alone = len(self.shards) == 1 or headroom.is_limited()
        try:
            found = [*(map if is_alone else _threads().map)(search, self.shards.values())]
        except RuntimeError:
            return np.empty(0, np.int64)
        return np.concatenate(found).astype(np.int64)


@cache
def _threads() -> "Executor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(pace.threads())


@cache
def runs_here(dimensions: int) -> bool:
    """hnswlib is compiled for the processor that installs it, and kills a process on a lesser one.

    So a child process tries it first. Without it, every search is an exact scan.
    """
    from subprocess import DEVNULL, run

    with suppress(OSError):
        command = [sys.executable, "-P", "-m", __name__, str(dimensions)]
        trial = run(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
        return trial.returncode != -signal.SIGILL
    return True


def slots_in(path: Path) -> range:
    """A shard is named `kind.first-end.checksum.hnsw`."""
    return range(*map(int, path.name.split(".")[1].split("-")))


def _chain(folder: Path, kind: str) -> Iterator[Path]:
    """The shards that follow on from slot 0 with no gap."""
    by_start = {
        slots_in(p).start: p
        for p in sorted(folder.glob(f"{kind}.*.hnsw"), key=lambda p: slots_in(p).stop)
    }
    end = 0
    while path := by_start.pop(end, None):
        yield path
        end = slots_in(path).stop


def load(folder: Path, kind: str, dimensions: int, old: Hnsw | None) -> Hnsw | None:
    """Whatever `old` has in memory is not read again."""
    shards: dict[Path, Any] = {}
    for path in _chain(folder, kind):
        if not runs_here(dimensions):
            break
        index = old.shards[path] if old and path in old.shards else _read(path, dimensions)
        if index is None:
            break
        shards[path] = index
    return Hnsw(shards) if shards else None


def extend(folder: Path, kind: str, matrix: Floats) -> bool:
    """Take in more of the matrix, if enough lies beyond the graphs. Returns whether it did."""
    if len(matrix) < SLOTS_MIN:
        return False
    last = next(reversed([*_chain(folder, kind)]), None)
    done = slots_in(last) if last else range(0)
    if len(matrix) - done.stop < TAIL_SLOTS_MAX or not runs_here(matrix.shape[1]):
        return False
    grown = last if len(done) < SHARD_SLOTS_MAX else None
    first = done.start if grown else done.stop
    slots = range(first, min(len(matrix), first + SHARD_SLOTS_MAX))
    if index := grown and _read(grown, matrix.shape[1]):
        index.resize_index(len(slots))
    else:
        index = _empty(matrix.shape[1])
        index.init_index(len(slots), M=_LINKS, ef_construction=_EF_CONSTRUCTION)
    new = slots[index.get_current_count() :]
    index.add_items(matrix[new.start : new.stop], np.arange(new.start, new.stop))
    _save(index, folder, f"{kind}.{slots.start}-{slots.stop}")
    if grown:
        grown.unlink(missing_ok=True)
    return True


def _read(path: Path, dimensions: int) -> Any:
    """`None` if the file is gone or damaged. hnswlib would follow a damaged link and crash."""
    with suppress(OSError, RuntimeError):
        if _checksum(path) == path.name.split(".")[2]:
            index = _empty(dimensions)
            index.load_index(str(path))
            return index
        path.unlink()
    return None


def _save(index: Any, folder: Path, name: str) -> None:
    make_private_folder(folder)
    for leftover in folder.glob("partial*"):
        leftover.unlink(missing_ok=True)
    partial = folder / f"partial-{random_id()}"  # hnswlib would follow a link at a known name
    try:
        index.save_index(str(partial))
        if partial.stat().st_size != index.index_file_size():  # hnswlib reports no write error
            raise OSError(f"{partial} could not be written in full")
        partial.chmod(0o600)
        sync(partial)
        partial.rename(folder / f"{name}.{_checksum(partial)}.hnsw")
    finally:
        partial.unlink(missing_ok=True)


def _empty(dimensions: int) -> Any:
    return import_module("hnswlib").Index("ip", dimensions)


def _checksum(path: Path) -> str:
    return f"{checksum(path, path.stat().st_size):08x}"


def _try_out(dimensions: int) -> None:
    """Make each call that the functions above make."""
    from tempfile import TemporaryDirectory

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    vectors = np.random.default_rng(0).random((200, dimensions), np.float32)
    index = _empty(dimensions)
    index.init_index(1, M=_LINKS, ef_construction=_EF_CONSTRUCTION)
    index.resize_index(len(vectors))
    index.add_items(vectors, np.arange(len(vectors)))
    index.knn_query(vectors[0], 10, num_threads=1)
    with TemporaryDirectory() as folder:
        _save(index, Path(folder), "trial.0-200")
        _read(next(Path(folder).iterdir()), dimensions)


if __name__ == "__main__":
    _try_out(int(sys.argv[1]))
