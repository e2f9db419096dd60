"""`show_memory` gives one memory of any kind, whole."""

import re

from msgspec import structs

from ...ledger.errors import NotFound, quoted
from ...projections.graph.rows import Entity, Fact, Lesson, Note, Observation
from ...projections.sessions import ContextEntry
from ..graph.flags import fact_flags, statement_flags
from ..graph.ids import Identified, identified
from ..graph.lookup import find_entity
from ..graph.rows import ChunkRow, EntityRow, FactRow, chunk_row, entity_row, fact_row
from ..history.commit_summary import CommitSummary, commit_summary
from ..runtime.call import Call, Reading
from ..runtime.operation import Name, Read
from ..runtime.results import DatasetResult
from ..runtime.workspace import USER_DATASET
from ..sessions.rows import EntryRow, LessonRow, entry_row, lesson_row, with_flags

FACTS_MAX = 100


class Shown(DatasetResult, kw_only=True):
    """It has only the keys that the memory's kind calls for."""

    entity: EntityRow | None = None
    """For an observation, it has that one alone."""
    facts: list[FactRow] = []  # noqa: RUF012
    more_facts: int = 0
    note: ChunkRow | None = None
    rule: EntryRow | None = None
    lesson: LessonRow | None = None
    commit: CommitSummary | None = None


class ShowMemory(Read[Shown], frozen=True, kw_only=True):
    """One memory of this project or of `user`, by its id or the start of it, a note's key or an
    entity's name; or the commit that holds an event, as @42."""

    tool = "show_memory"
    over_mcp = False

    id: Name
    dataset: str | None = None

    def run(self, call: Call) -> Shown:
        if event := re.fullmatch(r"@([0-9]{1,15})", self.id):
            return _commit(call, self.dataset, int(event[1]))
        for name in [self.dataset] if self.dataset else [None, USER_DATASET]:
            with call.reading(name) as reading:
                row = identified(reading.state, self.id) or find_entity(reading.graph, self.id)
                if shown := row and _shown(reading, row):
                    return shown
                if row:
                    raise NotFound(f"{quoted(self.id)} has been forgotten; `log` still has it")
        raise NotFound(f"no memory has the id {quoted(self.id)}; `list` and `recall` give the ids")


def _commit(call: Call, dataset: str | None, seq: int) -> Shown:
    with call.reading(dataset) as reading:
        if not 0 < seq <= reading.seq:
            raise NotFound(f"{reading.dataset} has no event @{seq}; `log` lists them")
        summary = commit_summary(reading, reading.log.commit_holding(seq))
        return Shown(dataset=reading.dataset, seq=reading.seq, commit=summary)


def _shown(reading: Reading, row: Identified) -> Shown | None:
    graph, result = reading.graph, Shown(dataset=reading.dataset, seq=reading.seq)
    edges = []
    match row:
        case Fact() if edge := graph.edge(row.id):
            edges = [edge]
        case Note() if note := graph.note(row.id):
            flags, edges = statement_flags(reading, note), [*graph.edges_at(note.id)]
            result.note = structs.replace(chunk_row(reading, note, 0), text=note.text, flags=flags)
        case Observation() if graph.observation(row.id) and (entity := graph.entity(row.entity)):
            result.entity = entity_row(reading, entity, [row.id], 1)
            result.entity.observations[0].flags = statement_flags(reading, row)
        case Entity() if entity := graph.entity(row.id):
            result.entity = entity_row(reading, entity)
            edges = [*filter(reading.holds, graph.edges_at(entity.id))]
        case Lesson() if lesson := lesson_row(reading.state, reading.dataset, row):
            result.lesson = with_flags(reading, lesson)
        case ContextEntry() if reading.sessions.entry(row.id):
            result.rule = entry_row(reading, row)
        case _:
            return None
    result.more_facts = len(edges[FACTS_MAX:])
    result.facts = [
        structs.replace(fact_row(reading, each), flags=fact_flags(reading, each.fact))
        for each in edges[:FACTS_MAX]
    ]
    return result
