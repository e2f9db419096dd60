"""A ranked result before it is rendered: an address, and what each leg gave it."""

from collections.abc import Iterable

from msgspec import Struct

from ...projections.documents import Address, Kind


class Hit(Struct, frozen=True, array_like=True):
    kind: Kind
    address: Address
    legs: dict[str, float]

    @classmethod
    def of(cls, kind: Kind, address: Address, text: float = 0.0, vector: float = 0.0) -> "Hit":
        return cls(kind, address, {"text": text, "vector": vector, "graph": 0.0})

    @property
    def score(self) -> float:
        return sum(self.legs.values())

    def weigh(self, leg: str, factor: float) -> None:
        """Multiply the score, and book the difference to a leg, so that the legs still add up."""
        if factor != 1:
            self.legs[leg] = (factor - 1) * self.score


def best(hits: Iterable[Hit], count: int | None = None) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-sum(hit.legs.values()), hit.address))[:count]
