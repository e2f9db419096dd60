"""These reads list the recent memories and the linked ones, and count them all."""

from contextlib import suppress
from heapq import nsmallest
from itertools import islice

from ....ledger.errors import ModelUnavailable
from ....projections.embedding.models import NO_MODEL
from ....projections.graph.rows import ALL_NOTES
from ...runtime.call import Call
from ...runtime.operation import Limit, Name, Read, WideRead
from ...runtime.results import Result
from .as_of import MemoriesAsOf
from .links import walk
from .lookup import MemoryPage, MemoryRow, is_link, memories, memory_id, require_memory, row_fields
from .search import SearchMemories


class RecentMemoryPage(MemoryPage, kw_only=True):
    memories: list[MemoryRow]


class RecentMemories(WideRead[RecentMemoryPage], frozen=True, kw_only=True):
    """This read lists memories by when each was last stored or updated."""

    tool = "recent_memories"

    n: Limit

    def run(self, call: Call) -> RecentMemoryPage:
        with call.reading(None) as reading:
            notes = nsmallest(
                self.n, memories(reading.graph), key=lambda n: (-n.updated_at, memory_id(n))
            )
        return RecentMemoryPage(
            seq=reading.seq, memories=[MemoryRow(**row_fields(note)) for note in notes]
        )


class RelatedMemoryRow(MemoryRow, kw_only=True):
    cost: float
    depth: int
    parent: str


class RelatedMemoryPage(MemoryPage, kw_only=True):
    related: list[RelatedMemoryRow]


class RelatedMemories(WideRead[RelatedMemoryPage], frozen=True, kw_only=True):
    """This read lists linked memories, cheapest first. `max_nodes` counts the unlisted start."""

    tool = "related_memories"

    id: Name
    max_nodes: Limit
    max_depth: Limit
    weighted: bool = False

    def run(self, call: Call) -> RelatedMemoryPage:
        with call.reading(None) as reading:
            start = require_memory(reading.graph, self.id)
            steps = walk(reading, start, self.max_depth, weighted=self.weighted)
            rows = [
                RelatedMemoryRow(
                    **row_fields(note), cost=step.cost, depth=step.depth, parent=step.parent
                )
                for step in islice(steps, self.max_nodes - 1)
                if (note := reading.graph.note(step.note))
            ]
        return RelatedMemoryPage(seq=reading.seq, related=rows)


class MemoryCounts(Result, kw_only=True):
    folder: str
    memories: int
    links: int
    versions: int
    """Every store, update and delete."""
    model: str
    dimensions: int
    """0 if the model is not ready."""


class CountMemories(Read[MemoryCounts], frozen=True, kw_only=True):
    """This read counts what the dataset holds, and names the model that searches it."""

    tool = "count_memories"

    def run(self, call: Call) -> MemoryCounts:
        dataset, dimensions = call.dataset(), 0
        model = dataset.indexes.model()
        with suppress(ModelUnavailable):
            dimensions = 0 if model == NO_MODEL else dataset.indexes.embedder().dimensions
        with call.reading(None) as reading:
            graph = reading.graph
            return MemoryCounts(
                seq=reading.seq,
                folder=str(dataset.store.folder),
                memories=sum(1 for _ in memories(graph)),
                links=sum(is_link(reading, edge) for edge in graph.edges()),
                versions=sum(1 for _, id in graph.links(ALL_NOTES) for _ in graph.changes(id)),
                model=model,
                dimensions=dimensions,
            )


WIDE_READS = (SearchMemories, RelatedMemories, RecentMemories, MemoriesAsOf)
