"""After an erasure, each model's cache keeps only the texts that remain. That needs no model."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...ledger.files import remove_folder, sync
from ...ledger.lock import Lock
from ..documents import Document, Kind
from ..embedding.embedder import Embedding
from ..runner import REBUILD_WAIT_SECONDS_MAX, Unusable
from .cache import NO_SLOT, Mapped, VectorFiles, key_of

BATCH_VECTORS = 4_000

_UNFINISHED = ".new"


def sift(dataset: Path, kept: Iterable[Document]) -> None:
    """The cache gets a new id, which voids its graphs, the projection and embedding under way."""
    keys: dict[bytes, Kind] = {key_of(each.kind, each.text): each.kind for each in kept}
    hnsw, cache = (
        Lock(dataset / "locks" / name, REBUILD_WAIT_SECONDS_MAX) for name in ("hnsw", "embeddings")
    )
    with hnsw.exclusive(), cache.exclusive():
        for leftover in dataset.glob(f"embeddings/*{_UNFINISHED}"):
            remove_folder(leftover)
        for folder in [path for path in dataset.glob("embeddings/*") if path.is_dir()]:
            new = folder.with_suffix(_UNFINISHED)
            with suppress(Unusable):  # a damaged cache is simply dropped
                _copy(VectorFiles(dataset, folder), VectorFiles(dataset, new), keys)
            remove_folder(folder)
            if new.exists():
                new.rename(folder)
        sync(dataset / "embeddings")


def _copy(old: VectorFiles, new: VectorFiles, keys: dict[bytes, Kind]) -> None:
    contents, slots = old.contents(), old.slots_of(keys)
    cached = sorted(each for each in zip(slots, keys.values(), keys, strict=True))
    cached = [each for each in cached if each[0] != NO_SLOT]
    id = new.start(contents.dimensions, contents.cosine_floor)
    for start in range(0, len(cached), BATCH_VECTORS):
        batch, mapped = cached[start : start + BATCH_VECTORS], old.mapped()
        embeddings = [_embedding(mapped, kind, slot) for slot, kind, _ in batch]
        new.put(id, [(kind, key) for _, kind, key in batch], embeddings)


def _embedding(mapped: Mapped, kind: Kind, slot: int) -> Embedding:
    vector = mapped.matrices[kind][slot]
    if kind != "turn" or mapped.signs is None:
        return Embedding(vector)
    signs = mapped.signs.rows[mapped.signs.bounds[slot] : mapped.signs.bounds[slot + 1]]
    tokens = np.unpackbits(signs, axis=1, count=len(vector)).astype(np.float32)
    return Embedding(vector, tokens=tokens)
