"""Confidence fades unless a fact is stated again. It is worked out on reading, never stored."""

import math
import os

from msgspec import Struct

from ...ledger.clock import DAY
from ...ledger.errors import InvalidInput, quoted
from ...ledger.events import Micros
from ...projections.graph.rows import Fact


class Decay(Struct, frozen=True):
    half_life_days: float = 30.0
    floor: float = 0.1

    @classmethod
    def configured(cls, half_life_days: float | None, floor: float | None) -> "Decay":
        """What is not given comes from the environment, and then from the defaults."""
        usual = cls()
        return cls(
            _setting(
                half_life_days, "MNEMOLOG_HALF_LIFE_DAYS", usual.half_life_days, 0.001, math.inf
            ),
            _setting(floor, "MNEMOLOG_CONFIDENCE_FLOOR", usual.floor, 0, 1),
        )

    def confidence(self, fact: Fact, now: Micros) -> float | None:
        """A fact for which no confidence was stated has none to lose."""
        if fact.confidence is None:
            return None
        half_lives = max(0, now - fact.stated_at) / DAY / self.half_life_days
        return round(max(min(self.floor, fact.confidence), fact.confidence * 0.5**half_lives), 4)


def _setting(given: float | None, variable: str, default: float, low: float, high: float) -> float:
    value = (os.environ.get(variable) or default) if given is None else given
    try:
        if low <= float(value) <= high:
            return float(value)
    except ValueError:
        pass
    bounds = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
    raise InvalidInput(f"{variable} cannot be {quoted(str(value))}; set a number {bounds}")
