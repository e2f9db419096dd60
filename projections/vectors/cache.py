"""Every vector that a model has made for a dataset, by the hash of its text.

It lies beside the projections, not among them: embedding is the one step of a rebuild that takes
hours. Each kind of document has one matrix, which only grows; a vector's row in it is its slot.
"""

import os
import shutil
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from ...ledger import database
from ...ledger.database import Access, Transaction
from ...ledger.lock import Lock
from ...ledger.record import random_id
from ..documents import KINDS, Kind
from ..runner import Unusable
from .embedder import Floats

NO_SLOT = -1

_CONTENTS = b"contents"


class Contents(Struct):
    id: str
    """New whenever the cache starts again, which voids every slot that was handed out."""
    dimensions: int
    counts: dict[Kind, int]


class VectorCache:
    def __init__(self, dataset: Path, model: str, dimensions: int) -> None:
        self.folder = dataset / "embeddings" / blake2b(model.encode(), digest_size=8).hexdigest()
        self._dimensions = dimensions
        self._lock = Lock(dataset / "locks" / "embeddings")

    def repair(self) -> str:
        """Start again if the cache is missing or damaged. Returns its id."""
        with self._lock.exclusive():
            with suppress(Unusable):
                return self.contents().id
            shutil.rmtree(self.folder, ignore_errors=True)
            database.create(self.folder)
            contents = Contents(random_id(), self._dimensions, dict.fromkeys(KINDS, 0))
            with database.transaction(self.folder, "write") as txn:
                txn.put(_CONTENTS, msgspec.msgpack.encode(contents))
                txn.commit()
            return contents.id

    def contents(self) -> Contents:
        with self._transaction("read") as (_, contents):
            return contents

    def slots(self, texts: Sequence[tuple[Kind, str]]) -> list[int]:
        with self._transaction("read") as (txn, _):
            found = (txn.get(_key(*text)) for text in texts)
            return [NO_SLOT if slot is None else int.from_bytes(slot) for slot in found]

    def add(self, texts: Sequence[tuple[Kind, str]], vectors: Floats) -> None:
        with self._transaction("write derived") as (txn, contents):
            fresh: dict[Kind, list[int]] = {}
            for index, (kind, text) in enumerate(texts):
                slot = contents.counts[kind] + len(fresh.get(kind, ()))
                if txn.put(_key(kind, text), slot.to_bytes(4), overwrite=False):
                    fresh.setdefault(kind, []).append(index)
            for kind, indexes in fresh.items():
                self._write(kind, contents.counts[kind], vectors[indexes])
                contents.counts[kind] += len(indexes)
            txn.put(_CONTENTS, msgspec.msgpack.encode(contents))
            txn.commit()

    def matrices(self) -> dict[Kind, Floats]:
        """Mapped, not read. They stay good without the lock, as no slot is ever rewritten."""
        with self._transaction("read") as (_, contents):
            return {kind: self._map(kind, count) for kind, count in contents.counts.items()}

    def _map(self, kind: Kind, count: int) -> Floats:
        shape = (count, self._dimensions)
        if not count:
            return np.empty(shape, np.float32)
        return np.asarray(np.memmap(self._matrix(kind), np.float32, "r", shape=shape))

    def _write(self, kind: Kind, slot: int, vectors: Floats) -> None:
        """On disk before the slots are committed. What a killed writer left is written over."""
        descriptor = os.open(self._matrix(kind), os.O_WRONLY | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "wb") as file:
            file.seek(slot * self._dimensions * 4)
            file.write(vectors.astype(np.float32).tobytes())
            file.flush()
            os.fsync(descriptor)

    def _matrix(self, kind: Kind) -> Path:
        return self.folder / f"{kind}.f32"

    @contextmanager
    def _transaction(self, access: Access) -> Generator[tuple[Transaction, Contents]]:
        hold = self._lock.shared() if access == "read" else self._lock.exclusive()
        try:
            with hold, database.transaction(self.folder, access) as txn:
                contents = msgspec.msgpack.decode(txn.get(_CONTENTS) or b"", type=Contents)
                self._check(contents)
                yield txn, contents
        except (database.Unreadable, msgspec.DecodeError, *database.CORRUPTION) as error:
            raise Unusable("vectors", f"its cache is damaged: {error}") from error

    def _check(self, contents: Contents) -> None:
        if contents.dimensions != self._dimensions:
            raise database.Unreadable("the model's vectors have changed their size")
        for kind, count in contents.counts.items():
            path = self._matrix(kind)
            if count and (not path.exists() or path.stat().st_size < count * self._dimensions * 4):
                raise database.Unreadable(f"{path.name} is cut short")


def _key(kind: Kind, text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16, person=kind.encode()).digest()
