"""Ranks documents by cosine: through the HNSW graph where that pays, else by an exact scan."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..documents import Address, Kind, id_of, number_of
from ..runner import Checkpoint
from .cache import NO_SLOT
from .embedder import Floats
from .hnsw import Hnsw
from .projector import ROW_FIELDS

# What one result costs, in vectors scanned in order: from the graph, and from a scattered scan.
_GRAPH_COST = 30
_GATHER_COST = 4

Numbers = NDArray[np.intp]


class Shelf:
    """The rows and vectors of one kind of document."""

    def __init__(self, rows: bytes, matrix: Floats) -> None:
        table = np.frombuffer(rows, dtype=ROW_FIELDS)
        self.matrix = matrix
        self.graph: Hnsw | None = None
        self._subject, self._since, self._until, self._part, self._slot = (
            np.ascontiguousarray(table[name]) for name, _ in ROW_FIELDS
        )
        self.pending = int(np.count_nonzero(self._slot == NO_SLOT))
        self._last_seen: tuple[range, Numbers] | None = None

    def nearest(self, query: Floats, seqs: range, limit: int) -> dict[Address, float]:
        """The closest documents made within `seqs` and current at its end."""
        rows = self._current(seqs)
        if self.graph is not None and len(rows):
            rows = self._shortlist(self.graph, query, rows, limit)
        cosines = self._cosines(query, rows)
        best = np.argpartition(-cosines, limit)[:limit] if len(rows) > limit else slice(None)
        return self._by_address(rows[best], cosines[best])

    def cosines(
        self, query: Floats, seqs: range, addresses: Iterable[Address]
    ) -> dict[Address, float]:
        """For documents that another leg found. One that is not embedded yet is left out."""
        wanted = set(addresses)
        if not wanted:
            return {}
        keys = np.array([number_of(subject) ^ part for subject, part in wanted], np.int64)
        rows = self._current(seqs)
        rows = rows[np.isin(self._subject[rows] ^ self._part[rows], keys)]
        found = self._by_address(rows, self._cosines(query, rows))
        return {address: cosine for address, cosine in found.items() if address in wanted}

    def _current(self, seqs: range) -> Numbers:
        seen = self._last_seen
        if seen is None or seen[0] != seqs:
            made = (self._since >= seqs.start) & (self._since < seqs.stop)
            rows = np.flatnonzero(made & (self._until >= seqs.stop) & (self._slot != NO_SLOT))
            seen = self._last_seen = seqs, rows
        return seen[1]

    def _shortlist(self, graph: Hnsw, query: Floats, rows: Numbers, limit: int) -> Numbers:
        """The rows that the graph finds, and those too new for it. All, if a scan is better."""
        slots = self._slot[rows]
        covered = slots < len(graph)
        share = np.count_nonzero(covered) / len(graph)
        count = int(1.5 * limit / share) if share else len(graph)
        if count * _GRAPH_COST > min(len(rows) * _GATHER_COST, len(graph)):
            return rows
        near = np.zeros(max(len(self.matrix), len(graph)), np.bool_)
        near[graph.nearest(query, count)] = True
        found = near[slots]
        # Too few means that the query lies among vectors that are no longer current.
        return rows[found | ~covered] if np.count_nonzero(found) >= limit else rows

    def _cosines(self, query: Floats, rows: Numbers) -> Floats:
        slots = self._slot[rows]
        if len(rows) * _GATHER_COST < len(self.matrix):
            return self.matrix[slots] @ query
        return (self.matrix @ query)[slots]

    def _by_address(self, rows: Numbers, cosines: Floats) -> dict[Address, float]:
        subjects = map(id_of, self._subject[rows].tolist())
        addresses = zip(subjects, self._part[rows].tolist(), strict=True)
        return dict(zip(addresses, cosines.tolist(), strict=True))


class VectorSearch:
    """The index at one checkpoint."""

    def __init__(self, checkpoint: Checkpoint, shelves: dict[Kind, Shelf]) -> None:
        self.checkpoint = checkpoint
        self.shelves = shelves
        self.pending = sum(shelf.pending for shelf in shelves.values())
