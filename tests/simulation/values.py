"""What random operations are made of."""

from datetime import UTC, datetime

from hypothesis import strategies as st
from hypothesis.stateful import precondition

# Few of each, so that statements collide. The dates touch, nest, and lie on both sides of START.
START = datetime(2026, 6, 15, 12, tzinfo=UTC)
DATES = ["2024", "2025", "2025-01", "2025-03-01", "2026-06-15", "2026-06-16", "2026-07", "2031"]
WORDS = ["amber", "birch", "coral"]

one_of = st.sampled_from
names = one_of(["api", "Ana", "Bob", "Cyd", "db", "API", "ana"])
relations = one_of(["owned_by", "owned_by", "owned_by", "uses"])
words = one_of(WORDS)
texts = st.lists(words, min_size=1, max_size=2).map(" ".join)
keys = st.none() | one_of(["plan", "memo"])
session_keys = one_of(["morning", "evening"])
dates = st.none() | one_of(DATES)
sides = one_of(["source", "target"])
steps = one_of(["draft", "check", "ship"])
types = one_of(["Person", "System", "Concept", "Job"])
picks = st.integers(0, 11)
statements = st.fixed_dictionaries(
    {
        "source": one_of(["api", "api", "api", "API", "db", "Ana"]),
        "name": relations,
        "target": one_of(["Ana", "Bob", "Cyd", "ana"]),
        "valid_from": dates,
        "valid_to": one_of([None] * 2 * len(DATES) + DATES),
        "description": one_of(["", *WORDS]),
        "evidence": st.none() | words,
        "confidence": one_of([None, None, 0.9, 0.5, 0.05]),
    }
)


def pick(items, number):
    return items[number % len(items)]


def knows(kind, count=1):
    return precondition(lambda self: len(getattr(self.world, kind)) >= count)
