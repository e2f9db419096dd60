"""The last failure to reach a model is kept on disk, so that no process waits for it again."""

import time
from contextlib import suppress
from pathlib import Path

from ...ledger.errors import ModelUnavailable
from ...ledger.files import write_atomically


class LastFailure:
    def __init__(self, path: Path, seconds: float) -> None:
        self._path = path
        self._seconds = seconds

    def note(self, name: str, error: ModelUnavailable) -> None:
        with suppress(OSError):
            write_atomically(self._path, f"{name}\n{error}".encode(errors="replace"))

    def clear(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def raise_if_recent(self, name: str) -> None:
        with suppress(OSError):
            model, _, cause = self._path.read_text(errors="replace").partition("\n")
            if model == name and 0 <= time.time() - self._path.stat().st_mtime < self._seconds:
                raise ModelUnavailable(f"{cause}; `mnemolog index` tries again")
