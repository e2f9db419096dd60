"""A vector search ranks by cosine, through the HNSW graph where that pays and else by a scan."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ...ledger.events import Id
from ..documents import Address, Kind, id_of, number_of
from ..embedding.embedder import Floats
from ..runner import Checkpoint
from .cache import NO_SLOT, Signs
from .hnsw import Hnsw
from .projector import ROW_FIELDS, Refusal

# What one result costs, in vectors scanned in order: from the graph, and from a scattered scan.
GRAPH_COST = 30
_GATHER_COST = 4

_BREADTH_MIN = 256
"""Current vectors that a search of the graph should meet. A question lies apart from the facts
that answer it, and with 96 a twentieth of the nearest ten were missed."""

Numbers = NDArray[np.intp]


_BUCKETS = 1 << 16

_REFUSALS_NAMED_MAX = 5
_SUBJECTS = {"chunk": "note", "turn": "a turn of session", "message": "a message of transcript"}


class _Current(Struct, frozen=True):
    """These rows are current at the end of `seqs`, and come with what searches need of each."""

    seqs: range
    rows: Numbers
    slots: Numbers
    buckets: Numbers
    """The low bits of each address, by which a few are found among many in one pass."""


class Shelf:
    """A shelf holds the rows and vectors of one kind of document."""

    def __init__(self, rows: bytes, matrix: Floats, cosine_floor: float = 0.0) -> None:
        table = self._table = np.frombuffer(rows, dtype=ROW_FIELDS)
        self.matrix = matrix
        self._floor = cosine_floor
        self.graph: Hnsw | None = None
        self._subject, self._since, self._until, self._part, self._slot = (
            np.ascontiguousarray(table[name]) for name, _ in ROW_FIELDS
        )
        self.pending = int(np.count_nonzero(self._slot == NO_SLOT))
        self._last_seen: _Current | None = None
        self._last_part: tuple[frozenset[Id], Shelf] | None = None

    def of(self, subjects: frozenset[Id]) -> "Shelf":
        """Return a shelf with only the rows of these subjects."""
        part = self._last_part
        if part is None or part[0] != subjects:
            rows = self._table[np.isin(self._subject, [*map(number_of, subjects)])]
            part = self._last_part = subjects, Shelf(rows.tobytes(), self.matrix, self._floor)
            part[1].graph = self.graph
        return part[1]

    def nearest(
        self, query: Floats, seqs: range, limit: int, among_latest: int = 0
    ) -> dict[Address, float]:
        """The closest documents made within `seqs` and current at its end, or of the latest."""
        current = self._current(seqs)
        rows, slots = current.rows[-among_latest:], current.slots[-among_latest:]
        if not len(rows):
            return {}
        if (
            self.graph is not None
            and (chosen := self._shortlist(self.graph, query, slots, limit)) is not None
        ):
            rows, slots = rows[chosen], slots[chosen]
        cosines = self._cosines(query, slots)
        best = np.argpartition(-cosines, limit)[:limit] if len(rows) > limit else slice(None)
        return dict(zip(self._addresses(rows[best]), cosines[best].tolist(), strict=True))

    def count(self, seqs: range) -> int:
        return len(self._current(seqs).rows)

    def slots(self, seqs: range, addresses: Collection[Address]) -> dict[Address, int]:
        """For documents that another leg found. One that is not embedded yet is left out."""
        if not addresses:
            return {}
        current, wanted = self._current(seqs), np.zeros(_BUCKETS, np.bool_)
        wanted[[(int(subject[-4:], 16) + part) % _BUCKETS for subject, part in addresses]] = True
        chosen = np.flatnonzero(wanted.take(current.buckets))
        found = zip(
            self._addresses(current.rows[chosen]), current.slots[chosen].tolist(), strict=True
        )
        return {address: slot for address, slot in found if address in addresses}

    def cosines(self, query: Floats, slots: Mapping[Address, int]) -> dict[Address, float]:
        found = self._cosines(query, np.fromiter(slots.values(), np.intp, len(slots)))
        return dict(zip(slots, found.tolist(), strict=True))

    def named(self, row: int, seq: int) -> str | None:
        """Its subject's id and the commit that wrote it, if the row is current at `seq`."""
        if not self._since[row] <= seq < self._until[row]:
            return None
        return f"{id_of(int(self._subject[row]))} (@{self._since[row]})"

    def _current(self, seqs: range) -> _Current:
        seen = self._last_seen
        if seen is None or seen.seqs != seqs:
            made = (self._since >= seqs.start) & (self._since < seqs.stop)
            rows = np.flatnonzero(made & (self._until >= seqs.stop) & (self._slot != NO_SLOT))
            buckets = (self._subject[rows] + self._part[rows]) & (_BUCKETS - 1)
            seen = self._last_seen = _Current(seqs, rows, self._slot[rows].astype(np.intp), buckets)
        return seen

    def _shortlist(self, graph: Hnsw, query: Floats, slots: Numbers, limit: int) -> Numbers | None:
        """Those that the graph finds, and those too new for it. `None` if a scan is better."""
        size = len(graph)
        count = int(max(_BREADTH_MIN, 1.5 * limit) * max(1.0, size / len(slots)))
        if count * GRAPH_COST > min(len(slots) * _GATHER_COST, size):
            return None
        near = np.zeros(max(len(self.matrix), size), np.bool_)
        near[size:] = True
        near[graph.nearest(query, count)] = True
        chosen = np.flatnonzero(near.take(slots))
        # Too few means that the query lies among vectors that are no longer current.
        return chosen if np.count_nonzero(slots[chosen] < size) >= limit else None

    def _cosines(self, query: Floats, slots: Numbers) -> Floats:
        first, last = (slots.min(), slots.max()) if len(slots) else (0, 0)
        if len(slots) * _GATHER_COST <= last - first:
            found = self.matrix[slots] @ query
        else:
            found = (self.matrix[first : last + 1] @ query)[slots - first]
        return (found - self._floor) / (1 - self._floor) if self._floor else found

    def _addresses(self, rows: Numbers) -> list[Address]:
        ids = self._subject[rows].astype(">i8").tobytes().hex(" ", 8).split()
        return list(zip(ids, self._part[rows].tolist(), strict=True))


class VectorSearch:
    """A vector search reads the index at one checkpoint."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        shelves: dict[Kind, Shelf],
        signs: Signs | None,
        refusals: Sequence[Refusal],
    ) -> None:
        self.checkpoint = checkpoint
        self.shelves = shelves
        self.signs = signs
        self.pending = sum(shelf.pending for shelf in shelves.values()) - len(refusals)
        self._refusals = refusals

    def refused(self, seq: int) -> str | None:
        """A warning of the texts that are current at `seq`, and that the model would not take."""
        found = [
            (f"{_SUBJECTS.get(each.kind, each.kind)} {name}", each.cause)
            for each in self._refusals
            if (name := self.shelves[each.kind].named(each.row, seq))
        ]
        if not found:
            return None
        names = ", ".join(name for name, _ in found[:_REFUSALS_NAMED_MAX])
        more = ", …" if found[_REFUSALS_NAMED_MAX:] else ""
        return (
            f"{len(found):,} of the texts can be found by words only, as {found[0][1]}: "
            f"{names}{more}; `mnemolog index` tries again"
        )
