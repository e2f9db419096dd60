"""This module compares a query with texts token by token, which is called late interaction.

One vector for a whole text blurs a detail in it. Here each token of the query finds its own best
match among a text's tokens, of which only the signs are stored.
"""

from collections.abc import Sequence

import numpy as np

from ..embedding.embedder import Floats
from .cache import Signs

# A unit vector's dot product with its own signs is about this times the root of its dimensions.
_SIGN_LOSS = 0.8


def pooled(tokens: Floats, weights: Sequence[float]) -> "Floats | None":
    """A vector for a part of a query, from the tokens that the model has already seen."""
    total = np.array(weights, np.float32) @ tokens
    length = float(total @ total) ** 0.5
    return total / length if length > 1e-6 else None


def best_matches(query: Floats, signs: Signs, slots: Sequence[int]) -> Floats:
    """For each text (row) and token of the query (column), roughly the cosine of its best match."""
    chosen = np.array(slots, np.intp)
    starts, lengths = signs.bounds[chosen], signs.bounds[chosen + 1] - signs.bounds[chosen]
    found = np.zeros((len(chosen), len(query)), np.float32)
    if not lengths.any():
        return found
    offsets = np.cumsum(lengths) - lengths
    rows = signs.rows[np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())]
    dimensions = query.shape[1]
    unit = query / (np.linalg.norm(query, axis=1, keepdims=True) * _SIGN_LOSS * dimensions**0.5)
    bits = np.unpackbits(rows, axis=1, count=dimensions).astype(np.float32)
    dots = bits @ np.ascontiguousarray(unit.T)  # with signs of 0 and 1; then as if -1 and 1
    best = np.maximum.reduceat(dots, offsets[lengths > 0], axis=0)
    found[lengths > 0] = 2 * best - unit.sum(axis=1)
    return found
