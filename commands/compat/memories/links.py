"""This module walks the links between memories in either direction, cheapest first."""

from collections.abc import Iterator
from functools import cache
from heapq import heappop, heappush
from itertools import islice
from typing import NamedTuple, cast

from ....ledger.events import Id
from ....projections.graph.rows import Note
from ...runtime.dataset_view import DatasetView
from .lookup import is_link, memory_id, weight_of

LINKS_READ_MAX = 5_000
"""At one memory, the newest first."""

_WEIGHT_MAX = 1e300
"""So that a path's cost stays a number that JSON can hold."""


class LinkStep(NamedTuple):
    """Steps sort by cost, and then so that the same links always give the same walk."""

    cost: float
    name: str
    depth: int
    parent: str
    note: Id


def walk(
    view: DatasetView, start: Note, depth_max: int, *, weighted: bool = False
) -> Iterator[LinkStep]:
    """Each memory but the start, once, by its cheapest path of at most `depth_max` links."""

    @cache
    def neighbours(id: Id) -> list[tuple[Note, float]]:
        edges = islice(view.graph.edges_at(id), LINKS_READ_MAX)
        return [
            (cast("Note", edge.other(id)), _cost(weight_of(edge.fact)) if weighted else 1.0)
            for edge in edges
            if is_link(view, edge)
        ]

    waiting, depths = [LinkStep(0.0, memory_id(start), 0, "", start.id)], dict[Id, int]()
    while waiting:
        step = heappop(waiting)
        if step.note not in depths and step.depth:
            yield step
        # A dearer path is followed too if it is shorter, since it has links left to go further.
        if step.depth >= depths.get(step.note, depth_max + 1):
            continue
        depths[step.note] = step.depth
        for note, cost in neighbours(step.note) if step.depth < depth_max else ():
            onward = LinkStep(step.cost + cost, memory_id(note), step.depth + 1, step.name, note.id)
            heappush(waiting, onward)


def _cost(weight: float) -> float:
    """Never negative, or going to and fro would make every path cheaper without end."""
    return float(min(max(weight, 0.0), _WEIGHT_MAX))
