"""Sentence embeddings from an ONNX model, on the CPU."""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from ...ledger.errors import ModelUnavailable
from .embedder import Embedding, Floats
from .hub import ModelFiles

TOKENS_MAX = 256
_UNKNOWN_SHARE_MAX = 0.25
_CHARS_MAX = TOKENS_MAX * 16  # spares the tokenizer text that would be cut anyway


class OnnxEmbedder:
    def __init__(self, name: str, files: ModelFiles) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; it is on by default
        # Neither library ships usable types.
        runtime: Any = import_module("onnxruntime")
        tokenizers: Any = import_module("tokenizers")
        self.name = name
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(TOKENS_MAX)
            self._session = runtime.InferenceSession(
                str(files.weights), options, providers=["CPUExecutionProvider"]
            )
            self._inputs: list[str] = [each.name for each in self._session.get_inputs()]
            self.dimensions = len(self.embed_query("").vector)
        except Exception as error:  # both libraries raise bare Exceptions
            raise ModelUnavailable(
                f"cannot load the model {name}: {str(error).strip()[:200]}; "
                f"delete {files.weights.parent} and fetch it again"
            ) from error

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        # One text a run: a quantized model's output depends on the rest of its batch.
        if len(texts) == 1:
            return [self.embed_query(texts[0])]
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            return list(pool.map(self.embed_query, texts))

    def embed_query(self, query: str) -> Embedding:
        encoded = self._tokenizer.encode(query[:_CHARS_MAX])
        ids = np.array([encoded.ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: known.get(name, np.zeros_like(ids)) for name in self._inputs}
        tokens: Floats = self._session.run(None, feed)[0][0]
        total = tokens.sum(axis=0)
        spans: list[tuple[int, int]] = encoded.offsets
        own = [index for index, (start, end) in enumerate(spans) if start < end]
        unknown = sum(token in ("[UNK]", "<unk>") for token in encoded.tokens)
        return Embedding(
            vector=total / max(float(total @ total) ** 0.5, 1e-9),
            tokens=tokens[own],
            spans=[spans[index] for index in own],
            legible=unknown <= _UNKNOWN_SHARE_MAX * len(own),
        )
