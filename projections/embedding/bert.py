"""This is BERT's forward pass in numpy. It is ready at once, where ONNX Runtime takes 200 ms."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from .embedder import Floats
from .weights import Tensor


class Architecture(Struct, frozen=True):
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float


MINI_LM = Architecture(num_hidden_layers=6, num_attention_heads=12, layer_norm_eps=1e-12)


class Bert:
    def __init__(self, tensors: Mapping[str, Tensor], architecture: Architecture) -> None:
        self._tensors, self._architecture = tensors, architecture
        last = f"encoder.layer.{architecture.num_hidden_layers - 1}.output.dense.weight"
        self.dimensions = len(tensors[last].stored)

    def __call__(self, ids: list[int]) -> Floats:
        """A row for each token."""
        rows = {"word": ids, "position": slice(len(ids)), "token_type": slice(1)}
        word, position, segment = (
            self._tensors[f"embeddings.{name}_embeddings.weight"].floats(rows[name])
            for name in rows
        )
        x = self._norm("embeddings", word + position + segment)
        for number in range(self._architecture.num_hidden_layers):
            layer = f"encoder.layer.{number}"
            attended = self._attention(f"{layer}.attention.self", x)
            x = self._residual(f"{layer}.attention.output", x, attended)
            widened = _gelu(self._linear(f"{layer}.intermediate.dense", x))
            x = self._residual(f"{layer}.output", x, widened)
        return x

    def _attention(self, name: str, x: Floats) -> Floats:
        by_head = (len(x), self._architecture.num_attention_heads, -1)
        query, key, value = (
            self._linear(f"{name}.{part}", x).reshape(by_head).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = (query * query.shape[-1] ** -0.5) @ key.swapaxes(1, 2)
        scores = np.exp(scores - scores.max(axis=-1, keepdims=True))
        attended = scores @ value / scores.sum(axis=-1, keepdims=True)
        return attended.swapaxes(0, 1).reshape(x.shape)

    def _residual(self, name: str, x: Floats, inner: Floats) -> Floats:
        return self._norm(name, x + self._linear(f"{name}.dense", inner))

    def _linear(self, name: str, x: Floats) -> Floats:
        return (self._floats(f"{name}.weight") @ x.T).T + self._floats(f"{name}.bias")

    def _norm(self, name: str, x: Floats) -> Floats:
        x = x - x.mean(axis=-1, keepdims=True)
        x /= np.sqrt((x * x).mean(axis=-1, keepdims=True) + self._architecture.layer_norm_eps)
        return x * self._floats(f"{name}.LayerNorm.weight") + self._floats(f"{name}.LayerNorm.bias")

    def _floats(self, name: str) -> Floats:
        """Converted for each use: that is no slower than reading four times the bytes."""
        return self._tensors[name].floats()


def _gelu(x: Floats) -> Floats:
    """numpy has no `erf`. This usual form differs by 0.0005 at most."""
    return 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.035677408 * x * x)))
