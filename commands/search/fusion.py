"""This module fuses the legs of a search by score, and says how deep a search looks.

Rank fusion throws away how much better the first hit is than the second. So BM25 is divided by
its best value, cosines are left as they are, and the two are weighed and added.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Generic, TypeVar

from msgspec import Struct

from ...ledger.events import Id
from ...projections.documents import Address, Kind
from .weights import LegWeights

K = TypeVar("K")

DEPTH_MIN = 24
DEPTH_MAX = 10_000


class Fusion(Generic[K]):
    """A fusion weighs what two legs found. The best BM25 counts as at least `best_min`."""

    def __init__(
        self,
        weights: LegWeights,
        bm25: Mapping[K, float],
        cosines: Mapping[K, float],
        best_min: float = 0.0,
    ) -> None:
        self._weights, self._bm25, self._cosines = weights, bm25, cosines
        self._best = max([best_min, *bm25.values()]) or 1.0

    def text(self, key: K) -> float:
        return self._weights.text * (self._bm25.get(key, 0.0) / self._best)

    def vector(self, key: K) -> float:
        return self._weights.vector * max(self._weights.cosine_min, self._cosines.get(key, 0.0))

    def score(self, key: K) -> float:
        return self.text(key) + self.vector(key)


class RankedHit(Struct, frozen=True, array_like=True):
    """A ranked hit is a row before it is rendered: its address, and what each leg gave it."""

    kind: Kind
    address: Address
    legs: dict[str, float]
    observations: list[Id] = []
    """Of an entity: those that matched, the best first."""

    @classmethod
    def of(cls, kind: Kind, address: Address, fusion: Fusion[Address]) -> "RankedHit":
        legs = {"text": fusion.text(address), "vector": fusion.vector(address), "graph": 0.0}
        return cls(kind, address, legs)

    @property
    def score(self) -> float:
        return sum(self.legs.values())

    def weigh(self, leg: str, factor: float) -> None:
        """Multiply the score, and book the difference to a leg, so that the legs still add up."""
        if factor != 1:
            self.legs[leg] = (factor - 1) * self.score


def best(hits: Iterable[RankedHit], count: int | None = None) -> list[RankedHit]:
    return sorted(hits, key=lambda hit: (-sum(hit.legs.values()), hit.address))[:count]


def depths(wanted: int, factor: int = 4, last: float | None = None) -> Iterator[int]:
    """Yield ever more documents to take from each leg, until `last` or `DEPTH_MAX` is reached.

    An index knows nothing of a caller's filters, so the caller goes on while they leave too few.
    """
    depth = max(DEPTH_MIN, 2 * wanted)
    while depth < (last or DEPTH_MAX):
        yield depth
        depth *= factor
    yield depth
