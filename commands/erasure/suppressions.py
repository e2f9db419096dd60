"""Once an erasure takes the imports' digests from the ledger, they are kept in a file beside it.

With an item's digest, a guess at its text can be confirmed, so none may stay in the ledger, which
is exported and shared. With no digest at all, the next import would bring erased text back.
"""

import os
from collections import defaultdict
from contextlib import suppress
from hashlib import blake2b

import msgspec
from msgspec import Struct

from ...ledger.erasure import Receipts
from ...ledger.events import ERASED, FileKind, Id, ItemsImported
from ...ledger.files import write_atomically
from ...ledger.log import DamagedRecord
from ...projections.graph.reads import Graph
from ...projections.graph.rows import ERASED_IMPORTS_BY_KIND, ImportReceipt
from ...projections.store import Store

_FILE = "imported-items"


class _Suppression(Struct, frozen=True, array_like=True, order=True, gc=False):
    seq: int
    receipt: Id
    salted_digest: bytes
    subject: Id


class _Saved(Struct, array_like=True):
    salt: bytes
    items: set[_Suppression]

    def salted(self, digest: str) -> bytes:
        return blake2b(digest.encode(), digest_size=12, salt=self.salt).digest()


class Suppressions:
    def __init__(self, store: Store) -> None:
        self._store, self._saved, self._size = store, _Saved(b"", set()), 0
        self._by_digest = defaultdict[bytes, list[_Suppression]](list)

    def refresh(self) -> None:
        file = self._store.folder / _FILE
        if (size := file.stat().st_size if file.exists() else 0) == self._size:
            return
        self._saved, self._size = _load(self._store), size
        self._by_digest.clear()
        for item in sorted(self._saved.items, reverse=True):
            self._by_digest[item.salted_digest].append(item)

    def cover(self, graph: Graph, kind: FileKind) -> bool:
        """Whether they stand in for every digest of such a file that the ledger has lost. They do
        not in a dataset that was restored or joined after the erasure."""
        known = {item.receipt for item in self._saved.items}
        erased = graph.rows(ImportReceipt, ERASED_IMPORTS_BY_KIND, kind)
        return all(receipt.id in known for receipt in erased)

    def subject(self, graph: Graph, digest: str) -> Id | None:
        """What the item became, in the latest import of it that has not been taken back."""
        items = self._by_digest.get(self._saved.salted(digest), ())
        standing = (item for item in items if graph.row(item.receipt, ImportReceipt))
        return next((item.subject for item in standing), None)


def keep_suppressions(store: Store, erasures: Receipts) -> None:
    """Call it while the log still has the fields that `erasures` name. It may be done twice."""
    saved = _load(store)
    saved.items = {item for item in saved.items if item.seq > erasures.all_before}
    for seq in erasures.seqs():
        event = None
        with store.read_log() as log, suppress(DamagedRecord):
            event = log.record(seq).event
        if isinstance(event, ItemsImported):
            saved.items.update(
                _Suppression(seq, event.id, saved.salted(digest), subject)
                for digest, subject in zip(event.digests, event.subjects, strict=True)
                if digest != ERASED
            )
    for partial in store.folder.glob(f".{_FILE}.*"):
        partial.unlink()
    if saved.items:
        write_atomically(store.folder / _FILE, msgspec.msgpack.encode(saved))
    else:
        (store.folder / _FILE).unlink(missing_ok=True)


def _load(store: Store) -> _Saved:
    try:
        return msgspec.msgpack.decode((store.folder / _FILE).read_bytes(), type=_Saved)
    except (FileNotFoundError, msgspec.DecodeError):  # damage must not hold up an erasure
        return _Saved(os.urandom(blake2b.SALT_SIZE), set())
