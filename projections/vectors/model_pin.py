"""The pin names a dataset's model. The ledger does not say which, so it is written down twice.

A third copy, among the settings, shows that the user chose the model and no sandbox did.
"""

from contextlib import suppress
from pathlib import Path

from ...ledger.files import write_atomically
from ...ledger.settings import Settings


class Pin:
    def __init__(self, dataset: Path) -> None:
        self._copies = [dataset / "embeddings" / name for name in ("model", "model.spare")]
        self._settings = Settings(dataset.parent.parent)

    def read(self) -> str:
        """Empty if there is none."""
        return next((text for path in self._copies if (text := _whole(path))), "")

    def approved(self) -> str:
        """The pin as the user last set it."""
        copies = map(self._settings.file, self._copies)
        return next((text for path in copies if (text := _whole(path))), "")

    def approve(self, text: str) -> None:
        if self.approved() != text:
            self._settings.write(self._copies[0], f"{text}\n".encode())

    def write(self, text: str) -> None:
        for path in self._copies:
            if _whole(path) != text:
                write_atomically(path, f"{text}\n".encode())

    def mend(self) -> None:
        """Only a damaged copy is written, so that a switch of model under way is not undone."""
        texts = [*map(_whole, self._copies)]
        if any(texts) and not all(texts):
            with suppress(OSError):
                write_atomically(self._copies[texts.index("")], f"{max(texts)}\n".encode())


def _whole(path: Path) -> str:
    """A name that is cut short could be another model's, so only a finished line counts."""
    try:
        text = path.read_text(errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return text.strip() if text.endswith("\n") and "\0" not in text else ""
