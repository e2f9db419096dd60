"""This embedder runs an ONNX model on the CPU."""

import os
import threading
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ...ledger.errors import ModelUnavailable
from .. import headroom
from .embedder import Embedding, Floats
from .hub import ModelFiles
from .model_name import Spec, is_folder, parse

TOKENS_USUAL = 256
"""The limit where neither the config nor a setting gives one."""

_UNKNOWN_SHARE_MAX = 0.25
_SPELLED_SHARE_MAX = 0.6
"""A model that knows only the letters of a script finds all texts in it alike."""
_CHARS_PER_TOKEN_MAX = 16  # spares the tokenizer text that would be cut anyway
_POOLED_OUTPUT = "sentence_embedding"
_NUMBERS = {"tensor(int64)": "i8", "tensor(int32)": "i4", "tensor(float16)": "f2"}


class _Loading(threading.Thread):
    """The runtime loads weights without the GIL, so the tokenizer can load meanwhile."""

    def __init__(self, runtime: Any, weights: Path) -> None:
        super().__init__(name="weights")
        self._runtime, self._weights = runtime, weights
        self._outcome: Any = None

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *raised: object) -> None:
        self.join()

    def run(self) -> None:
        try:
            options = self._runtime.SessionOptions()
            options.intra_op_num_threads = 1
            options.log_severity_level = 4
            self._outcome = self._runtime.InferenceSession(
                str(self._weights), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:
            self._outcome = error

    def session(self) -> Any:
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


class OnnxEmbedder:
    def __init__(self, name: str, files: ModelFiles) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; it is on by default
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # or each core gets an idle thread
        runtime: Any = import_module("onnxruntime")  # like tokenizers, it ships no usable types
        spec = parse(name)
        self._settings = replace(spec.settings, file=files.choice)
        if files.config:
            from .config import completed

            self._settings = completed(self._settings, files.config)
        self._tokens_max = self._settings.max_tokens or TOKENS_USUAL
        self.name = Spec(spec.source, self._settings).name  # so a changed config embeds anew
        loading = _Loading(runtime, files.weights)
        try:
            with loading:
                tokenizers: Any = import_module("tokenizers")
                self._tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
                self._tokenizer.no_padding()
                self._tokenizer.enable_truncation(self._tokens_max)
            self._session = loading.session()
            self._inputs: list[tuple[str, str, list[object]]] = [
                (each.name, _NUMBERS.get(each.type, "f4"), each.shape)
                for each in self._session.get_inputs()
            ]
            # The model's own pooling may end in a layer that no config describes.
            outputs: list[str] = [each.name for each in self._session.get_outputs()]
            self._output = [_POOLED_OUTPUT if _POOLED_OUTPUT in outputs else outputs[0]]
            self.dimensions = len(self._embed("", "a").vector)
        except Exception as error:  # both libraries raise bare Exceptions
            remedy = "check its files" if is_folder(name) else f"delete {files.tokenizer.parent}"
            cause = error.__cause__ if isinstance(error, ModelUnavailable) else error
            raise ModelUnavailable(
                f"cannot load the model {name}: {str(cause).strip()[:200]}; {remedy} and try again"
            ) from error

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        # One text a run: a quantized model's output depends on the rest of its batch.
        embed = partial(self._embed, self._settings.document_prefix or "")
        if len(texts) == 1 or headroom.is_limited():
            return [embed(text) for text in texts]
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            return list(pool.map(embed, texts))

    def embed_query(self, query: str) -> Embedding:
        return self._embed(self._settings.query_prefix or "", query)

    def _embed(self, prefix: str, text: str) -> Embedding:
        encoded = self._tokenizer.encode(prefix + text[: self._tokens_max * _CHARS_PER_TOKEN_MAX])
        output, pooling = self._run(encoded.ids or [0]), self._settings.pooling or "mean"
        offsets: list[tuple[int, int]] = encoded.offsets
        spans = [(max(start - len(prefix), 0), end - len(prefix)) for start, end in offsets]
        own = [index for index, (start, end) in enumerate(spans) if start < end]
        unknown = sum(token in ("[UNK]", "<unk>") for token in encoded.tokens)
        spelled = sum(map(_is_foreign_letter, encoded.tokens))
        legible = max(unknown / _UNKNOWN_SHARE_MAX, spelled / _SPELLED_SHARE_MAX) <= len(own)
        if output.ndim == 1:
            return Embedding(_unit(output), legible=legible)
        if pooling != "mean":  # then no sum of tokens compares with the texts' vectors
            return Embedding(_unit(output[0 if pooling == "cls" else -1]), legible=legible)
        return Embedding(_unit(output.sum(axis=0)), output[own], [spans[i] for i in own], legible)

    def _run(self, ids: list[int]) -> Floats:
        """A row for each token, or one vector if the model has pooled them."""
        feed = {name: _input(name, ids, number, shape) for name, number, shape in self._inputs}
        try:
            return np.asarray(self._session.run(self._output, feed)[0][0], np.float32)
        except Exception as error:
            raise ModelUnavailable(
                f"the model {self.name} failed on {len(ids)} tokens: {str(error).strip()[:200]}; "
                "try a lower max_tokens"
            ) from error


def _is_foreign_letter(token: str) -> bool:
    """From Han on, one character may well be a word."""
    piece = token.removeprefix("##")
    return len(piece) == 1 and "\x7f" < piece < "\u2e80" and piece != "\u2581"


def _input(name: str, ids: list[int], number: str, shape: list[object]) -> NDArray[Any]:
    if name == "input_ids":
        return np.array([ids], number)
    if name == "position_ids":
        return np.arange(len(ids), dtype=number)[None]
    if name.startswith("past_key_values"):  # a decoder's memory of earlier text: there is none
        return np.zeros([1, *(size if isinstance(size, int) else 0 for size in shape[1:])], number)
    return np.full((1, len(ids)), name == "attention_mask", number)


def _unit(vector: Floats) -> Floats:
    return vector / max(float(vector @ vector) ** 0.5, 1e-9)
