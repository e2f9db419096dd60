"""This module runs an ONNX model on the CPU, with ONNX Runtime."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .embedder import Floats

_POOLED_OUTPUT = "sentence_embedding"
_NUMBERS = {"tensor(int64)": "i8", "tensor(int32)": "i4", "tensor(float16)": "f2"}


class OnnxSession:
    def __init__(self, weights: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; it is on by default
        runtime: Any = import_module("onnxruntime")  # it ships no usable types
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = runtime.InferenceSession(
            str(weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs: list[tuple[str, str, list[object]]] = [
            (each.name, _NUMBERS.get(each.type, "f4"), each.shape)
            for each in self._session.get_inputs()
        ]
        # The model's own pooling may end in a layer that no config describes.
        outputs: list[str] = [each.name for each in self._session.get_outputs()]
        self._output = [_POOLED_OUTPUT if _POOLED_OUTPUT in outputs else outputs[0]]
        self.dimensions = self([0]).shape[-1]

    def __call__(self, ids: list[int]) -> Floats:
        """A row for each token, or one vector if the model has pooled them."""
        feed = {name: _input(name, ids, number, shape) for name, number, shape in self._inputs}
        return np.asarray(self._session.run(self._output, feed)[0][0], np.float32)


def _input(name: str, ids: list[int], number: str, shape: list[object]) -> NDArray[Any]:
    if name == "input_ids":
        return np.array([ids], number)
    if name == "position_ids":
        return np.arange(len(ids), dtype=number)[None]
    if name.startswith("past_key_values"):  # a decoder's memory of earlier text: there is none
        return np.zeros([1, *(size if isinstance(size, int) else 0 for size in shape[1:])], number)
    return np.full((1, len(ids)), name == "attention_mask", number)
