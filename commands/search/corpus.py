"""A corpus is what a search reads: a dataset, or what was learned from a repository."""

from typing import TYPE_CHECKING, Protocol

from ...ledger.log import Head
from ...projections.embedding.embedder import Embedder

if TYPE_CHECKING:
    from ...projections.fulltext.search import TextSearch
    from ...projections.vectors.search import VectorSearch


class Vectors(Protocol):
    @property
    def embedder(self) -> Embedder: ...

    def search(self, head: Head, *, hurried: bool = False) -> "VectorSearch": ...


class Indexes(Protocol):
    def text(self, head: Head) -> "TextSearch": ...

    def vectors(self) -> Vectors | None: ...


class Corpus(Protocol):
    @property
    def indexes(self) -> Indexes: ...
