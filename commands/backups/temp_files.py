"""These working files have no name. They go with their process, so no erasure has to find them."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import lmdb
import msgspec

from ...ledger.database import GROWTH_BYTES_MAX
from ...ledger.record import Stored
from ...projections.tables.table import LmdbTable

_ROOM_BYTES = GROWTH_BYTES_MAX // 2


def nameless_file(data_dir: Path) -> IO[bytes]:
    return tempfile.TemporaryFile(dir=_place(data_dir))


def _place(data_dir: Path) -> Path | None:
    """The system's temporary folder is the second choice: it is often kept in memory."""
    return data_dir if os.access(data_dir, os.W_OK) else None


class Spool:
    """A spool takes records with their line numbers once, and gives them as often as needed."""

    def __init__(self, data_dir: Path) -> None:
        self._file = nameless_file(data_dir)

    def add(self, line: int, stored: Stored) -> None:
        value = msgspec.msgpack.encode((line, stored))
        self._file.write(len(value).to_bytes(4) + value)

    def __iter__(self) -> Iterator[tuple[int, Stored]]:
        decoder = msgspec.msgpack.Decoder(tuple[int, Stored])
        self._file.seek(0)
        while size := self._file.read(4):
            yield decoder.decode(self._file.read(int.from_bytes(size)))

    def close(self) -> None:
        self._file.close()


class ScratchTable(LmdbTable):
    """This table need not fit in memory, if it is flushed now and then."""

    def __init__(self, data_dir: Path) -> None:
        super().__init__()
        with tempfile.NamedTemporaryFile(dir=_place(data_dir)) as file:
            self._environment = lmdb.open(
                file.name, _ROOM_BYTES, subdir=False, lock=False, sync=False, lib_version=0
            )
        self.attach(self._environment.begin(write=True))

    def flush(self) -> None:
        environment = self._environment
        self.txn.commit()
        used = environment.info()["last_pgno"] * environment.stat()["psize"]
        environment.set_mapsize(used + _ROOM_BYTES)
        self.attach(environment.begin(write=True))

    def close(self) -> None:
        self._environment.close()
