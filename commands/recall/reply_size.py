"""This module finds room in a reply for passages, so that they do not make it larger.

A reply may grow to `REPLY_BYTES`. Past that, a passage can only take the place of weak matches.
"""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from ...projections.embedding.models import NO_MODEL
from ..runtime.call import Call
from ..runtime.results import Item, Scored
from ..search import weights
from .render import Recalled

REPLY_BYTES = 3_300
BYTES_PER_LIMIT = 330
"""A higher `limit` raises the size in proportion."""
ROWS_KEPT_MIN = 2
"""The best rows of each list of memories always stay."""

_MEMORIES = ("entities", "facts", "chunks", "session_turns")
_TURNS = ("learned", "conversations", "learned")
"""The two lists of passages take turns in this order."""

Place = tuple[str, int]


class Cuts(Struct):
    """These rows are left out. A later page leaves out the same."""

    places: list[Place] = []


def fit(call: Call, result: Recalled, limit: int) -> None:
    if not (result.learned or result.conversations):
        return
    cuts = call.pinned(Cuts) or call.pin(Cuts([*_left_out(result, limit)]))
    for name, index in sorted(cuts.places, reverse=True):
        del getattr(result, name)[index : index + 1]
        if name != "nearest" and name not in result.more:
            result.more.append(name)


def _left_out(result: Recalled, limit: int) -> Iterator[Place]:
    def size(place: Place) -> int:
        return len(msgspec.json.encode(getattr(result, place[0])[place[1]])) + 1

    passages, weak, full = [*_in_turns(result)], _weak_rows(result), set[str]()
    used = len(msgspec.json.encode(result)) - sum(map(size, passages))
    room = max(REPLY_BYTES, BYTES_PER_LIMIT * limit, used) - used
    for place in passages:
        if place[0] in full or size(place) > room + sum(map(size, weak)):
            full.add(place[0])
            yield place
            continue
        room -= size(place)
        while room < 0:
            room += size(weak[-1])
            yield weak.pop()


def _in_turns(result: Recalled) -> Iterator[Place]:
    lists: dict[str, list[Item]] = {name: getattr(result, name) for name in _TURNS}
    waiting = {name: iter(range(len(rows))) for name, rows in lists.items()}
    for name in _TURNS * max(map(len, lists.values())):
        if (index := next(waiting[name], None)) is not None:
            yield name, index


def _weak_rows(result: Recalled) -> list[Place]:
    """Returns the rows that may give way, the weakest last."""
    lists: dict[str, list[Scored]] = {name: getattr(result, name) for name in _MEMORIES}
    scores = {(n, at): row.score or 0 for n, rows in lists.items() for at, row in enumerate(rows)}
    # Words alone never give a strong score, so there a row is weak only beside the best.
    strong = 0.0 if result.embedder == NO_MODEL else weights.STRONG_HIT_MIN
    bar = max([strong, *scores.values()]) * weights.WEAK_ROW_SHARE
    weak = [place for place, score in scores.items() if score < bar and place[1] >= ROWS_KEPT_MIN]
    weak.sort(key=lambda place: -scores[place])
    return weak + [("nearest", at) for at in range(ROWS_KEPT_MIN, len(result.nearest))]
