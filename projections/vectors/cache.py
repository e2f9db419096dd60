"""The cache holds every vector that a model has made for a dataset, by the hash of its text.

It lies beside the projections, not among them: embedding is the one step of a rebuild that takes
hours. Each kind of document has one matrix, which only grows; a vector's row in it is its slot.
For a turn, the signs of its token vectors are kept too: a bit for each dimension of each token.
"""

import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ...ledger import database
from ...ledger.database import Access, Transaction
from ...ledger.files import remove_folder
from ...ledger.lock import WAIT_SECONDS_MAX, Lock
from ...ledger.record import random_id
from ..documents import KINDS, Kind
from ..embedding.embedder import Embedder, Embedding, Floats
from ..embedding.model_name import MULTILINGUAL_MODEL
from ..file_checks import Watch, checksum, is_sealed, seal
from ..runner import Unusable

NO_SLOT = -1

_CONTENTS = b"contents"
_KEY_BYTES = 16

# Models differ in how alike they find texts that have nothing in common: these measure it.
UNRELATED = (
    "The ferry leaves the harbour at dawn.",
    "Compile the kernel with debug symbols.",
    "She planted tulips along the fence.",
    "Quarterly revenue fell by two percent.",
)
_UNRELATED_COSINE_USUAL = 0.02
"""The default model gives them less, so nothing is taken off its cosines."""
_FITTED_FLOORS = {MULTILINGUAL_MODEL: 0.71}
"""This model finds all talk of software a little alike, which the four texts do not show."""


class Contents(Struct):
    id: str
    """New whenever the cache starts again, which voids every slot that was handed out."""
    dimensions: int
    counts: dict[str, int]
    """By kind. Another release may know other kinds, and shares the cache all the same."""
    cosine_floor: float
    """What to take off this model's cosines, so that unrelated texts score as with the default."""
    sign_rows: int = 0
    checksums: dict[str, int] = {}
    """Of each file, as far as its rows are committed."""


class Signs(Struct, frozen=True):
    """The token signs of the turn in slot `n` are the rows from `bounds[n]` to `bounds[n + 1]`."""

    rows: NDArray[np.uint8]
    bounds: NDArray[np.int64]


class Mapped(Struct, frozen=True):
    """These vectors are mapped, not read. They need no lock, as no slot is ever rewritten."""

    id: str
    matrices: dict[Kind, Floats]
    signs: Signs | None
    cosine_floor: float
    graphs: Path
    """The folder for HNSW graphs of these very vectors."""
    files: Watch


class VectorFiles:
    """These files are one model's folder in the cache."""

    def __init__(self, dataset: Path, folder: Path, wait_seconds: float = WAIT_SECONDS_MAX) -> None:
        self.folder = folder
        self._lock = Lock(dataset / "locks" / "embeddings", wait_seconds)

    def start(self, dimensions: int, cosine_floor: float) -> str:
        """Empty it, with the lock held. Returns its new id."""
        remove_folder(self.folder, ignore_errors=True)
        database.create(self.folder)
        contents = Contents(random_id(), dimensions, dict.fromkeys(KINDS, 0), cosine_floor)
        with database.transaction(self.folder, "write") as txn:
            txn.put(_CONTENTS, msgspec.msgpack.encode(contents))
            txn.commit()
        return contents.id

    def contents(self) -> Contents:
        with self._transaction("read") as (_, contents):
            return contents

    def check(self) -> str:
        """Read all of it, trusting no seal. Returns its id, or raises `Unusable`."""
        with self._transaction("read", trust_seals=False) as (txn, contents):
            slots = sum(len(key) == _KEY_BYTES for key in txn.cursor().iternext(values=False))
            if slots != sum(contents.counts.values()):
                raise database.Unreadable("it has lost keys")
            return contents.id

    def slots_of(self, keys: Iterable[bytes]) -> list[int]:
        with self._transaction("read") as (txn, _):
            return [
                NO_SLOT if slot is None else int.from_bytes(slot) for slot in map(txn.get, keys)
            ]

    def put(
        self, id: str, keys: Sequence[tuple[Kind, bytes]], embeddings: Sequence[Embedding]
    ) -> None:
        """`id` is the cache's when the texts were read: they may have been erased since."""
        with self._transaction("write derived") as (txn, contents):
            if contents.id != id:
                raise Unusable("vectors", "its cache has been replaced")
            fresh: dict[Kind, list[Embedding]] = {}
            for (kind, key), embedding in zip(keys, embeddings, strict=True):
                slot = contents.counts[kind] + len(fresh.get(kind, ()))
                if txn.put(key, slot.to_bytes(4), overwrite=False):
                    fresh.setdefault(kind, []).append(embedding)
            for kind, added in fresh.items():
                vectors = np.stack([each.vector for each in added]).astype(np.float32)
                self._write(contents, f"{kind}.f32", contents.counts[kind], vectors)
                if kind == "turn":
                    self._add_signs(contents, added)
                contents.counts[kind] += len(added)
            txn.put(_CONTENTS, msgspec.msgpack.encode(contents))
            txn.commit()

    def _add_signs(self, contents: Contents, added: list[Embedding]) -> None:
        none = np.empty((0, contents.dimensions), np.float32)
        tokens = [none if each.tokens is None else each.tokens for each in added]
        bounds = contents.sign_rows + np.cumsum([0, *map(len, tokens)], dtype=np.int64)
        signs, turns = np.packbits(np.concatenate(tokens) > 0, axis=1), contents.counts["turn"]
        self._write(contents, "turn.signs", contents.sign_rows, signs)
        known = 1 if turns else 0  # where these start, the last one ended
        self._write(contents, "turn.bounds", turns + known, bounds[known:, None])
        contents.sign_rows = int(bounds[-1])

    def mapped(self) -> Mapped:
        with self._transaction("read") as (_, contents):
            files = {
                name: self._map(name, *layout) for name, layout in self._files(contents).items()
            }
            paths = [self.folder / name for name, rows in files.items() if len(rows)]
            watch = Watch((str(path), path.stat()) for path in paths)
        signs = (
            Signs(files["turn.signs"], files["turn.bounds"][:, 0]) if contents.sign_rows else None
        )
        return Mapped(
            contents.id,
            {kind: files[f"{kind}.f32"] for kind in KINDS},
            signs,
            contents.cosine_floor,
            self.folder / f"hnsw-{contents.id}",
            watch,
        )

    def _files(self, contents: Contents) -> dict[str, tuple[str, int, int]]:
        """Each file's type of number, rows and columns."""
        turns, columns = contents.counts["turn"], contents.dimensions
        return {
            **{f"{kind}.f32": ("f4", n, columns) for kind, n in contents.counts.items()},
            "turn.signs": ("u1", contents.sign_rows, (columns + 7) // 8),
            "turn.bounds": ("i8", turns and turns + 1, 1),
        }

    def _map(self, name: str, dtype: str, rows: int, columns: int) -> NDArray[Any]:
        if not rows:
            return np.empty((0, columns), dtype)
        return np.asarray(np.memmap(self.folder / name, dtype, "r", shape=(rows, columns)))

    def _write(self, contents: Contents, name: str, row: int, rows: NDArray[Any]) -> None:
        """On disk before the slots are committed. What a killed writer left is written over."""
        descriptor = os.open(self.folder / name, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        with os.fdopen(descriptor, "wb") as file:
            file.seek(row * rows.shape[1] * rows.itemsize)
            file.write(rows.tobytes())
            file.flush()
            os.fsync(descriptor)
        contents.checksums[name] = crc32(rows.tobytes(), contents.checksums.get(name, 0))
        seal(self.folder / name)

    @contextmanager
    def _transaction(
        self, access: Access, *, trust_seals: bool = True
    ) -> Generator[tuple[Transaction, Contents]]:
        hold = self._lock.shared() if access == "read" else self._lock.exclusive()
        try:
            with hold, database.transaction(self.folder, access) as txn:
                contents = msgspec.msgpack.decode(txn.get(_CONTENTS) or b"", type=Contents)
                contents.counts = dict.fromkeys(KINDS, 0) | contents.counts
                self._check(contents, trust_seals)
                yield txn, contents
        except (database.Unreadable, msgspec.DecodeError, *database.CORRUPTION) as error:
            raise Unusable("vectors", f"its cache is damaged: {error}") from error

    def _check(self, contents: Contents, trust_seals: bool) -> None:
        for name, (dtype, rows, columns) in self._files(contents).items():
            path, size = self.folder / name, rows * columns * int(dtype[1])
            if not size:
                continue
            try:
                status = path.stat()
            except FileNotFoundError:
                raise database.Unreadable(f"{name} is missing") from None
            if status.st_size < size:
                raise database.Unreadable(f"{name} is cut short")
            if not (trust_seals and is_sealed(status)):
                if checksum(path, size) != contents.checksums.get(name):
                    raise database.Unreadable(f"{name} does not match its checksum")
                seal(path)


class VectorCache(VectorFiles):
    def __init__(
        self, dataset: Path, embedder: Embedder, wait_seconds: float = WAIT_SECONDS_MAX
    ) -> None:
        name = blake2b(embedder.name.encode(), digest_size=8).hexdigest()
        super().__init__(dataset, dataset / "embeddings" / name, wait_seconds)
        self._embedder = embedder

    def repair(self) -> str:
        """Start again if the cache is missing or damaged. Returns its id."""
        with suppress(Unusable):
            return self._tried()
        floor = _FITTED_FLOORS.get(self._embedder.name) or self._measured_floor()
        with self._lock.exclusive():
            with suppress(Unusable):  # another process may have been quicker
                return self._tried()
            return self.start(self._embedder.dimensions, floor)

    def _measured_floor(self) -> float:
        probes = np.stack([each.vector for each in self._embedder.embed(UNRELATED)])
        usual = float((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean())
        return max(0.0, usual - _UNRELATED_COSINE_USUAL)

    def _tried(self) -> str:
        id = self.check()
        self.put(id, [], [])  # only a write meets the pages that list free space
        return id

    def slots(self, texts: Sequence[tuple[Kind, str]]) -> list[int]:
        return self.slots_of(key_of(*text) for text in texts)

    def embed(self, id: str, texts: Sequence[tuple[Kind, str]]) -> None:
        embeddings = self._embedder.embed([text for _, text in texts])
        self.put(id, [(kind, key_of(kind, text)) for kind, text in texts], embeddings)

    def _check(self, contents: Contents, trust_seals: bool) -> None:
        if contents.dimensions != self._embedder.dimensions:
            raise database.Unreadable("the model's vectors have changed their size")
        super()._check(contents, trust_seals)


def key_of(kind: Kind, text: str) -> bytes:
    return blake2b(text.encode(), digest_size=_KEY_BYTES, person=kind.encode()).digest()
