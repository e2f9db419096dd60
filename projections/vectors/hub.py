"""Finds a model's files in a folder or the Hugging Face cache, and fetches them if asked."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from ...ledger.errors import ModelUnavailable

# In order of preference. The quantized file is a quarter of the size and twice as fast.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_ANSWER_SECONDS_MAX = 10


class ModelFiles(Struct, frozen=True):
    weights: Path
    tokenizer: Path


def is_folder(model: str) -> bool:
    return model.startswith("/")


def find(model: str) -> ModelFiles | None:
    """The files, if they are on this machine. Importing the hub's client would cost 200 ms."""
    with suppress(OSError):
        folder = Path(model) if is_folder(model) else _snapshot(model)
        for weights in _WEIGHTS:
            if (folder / weights).is_file() and (folder / _TOKENIZER).is_file():
                return ModelFiles(folder / weights, folder / _TOKENIZER)
    return None


def fetch(model: str) -> ModelFiles:
    """Download the files, with progress on stderr."""
    if is_folder(model):
        raise ModelUnavailable(f"{model} must hold {_TOKENIZER} and model.onnx or onnx/model.onnx")
    print(f"Downloading the embedding model {model}, once, into {_cache()}", file=sys.stderr)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download  # pyright: ignore[reportUnknownVariableType]
    from huggingface_hub.errors import RemoteEntryNotFoundError

    def download(name: str) -> Path:
        cache, seconds = _cache(), _ANSWER_SECONDS_MAX
        path = Path(hf_hub_download(model, name, cache_dir=cache, etag_timeout=seconds))
        if not sys.stderr.isatty():  # where the client draws no bar
            print(f"  {name}: {path.stat().st_size / 1e6:.1f} MB", file=sys.stderr)
        return path

    try:
        tokenizer = download(_TOKENIZER)
        for weights in _WEIGHTS:
            with suppress(RemoteEntryNotFoundError):
                return ModelFiles(download(weights), tokenizer)
    except Exception as error:  # the client raises its own, httpx's and the OS's
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise ModelUnavailable(f"cannot download the model {model}: {cause}") from error
    raise ModelUnavailable(f"the model {model} has no ONNX file; choose one that has")


def _cache() -> Path:
    """Where the hub's own client keeps its files, so that other tools' downloads serve us too."""
    if folder := os.environ.get("HF_HUB_CACHE"):
        return Path(folder).expanduser()
    if home := os.environ.get("HF_HOME"):
        return Path(home).expanduser() / "hub"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface" / "hub"


def _snapshot(model: str) -> Path:
    repository = _cache() / f"models--{model.replace('/', '--')}"
    return repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
