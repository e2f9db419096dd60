"""An LMDB projection lives in one file, and commits its checkpoint together with its data."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count, islice
from pathlib import Path

import msgspec

from ..ledger import database
from ..ledger.database import Access, Transaction
from ..ledger.lock import Lock
from ..ledger.record import Record
from .runner import Checkpoint, Unusable, is_unfinished
from .sessions import Sessions
from .tables.table import BufferedTable, LmdbTable
from .tables.versioned_view import View

KEYS_PER_OPEN = 2_000
"""Each key touched maps pages around it, and only closing the file lets go of them."""

_CHECKPOINT = b"c"
_VOUCHER = b"v"
_CHECKPOINTS = msgspec.msgpack.Decoder(Checkpoint)


class LmdbProjection:
    name: str
    version: int
    lock: Lock

    def create(self, folder: Path) -> None:
        database.create(folder)
        with self.transaction(folder, "write derived") as txn:
            self.commit(txn, Checkpoint())

    def checkpoint(self, folder: Path) -> Checkpoint:
        with self.transaction(folder, "read") as txn:
            return self.checkpoint_in(txn)

    def checkpoint_in(self, txn: Transaction) -> Checkpoint:
        try:
            return _CHECKPOINTS.decode(txn.get(_CHECKPOINT) or b"")
        except msgspec.DecodeError as error:
            raise Unusable(self.name, "it has no checkpoint") from error

    def commit(self, txn: Transaction, checkpoint: Checkpoint) -> None:
        txn.put(_CHECKPOINT, msgspec.msgpack.encode(checkpoint))
        txn.commit()

    @contextmanager
    def transaction(self, folder: Path, access: Access) -> Generator[Transaction]:
        if access == "write derived" and is_unfinished(folder):
            access = "write scratch"
        try:
            with database.transaction(folder, access) as txn:
                yield txn
        except (database.Unreadable, *database.CORRUPTION) as error:
            raise Unusable(self.name, error) from error


def vouch(txn: Transaction, other: Checkpoint, head: Checkpoint) -> None:
    """Note that the sessions, though they stand at `other`, lack nothing up to `head`."""
    txn.put(_VOUCHER, _voucher(other, head))


def vouches(txn: Transaction, other: Checkpoint, head: Checkpoint) -> bool:
    return txn.get(_VOUCHER) == _voucher(other, head)


def _voucher(other: Checkpoint, head: Checkpoint) -> bytes:
    # Another version of the sessions may take in events that this one passes over.
    return msgspec.msgpack.encode((Sessions.version, other, head))


class ViewProjection(LmdbProjection):
    """This projection keeps the table behind a `View`, which is the graph or the sessions."""

    def __init__(self, view: type[View], lock: Lock) -> None:
        self.name, self.version, self.lock = view.name, view.version, lock
        self._view = view

    def apply(self, folder: Path, records: Sequence[Record]) -> None:
        """Ids are random, so the puts are gathered and sorted: each page is then written once."""
        with ExitStack() as held:
            reads = count(1)

            def reopen(access: Access) -> None:
                held.close()
                stored.attach(held.enter_context(self.transaction(folder, access)))

            stored = LmdbTable(lambda: None if next(reads) % KEYS_PER_OPEN else reopen("read"))
            reopen("read")
            buffer = BufferedTable(stored)
            view = self._view(buffer, records[0].seq - 1)
            for record in records:
                view.apply(record)
            reopen("write derived")
            puts = buffer.in_order()
            while stored.put_many(islice(puts, KEYS_PER_OPEN)) == KEYS_PER_OPEN:
                stored.txn.delete(_CHECKPOINT)  # so that what a crash leaves here is rebuilt
                stored.txn.commit()
                reopen("write derived")
            self.commit(stored.txn, Checkpoint.at(records[-1]))
