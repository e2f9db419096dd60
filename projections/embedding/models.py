"""`Models` loads each embedding model once, when it is first needed."""

import os
import threading
from contextlib import suppress
from pathlib import Path

from ...ledger.disposable import Disposable
from ...ledger.errors import InvalidInput, ModelUnavailable
from ...ledger.files import write_atomically
from ...ledger.settings import state_dir
from .. import headroom
from . import hub
from .embedder import Embedder
from .failures import LastFailure
from .model_name import MULTILINGUAL_MODEL, Spec, is_endpoint, is_folder, parse

DEFAULT_MODEL = hub.DEFAULT_REPOSITORY
NO_MODEL = "none"
MULTILINGUAL = "multilingual"

RETRY_DOWNLOAD_SECONDS = 600
"""After a failed download, reads go without the model for this long rather than wait again."""

RETRY_ENDPOINT_SECONDS = 30

# Address space, with a margin: numpy takes 112 MiB, and the runtime and the tokenizers 75 more.
_NUMPY_BYTES = 144 << 20
_RUNTIME_BYTES = 80 << 20

_QUICK_BYTES_MAX = 224 << 20
"""A model that takes this much memory, such as one with 100 MB of weights, loads in time."""
_QUICK_TOKENIZER_BYTES_MAX = 2 << 20


def model_name(setting: str) -> str:
    """The name in its one spelling, with a folder as its absolute path. Raises `InvalidInput`."""
    if setting.lower() == NO_MODEL:
        return NO_MODEL
    spec = parse(MULTILINGUAL_MODEL if setting.lower() == MULTILINGUAL else setting)
    if spec.source.startswith(("/", ".", "~")) or os.path.isdir(spec.source):  # noqa: PTH112
        return Spec(str(Path(spec.source).expanduser().resolve()), spec.settings).name
    return spec.name


class Models:
    def __init__(
        self, data_dir: Path, *, fetch_in_background: bool = False, brief: bool = False
    ) -> None:
        """A `brief` process embeds a query or two, so its models are to start fast."""
        self._brief = brief
        self._download_failure = LastFailure(data_dir / "download-failed", RETRY_DOWNLOAD_SECONDS)
        self._endpoint_failure = LastFailure(
            data_dir / Disposable.ENDPOINT_FAILURE, RETRY_ENDPOINT_SECONDS
        )
        self._data_dir = data_dir
        self._fetch_in_background = fetch_in_background
        self._loaded: dict[str, Embedder] = {}
        self._endpoints: dict[tuple[str, bool], Embedder] = {}
        self._fetches: dict[str, threading.Thread] = {}
        self._mutex = threading.Lock()

    def add(self, embedder: Embedder) -> None:
        self._loaded[embedder.name] = embedder

    def load(self, name: str, *, insist: bool = False) -> Embedder:
        """Raises `ModelUnavailable`. To `insist` is to wait for a download or a slow endpoint."""
        try:
            return self._endpoint(name, insist) if is_endpoint(name) else self._local(name, insist)
        except InvalidInput as error:  # a setting was checked long before, so this is a pin
            raise ModelUnavailable(f"{error}; `mnemolog rebuild --model` pins another") from None

    def _endpoint(self, name: str, insist: bool) -> Embedder:
        if (name, insist) not in self._endpoints:
            if not insist:
                self._endpoint_failure.raise_if_recent(name)  # before the client's slow import
            headroom.require(_NUMPY_BYTES)
            from .endpoint import EndpointEmbedder

            embedder = EndpointEmbedder(parse(name), self._endpoint_failure, insist=insist)
            self._endpoints.setdefault((name, insist), embedder)
        return self._endpoints[name, insist]

    def ready(self, name: str) -> Embedder | None:
        """The model, for queries alone, if it is on this machine and starts fast."""
        if name in self._loaded:
            return self._loaded[name]
        files = None if is_endpoint(name) else self.recorded(name)
        if files and (files.in_numpy or _starts_fast(files)):
            return self._start(name, files, brief=True, whole=False)
        return None

    def is_at_hand(self, name: str) -> bool:
        """Whether the model can be loaded with no network."""
        if name == NO_MODEL or is_endpoint(name):
            return False
        return bool(self.recorded(name) or self._find(name))

    def _local(self, name: str, insist: bool) -> Embedder:
        if name in self._loaded:
            return self._loaded[name]
        files = self.recorded(name) or self._find_or_fetch(name, insist)
        # Under a limit, the room that is tried now might be gone by the first document.
        return self._start(name, files, brief=self._brief, whole=insist or headroom.is_limited())

    def _start(self, name: str, files: hub.ModelFiles, *, brief: bool, whole: bool) -> Embedder:
        with self._mutex:
            if name not in self._loaded:
                headroom.require(_NUMPY_BYTES + _RUNTIME_BYTES + _loaded_bytes(files))
                from .local import LocalEmbedder

                embedder = LocalEmbedder(name, files, brief=brief)
                if whole:
                    embedder.load_whole()
                self._loaded[name] = embedder
        return self._loaded[name]

    def recorded(self, name: str) -> hub.ModelFiles | None:
        """The model's files, if they can be found without the hub's client."""
        if is_folder(name):
            return hub.find(name)
        with suppress(OSError, ValueError):
            return hub.files_in(name, Path(self._record_of(name).read_text()))
        return None

    def _record(self, name: str, files: hub.ModelFiles) -> hub.ModelFiles:
        if self._data_dir.exists() and not is_folder(name):
            with suppress(OSError):
                write_atomically(self._record_of(name), bytes(files.tokenizer.parent))
        return files

    def _record_of(self, name: str) -> Path:
        return state_dir() / "models" / parse(name).source.replace("/", "--")

    def _find(self, name: str) -> hub.ModelFiles | None:
        files = hub.find(name)
        return files and self._record(name, files)

    def _find_or_fetch(self, name: str, insist: bool) -> hub.ModelFiles:
        if not insist:
            self._download_failure.raise_if_recent(name)  # before the client's slow import
        headroom.require(_NUMPY_BYTES + _RUNTIME_BYTES)
        if files := self._find(name):
            return files
        if insist or not self._fetch_in_background or is_folder(name):
            return self._fetch(name)
        with self._mutex:
            if name not in self._fetches or not self._fetches[name].is_alive():
                self._fetches[name] = threading.Thread(
                    target=self._fetch_quietly, args=(name,), daemon=True
                )
                self._fetches[name].start()
        raise ModelUnavailable(f"the model {name} is still downloading")

    def _fetch_quietly(self, name: str) -> None:
        with suppress(ModelUnavailable, MemoryError):  # the next read reports it
            self._fetch(name)

    def _fetch(self, name: str) -> hub.ModelFiles:
        try:
            return self._record(name, hub.fetch(name))
        except ModelUnavailable as error:
            self._download_failure.note(name, error)
            raise


def _starts_fast(files: hub.ModelFiles) -> bool:
    small_vocabulary = files.tokenizer.stat().st_size <= _QUICK_TOKENIZER_BYTES_MAX
    return small_vocabulary and _loaded_bytes(files) <= _QUICK_BYTES_MAX


def _loaded_bytes(files: hub.ModelFiles) -> int:
    """Weights are copied while they load, and a vocabulary is much larger than its file."""
    weights = files.weights.parent.glob(f"{files.weights.name}*")
    return 2 * sum(path.stat().st_size for path in weights) + 16 * files.tokenizer.stat().st_size
