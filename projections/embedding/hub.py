"""Finds a model's files in a folder or the Hugging Face cache, and fetches them if asked."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from ...ledger.errors import ModelUnavailable
from .model_name import Spec, is_folder, parse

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


def find(model: str) -> ModelFiles | None:
    """The files, if they are on this machine. Importing the hub's client would cost 200 ms."""
    spec = parse(model)
    with suppress(OSError):
        folder = Path(spec.source) if is_folder(model) else _snapshot(spec.source)
        # Another tool may have cached the weights without the config that says how to run them.
        if is_folder(model) or all(_settled(folder, name) for name in _configs(spec)):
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
    print(f"Downloading the embedding model {spec.source}, once, into {_cache()}", file=sys.stderr)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        return _download(spec)
    except ModelUnavailable:
        raise
    except Exception as error:  # the client raises its own, httpx's and the OS's
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise ModelUnavailable(f"cannot download the model {spec.source}: {cause}") from error


def _download(spec: Spec) -> ModelFiles:
    from huggingface_hub import (
        hf_hub_download,  # pyright: ignore[reportUnknownVariableType]
        model_info,
    )

    cache, seconds = _cache(), _ANSWER_SECONDS_MAX
    offered = [file.rfilename for file in model_info(spec.source, timeout=seconds).siblings or ()]
    weights = _choose(spec, offered)
    configs = [name for name in _configs(spec) if name in offered]
    # The weights come last, so that `find` never takes an interrupted download for a whole one.
    for name in (_TOKENIZER, *configs, *_external_data(weights, offered), weights):
        path = Path(hf_hub_download(spec.source, name, cache_dir=cache, etag_timeout=seconds))
        if not sys.stderr.isatty():  # where the client draws no bar
            print(f"  {name}: {path.stat().st_size / 1e6:.1f} MB", file=sys.stderr)
    folder = _snapshot(spec.source)
    for name in set(_configs(spec)) - set(configs):
        _absence(folder, name).parent.mkdir(parents=True, exist_ok=True)
        _absence(folder, name).touch()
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
    if spec.source == DEFAULT_REPOSITORY:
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
    )


def _settled(snapshot: Path, name: str) -> bool:
    return (snapshot / name).is_file() or _absence(snapshot, name).is_file()


def _absence(snapshot: Path, name: str) -> Path:
    """The mark by which the hub's client remembers that a revision has no such file."""
    return snapshot.parent.parent / ".no_exist" / snapshot.name / name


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
