"""A stamp shows in one `stat` call whether a file has changed."""

import os
import time
from pathlib import Path

_SETTLING_NANOS = 2 * 10**9
"""Within this time, a second change could leave the file's times as they are."""

Stamp = tuple[int, ...] | None
"""A stamp is empty for a missing file, and `None` if it cannot be trusted yet."""


def is_settled(changed_at: int, seen_at: int) -> bool:
    """Says whether any change after `seen_at` must give the file another time, in nanoseconds."""
    return abs(seen_at - changed_at) >= _SETTLING_NANOS


def stamp_of(path: Path | str | bytes) -> Stamp:
    found = _status(path)
    return None if found and not is_settled(found[0], time.time_ns()) else found


def is_unchanged(path: Path | str | bytes, stamp: Stamp) -> bool:
    return stamp is not None and _status(path) == stamp


def _status(path: Path | str | bytes) -> tuple[int, ...]:
    try:
        status = os.lstat(path)
    except OSError:
        return ()
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
