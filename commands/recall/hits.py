"""A ranked result before it is rendered: an address, and what each leg gave it."""

from collections.abc import Iterable

from msgspec import Struct

from ...projections.documents import Address, Kind

Legs = dict[str, float]


class Hit(Struct, frozen=True, array_like=True):
    kind: Kind
    address: Address
    legs: Legs

    @property
    def score(self) -> float:
        return sum(self.legs.values())


def best(hits: Iterable[Hit], count: int) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.score, hit.address))[:count]
