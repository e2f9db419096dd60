"""These writes store memories as notes with keys, and the links between them as facts.

The profile and the importer share these decisions, so both leave the same events. `at` is the
events' `occurred_at`: by default, now.
"""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ....ledger import events
from ....ledger.errors import InvalidInput, quoted
from ....ledger.events import ERASED, Id, Micros
from ....projections.graph.rows import Note
from ...graph.rows import metadata_of, metadata_text
from ...graph.terms import forget_facts
from ...runtime.draft import Draft
from ...runtime.operation import Name, Write
from ...runtime.results import Result
from .lookup import is_link, memory_named, require_memory, timestamp, weight_of


def store(draft: Draft, id: str, text: str, meta: dict[str, Any], at: Micros | None = None) -> Id:
    """Replaces a memory of that id, which keeps its links. A deleted one is not brought back."""
    if id == ERASED:
        raise InvalidInput(f"{quoted(id)} is what an erased id reads as; give another")
    if known := memory_named(draft.graph, id):
        revise(draft, known, text, meta, at)
        return known.id
    metadata = metadata_text(meta or None)
    return draft.emit(
        events.NoteWritten(id=draft.new_id(), key=id, text=text, metadata=metadata), at
    )


def revise(
    draft: Draft, note: Note, text: str, meta: dict[str, Any], at: Micros | None = None
) -> None:
    """Even with nothing new, it makes the memory the most recent, as a mention does an entity."""
    metadata = metadata_text(meta)
    draft.emit(
        events.NoteRevised(
            id=note.id,
            text=None if text == note.text else text,
            summary="" if note.summary and text != note.text else None,  # it told of the old text
            metadata=None if metadata == (note.metadata or "{}") else metadata,
        ),
        at,
    )


def link(
    draft: Draft, source: Note, relation: str, target: Note, weight: float, at: Micros | None = None
) -> None:
    """A weight is a cost of any size, not a fact's strength, so it goes in the metadata."""
    between = draft.graph.edges_between(source.id, relation, target.id)
    known = next((edge.fact for edge in between if is_link(draft, edge)), None)
    if known is None:
        fact = events.FactAsserted(
            id=draft.new_id(),
            source=source.id,
            relation=relation,
            target=target.id,
            metadata=metadata_text({"weight": weight}),
        )
        draft.emit(fact, at)
    elif weight_of(known) != weight:
        metadata = metadata_text((metadata_of(known.metadata) or {}) | {"weight": weight})
        draft.emit(events.FactReinforced(id=known.id, metadata=metadata), at)


class MemoryInput(Struct, frozen=True):
    text: str
    meta: dict[str, Any] = {}
    id: Name = ""


class MemoriesStored(Result, kw_only=True):
    ids: list[str]
    created_at: str | None
    """Of the newest among them."""


class StoreMemories(Write[MemoriesStored], frozen=True, kw_only=True):
    """This write stores all the items or none. If an id comes twice, its last item counts."""

    tool = "store_memories"

    items: Sequence[MemoryInput]

    def decide(self, draft: Draft) -> MemoriesStored:
        ids = [item.id or draft.new_id() + draft.new_id() for item in self.items]
        for id, item in dict(zip(ids, self.items, strict=True)).items():
            store(draft, id, item.text, item.meta)
        times = [require_memory(draft.graph, id).created_at for id in ids]
        return MemoriesStored(
            seq=draft.seq, ids=ids, created_at=timestamp(max(times)) if times else None
        )


class MemoryUpdated(Result, kw_only=True):
    updated_at: str


class UpdateMemory(Write[MemoryUpdated], frozen=True, kw_only=True):
    """This write replaces the text if one is given, and merges the metadata one level deep."""

    tool = "update_memory"

    id: Name
    text: str | None = None
    meta: dict[str, Any] | None = None

    def decide(self, draft: Draft) -> MemoryUpdated:
        note = require_memory(draft.graph, self.id)
        text = note.text if self.text is None else self.text
        revise(draft, note, text, (metadata_of(note.metadata) or {}) | (self.meta or {}))
        return MemoryUpdated(seq=draft.seq, updated_at=timestamp(draft.now))


class MemoryDeleted(Result, kw_only=True):
    deleted: bool


class DeleteMemory(Write[MemoryDeleted], frozen=True, kw_only=True):
    """This write forgets a memory, and with it its links."""

    tool = "delete_memory"
    destructive = True

    id: Name

    def decide(self, draft: Draft) -> MemoryDeleted:
        if note := memory_named(draft.graph, self.id):
            links = list(draft.graph.edges_at(note.id))
            forget_facts(draft, events.NoteForgotten(id=note.id), links)
        return MemoryDeleted(seq=draft.seq, deleted=note is not None)


class LinkMemories(Write[Result], frozen=True, kw_only=True):
    """This write links two memories, or gives their link another weight."""

    tool = "link_memories"

    src: Name
    dst: Name
    rel: Name
    weight: float

    def decide(self, draft: Draft) -> Result:
        source, target = (require_memory(draft.graph, id) for id in (self.src, self.dst))
        link(draft, source, self.rel, target, self.weight)
        return Result(seq=draft.seq)


WRITES: tuple[type[Write[Result]], ...] = (StoreMemories, UpdateMemory, DeleteMemory, LinkMemories)
