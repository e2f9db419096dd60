"""Every LMDB file is opened for one transaction, under a `Lock` that the caller holds.

LMDB's own locking is off. On macOS it is not released when its holder dies, and a file that
stays open cannot be swapped for a rebuilt or compacted one.
"""

import os
import resource
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import lmdb

from .files import make_private_folder

if TYPE_CHECKING:
    Transaction = lmdb.Transaction[bytes]
else:
    Transaction = lmdb.Transaction

GROWTH_BYTES_MAX = 1 << 30
"""What one transaction may add. A huge fixed map would fail under an address-space limit."""

Access = Literal["read", "write", "write derived", "write scratch"]
"""A derived file stays whole in a power cut but may lose its last commit, which saves a sync.
A scratch file is not synced at all, until whoever made it does so."""


class Unreadable(Exception):
    """The file is missing, cut short or not LMDB's."""


CORRUPTION = (lmdb.CorruptedError, lmdb.PageNotFoundError, lmdb.BadTxnError, lmdb.InvalidError)
"""What LMDB raises on meeting a damaged page."""


def create(folder: Path) -> None:
    make_private_folder(folder)
    lmdb.open(str(folder), lock=False, mode=0o700, lib_version=0).close()


@contextmanager
def transaction(folder: Path, access: Access) -> Generator[Transaction]:
    """One transaction, which is dropped unless the caller commits it."""
    with _open(folder, access) as environment:
        txn = environment.begin(write=access != "read")
        try:
            yield txn
        finally:
            txn.abort()


def growth_bytes() -> int:
    """A write has three files open, and the model needs room too."""
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return GROWTH_BYTES_MAX if limit < 0 else min(GROWTH_BYTES_MAX, limit >> 24 << 20)


def _open(folder: Path, access: Access) -> lmdb.Environment:
    try:
        size = os.stat(f"{folder}/data.mdb").st_size  # noqa: PTH116 - a call opens several
        if size == 0:
            raise Unreadable("the file is empty")
        environment = lmdb.open(
            str(folder),
            map_size=size if access == "read" else size + growth_bytes(),
            readonly=access == "read",
            sync=access != "write scratch",
            metasync=access == "write",
            lock=False,
            create=False,
        )
    except (FileNotFoundError, NotADirectoryError):
        raise Unreadable("the file is missing") from None
    except (*CORRUPTION, lmdb.VersionMismatchError) as error:
        raise Unreadable(str(error)) from error
    # Touching a mapped page beyond the end of the file would kill the process with SIGBUS.
    if (environment.info()["last_pgno"] + 1) * environment.stat()["psize"] > size:
        environment.close()
        raise Unreadable("the file is cut short")
    return environment
