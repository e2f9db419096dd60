"""These operations give the whole graph at any point, from the projection or from the log."""

from contextlib import nullcontext

from ...ledger.audit import audit
from ...ledger.log import Head
from ...projections.graph.rows import Edge
from ...projections.runner import BATCH_EVENTS
from ...projections.state import State
from ..graph.flags import fact_flags
from ..graph.rows import EntityRow, FactRow, entity_row, fact_row
from ..runtime.call import Call
from ..runtime.dataset_view import DatasetView
from ..runtime.operation import AsOf, ValidAt, WideRead
from ..runtime.results import DatasetResult
from ..sessions.rows import EntryRow, LessonRow
from .contents import NoteRow, lesson_rows, note_of, note_rows, rule_rows


class GraphRows(DatasetResult, kw_only=True):
    entities: list[EntityRow]
    facts: list[FactRow]


class Replayed(GraphRows, kw_only=True):
    head: str
    """The chain hash at `seq`."""
    notes: list[NoteRow]
    rules: list[EntryRow]
    lessons: list[LessonRow]


class GetGraph(WideRead[GraphRows], frozen=True, kw_only=True):
    """Every entity, and every fact that holds, now or at another point."""

    tool = "get_graph"

    as_of: AsOf | None = None
    valid_at: ValidAt | None = None
    include_superseded: bool = False
    dataset: str | None = None

    def run(self, call: Call) -> GraphRows:
        with call.reading(self.dataset, call.clocks(self.as_of, self.valid_at)) as reading:
            entities, facts = _rows(reading, self.include_superseded)
            return GraphRows(
                dataset=reading.dataset, seq=reading.seq, entities=entities, facts=facts
            )


class Replay(WideRead[Replayed], frozen=True, kw_only=True):
    """get_graph with notes, rules, lessons and the chain's hash, from the log alone. For audits."""

    tool = "replay"

    as_of: AsOf | None = None
    valid_at: ValidAt | None = None
    include_superseded: bool = False
    dataset: str | None = None

    def run(self, call: Call) -> Replayed:
        dataset = call.dataset(self.dataset)
        _, point = call.locate(dataset, call.clocks(self.as_of, self.valid_at))
        state, head = State.empty(), Head()
        while head.seq < point.seq:
            with dataset.store.read_log() as log:
                records = log.commits(head.seq, BATCH_EVENTS, point.seq)
                for _ in records:
                    head = audit(log, head)
            for record in records:
                state.apply(record)
            call.workspace.progress("Replaying", head.seq, point.seq)
        call.narrowed(dataset.name, state, point.instant if self.as_of else None)
        view = DatasetView(dataset.name, state, point.instant, point.valid, call.workspace.decay)
        call.place(view)
        with dataset.store.read_log() if point.seq else nullcontext() as whole:
            view.find_log = lambda: whole
            entities, facts = _rows(view, self.include_superseded)
            lessons, rules = lesson_rows(view), rule_rows(view)
        view.find_log = lambda: None
        of_lessons = set(map(note_of, lessons))
        return Replayed(
            dataset=dataset.name,
            seq=point.seq,
            head=head.hash.hex(),
            entities=entities,
            facts=facts,
            notes=[note for note in note_rows(view) if note.id not in of_lessons],
            rules=rules,
            lessons=lessons,
        )


def _rows(view: DatasetView, every: bool) -> tuple[list[EntityRow], list[FactRow]]:
    """Oldest first."""
    entities = [entity_row(view, entity) for entity in view.graph.entities()]
    edges = (edge for edge in view.graph.edges() if every or view.holds(edge))
    facts = [_flagged_row(view, edge) for edge in edges]
    return entities[::-1], facts[::-1]


def _flagged_row(view: DatasetView, edge: Edge) -> FactRow:
    row = fact_row(view, edge)
    row.flags = fact_flags(view, edge.fact)
    return row
