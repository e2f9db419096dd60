"""The graph and the sessions are compared byte for byte, in every version of every row and link."""

from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

from ..runner import Unusable
from ..table_projection import KEYS_PER_OPEN, ViewProjection
from ..tables.table import seq_in
from .replay import Replay

PAGE_BYTES_MAX = 16 << 20


def compare(replay: Replay, projection: ViewProjection) -> None:
    live = replay.store.runner.folder(projection)
    with projection.lock.shared():
        checkpoint = projection.checkpoint(live)
    folders = live, replay.of(projection, checkpoint)
    found, expected = (_versions(projection, each, checkpoint.seq) for each in folders)
    for pair in zip_longest(found, expected):
        if pair[0] != pair[1]:
            key = min(version[0] for version in pair if version)
            raise Unusable(projection.name, f"it differs in what event {seq_in(key)} wrote")


def _versions(projection: ViewProjection, folder: Path, seq: int) -> Iterator[tuple[bytes, bytes]]:
    """Those up to `seq`, which no writer changes. So the lock is held for a page at a time."""
    start = b"\0"
    while True:
        page, size = list[tuple[bytes, bytes]](), 0
        with projection.lock.shared(), projection.transaction(folder, "read") as txn:
            since, cursor = range(seq + 1, projection.checkpoint_in(txn).seq + 1), txn.cursor()
            if not cursor.set_range(start):
                return
            for key, value in islice(cursor.iternext(), KEYS_PER_OPEN):
                if len(key) > 1 and seq_in(key) not in since:  # a checkpoint's key is one byte
                    page.append((key, value))
                size += len(value)
                if key < start:
                    raise Unusable(projection.name, "its keys are out of order")
                start = key + b"\0"
                if size > PAGE_BYTES_MAX:
                    break
        yield from page
