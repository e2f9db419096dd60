"""This module finds a model's files in a folder or the Hugging Face cache, or fetches them.

The hub's client takes 200 ms to import, so `Models` records each folder that is found here.
"""

import os
import sys
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec import Struct

from ...ledger.errors import ModelUnavailable
from .model_name import MULTILINGUAL_MODEL, Spec, is_folder, parse

DEFAULT_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
"""Run without config: it names no pooling, and its tokenizer's limit is twice the model's."""

# In order of preference. The quantized file is a quarter of the size and twice as fast.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_ANSWER_SECONDS_MAX = 10


class ModelFiles(Struct, frozen=True):
    weights: Path
    tokenizer: Path
    config: Path | None
    """The folder of the config files."""
    choice: str | None
    """The weights' file, unless the model's name implies it."""
    in_numpy: bool
    """Whether the model can run without ONNX Runtime."""


def has_onnx_runtime() -> bool:
    """Some platforms have no wheel of it, and there it is not installed."""
    return find_spec("onnxruntime") is not None


def find(model: str) -> ModelFiles | None:
    """The files, if they are on this machine."""
    spec = parse(model)
    if is_folder(model):
        return files_in(model, Path(spec.source))
    with suppress(OSError, ValueError):
        cached = partial(_client().try_to_load_from_cache, spec.source)
        # Another tool may have cached the weights without the config that says how to run them.
        # A config also counts if the client has noted that the repository lacks it.
        if isinstance(tokenizer := cached(_TOKENIZER), str) and all(map(cached, _configs(spec))):
            return files_in(model, Path(tokenizer).parent)
    return None


def files_in(model: str, folder: Path) -> ModelFiles | None:
    spec = parse(model)
    with suppress(OSError):
        for weights in _candidates(spec):
            if (folder / weights).is_file() and (folder / _TOKENIZER).is_file():
                return _files(spec, folder, weights)
    return None


def fetch(model: str) -> ModelFiles:
    """Download the files, with progress on stderr."""
    spec = parse(model)
    if is_folder(model):
        wanted = spec.settings.file or "model.onnx or onnx/model.onnx"
        raise ModelUnavailable(f"{spec.source} must hold {_TOKENIZER} and {wanted}")
    try:
        return _download(spec)
    except ModelUnavailable:
        raise
    except Exception as error:  # the client raises its own, httpx's and the OS's
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise ModelUnavailable(f"cannot download the model {spec.source}: {cause}") from error


def _client() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # which it reads on import
    import huggingface_hub

    return huggingface_hub


def _download(spec: Spec) -> ModelFiles:
    """Not by `snapshot_download`, which does not note the configs that a repository lacks."""
    hub, seconds = _client(), _ANSWER_SECONDS_MAX
    from huggingface_hub.constants import HF_HUB_CACHE as CACHE

    print(f"Downloading the embedding model {spec.source}, once, into {CACHE}", file=sys.stderr)
    download = partial(hub.hf_hub_download, spec.source, etag_timeout=seconds)
    files = hub.model_info(spec.source, timeout=seconds).siblings or ()
    offered = [file.rfilename for file in files]
    weights, folder = _choose(spec, offered), Path(download(_TOKENIZER)).parent
    for name in set(_configs(spec)).difference(offered):
        with suppress(OSError):  # the client notes that it is absent, which `find` asks
            download(name)
    configs = [name for name in _configs(spec) if name in offered]
    # The weights come last, so that `find` never takes an interrupted download for a whole one.
    for name in (*configs, *_external_data(weights, offered), weights):
        path = Path(download(name))
        if not sys.stderr.isatty():  # where the client draws no bar
            print(f"  {name}: {path.stat().st_size / 1e6:.1f} MB", file=sys.stderr)
    return _files(spec, folder, weights)


def _choose(spec: Spec, offered: list[str]) -> str:
    for weights in _candidates(spec):
        if weights in offered:
            return weights
    if others := [name for name in offered if name.endswith(".onnx")]:
        raise ModelUnavailable(
            f"the model {spec.source} has no {spec.settings.file or 'model.onnx'}; add ?file= to "
            f"its name, with one of {', '.join(others[:10])}"
        )
    raise ModelUnavailable(f"the model {spec.source} has no ONNX file; choose one that has")


def _external_data(weights: str, offered: list[str]) -> list[str]:
    """Exporters put large tensors beside the model: in `model.onnx_data`, or one file each."""
    beside = [name for name in offered if Path(name).parent == Path(weights).parent]
    return [
        name
        for name in beside
        if name != weights and (name.startswith(weights) or "_attr__value" in name)
    ]


def _candidates(spec: Spec) -> tuple[str, ...]:
    return (spec.settings.file,) if spec.settings.file else _WEIGHTS


def _configs(spec: Spec) -> tuple[str, ...]:
    if spec.source == DEFAULT_REPOSITORY or spec.name == MULTILINGUAL_MODEL:
        return ()
    from .config import CONFIG_FILES

    return CONFIG_FILES


def _files(spec: Spec, folder: Path, weights: str) -> ModelFiles:
    # What a shared cache holds may change, so only the first preference goes without saying.
    implied = is_folder(spec.source) or weights == _WEIGHTS[0]
    return ModelFiles(
        weights=folder / weights,
        tokenizer=folder / _TOKENIZER,
        config=folder if _configs(spec) else None,
        choice=spec.settings.file if implied else weights,
        in_numpy=spec.name == MULTILINGUAL_MODEL
        or (spec.source, weights) == (DEFAULT_REPOSITORY, _WEIGHTS[0]),
    )
