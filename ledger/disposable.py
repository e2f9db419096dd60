"""Disposable files hold no memory, but may quote a prompt, a question or an error.

Every erasure deletes them all. A writer of such a file takes its name from here, as in
`data_dir / Disposable.HOOK_FAILURE`.
"""

import math
import re
import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from .files import make_private_folder, remove_folder


class Disposable(StrEnum):
    CONTINUATIONS = "continuations"
    ENDPOINT_FAILURE = "endpoint-failed"
    HOOK_FAILURE = "hook-failure.json"
    HINT_LOG = "hint-log"
    CAPTURES = "captures"
    MERGES = "merges"
    CHECKOUTS = "checkouts"
    HOST_PROCESSES = "host-processes"


def newest_first(folder: Path) -> list[Path]:
    with suppress(FileNotFoundError):  # another process may be pruning too
        return sorted(folder.iterdir(), key=lambda path: -path.stat().st_mtime_ns)
    return []


def make_room(folder: Path, names: str, files_max: int, seconds_max: float = math.inf) -> None:
    """Makes the folder if need be, and deletes its oldest files so that one more fits.

    Only files that match `names` are deleted, in case a link has just taken the folder's place.
    """
    make_private_folder(folder)
    ours = (path for path in newest_first(folder) if re.fullmatch(names, path.name))
    for number, path in enumerate(ours, 1):
        with suppress(FileNotFoundError):
            if number >= files_max or path.stat().st_mtime < time.time() - seconds_max:
                path.unlink()


def discard_disposable(data_dir: Path) -> None:
    for name in Disposable:
        for path in [data_dir / name, *data_dir.glob(f".{name}.*")]:  # or left half written
            if path.is_dir():
                remove_folder(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
