"""These are the forward passes of our two models, in numpy.

They are ready at once, where ONNX Runtime takes 200 ms. A matrix is converted to floats for each
use, which is no slower than reading it at that size.
"""

from collections.abc import Mapping

import numpy as np

from .embedder import Floats
from .weights import Tensor

_HEADS = 12


class MiniLm:
    """The default model is a BERT. It rounds as ONNX Runtime does, to give the same vectors."""

    _LAYERS = 6
    _EPSILON = 1e-12

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        self._tensors = tensors
        last = tensors[f"encoder.layer.{self._LAYERS - 1}.output.dense.weight"]
        self.dimensions = len(last.stored)

    def __call__(self, ids: list[int]) -> Floats:
        rows = {"word": ids, "position": slice(len(ids)), "token_type": slice(1)}
        word, position, segment = (
            self._tensors[f"embeddings.{name}_embeddings.weight"].floats(rows[name])
            for name in rows
        )
        x = self._norm("embeddings", word + position + segment)
        for layer in (f"encoder.layer.{number}" for number in range(self._LAYERS)):
            query, key, value = (
                _by_head(self._linear(f"{layer}.attention.self.{part}", x))
                for part in ("query", "key", "value")
            )
            x = self._residual(f"{layer}.attention.output", x, _attention(query, key, value))
            widened = _gelu(self._linear(f"{layer}.intermediate.dense", x))
            x = self._residual(f"{layer}.output", x, widened)
        return x

    def _residual(self, name: str, x: Floats, inner: Floats) -> Floats:
        return self._norm(name, x + self._linear(f"{name}.dense", inner))

    def _linear(self, name: str, x: Floats) -> Floats:
        weight, bias = (self._tensors[f"{name}.{part}"] for part in ("weight", "bias"))
        assert weight.scale is not None
        steps, step = _quantized(x)
        sums = steps @ weight.stored.T.astype(np.float32)
        sums *= step * weight.scale.T
        return sums + bias.floats()

    def _norm(self, name: str, x: Floats) -> Floats:
        weight, bias = (self._tensors[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return _standardized(x, self._EPSILON) * weight.floats() + bias.floats()


class Granite:
    """The multilingual model is a ModernBERT. Two layers in three see only nearby tokens."""

    _LAYERS = 12
    _EPSILON = 1e-5
    _NEARBY_TOKENS = 64
    _GLOBAL_THETA, _LOCAL_THETA = 150_000, 160_000

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        self._tensors = tensors
        self.dimensions = len(tensors[f"layers.{self._LAYERS - 1}.mlp.Wo.weight"].stored)

    def __call__(self, ids: list[int]) -> Floats:
        words = self._tensors["embeddings.tok_embeddings.weight"].floats(ids)
        x, places = self._norm("embeddings.norm", words), np.arange(len(ids))
        nearby = np.where(abs(places[:, None] - places) > self._NEARBY_TOKENS, -np.inf, 0)
        for number in range(self._LAYERS):
            layer = f"layers.{number}"
            theta, mask = (self._LOCAL_THETA, nearby) if number % 3 else (self._GLOBAL_THETA, 0)
            normal = self._norm(f"{layer}.attn_norm", x) if number else x
            query, key, value = map(
                _by_head, np.hsplit(self._linear(f"{layer}.attn.Wqkv", normal), 3)
            )
            attended = _attention(_rotated(query, theta), _rotated(key, theta), value, mask)
            x = x + self._linear(f"{layer}.attn.Wo", attended)
            normal = self._norm(f"{layer}.mlp_norm", x)
            widened, gate = np.hsplit(self._linear(f"{layer}.mlp.Wi", normal), 2)
            x = x + self._linear(f"{layer}.mlp.Wo", _silu(widened) * gate)
        return self._norm("final_norm", x)

    def _linear(self, name: str, x: Floats) -> Floats:
        return (self._tensors[f"{name}.weight"].floats() @ x.T).T

    def _norm(self, name: str, x: Floats) -> Floats:
        return _standardized(x, self._EPSILON) * self._tensors[f"{name}.weight"].floats()


def _quantized(x: Floats) -> tuple[Floats, np.float32]:
    """Whole steps from zero, 255 of which span all of `x`, and the size of one."""
    low, high = min(x.min(), 0), max(x.max(), 0)
    step = np.float32((high - low) / 255)
    zero = np.rint(-low / step)
    return np.clip(np.rint(x / step), -zero, 255 - zero), step


def _standardized(x: Floats, epsilon: float) -> Floats:
    x = x - x.mean(axis=-1, keepdims=True)
    return x / np.sqrt((x * x).mean(axis=-1, keepdims=True) + epsilon)


def _by_head(x: Floats) -> Floats:
    return x.reshape(len(x), _HEADS, -1).swapaxes(0, 1)


def _attention(query: Floats, key: Floats, value: Floats, mask: "Floats | int" = 0) -> Floats:
    scores = (query * query.shape[-1] ** -0.5) @ key.swapaxes(1, 2)
    scores += mask
    scores = np.exp(scores - scores.max(axis=-1, keepdims=True))
    attended = scores @ value / scores.sum(axis=-1, keepdims=True)
    return attended.swapaxes(0, 1).reshape(attended.shape[1], -1)


def _rotated(x: Floats, theta: float) -> Floats:
    """Rotary positions: each pair of dimensions turns by an angle that grows along the text."""
    first, second = np.split(x, 2, axis=-1)
    tokens, pairs = int(first.shape[1]), int(first.shape[2])
    angles = np.outer(np.arange(tokens), theta ** (-np.arange(pairs) / pairs)).astype(np.float32)
    cos, sin = np.cos(angles), np.sin(angles)
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


def _gelu(x: Floats) -> Floats:
    """numpy has no `erf`. This is formula 7.1.26 of Abramowitz and Stegun, good to seven digits."""
    size = np.abs(x)
    t = 1 / (1 + 0.2316419 * size)
    series = 0.254829592 + t * (
        -0.284496736 + t * (1.421413741 + t * (t * 1.061405429 - 1.453152027))
    )
    erf = 1 - t * series * np.exp(-0.5 * x * x)
    return np.asarray(0.5 * (x + size * erf), np.float32)


def _silu(x: Floats) -> Floats:
    return 0.5 * x * (1 + np.tanh(0.5 * x))
