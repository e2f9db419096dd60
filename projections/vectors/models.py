"""Loads each embedding model once, on first need."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from ...ledger.errors import ModelUnavailable
from ...ledger.files import write_atomically
from . import hub
from .embedder import Embedder

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"

RETRY_DOWNLOAD_SECONDS = 600
"""After a failed download, reads go without the model for this long rather than wait again."""


def model_name(setting: str) -> str:
    """A hub name as it is, and a folder by its absolute path."""
    folder = Path(setting).expanduser()
    if setting.lower() == NO_MODEL:
        return NO_MODEL
    return (
        str(folder.resolve()) if setting.startswith(("/", ".", "~")) or folder.is_dir() else setting
    )


class Models:
    def __init__(self, data_dir: Path, *, fetch_in_background: bool = False) -> None:
        self._failure = data_dir / "download-failed"
        self._fetch_in_background = fetch_in_background
        self._loaded: dict[str, Embedder] = {}
        self._fetches: dict[str, threading.Thread] = {}
        self._mutex = threading.Lock()

    def add(self, embedder: Embedder) -> None:
        self._loaded[embedder.name] = embedder

    def load(self, name: str, *, insist: bool = False) -> Embedder:
        """Raises `ModelUnavailable`. To `insist` is to wait for a download, come what may."""
        if name not in self._loaded:
            files = hub.find(name) or (self._fetch(name) if insist else self._try_fetch(name))
            with self._mutex:
                if name not in self._loaded:
                    from .onnx import OnnxEmbedder

                    self.add(OnnxEmbedder(name, files))
        return self._loaded[name]

    def _try_fetch(self, name: str) -> hub.ModelFiles:
        with suppress(OSError):
            model, _, cause = self._failure.read_text().partition("\n")
            age = time.time() - self._failure.stat().st_mtime
            if model == name and 0 <= age < RETRY_DOWNLOAD_SECONDS:
                raise ModelUnavailable(f"{cause}; `mnemolog index` tries again")
        if not self._fetch_in_background or hub.is_folder(name):
            return self._fetch(name)
        with self._mutex:
            if name not in self._fetches or not self._fetches[name].is_alive():
                self._fetches[name] = threading.Thread(
                    target=self._fetch_quietly, args=(name,), daemon=True
                )
                self._fetches[name].start()
        raise ModelUnavailable(f"the model {name} is still downloading")

    def _fetch_quietly(self, name: str) -> None:
        with suppress(ModelUnavailable):  # the next read reports it
            self._fetch(name)

    def _fetch(self, name: str) -> hub.ModelFiles:
        try:
            return hub.fetch(name)
        except ModelUnavailable as error:
            with suppress(OSError):
                write_atomically(self._failure, f"{name}\n{error}".encode())
            raise
