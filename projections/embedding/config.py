"""A model's own config files say how to run it, where the user's settings do not."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from ...ledger.errors import ModelUnavailable
from .model_name import TOKENS_MAX, TOKENS_MIN, Pooling, Settings

_POOLING = "1_Pooling/config.json"
_PROMPTS = "config_sentence_transformers.json"
_SENTENCES = "sentence_bert_config.json"
_TOKENIZER = "tokenizer_config.json"
CONFIG_FILES = (_POOLING, _PROMPTS, _SENTENCES, _TOKENIZER)

_MODES: dict[str, Pooling] = {
    "mean": "mean",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",  # the same, once the vector is of unit length
    "cls": "cls",
    "cls_token": "cls",
    "lasttoken": "last",
}
_NO_LIMIT = 1e9  # a tokenizer with no limit states a huge one

T = TypeVar("T")


class _Prompts(Struct):
    prompts: dict[str, str | None] = {}
    default_prompt_name: str | None = None


class _Limits(Struct):
    max_seq_length: int | None = None
    model_max_length: float | None = None


def completed(given: Settings, folder: Path) -> Settings:
    """The settings, with what they leave open taken from the config, where it says anything."""
    query, document = given.query_prefix, given.document_prefix
    if query is None or document is None:
        found = _read(folder / _PROMPTS, _Prompts) or _Prompts()
        query = _prompt(found, "query") if query is None else query
        document = _prompt(found, "document", "passage", "corpus") if document is None else document
    return Settings(
        file=given.file,
        pooling=given.pooling or _pooling(folder / _POOLING),
        max_tokens=given.max_tokens or _token_limit(folder),
        query_prefix=query,
        document_prefix=document,
    )


def _pooling(path: Path) -> Pooling | None:
    config = _read(path, dict[str, object]) or {}
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on is True]
    mode = config.get("pooling_mode") or "+".join(f.removeprefix("pooling_mode_") for f in flags)
    if mode and str(mode) not in _MODES:
        raise ModelUnavailable(
            f"{path} asks for pooling by {str(mode)[:80]}, which is not supported; add "
            "?pooling=mean, cls or last to the model's name"
        )
    return _MODES.get(str(mode))


def _prompt(config: _Prompts, *names: str) -> str | None:
    prompts = (config.prompts.get(name) for name in (*names, config.default_prompt_name or ""))
    return next(filter(None, prompts), None)


def _token_limit(folder: Path) -> int | None:
    for name in (_SENTENCES, _TOKENIZER):
        limits = _read(folder / name, _Limits) or _Limits()
        limit = limits.max_seq_length or limits.model_max_length
        if limit and limit < _NO_LIMIT:
            return max(TOKENS_MIN, min(int(limit), TOKENS_MAX))
    return None


def _read(path: Path, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise ModelUnavailable(f"cannot read {path}: {error}; mend or delete it") from error
