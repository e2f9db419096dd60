"""Disposable files hold no memory, but may quote a prompt, a question or an error.

Every erasure deletes them all. A writer of such a file takes its name from here, as in
`data_dir / Disposable.HOOK_FAILURE`.
"""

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
    HOST_PROCESSES = "host-processes"


def newest_first(folder: Path) -> list[Path]:
    with suppress(FileNotFoundError):  # another process may be pruning too
        return sorted(folder.iterdir(), key=lambda path: -path.stat().st_mtime_ns)
    return []


def make_room(folder: Path, files_max: int) -> None:
    """Makes the folder if need be, and deletes its oldest files so that one more fits."""
    make_private_folder(folder)
    for old in newest_first(folder)[files_max - 1 :]:
        old.unlink(missing_ok=True)


def discard_disposable(data_dir: Path) -> None:
    for name in Disposable:
        for path in [data_dir / name, *data_dir.glob(f".{name}.*")]:  # or left half written
            if path.is_dir():
                remove_folder(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
