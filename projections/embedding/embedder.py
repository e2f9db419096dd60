"""The `Embedder` protocol is all that the vector index needs of a model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

from msgspec import Struct

from ...ledger.errors import ModelUnavailable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float32]"


class Embedding(Struct, frozen=True):
    vector: Floats
    """Of unit length."""
    tokens: "Floats | None" = None
    """One row for each token of the text, if the model lets us see them."""
    spans: Sequence[tuple[int, int]] = ()
    """The characters that each of those tokens stands for."""
    legible: bool = True
    """False if the model has no tokens for the text's script, so that the vector means nothing."""


class TextRefused(ModelUnavailable):
    """The model works, but not for one of these texts, or not for so many at once."""

    retryable = False


class Embedder(Protocol):
    """An embedder turns texts into vectors. Both methods may raise `ModelUnavailable`."""

    @property
    def name(self) -> str:
        """Says all that decides the vectors, since they are cached by it."""
        ...

    @property
    def dimensions(self) -> int: ...

    def embed(self, texts: Sequence[str]) -> list[Embedding]: ...

    def embed_query(self, query: str) -> Embedding: ...
