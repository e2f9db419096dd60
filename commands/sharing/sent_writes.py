"""A replica keeps its latest calls that the stream has acknowledged, since a server may lose them.

A commit cannot be sent again once another has taken its place, but its call can be decided again.
The calls hold their text, so any erasure deletes them all.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from ...ledger.erasure import is_receipt
from ...projections.store import Store
from .outbox import Waiting

FILE_BYTES_MAX = 4 << 20
"""A full file becomes the earlier of the two that are kept."""


def keep_sent(store: Store, write: Waiting) -> None:
    """It is not synced: this is for the server's crash, and not for this machine's."""
    earlier, latest = _files(store)
    with suppress(OSError), store.read_log() as log:  # whose lock keeps a receipt out meanwhile
        if any(is_receipt(log.stored(seq)) for seq in range(write.after + 1, log.length + 1)):
            return
        if latest.exists() and latest.stat().st_size > FILE_BYTES_MAX:
            latest.replace(earlier)
        with os.fdopen(os.open(latest, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as to:
            to.write(b"\n" + msgspec.json.encode(write))  # the line feed ends any torn line


def sent_writes(store: Store) -> Iterator[Waiting]:
    for path in filter(Path.exists, _files(store)):
        for line in path.read_bytes().split(b"\n"):
            with suppress(msgspec.DecodeError, ValueError):
                yield msgspec.json.decode(line, type=Waiting)


def discard_sent(store: Store) -> None:
    for path in _files(store):
        path.unlink(missing_ok=True)


def _files(store: Store) -> tuple[Path, Path]:
    return store.folder / "share-sent.earlier", store.folder / "share-sent"
