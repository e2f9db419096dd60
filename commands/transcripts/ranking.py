"""Ranks messages: those with all the words first, then those with some, or with the meaning."""

from typing import TYPE_CHECKING

from ...projections.documents import Address
from ...projections.transcripts import Spot
from .messages import Messages

if TYPE_CHECKING:
    from ...projections.fulltext.messages import MessageSearch, Scope
    from ...projections.fulltext.search import Word

ALL_WORDS = 1.0
"""What having every word adds. No other part of a score reaches it."""

TEXT_WEIGHT = 0.35
VECTOR_WEIGHT = 0.6
COSINE_MIN = 0.3
NEAREST_MESSAGES = 300


def rank(
    index: "MessageSearch",
    words: "list[Word]",
    scope: "Scope",
    limit: int,
    cosines: dict[Spot, float],
) -> list[tuple[Spot, float]]:
    every = index.search(words, scope, limit, every=True)
    some = (
        index.search(words, scope, limit, every=False)
        if len(every) < limit and len(words) > 1
        else {}
    )
    bm25 = some | every
    top = max(bm25.values(), default=0.0) or 1.0
    scores = {
        spot: ALL_WORDS * (spot in every)
        + TEXT_WEIGHT * bm25.get(spot, 0.0) / top
        + VECTOR_WEIGHT * cosines.get(spot, 0.0)
        for spot in every | some | cosines
    }
    return sorted(scores.items(), key=lambda each: -each[1])[:limit]


def in_scope(
    messages: Messages, near: dict[Address, float], scope: "Scope", limit: int
) -> dict[Spot, float]:
    """The vector index knows nothing of agents, folders or times, so its hits are checked here."""
    found: dict[Spot, float] = {}
    for (id, place), cosine in sorted(near.items(), key=lambda each: -each[1]):
        if cosine < COSINE_MIN or len(found) == limit or "text" not in scope.kinds:
            break
        transcript = messages.transcripts.get(id)
        if (
            transcript is None
            or id in scope.without
            or not (scope.within is None or id in scope.within)
        ):
            continue
        if not scope.agents or transcript.agent in scope.agents:
            spot = messages.spot_of(id, place)
            if scope.since is None or (messages.at(spot).at or 0) >= scope.since:
                found[spot] = cosine
    return found
