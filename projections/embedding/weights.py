"""This module maps a model's weights from its file, so that only the pages in use are read."""

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct, json
from numpy.typing import NDArray

from .embedder import Floats

# Field numbers and data types of onnx.proto.
_GRAPH = 7
_NODE, _INITIALIZER = 1, 5
_INPUT, _NODE_NAME = 1, 3
_DIMS, _DATA_TYPE, _FLOAT_DATA, _INT32_DATA, _NAME, _RAW_DATA = 1, 2, 4, 5, 8, 9
_ONNX_TYPES = {1: "<f4", 2: "u1", 3: "i1", 7: "<i8"}
_QUANTIZED = "_quantized"

_BFLOAT16 = "<u2"
"""numpy has no such type. It is the upper half of a float."""


class Tensor(Struct, frozen=True):
    stored: NDArray[Any]
    scale: "Floats | None" = None
    """If it is quantized, either one number or one for each row."""
    zero: int = 0

    def floats(self, rows: slice | list[int] = slice(None)) -> Floats:
        stored = self.stored[rows]
        if stored.dtype == _BFLOAT16:
            return np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
        if self.scale is None:
            return stored.astype(np.float32, copy=False)
        floats = stored.astype(np.float32)
        if self.zero:
            floats -= self.zero
        floats *= self.scale
        return floats


class _Entry(Struct):
    dtype: str = ""
    shape: tuple[int, ...] = ()
    data_offsets: tuple[int, int] = (0, 0)


def safetensors(path: Path) -> dict[str, Tensor]:
    """The file's tensors of bfloat16, which the format's own library cannot give to numpy."""
    data = _mapped(path)
    end = 8 + int.from_bytes(data[:8], "little")
    return {
        name: Tensor(np.frombuffer(data[end:][slice(*t.data_offsets)], _BFLOAT16).reshape(t.shape))
        for name, t in json.decode(data[8:end], type=dict[str, _Entry]).items()
        if t.dtype == "BF16"
    }


def quantized_onnx(path: Path) -> dict[str, Tensor]:
    """The tensors of a quantized ONNX export, under the names that they had before the export."""
    graph = [*_fields(dict(_fields(_mapped(path)))[_GRAPH])]
    stored = {
        bytes(dict(fields)[_NAME]).decode(): fields
        for fields in ([*_fields(value)] for number, value in graph if number == _INITIALIZER)
    }

    def tensor(name: str) -> Tensor:
        if not name.endswith(_QUANTIZED):
            return Tensor(_array(stored[name]))
        stem = name.removesuffix(_QUANTIZED)
        zeros = bytes(dict(stored[f"{stem}_zero_point"])[_INT32_DATA])
        scale = _array(stored[f"{stem}_scale"])
        if scale.ndim == 0:
            return Tensor(_array(stored[name]), scale, _varint(memoryview(zeros), 0)[0])
        if any(zeros):
            raise ValueError(f"{stem} is not quantized symmetrically")
        return Tensor(_array(stored[name]).T, scale[:, None])

    named = (name for name in stored if name.endswith((".weight", ".bias", f".weight{_QUANTIZED}")))
    tensors = {name.removesuffix(_QUANTIZED): tensor(name) for name in named}
    # An export numbers the matrices. Only the node that uses one says which it is.
    for number, node in graph:
        if number == _NODE and b"MatMulInteger" in bytes(node):
            inputs = [bytes(value).decode() for field, value in _fields(node) if field == _INPUT]
            place = bytes(dict(_fields(node))[_NODE_NAME]).decode().split("/")[1:-1]
            tensors[".".join([*place, "weight"])] = tensor(inputs[1])
    return tensors


def _mapped(path: Path) -> memoryview:
    with path.open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _array(fields: list[tuple[int, Any]]) -> NDArray[Any]:
    shape, field = [size for number, size in fields if number == _DIMS], dict(fields)
    data = field.get(_RAW_DATA) or field[_FLOAT_DATA]
    return np.frombuffer(data, _ONNX_TYPES[field[_DATA_TYPE]]).reshape(shape)


def _fields(message: memoryview) -> Iterator[tuple[int, Any]]:
    """Each field of a Protocol Buffers message. The library's parser would copy all the weights."""
    at = 0
    while at < len(message):
        key, value, at = message[at], message[at + 1], at + 2
        if (key | value) > 127:  # few take more than a byte
            key, at = _varint(message, at - 2)
            value, at = _varint(message, at)
        if key & 7 == 0:
            yield key >> 3, value
        elif key & 7 == 2 and at + value <= len(message):
            yield key >> 3, message[at : (at := at + value)]
        else:
            raise ValueError("the file is cut short, or is not ONNX")


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = shift = 0
    while (byte := data[at]) > 127:
        value, shift, at = value | (byte & 127) << shift, shift + 7, at + 1
    return value | byte << shift, at + 1
