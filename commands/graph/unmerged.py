"""This module finds the memories and the evidence that come from a branch not merged here."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from ...ledger.events import FactStated, NoteRevised, NoteWritten
from ...projections.graph.rows import Fact, Note, Statement
from ...projections.sessions import ContextEntry
from ..runtime.dataset_view import DatasetView

if TYPE_CHECKING:
    from ..project.evidence import Digest

STATEMENTS_READ_MAX = 50


def branch_of(view: DatasetView, memory: Statement | ContextEntry) -> str | None:
    """Names the branch of a memory that has been stated only on unmerged ones."""
    return _unmerged(view, _statements(view, memory), with_default=False)


def branch_of_evidence(view: DatasetView, memory: Statement, digest: "Digest") -> str | None:
    """Names the branch on which these lines were seen, if it is not merged here."""
    return _unmerged(view, _sightings(view, memory, digest), with_default=True)


def merged_digests(view: DatasetView, memory: Statement) -> "Iterator[Digest]":
    """Yields those that this checkout may retire."""
    from ..project.evidence import digests_of

    every = digests_of(view.graph, memory)
    return (each for each in every if not branch_of_evidence(view, memory, each))


def _unmerged(view: DatasetView, seqs: Iterable[int], *, with_default: bool) -> str | None:
    if not (branches := view.branches):
        return None
    found = None
    for seq in seqs:
        log = view.find_log()
        if not log or seq > log.length:  # it is being written here
            return None
        envelope = log.envelope(seq)
        author, at = log.author(envelope.last), envelope.occurred_at
        if not (place := branches.unmerged(author, at, with_default=with_default)):
            return None
        found = found or place
    return found


def _statements(view: DatasetView, memory: Statement | ContextEntry) -> Iterator[int]:
    """Yields the `seq` of each event that has stated the memory as it is worded now."""
    if isinstance(memory, ContextEntry):
        yield memory.seq
        return
    since = memory.seq
    if isinstance(memory, Note) and memory.reworded_at:
        worded = (seq for seq, event in _events(view, memory) if getattr(event, "text", None))
        since = next(worded, since)
    yield since
    yield from (seq for seq, _ in _events(view, memory) if seq > since)
    if not isinstance(memory, Fact):
        confirmed = islice(view.graph.evidence(memory.id), STATEMENTS_READ_MAX)
        yield from (each.seq for each in confirmed if each.seq > since)


def _sightings(view: DatasetView, memory: Statement, digest: "Digest") -> Iterator[int]:
    if isinstance(memory, Fact):
        stated = ((s, e.digests) for s, e in _events(view, memory) if isinstance(e, FactStated))
    else:
        stated = ((each.seq, each.digests) for each in view.graph.evidence(memory.id))
    return (seq for seq, texts in stated if any(digest.hash in text for text in texts))


def _events(
    view: DatasetView, memory: Statement
) -> Iterator[tuple[int, FactStated | NoteWritten | NoteRevised]]:
    """Yields the latest that state it, newest first."""
    for seq in islice(view.graph.changes(memory.id), STATEMENTS_READ_MAX):
        if (log := view.find_log()) and seq <= log.length:
            event = log.record(seq).event
            if isinstance(event, FactStated | NoteWritten | NoteRevised):
                yield seq, event
