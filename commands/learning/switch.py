"""Learning is on for a project while its dataset has the folder `learned/`."""

import os
from contextlib import suppress
from pathlib import Path

from ...ledger.files import make_private_folder, remove_folder, write_atomically
from ...ledger.lock import Lock
from ...ledger.read_only import raising_read_only
from ...projections.runner import REBUILD_WAIT_SECONDS_MAX
from ..runtime.workspace import Dataset

_DECLINED = "learning-off"


def folder_of(dataset: Dataset) -> Path:
    return dataset.store.folder / "learned"


def lock_of(dataset: Dataset, wait: float = REBUILD_WAIT_SECONDS_MAX) -> Lock:
    return Lock(dataset.store.folder / "locks" / "learned", wait)


def is_on(dataset: Dataset) -> bool:
    return os.path.isdir(folder_of(dataset))  # noqa: PTH112 - it raises nothing


def is_declined(dataset: Dataset) -> bool:
    """If so, `setup` leaves it off, and the briefing does not suggest it."""
    return os.path.exists(dataset.store.folder / _DECLINED)  # noqa: PTH110


def switch_on(dataset: Dataset) -> None:
    with raising_read_only():
        make_private_folder(folder_of(dataset))
        (dataset.store.folder / _DECLINED).unlink(missing_ok=True)


def switch_off(dataset: Dataset) -> None:
    with raising_read_only():
        make_private_folder(dataset.store.folder)
        write_atomically(dataset.store.folder / _DECLINED, b"")
        with lock_of(dataset).exclusive(), suppress(FileNotFoundError):
            remove_folder(folder_of(dataset))
