"""This projection has a row for each version of a document: its time, and its vector's slot.

Applying events never embeds. A text that the cache lacks waits in a queue, for `drain`. One
that the model refuses is set aside, so that it holds up no other.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from msgspec import Struct

from ...ledger.database import Transaction
from ...ledger.lock import WAIT_SECONDS_MAX, Lock
from ...ledger.record import Record
from ..documents import (
    KINDS,
    STILL_CURRENT,
    Document,
    Kind,
    States,
    changes_in,
    message_changes,
    number_of,
    states_of,
)
from ..embedding.embedder import Embedder, TextRefused
from ..runner import Checkpoint, Unusable
from ..store import Store
from ..table_projection import LmdbProjection
from .cache import NO_SLOT, Mapped, VectorCache, VectorFiles, key_of

ROW = struct.Struct("<qqqii")
ROW_FIELDS = [
    ("subject", "<i8"),
    ("since", "<i8"),
    ("until", "<i8"),
    ("part", "<i4"),
    ("slot", "<i4"),
]
_UNTIL = (struct.Struct("<q"), 16)
_SLOT = (struct.Struct("<i"), 28)

# Rows are stored in blocks, so that a search loads 100,000 of them with a few hundred reads.
_BLOCK_ROWS = 255

_CACHE_ID = b"i"
_BLOCK = b"b"  # kind, block number -> rows
_LATEST = b"l"  # kind, address -> number of its latest row
_PENDING = b"p"  # kind, row number -> text
_REFUSED = b"r"  # kind, row number -> cause, a zero byte, text

REFUSALS_MAX = 8
"""In one drain, since it takes several requests to find each."""

Text = tuple[Kind, str]


class Refusal(Struct, frozen=True):
    kind: Kind
    row: int
    cause: str


class VectorRows(LmdbProjection):
    """The rows are as much of the projection as can be seen without the model."""

    name = "vectors"
    version = 3

    def __init__(self, store: Store, wait_seconds: float = WAIT_SECONDS_MAX) -> None:
        self.lock = Lock(store.folder / "locks" / self.name, wait_seconds)

    def apply(self, folder: Path, records: Sequence[Record]) -> None:
        raise NotImplementedError

    def take_in(
        self, folder: Path, records: Sequence[Record], states: States, cache: VectorFiles
    ) -> None:
        found = [*changes_in(states, records), *message_changes(records)]
        slots = cache.slots_of([key_of(each.document.kind, each.document.text) for each in found])
        with self.transaction(folder, "write derived") as txn:
            rows = _Rows(txn)
            for change, slot in zip(found, slots, strict=True):
                if change.current:
                    rows.add(change.document, change.seq, slot)
                else:
                    rows.end(change.document, change.seq)
            rows.flush()
            self.commit(txn, Checkpoint.at(records[-1]))

    def pending(self, folder: Path) -> int:
        with self.lock.shared(), self.transaction(folder, "read") as txn:
            return sum(1 for _ in _under(txn, _PENDING))


class Vectors(VectorRows):
    def __init__(
        self, store: Store, embedder: Embedder, wait_seconds: float = WAIT_SECONDS_MAX
    ) -> None:
        super().__init__(store, wait_seconds)
        self._store = store
        self.cache = VectorCache(store.folder, embedder, wait_seconds)

    def create(self, folder: Path) -> None:
        super().create(folder)
        with self.transaction(folder, "write derived") as txn:
            txn.put(_CACHE_ID, self.cache.repair().encode())
            txn.commit()

    def checkpoint_in(self, txn: Transaction) -> Checkpoint:
        if cache_id_in(txn) != self.cache.contents().id:
            raise Unusable(self.name, "it was built on other vectors")
        return super().checkpoint_in(txn)

    def apply(self, folder: Path, records: Sequence[Record]) -> None:
        self.take_in(folder, records, states_of(self._store), self.cache)

    def load(self, folder: Path) -> tuple[Checkpoint, dict[Kind, bytes], Mapped, list[Refusal]]:
        with self.lock.shared(), self.transaction(folder, "read") as txn:
            rows, checkpoint, mapped = rows_in(txn), self.checkpoint_in(txn), self.cache.mapped()
            if mapped.id != cache_id_in(txn):
                raise Unusable(self.name, "its cache has been replaced")
            refusals = [
                Refusal(*_row_of(key), value.partition(b"\0")[0].decode(errors="replace"))
                for key, value in _under(txn, _REFUSED)
            ]
            return checkpoint, rows, mapped, refusals

    def queue_refused(self, folder: Path) -> None:
        with self.lock.exclusive(), self.transaction(folder, "write derived") as txn:
            for key, value in [*_under(txn, _REFUSED)]:
                txn.put(_PENDING + key[1:], value.partition(b"\0")[2])
                txn.delete(key)
            txn.commit()

    def drain(self, folder: Path, texts_max: int) -> tuple[int, int]:
        """Embed some of the queue, holding up no reader. Returns texts taken, and embedded."""
        with self.lock.shared(), self.transaction(folder, "read") as txn:
            queue = dict(islice(_under(txn, _PENDING), texts_max))
            cache_id = cache_id_in(txn)
        if not queue:
            return 0, 0
        texts: list[Text] = [(KINDS[key[1]], t.decode()) for key, t in queue.items()]
        slots = self.cache.slots(texts)
        missing = list({t: None for t, slot in zip(texts, slots, strict=True) if slot == NO_SLOT})
        refused, untried = self._embed(cache_id, missing)
        with self.lock.exclusive(), self.transaction(folder, "write derived") as txn:
            self.checkpoint_in(txn)  # the cache may have been replaced meanwhile
            rows = _Rows(txn)
            for key, text, slot in zip(queue, texts, self.cache.slots(texts), strict=True):
                if txn.get(key) != queue[key]:
                    continue
                if slot != NO_SLOT:
                    rows.fill(key, slot)
                elif text in refused:
                    txn.put(_REFUSED + key[1:], refused[text].encode() + b"\0" + queue[key])
                    txn.delete(key)
            rows.flush()
            txn.commit()
        taken = sum(text not in untried for text in texts)
        return taken, len(missing) - len(refused) - len(untried)

    def _embed(self, cache_id: str, texts: list[Text]) -> tuple[dict[Text, str], set[Text]]:
        """Halves a batch that is refused. Returns the texts at fault with causes, and the rest."""
        refused: dict[Text, str] = {}
        batches = [texts] if texts else []
        while batches and len(refused) < REFUSALS_MAX:
            batch = batches.pop()
            try:
                self.cache.embed(cache_id, batch)
            except TextRefused as error:
                if half := len(batch) // 2:
                    batches += batch[half:], batch[:half]
                else:
                    refused[batch[0]] = str(error)
        return refused, {text for batch in batches for text in batch}


class _Rows:
    """This editor changes blocks of rows in memory, and writes each block once."""

    def __init__(self, txn: Transaction) -> None:
        self._txn = txn
        self._blocks: dict[bytes, bytearray] = {}
        self._counts: dict[Kind, int] = {}

    def add(self, document: Document, since: int, slot: int) -> None:
        kind, (subject, part) = document.kind, document.address
        number = self._count(kind)
        self._counts[kind] = number + 1
        self._block(kind, number).extend(
            ROW.pack(number_of(subject), since, STILL_CURRENT, part, slot)
        )
        self._txn.put(_latest_key(document), number.to_bytes(4))
        if slot == NO_SLOT:
            # Inverted, so that the newest texts are embedded first.
            key = _PENDING + _code(kind) + (~number).to_bytes(4, signed=True)
            self._txn.put(key, document.text.encode())

    def end(self, document: Document, until: int) -> None:
        number = self._txn.get(_latest_key(document))
        if number is None:
            raise Unusable(Vectors.name, "it lacks a document that it was given")
        self._set(document.kind, int.from_bytes(number), _UNTIL, until)

    def fill(self, pending_key: bytes, slot: int) -> None:
        self._set(*_row_of(pending_key), _SLOT, slot)
        self._txn.delete(pending_key)

    def flush(self) -> None:
        for key, block in self._blocks.items():
            self._txn.put(key, bytes(block))

    def _set(self, kind: Kind, number: int, field: tuple[struct.Struct, int], value: int) -> None:
        layout, offset = field
        layout.pack_into(self._block(kind, number), number % _BLOCK_ROWS * ROW.size + offset, value)

    def _block(self, kind: Kind, number: int) -> bytearray:
        key = _BLOCK + _code(kind) + (number // _BLOCK_ROWS).to_bytes(4)
        if key not in self._blocks:
            self._blocks[key] = bytearray(self._txn.get(key) or b"")
        return self._blocks[key]

    def _count(self, kind: Kind) -> int:
        if kind in self._counts:
            return self._counts[kind]
        prefix, cursor = _BLOCK + _code(kind), self._txn.cursor()
        found = cursor.prev() if cursor.set_range(prefix + b"\xff") else cursor.last()
        if not found or not cursor.key().startswith(prefix):
            return 0
        return int.from_bytes(cursor.key()[2:]) * _BLOCK_ROWS + len(cursor.value()) // ROW.size


def rows_in(txn: Transaction) -> dict[Kind, bytes]:
    return {
        kind: b"".join(block for _, block in _under(txn, _BLOCK + _code(kind))) for kind in KINDS
    }


def pending_in(txn: Transaction) -> int:
    """The texts that lack a vector, refused ones included."""
    return sum(1 for prefix in (_PENDING, _REFUSED) for _ in _under(txn, prefix))


def cache_id_in(txn: Transaction) -> str:
    return (txn.get(_CACHE_ID) or b"").decode(errors="replace")


def _code(kind: Kind) -> bytes:
    return bytes([KINDS.index(kind)])


def _row_of(pending_key: bytes) -> tuple[Kind, int]:
    return KINDS[pending_key[1]], ~int.from_bytes(pending_key[2:], signed=True)


def _latest_key(document: Document) -> bytes:
    subject, part = document.address
    return _LATEST + _code(document.kind) + bytes.fromhex(subject) + part.to_bytes(4)


def _under(txn: Transaction, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
    cursor = txn.cursor()
    if cursor.set_range(prefix):
        for key, value in cursor.iternext():
            if not key.startswith(prefix):
                return
            yield key, value
