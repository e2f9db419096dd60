"""A vector search ranks by cosine, through the HNSW graph where that pays and else by a scan."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...ledger.events import Id
from ..documents import Address, Kind, id_of, number_of
from ..embedding.embedder import Floats
from ..runner import Checkpoint
from .cache import NO_SLOT, Signs
from .hnsw import Hnsw
from .projector import ROW_FIELDS, Refusal

# What one result costs, in vectors scanned in order: from the graph, and from a scattered scan.
GRAPH_COST = 45
_GATHER_COST = 4

_BREADTH_MIN = 256
"""Current vectors that a search of the graph should meet. A question lies apart from the facts
that answer it, and with 96 a twentieth of the nearest ten were missed."""

Numbers = NDArray[np.intp]


_REFUSALS_NAMED_MAX = 5
_SUBJECTS = {"chunk": "note", "turn": "a turn of session", "message": "a message of transcript"}


class _Lookup:
    """A lookup finds where a few keys stand among a million, with no pass over them all.

    It knows only the low 31 bits of each, so the caller checks what it finds.
    """

    _KEY, _PLACE = (1 << 31) - 1, (1 << 32) - 1

    def __init__(self, keys: NDArray[np.integer]) -> None:
        self._entries = (keys.astype(np.int64) & self._KEY) << 32 | np.arange(len(keys))
        self._entries.sort()

    def places(self, keys: NDArray[np.int64]) -> Numbers:
        # Not `np.unique` or `np.isin`: each imports a package that takes 15 ms.
        lowest = np.array(sorted({*(keys & self._KEY).tolist()}), np.int64) << 32
        starts = self._entries.searchsorted(lowest)
        counts = self._entries.searchsorted(lowest | self._PLACE) - starts
        offsets = np.repeat(starts - counts.cumsum() + counts, counts)
        return self._entries[offsets + np.arange(len(offsets))] & self._PLACE


class _Current:
    """These rows are current at the end of `seqs`, and have their vectors."""

    def __init__(self, seqs: range, table: NDArray[np.void]) -> None:
        since, slots = table["since"], table["slot"]
        made = (since >= seqs.start) & (since < seqs.stop)
        self.seqs, self._table = seqs, table
        self.rows = np.flatnonzero(made & (table["until"] >= seqs.stop) & (slots != NO_SLOT))
        self.slots = slots[self.rows].astype(np.intp)

    @cached_property
    def by_slot(self) -> _Lookup:
        return _Lookup(self.slots)

    @cached_property
    def by_address(self) -> _Lookup:
        return _Lookup((self._table["subject"] + self._table["part"])[self.rows])


class Shelf:
    """A shelf holds the rows and vectors of one kind of document."""

    def __init__(self, rows: bytes, matrix: Floats, cosine_floor: float = 0.0) -> None:
        table = self._table = np.frombuffer(rows, dtype=ROW_FIELDS)
        self.matrix = matrix
        self._floor = cosine_floor
        self.graph: Hnsw | None = None
        self._subject, self._part = table["subject"], table["part"]
        self.pending = int(np.count_nonzero(table["slot"] == NO_SLOT))
        self._last_seen: _Current | None = None
        self._last_part: tuple[frozenset[Id], Shelf] | None = None

    def of(self, subjects: frozenset[Id]) -> "Shelf":
        """Return a shelf with only the rows of these subjects."""
        part = self._last_part
        if part is None or part[0] != subjects:
            numbers = {*map(number_of, subjects)}
            likely = np.sort(_Lookup(self._subject).places(np.array([*numbers], np.int64)))
            rows = self._table[likely]
            rows = rows[np.array([each in numbers for each in rows["subject"].tolist()], np.bool_)]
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
        if not among_latest and (chosen := self._shortlist(query, current, limit)) is not None:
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
        current, keys = self._current(seqs), [int(id[-8:], 16) + part for id, part in addresses]
        chosen = current.by_address.places(np.array(keys, np.int64))
        found = zip(
            self._addresses(current.rows[chosen]), current.slots[chosen].tolist(), strict=True
        )
        return {address: slot for address, slot in found if address in addresses}

    def cosines(self, query: Floats, slots: Mapping[Address, int]) -> dict[Address, float]:
        found = self._cosines(query, np.fromiter(slots.values(), np.intp, len(slots)))
        return dict(zip(slots, found.tolist(), strict=True))

    def named(self, row: int, seq: int) -> str | None:
        """Its subject's id and the commit that wrote it, if the row is current at `seq`."""
        subject, since, until, *_ = self._table[row].item()
        return f"{id_of(subject)} (@{since})" if since <= seq < until else None

    def _current(self, seqs: range) -> _Current:
        seen = self._last_seen
        if seen is None or seen.seqs != seqs:
            seen = self._last_seen = _Current(seqs, self._table)
        return seen

    def _shortlist(self, query: Floats, current: _Current, limit: int) -> Numbers | None:
        """Those that the graph finds, and those too new for it. `None` if a scan is better."""
        if (graph := self.graph) is None:
            return None
        size, slots = len(graph), current.slots
        count = int(max(_BREADTH_MIN, 1.5 * limit) * max(1.0, size / len(slots)))
        if count * GRAPH_COST > min(len(slots) * _GATHER_COST, size):
            return None
        newer = np.arange(size, len(self.matrix))
        chosen = current.by_slot.places(np.concatenate([graph.nearest(query, count), newer]))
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
