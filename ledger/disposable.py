"""Disposable files hold no memory, but may quote a question or an error.

Every erasure deletes them all. A writer of such a file takes its name from here, as in
`data_dir / Disposable.HOOK_FAILURE`.
"""

from enum import StrEnum
from pathlib import Path

from .files import remove_folder


class Disposable(StrEnum):
    CONTINUATIONS = "continuations"
    ENDPOINT_FAILURE = "endpoint-failed"
    HOOK_FAILURE = "hook-failure.json"
    HINT_LOG = "hint-log"


def discard_disposable(data_dir: Path) -> None:
    for name in Disposable:
        for path in [data_dir / name, *data_dir.glob(f".{name}.*")]:  # or left half written
            if path.is_dir():
                remove_folder(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
