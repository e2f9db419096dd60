"""Every LMDB file is opened for one transaction, under a `Lock` that the caller holds.

LMDB's own locking is off. On macOS it is not released when its holder dies, and it would not let
a file be swapped for a rebuilt or compacted one.
"""

import os
import resource
import threading
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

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


class _OpenFile(NamedTuple):
    environment: lmdb.Environment
    access: Access
    size: int


class _Spares:
    """While calls follow each other closely, a server leaves its files open.

    A spare serves again only if the path still leads to it, and nobody else has written to it.
    """

    def __init__(self) -> None:
        self.wanted = False
        self._files: dict[tuple[int, int], tuple[_OpenFile, int]] = {}
        self._mutex = threading.Lock()  # LMDB will not open a file that is still being closed

    def take(self, status: os.stat_result, access: Access) -> _OpenFile | None:
        with self._mutex:
            if spare := self._files.pop((status.st_dev, status.st_ino), None):
                file, modified = spare
                is_as_left = (file.size, modified) == (status.st_size, status.st_mtime_ns)
                if is_as_left and access in ("read", file.access):
                    return file
                file.environment.close()
        return None

    def leave(self, status: os.stat_result, file: _OpenFile) -> bool:
        with self._mutex:
            if self.wanted:
                self._files[status.st_dev, status.st_ino] = file, status.st_mtime_ns
            return self.wanted

    def close(self) -> None:
        with self._mutex:
            self.wanted = False
            while self._files:
                _, (file, _) = self._files.popitem()
                file.environment.close()


spares = _Spares()


@contextmanager
def transaction(folder: Path, access: Access) -> Generator[Transaction]:
    """One transaction, which is dropped unless the caller commits it."""
    status, is_left_open = _status(folder), False
    file = spares.take(status, access) or _open(folder, access, status.st_size)
    try:
        txn = file.environment.begin(write=access != "read")
        try:
            yield txn
        finally:
            txn.abort()
        if spares.wanted:
            with suppress(Unreadable, OSError):
                now = status if access == "read" else _status(folder)
                is_left_open = os.path.samestat(now, status) and spares.leave(now, file)
    finally:
        if not is_left_open:
            file.environment.close()


def _status(folder: Path) -> os.stat_result:
    try:
        return os.stat(f"{folder}/data.mdb")  # noqa: PTH116 - a call opens several
    except (FileNotFoundError, NotADirectoryError):
        raise Unreadable("the file is missing") from None


def growth_bytes() -> int:
    """A write has three files open, and the model needs room too."""
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return GROWTH_BYTES_MAX if limit < 0 else min(GROWTH_BYTES_MAX, limit >> 24 << 20)


def _open(folder: Path, access: Access, size: int) -> _OpenFile:
    try:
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
    return _OpenFile(environment, access, size)
