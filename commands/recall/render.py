"""This module renders ranked hits as the rows of a result."""

from itertools import islice
from typing import TypeVar

from msgspec import field

from ...projections.documents import RULE_SECTIONS, Address, Kind
from ...projections.embedding.embedder import Embedding
from ...projections.embedding.models import NO_MODEL
from ...projections.graph import rows as indexes
from ...projections.graph.rows import Entity, Lesson
from ...projections.state import State
from ..graph.flags import evidence_checks, fact_flags, statement_flags
from ..graph.lookup import require_statement
from ..graph.rows import (
    ChunkRow,
    EntityRow,
    FactRow,
    MachineRow,
    TurnRow,
    chunk_row,
    entity_row,
    fact_row,
    turn_row,
)
from ..learning.rows import LearnedRow
from ..runtime.call import Reading
from ..runtime.results import Result, Scored
from ..search.fusion import RankedHit
from ..sessions.rows import EntryRow, LessonRow, entry_row, lesson_row, lessons, with_flags
from ..times.mentions import dates_in
from ..transcripts.fixes import FixRow
from ..upkeep.summaries import BucketRow, bucket_rows
from .conversations import PassageRow, Passages
from .learned import LearnedPassages
from .modes import Mode, Route
from .nearest import NearRow, near_rows
from .query import Question
from .short_rows import ShortRow

_DATES_ECHOED_MAX = 20

S = TypeVar("S", bound=Scored)

Kept = tuple[str, Kind, Address]
"""A hit that has won its place among those of all datasets."""

_LISTS: dict[str, Kind] = {
    "entities": "entity",
    "facts": "fact",
    "chunks": "chunk",
    "session_turns": "turn",
    "rules": "rule",
}

_SCORE_DIGITS = 4


class SummaryRow(Scored, kw_only=True):
    id: str
    summary: str
    source: str | None

    def remembered(self, state: State) -> bool:
        return state.graph.note(self.id) is not None


class Recalled(Result, kw_only=True):
    query: str
    mode: Mode
    route: Route
    datasets: list[str]
    embedder: str
    """The model that was used, or "none"."""
    pending: int
    """Texts that the vector leg has not seen yet."""
    entities: list[EntityRow]
    facts: list[FactRow]
    chunks: list[ChunkRow]
    session_turns: list[TurnRow]
    summaries: list[SummaryRow] | None = None
    global_context: list[BucketRow] | None = None
    rules: list[EntryRow] | None = None
    lessons: list[LessonRow] | None = None
    also: list[ShortRow] = field(default=[])
    """Further memories that match, in a line each. A `limit` gives them whole."""
    learned: list[LearnedRow] = field(default=[])
    """Passages of the repository's documents and commits."""
    conversations: list[PassageRow] = field(default=[])
    """Passages of this project's past conversations."""
    fixes: list[FixRow] | None = None
    """Where the error of `fix` was met and mended before."""
    no_fix: str | None = None
    """Why `fixes` is empty."""
    cued: list[NearRow] = field(default=[])
    """The memories that have that error as a cue."""
    nearest: list[NearRow] = field(default=[])
    """Weak matches, given when little else was found."""
    former_paths: list[str] = field(default=[])
    """With `why`, the names that the file has had before, the latest first."""
    query_dates: list[str] | None = None
    more: list[str] = field(default=[])
    """The lists that a higher `limit` would lengthen."""
    coverage: list[MachineRow] | None = None
    """The other machines that were asked."""

    unpaged = ("coverage",)

    def add_passages(self, rows: list[PassageRow], found: Passages) -> None:
        self.conversations = rows
        self.more += ["conversations"] * (found.more and self.mode == "conversations")
        self._note(found)

    def add_learned(self, rows: list[LearnedRow], found: LearnedPassages) -> None:
        self.learned = rows
        self._note(found)

    def _note(self, found: Passages | LearnedPassages) -> None:
        self.warnings = [*dict.fromkeys((*self.warnings, *found.warnings))]
        self.pending += found.pending
        self.embedder = found.model if self.embedder == NO_MODEL else self.embedder


class Answer:
    def __init__(self, question: Question, *, explain: bool) -> None:
        self.question = question
        self._explain = explain
        self.seqs: list[int] = []
        self.embedded: dict[str, Embedding] = {}
        """The query's embedding by model, which all its searches share."""
        self._found: dict[Kept, list[Scored]] = {}
        self._rows: list[Scored] = []
        self._buckets: list[BucketRow] = []
        self._more_buckets = False
        self._starts: dict[str, int] = {}

    def add(self, reading: Reading, hits: list[RankedHit], near: list[RankedHit]) -> None:
        self.seqs.append(reading.seq)
        for hit in hits:
            rows = [self._scored(row, hit.legs) for row in self._render(reading, hit)]
            self._found[reading.dataset, hit.kind, hit.address] = rows
        if near:
            rows = (row for found in self._found.values() for row in found)
            shown = {e.id for row in rows if isinstance(row, EntityRow) for e in row.observations}
            shown.update(hit.address[0] for hit in hits)
            self._rows += near_rows(reading, near, shown, self.question.text)
        if self.question.mode == "neighbourhood":
            self._add_neighbours(reading, hits)
        elif self.question.mode == "rules":
            self._add_standing(reading, hits)
        elif self.question.mode == "summaries" and any(reading.graph.links(indexes.ALL_SUMMARIES)):
            # Buckets take a pass over all entities, which is not worth it with none summarised.
            buckets = iter(bucket_rows(reading))
            self._buckets += islice(buckets, self.question.wanted["chunk"])
            self._more_buckets |= next(buckets, None) is not None

    def nearest(self, count: int) -> list[NearRow]:
        return self._best(NearRow)[:count]

    def finish(
        self, result: Recalled, kept: set[Kept], cut: list[Kind], *, by_date: bool = False
    ) -> Recalled:
        cut = cut + [kind for _, kind, _ in self._found.keys() - kept]
        result.more = [name for name, kind in _LISTS.items() if kind in cut]
        self._rows[:0] = (row for key, rows in self._found.items() if key in kept for row in rows)
        result.entities = self._best(EntityRow)
        result.facts = self._best(FactRow)
        result.chunks = self._best(ChunkRow)
        result.session_turns = self._best(TurnRow)
        result.rules = self._best(EntryRow) or None
        if self.question.mode == "rules":
            limit = self.question.wanted["rule"]
            rules, lessons = self._best(EntryRow), self._best(LessonRow)
            result.rules, result.lessons = rules[:limit], lessons[:limit]
            for name, rows in (("rules", rules), ("lessons", lessons)):
                if len(rows) > limit and name not in result.more:
                    result.more.append(name)
        if self.question.mode == "summaries":
            result.global_context = self._buckets
            result.more += ["global_context"] * self._more_buckets
            result.summaries = list({row.id: row for row in self._best(SummaryRow)}.values())
        if self.question.mode == "temporal":
            dates = self.question.dates
            distinct = dict.fromkeys(time.iso for time in dates.times) if dates else ()
            result.query_dates = list(distinct)[:_DATES_ECHOED_MAX]
        if by_date:
            result.facts.sort(key=lambda row: (row.when is None, self._starts[row.id]))
        return result

    def _render(self, reading: Reading, hit: RankedHit) -> list[Scored]:
        graph, dataset, (id, part) = reading.graph, reading.dataset, hit.address
        if hit.kind == "entity" and (entity := graph.entity(id)):
            most = self.question.observations_max
            described = entity_row(reading, entity, hit.observations, most)
            for seen in described.observations:
                seen.flags = statement_flags(reading, require_statement(graph, seen.id))
            return [described]
        if hit.kind == "fact" and (edge := graph.edge(id)):
            row = fact_row(reading, edge)
            checks = evidence_checks(reading, edge.fact)
            row.evidence_status = checks[0].status if checks else None
            row.flags = fact_flags(reading, edge.fact, checks)
            if self.question.mode == "temporal":
                self._date(row, graph.term(edge.fact).start)
            return [row]
        if hit.kind == "chunk" and (note := graph.note(id)):
            chunk = chunk_row(reading, note, part)
            chunk.flags = statement_flags(reading, note)
            rows: list[Scored] = [chunk]
            if note.summary:
                rows.append(
                    SummaryRow(dataset=dataset, id=id, summary=note.summary, source=note.source)
                )
            return rows
        if hit.kind == "rule" and (entry := reading.sessions.entry(id)):
            return [entry_row(reading, entry)]
        session, turn = reading.sessions.session(id), reading.sessions.turn_at(id, part)
        return [turn_row(dataset, session, turn)] if session and turn else []

    def _date(self, row: FactRow, start: int) -> None:
        """A fact's date is its `valid_from`, else the first that its text mentions."""
        mentioned = None if row.valid_from else dates_in(row.fact)
        row.when = mentioned.times[0].iso if mentioned else row.valid_from
        self._starts[row.id] = mentioned.times[0].period.start if mentioned else start

    def _add_neighbours(self, reading: Reading, hits: list[RankedHit]) -> None:
        listed = {hit.address[0] for hit in hits if hit.kind == "entity"}
        edges = filter(None, (reading.graph.edge(h.address[0]) for h in hits if h.kind == "fact"))
        for end in (end for edge in edges for end in (edge.source, edge.target)):
            if isinstance(end, Entity) and end.id not in listed:
                listed.add(end.id)
                row = entity_row(reading, end, most=self.question.observations_max)
                self._rows.append(self._scored(row, {"graph": 0.0}))

    def _add_standing(self, reading: Reading, hits: list[RankedHit]) -> None:
        """ "What are the rules?" shares no word with any of them, so the latest fill the lists."""
        limit, graph, dataset = self.question.wanted["rule"], reading.graph, reading.dataset
        matched = {hit.address[0] for hit in hits if hit.kind == "rule"}
        standing = reading.sessions.entries_by_turns(RULE_SECTIONS)
        others = (entry for entry in standing if entry.id not in matched)
        for entry in islice(others, limit + 1):
            self._rows.append(self._scored(entry_row(reading, entry), {"text": 0.0}))
        found: dict[str, LessonRow] = {}
        for hit in (hit for hit in hits if hit.kind == "entity"):
            for lesson in graph.rows(Lesson, indexes.LESSONS_BY_ENTITY, hit.address[0]):
                if row := lesson_row(reading.state, dataset, lesson):
                    found[row.id] = self._scored(row, hit.legs)
        for row in islice(lessons(reading.state, dataset), limit + 1):
            found.setdefault(row.id, self._scored(row, {"text": 0.0}))
        self._rows += (with_flags(reading, row) for row in found.values())

    def _scored(self, row: S, legs: dict[str, float]) -> S:
        shown = {leg: round(share, _SCORE_DIGITS) for leg, share in legs.items()}
        row.score = round(sum(shown.values()), _SCORE_DIGITS)
        row.explain = shown if self._explain else None
        return row

    def _best(self, kind: type[S]) -> list[S]:
        rows = (row for row in self._rows if isinstance(row, kind))
        return sorted(rows, key=lambda row: -(row.score or 0))
