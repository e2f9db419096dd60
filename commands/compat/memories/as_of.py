"""This read gives the memories as they stood at a time, by their authors' clocks.

So imported history counts. The indexes go by `seq`, and perhaps no `seq` ever showed that state, so
the versions are read from the graph's rows and ranked here.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from ....ledger.clock import iso_of
from ....ledger.errors import ModelUnavailable
from ....ledger.events import ERASED, Id, Micros
from ....projections.graph.rows import ALL_NOTES, Note
from ....projections.state import State
from ...runtime.as_of import Clocks
from ...runtime.call import Call, Reading
from ...runtime.limits import QUERY_CHARS_MAX
from ...runtime.operation import Limit, Name, WideRead
from ...search import weights
from ...search.fusion import Fusion
from ...search.hybrid_search import HybridSearch
from ...times import parse_time
from ...times.zones import Zone, in_zone
from .lookup import MemoryPage, MemoryRow, memory_id, row_fields, versions
from .ranking import PENDING_WARNING, MemoryRanker, coverage

OLD_TEXTS_EMBEDDED_MAX = 64
"""Of texts that have changed since, those with the most words of the query. Each by its start."""

Version = tuple[int, Note]


class PastMemoryRow(MemoryRow, kw_only=True):
    def remembered(self, state: State) -> bool:
        """Deleting a memory does not change what there was."""
        return True


class PastMemories(MemoryPage, kw_only=True):
    as_of: str
    memories: list[PastMemoryRow]


class _RankedVersions(Struct):
    """This ranking keeps the note and the `seq` of each version, for later pages."""

    versions: list[tuple[Id, int]]
    warnings: list[str]


class MemoriesAsOf(WideRead[PastMemories], frozen=True, kw_only=True):
    """This read lists the memories of that time, newest first or, with a query, best first."""

    tool = "memories_as_of"

    t: Name
    k: Limit
    query: Annotated[str, Meta(max_length=QUERY_CHARS_MAX)] = ""

    def run(self, call: Call) -> PastMemories:
        with in_zone(Zone() if self.t.strip()[:4].isdigit() else None):  # the peer reads ISO in UTC
            time = parse_time(self.t, "t", call.now)
            period = time.period
        iso = self.t.strip()[:1].isdigit() and time.precision not in ("year", "month")
        instant = period.start if iso else period.end - 1
        ranking = call.pinned(_RankedVersions) or call.pin(self._rank(call, instant))
        with call.reading(None) as reading:
            notes = [reading.graph.row_at(id, Note, seq) for id, seq in ranking.versions]
        rows = [PastMemoryRow(**row_fields(note)) for note in notes if note]
        as_of = _with_its_offset(self.t) or iso_of(instant)
        return PastMemories(seq=reading.seq, warnings=ranking.warnings, as_of=as_of, memories=rows)

    def _rank(self, call: Call, instant: Micros) -> _RankedVersions:
        with call.reading(None) as reading:
            found = sorted(_standing(reading, instant), key=_newest_first) if reading.seq else []
        warnings: list[str] = []
        if found and self.query:
            dataset = call.dataset()
            search = HybridSearch(dataset, call.locate(dataset, Clocks())[0], self.query)
            scores = _relevance(call, search, self.query, [note for _, note in found])
            found = sorted((v for v in found if v[1].id in scores), key=lambda v: -scores[v[1].id])
            warnings = search.warnings(PENDING_WARNING)
        return _RankedVersions([(note.id, seq) for seq, note in found[: self.k]], warnings)


def _with_its_offset(time: str) -> str | None:
    """mnestic-mcp answers in the zone that it was asked in."""
    try:
        given = datetime.fromisoformat(time.strip())
    except ValueError:
        return None
    return given.isoformat() if given.utcoffset() else None


def _newest_first(version: Version) -> tuple[Micros, str]:
    return -version[1].created_at, memory_id(version[1])


def _standing(reading: Reading, instant: Micros) -> Iterator[Version]:
    graph = reading.graph
    known = reading.state.at(min(reading.seq, reading.log.seq_at(instant))).graph
    for _, id in graph.links(ALL_NOTES):
        version = next((v for v in versions(graph, id) if v[1].updated_at <= instant), None)
        if version is None or version[1].forgotten or version[1].text == ERASED:
            continue
        then = known.row(id, Note)
        hidden = then and not then.forgotten and not known.note(id)  # with an entity or a fact
        if graph.row(id, Note) and not hidden:  # a note whose writing was undone has no row
            yield version


def _relevance(call: Call, search: HybridSearch, query: str, notes: list[Note]) -> dict[Id, float]:
    """Those that hold the query as it is written come before all that are only related."""
    seqs = range(1, call.pins.heads[call.dataset().name] + 1)
    coverages = {note.id: coverage(search, seqs, note.text) for note in notes}
    cosines = _cosines(call, search, sorted(notes, key=lambda note: -coverages[note.id]))
    related = search.related(
        "chunk",
        seqs,
        {(id, 0): share for id, share in coverages.items() if share},
        {(id, 0): cosine for id, cosine in cosines.items()},
    )
    wanted = query.casefold()
    literal = {note.id for note in notes if wanted in note.text.casefold()}
    fusion = Fusion(weights.DOCUMENTS, coverages, cosines, best_min=1.0)
    lead = weights.DOCUMENTS.text + weights.DOCUMENTS.vector
    found = literal | {id for id, _ in related}
    return {id: fusion.score(id) + lead * (id in literal) for id in found}


def _cosines(call: Call, search: HybridSearch, notes: list[Note]) -> dict[Id, float]:
    """From the index, for texts that are still the same. The others are embedded now."""
    query = search.meaning.embedding
    if query is None or (index := call.dataset().indexes.vectors()) is None:
        return {}
    with call.reading(None) as reading:
        same = {n.id for n in notes if (now := reading.graph.note(n.id)) and now.text == n.text}
        cosines = MemoryRanker(reading, search).cosines(same)
    old = [note for note in notes if note.id not in same and note.chunk(0)][:OLD_TEXTS_EMBEDDED_MAX]
    try:
        embeddings = index.embedder.embed([note.chunk(0) for note in old]) if old else []
    except ModelUnavailable as error:
        search.warning = f"earlier texts were ranked by their words only: {error}"
        return cosines
    floor = index.projection.cache.mapped().cosine_floor
    for note, embedding in zip(old, embeddings, strict=True):
        if embedding.legible:
            cosine = float(embedding.vector @ query.vector)
            cosines[note.id] = (cosine - floor) / (1 - floor)
    return cosines
