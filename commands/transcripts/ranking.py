"""Ranks messages: those with all the words first, then those with some, or with the meaning."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...projections.documents import Address
from ...projections.transcripts import Spot
from .messages import Messages

if TYPE_CHECKING:
    from ...projections.fulltext.messages import Scope

ALL_WORDS = 1.0
"""What having every word adds. No other part of a score reaches it."""

TEXT_WEIGHT = 0.35
VECTOR_WEIGHT = 0.6
COSINE_MIN = 0.3
NEAREST_MESSAGES = 300


def rank(
    every: dict[Spot, float], some: dict[Spot, float], cosines: dict[Spot, float], limit: int
) -> list[tuple[Spot, float]]:
    bm25 = some | every
    top = max(bm25.values(), default=0.0) or 1.0
    scores = {
        spot: ALL_WORDS * (spot in every)
        + TEXT_WEIGHT * bm25.get(spot, 0.0) / top
        + VECTOR_WEIGHT * cosines.get(spot, 0.0)
        for spot in every | some | cosines
    }
    return sorted(scores.items(), key=lambda each: -each[1])[:limit]


def near_in_scope(
    messages: Messages, nearest: Callable[[int], dict[Address, float]], scope: "Scope", limit: int
) -> dict[Spot, float]:
    """The vector index knows nothing of projects, agents or times. It is asked for more and more
    messages, so that those outside the scope crowd out none."""
    depth = NEAREST_MESSAGES
    while "text" in scope.kinds:
        near = nearest(depth)
        found = _in_scope(messages, near, scope, limit)
        if len(found) == limit or len(near) < depth or min(near.values()) < COSINE_MIN:
            return found
        depth *= 8
    return {}


def _in_scope(
    messages: Messages, near: dict[Address, float], scope: "Scope", limit: int
) -> dict[Spot, float]:
    found: dict[Spot, float] = {}
    for (id, place), cosine in sorted(near.items(), key=lambda each: -each[1]):
        if cosine < COSINE_MIN or len(found) == limit:
            break
        if id in scope.without or not (scope.within is None or id in scope.within):
            continue
        transcript = messages.transcripts.get(id)
        if transcript and (not scope.agents or transcript.agent in scope.agents):
            spot = messages.spot_of(id, place)
            message = messages.at(spot)  # which may have been filed otherwise when it was embedded
            if message.is_prose and (scope.since is None or (message.at or 0) >= scope.since):
                found[spot] = cosine
    return found
