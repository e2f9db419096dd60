"""This module sees notes as memories, with their ids, versions, links and rows in a result."""

from collections.abc import Iterator, Sequence
from typing import Any

from ....ledger.clock import datetime_of
from ....ledger.errors import NotFound, quoted
from ....ledger.events import ERASED, Id, Micros
from ....projections.graph.reads import Graph
from ....projections.graph.rows import Edge, Fact, Note
from ....projections.state import State
from ...graph.rows import metadata_of
from ...runtime.dataset_view import DatasetView
from ...runtime.results import Item, Result

WEIGHT_DEFAULT = 1.0


def memory_id(note: Note) -> str:
    """The caller's key. A note that has none, such as one from `remember`, goes by our id."""
    return note.id if note.key == ERASED else note.name


def memory_named(graph: Graph, id: str) -> Note | None:
    return graph.note_keyed(id) or graph.note(id)


def require_memory(graph: Graph, id: str) -> Note:
    note = memory_named(graph, id)
    if note is None:
        raise NotFound(f"there is no memory {quoted(id)}; `search` gives each one's id")
    return note


def memories(graph: Graph) -> Iterator[Note]:
    return (note for note in graph.notes() if note.text != ERASED)


def versions(graph: Graph, id: Id) -> Iterator[tuple[int, Note]]:
    """Each with its `seq`, newest first. `updated_at` is when it was written, or deleted."""
    found = ((seq, graph.row_at(id, Note, seq)) for seq in graph.changes(id))
    return ((seq, note) for seq, note in found if note)


def is_link(view: DatasetView, edge: Edge) -> bool:
    """A fact that joins two memories and has not ended, even if its author's clock was ahead."""
    ends = (edge.source, edge.target)
    if not all(isinstance(e, Note) and e.text != ERASED and view.graph.note(e.id) for e in ends):
        return False
    return view.holds(edge) or (edge.fact.created_at > view.now and not edge.fact.valid_from)


def weight_of(fact: Fact) -> float:
    weight = (metadata_of(fact.metadata) or {}).get("weight")
    return weight if isinstance(weight, int | float) else WEIGHT_DEFAULT


def timestamp(at: Micros) -> str:
    """With `+00:00` for the zone, which is how these tools' callers have always had it."""
    return datetime_of(at).isoformat()


class MemoryRow(Item, kw_only=True):
    id: str
    text: str
    meta: dict[str, Any]
    created_at: str

    def remembered(self, state: State) -> bool:
        note = memory_named(state.graph, self.id)  # which may be a new memory under the old id
        return note is not None and timestamp(note.created_at) == self.created_at


class MemoryPage(Result, kw_only=True):
    """A page of memories has a `note` if it was cut, as mnestic-mcp's pages do."""

    note: str | None = None

    def cut_from(self, whole: object, sent: Sequence[int]) -> None:
        self.note = "for the rest, call continue_result" if self.truncated else None


def row_fields(note: Note) -> dict[str, Any]:
    return {
        "id": memory_id(note),
        "text": note.text,
        "meta": metadata_of(note.metadata) or {},
        "created_at": timestamp(note.created_at),
    }
