"""This module keeps a default reply to about 3 KB, since an agent pays for each byte it reads.

The best rows stay whole. The next ones are cut to a line each, under `also`, so that the caller
still learns of them. Passages get the room that strong memories leave.
"""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

import msgspec
from msgspec import Struct, structs

from ...projections.embedding.models import NO_MODEL
from ..graph.rows import ChunkRow, EntityRow, FactRow
from ..runtime.call import Call
from ..runtime.results import Item, Scored
from ..search import weights
from ..sessions.rows import EntryRow, LessonRow
from .render import Recalled
from .short_rows import ShortRow, short_row

REPLY_BYTES = 3_100
"""Turns are not counted, since a line of one tells nothing."""
LISTED_MIN = 10
"""So many memories get at least a line before any more of them are given whole."""

_MEMORIES = ("facts", "chunks", "entities", "rules", "lessons")
_UNCOUNTED = ("session_turns", "summaries", "global_context", "fixes", "cued", "warnings")

Place = tuple[str, int]
Memory = FactRow | ChunkRow | EntityRow | EntryRow | LessonRow


class Layout(Struct):
    """A layout says which rows are given, and how. A later page has the same."""

    whole: set[Place] = set()
    short: list[Place] = []


def fit(call: Call, result: Recalled) -> None:
    names = (*_MEMORIES, "learned", "conversations", "nearest")
    lists: dict[str, list[Item]] = {name: getattr(result, name) or [] for name in names}
    rows = {(name, n): row for name, items in lists.items() for n, row in enumerate(items)}
    layout = call.pinned(Layout) or call.pin(_Planner(result, rows).plan())
    shortened = (rows.get(place) for place in layout.short)
    result.also = [_short(row, result) for row in shortened if isinstance(row, Memory)]
    for name, items in lists.items():
        kept = [row for n, row in enumerate(items) if (name, n) in layout.whole]
        if len(kept) < len(items):
            setattr(result, name, kept)
            result.more += [name] * (name != "nearest" and name not in result.more)


class _Planner:
    def __init__(self, result: Recalled, rows: dict[Place, Item]) -> None:
        self._result, self._rows = result, rows
        emptied = dict.fromkeys({*_UNCOUNTED, *(name for name, _ in rows)}, ())
        self._room = REPLY_BYTES - _size(structs.replace(result, **emptied))
        self._whole, self._short = set[Place](), dict[Place, int]()

    def plan(self) -> Layout:
        if sum(map(_size, self._rows.values())) <= self._room:
            return Layout({*self._rows})
        memories = sorted((p for p in self._rows if p[0] in _MEMORIES), key=self._order)
        passages, nearest = [*self._passages()], [p for p in self._rows if p[0] == "nearest"]
        best = max(map(self._score, memories), default=0.0)
        # Words alone never give a strong score.
        is_answered = best >= weights.STRONG_HIT_MIN or (best and self._result.embedder == NO_MODEL)
        strong = [p for p in memories if self._score(p) >= weights.WEAK_ROW_SHARE * best]
        self._give_whole(memories[:1], always=True)
        self._give_whole(passages[:1] if is_answered else passages[:3])
        self._give_short(memories[:LISTED_MIN])
        self._give_whole(nearest[:2])
        self._give_whole(strong if is_answered else [])
        for rest in (passages, nearest, memories):
            self._give_whole(rest)
        self._give_short(memories)
        return Layout(self._whole, [place for place in memories if place in self._short])

    def _give_whole(self, places: Iterable[Place], *, always: bool = False) -> None:
        """No row is given whole unless those before it in its list are."""
        full = set[str]()
        for place in (each for each in places if each not in self._whole):
            cost = _size(self._rows[place]) - self._short.get(place, 0)
            if not always and (place[0] in full or cost > self._room):
                full.add(place[0])
                continue
            self._room -= cost
            self._whole.add(place)
            self._short.pop(place, None)

    def _give_short(self, places: Iterable[Place]) -> None:
        for place in (each for each in places if each not in self._whole | self._short.keys()):
            if isinstance(row := self._rows[place], Memory) and not _is_bare(row):
                if (cost := _size(_short(row, self._result))) > self._room:
                    return
                self._room -= cost
                self._short[place] = cost

    def _passages(self) -> Iterator[Place]:
        """There are two of the repository's for each one of a conversation."""
        learned = [place for place in self._rows if place[0] == "learned"]
        said = [place for place in self._rows if place[0] == "conversations"]
        turns = zip_longest(learned[::2], said, learned[1::2])
        return (place for turn in turns for place in turn if place)

    def _score(self, place: Place) -> float:
        row = self._rows[place]
        return (row.score or 0.0) if isinstance(row, Scored) and not _is_bare(row) else 0.0

    def _order(self, place: Place) -> tuple[float, int]:
        return -self._score(place), place[1]


def _short(row: Memory, result: Recalled) -> ShortRow:
    return short_row(row, result.query, result.datasets[0])


def _is_bare(row: Item) -> bool:
    """An entity that is only a name tells no more than its facts do."""
    return isinstance(row, EntityRow) and not (row.description or row.observations)


def _size(value: Item | Recalled | ShortRow) -> int:
    return len(msgspec.json.encode(value)) + 1
