"""`Graph` reads the graph at one `seq`. It follows merges and leaves out what is forgotten."""

from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import islice
from typing import TypeVar

import msgspec
from msgspec import structs

from ...ledger.clock import Period
from ...ledger.events import (
    ERASED,
    DatasetForgotten,
    EventReversed,
    Id,
    Micros,
    RelationDeclared,
    Side,
)
from ...ledger.record import Entry
from ..runner import Unusable
from ..tables.holdings import Epoch
from ..tables.row import Row
from ..tables.table import Table
from ..tables.versioned_view import ROWS_CACHED_MAX, View
from . import rows, terms
from .name_keys import fold
from .projector import link_reversal, project
from .rows import (
    Declaration,
    Edge,
    Entity,
    Evidence,
    Fact,
    FileVersion,
    GraphRow,
    Node,
    Note,
    Observation,
    Override,
    StatedCue,
)
from .support import Page, Support, distinct, joined, union
from .terms import Span, Standing, Term

A = TypeVar("A", StatedCue, Evidence)

ATTACHMENTS_READ_MAX = 200


class Graph(View):
    name = "graph"
    version = 5
    decoder = msgspec.msgpack.Decoder(GraphRow)

    def __init__(self, table: Table, seq: int, *, below_floor: bool = False) -> None:
        super().__init__(table, seq, below_floor=below_floor)
        self._functional: dict[str, Side] | None = None
        self._spans: dict[Id, list[Span]] = {}
        self._notes_shown: dict[Id, bool] = {}
        self._now: Micros | None = None

    def set_time(self, now: Micros) -> None:
        """From here on, what a fast clock dated after `now` counts from `now`."""
        self._now = now
        self._spans.clear()

    def reconsider(self) -> None:
        """Drops what was worked out under other holdings."""
        self._spans.clear()
        self._notes_shown.clear()
        self._functional = None

    def apply(self, entry: Entry) -> None:
        reversal = isinstance(entry.event, EventReversed)
        before = self.row(entry.event.id, Row) if reversal else None
        super().apply(entry)
        if reversal:
            link_reversal(self, before or self.row(entry.event.id, Row))
        self._spans.clear()
        self._notes_shown.clear()
        if reversal or isinstance(entry.event, RelationDeclared | DatasetForgotten):
            self._functional = None

    def project(self, entry: Entry) -> None:
        project(self, entry)

    def forgotten(self, id: Id) -> bool:
        """Whether `id` is an entity, observation or fact that has been forgotten, or hidden so."""
        match self.row(id, Row):
            case Entity():
                return self.entity(id) is None
            case Observation():
                return self.observation(id) is None
            case Fact():
                return self.edge(id) is None
            case _:
                return False

    # Published files

    def epoch(self) -> Epoch:
        seq, id = next(self.links(rows.FILE_EVENTS), (0, ""))
        return (seq, row.updated_at) if seq and (row := self.row(id, Row)) else ()

    def stand_in(self, id: Id) -> Id:
        """The id of the version that the checkout shows in this memory's place, or else its own."""
        stand_ins, hidden = self.holdings.stand_ins, self.holdings.hidden
        if id in hidden or not self.holdings.epoch or self.row(id, Row):
            return stand_ins.get(id, id)
        named = (file.subjects[0] for file in self.rows(FileVersion, rows.FILES_BY_MEMORY, id))
        shown = (stand_ins.get(each, each) for each in named)  # by the id that stands in its file
        return next((each for each in shown if each not in hidden), id)

    def file_of(self, id: Id) -> FileVersion | None:
        """The file that a memory was read from, if it is published in this checkout."""
        if not self.holdings.epoch or id in self.holdings.withdrawn:
            return None
        file = self.first(FileVersion, rows.FILES_BY_SUBJECT, id)
        return file if file and id in file.subjects else None

    def is_elsewhere(self, entity: Entity) -> bool:
        """Whether only files that the checkout does not hold speak of the entity.

        Its name still finds it, so that every branch means the same entity by that name.
        """
        if not self.holdings.hidden or entity.mentions > 1:
            return False
        if not any(self.links(rows.FILES_BY_CREATED, entity.id)):
            return False
        about = (self.edges_at(entity.id), self.notes_about(entity.id))
        return not (
            any(map(any, about)) or self.observations(entity.id) or self.absorbed(entity.id)
        )

    # Entities

    def node(self, id: Id) -> Node | None:
        """The entity or note that `id` stands for now."""
        row = self.row(id, Row) or self.row(self.stand_in(id), Note)
        while isinstance(row, Entity) and row.merged_into:
            row = self.row(row.merged_into, Entity)
        return row if isinstance(row, Entity | Note) and not row.forgotten else None

    def entity(self, id: Id) -> Entity | None:
        node = self.node(id)
        return node if isinstance(node, Entity) else None

    def entities(self) -> Iterator[Entity]:
        every = self.rows(Entity, rows.ALL_ENTITIES)
        return (row for row in every if not (row.merged_into or self.is_elsewhere(row)))

    def absorbed(self, id: Id) -> list[Entity]:
        """The entities that were merged into this one, directly or not."""
        found: dict[Id, Entity] = {}
        for row in self.rows(Entity, rows.ENTITIES_MERGED_INTO, id):
            if row.merged_into == id:
                found |= {each.id: each for each in (row, *self.absorbed(row.id))}
        return list(found.values())

    def family(self, id: Id) -> list[Id]:
        """Every id by which stored facts may know this node."""
        return [id, *(row.id for row in self.absorbed(id))]

    def description(self, entity: Entity) -> str:
        if entity.description:
            return entity.description
        return next((row.description for row in self.absorbed(entity.id) if row.description), "")

    def spellings(self, name: str) -> list[Entity]:
        """Every row whose name folds like `name`, merged and forgotten ones too."""
        found = (self.row(id, Entity) for _, id in self.links(rows.ENTITIES_BY_NAME, fold(name)))
        return [row for row in found if row]

    def observations(self, entity: Id) -> list[Observation]:
        """Oldest first. For an alias, those of the entity that it stands for."""
        kept = self.entity(entity)
        family = self.family(kept.id if kept else entity)
        found = (self.rows(Observation, rows.OBSERVATIONS_BY_ENTITY, id) for id in family)
        return sorted((row for each in found for row in each), key=lambda row: row.seq)

    def observations_saying(self, entity: Id, text: str) -> list[Observation]:
        """Returns those of `observations` that have this text, and reads no other."""
        kept = self.entity(entity)
        family = self.family(kept.id if kept else entity)
        found = (self.rows(Observation, rows.OBSERVATIONS_BY_TEXT, id, text) for id in family)
        return [row for each in found for row in each if row.text == text]

    def observation(self, id: Id) -> Observation | None:
        row = self.row(id, Observation)
        return row if row and not row.forgotten and self.entity(row.entity) else None

    # Facts

    def fact(self, id: Id) -> Fact | None:
        """The row that `id` stands for after folding, even if it is forgotten."""
        fact = self.row(self.stand_in(id), Fact)
        while fact and fact.folded_into:
            fact = self.row(fact.folded_into, Fact) or self._unfolded_stand_in(fact.folded_into)
        return fact

    def _unfolded_stand_in(self, id: Id) -> Fact | None:
        """It may have been folded back into the fact that leads to it, which would be a circle."""
        fact = self.row(self.stand_in(id), Fact)
        return None if fact and fact.folded_into else fact

    def edge(self, id: Id) -> Edge | None:
        fact = self.fact(id)
        if fact is None or fact.forgotten or fact.folded:
            return None
        source, target = self.node(fact.source), self.node(fact.target)
        return Edge(fact, source, target) if source and target else None

    def fact_family(self, id: Id) -> list[Id]:
        """Every id that stands for this fact, or for this observation."""
        if not self.has_links(rows.FOLDED_INTO, id):
            return [id]
        linked = (self.row(each, Row) for _, each in self.links(rows.FOLDED_INTO, id))
        twins = dict.fromkeys(
            row.id
            for row in linked
            if isinstance(row, Fact | Observation) and row.folded_into == id
        )
        return [id, *(each for twin in twins for each in self.fact_family(twin))]

    def statement(self, id: Id) -> rows.Statement | None:
        """The fact, note or observation that `id` stands for now, unless it is forgotten."""
        row = self.row(id := self.stand_in(id), Observation)
        if row and row.folded_into and self.stand_in(row.folded_into) != id:
            return self.statement(row.folded_into)
        return edge.fact if (edge := self.edge(id)) else self.note(id) or self.observation(id)

    def cues(self, id: Id) -> list[StatedCue]:
        """The cues that were stated for a fact, note or observation, newest first."""
        return self._attached(StatedCue, rows.CUES_BY_MEMORY, id)

    def evidence(self, id: Id) -> list[Evidence]:
        """The latest evidence of a note or an observation, newest first."""
        return self._attached(Evidence, rows.EVIDENCE_BY_MEMORY, id)

    def _attached(self, kind: type[A], index: bytes, id: Id) -> list[A]:
        if not (twins := [twin for twin in self.fact_family(id) if self.has_links(index, twin)]):
            return []
        found = merge(*(self.rows(kind, index, twin) for twin in twins), key=lambda row: -row.seq)
        return [*islice((row for row in found if row.text != ERASED), ATTACHMENTS_READ_MAX)]

    def pages(self, fact: Fact) -> Iterator[Page]:
        """Newest first, and without the descriptions that have been replaced."""
        yield (page := fact.page)
        while page.number:
            earlier = self.row_at(fact.id, Fact, page.previous)
            if earlier is None:
                raise Unusable(self.name, f"it lacks an earlier version of {fact.id}")
            page = earlier.page
            yield page if page.number >= fact.page.described_from else page.undescribed()

    def support(self, fact: Fact) -> Support:
        """All of a fact's evidence and notes, and its descriptions other than the latest."""
        whole = fact.page.items
        if fact.page.number:
            whole = joined([page.items for page in self.pages(fact)][::-1])
        if not whole.descriptions:
            return whole
        return structs.replace(whole, descriptions=distinct(whole.descriptions, fact.description))

    def backs(self, note: Id, fact: Fact) -> bool:
        """Whether the fact was drawn from the note."""
        if fact.page.number and not any(self.links(rows.FACTS_BY_NOTE, note)):
            return False  # a new note, for which no page need be read
        return any(note in page.items.notes for page in self.pages(fact))

    def edges(self) -> Iterator[Edge]:
        """Like every list of edges here, newest first."""
        return self._edges(rows.ALL_FACTS, [()])

    def edges_at(self, node: Id) -> Iterator[Edge]:
        return self._edges(rows.FACTS_BY_NODE, [(id,) for id in self.family(node)])

    def fact_ids_at(self, node: Id) -> Iterator[Id]:
        """Quicker than `edges_at`, as it reads no row: some may be forgotten or folded."""
        return self._linked(rows.FACTS_BY_NODE, [(id,) for id in self.family(node)])

    def edges_named(self, relation: str) -> Iterator[Edge]:
        return self._edges(rows.FACTS_BY_RELATION, [(relation,)])

    def edges_between(self, source: Id, relation: str, target: Id) -> Iterator[Edge]:
        targets = self.family(target)
        keys = [(s, relation, t) for s in self.family(source) for t in targets]
        return self._edges(rows.FACTS_BY_TRIPLE, keys)

    def edges_sharing(self, side: Side, node: Id, relation: str) -> Iterator[Edge]:
        return self._edges(rows.FACTS_BY_SIDE[side], [(id, relation) for id in self.family(node)])

    def edges_from_note(self, note: Id) -> Iterator[Edge]:
        linked = self._edges(rows.FACTS_BY_NOTE, [(note,)])
        return (edge for edge in linked if self.backs(note, edge.fact))

    def edges_superseded_by(self, fact: Id) -> Iterator[Edge]:
        """By hand, and not by the order of a functional relation."""
        family = self.fact_family(fact)
        linked = self._edges(rows.FACTS_BY_SUCCESSOR, [(id,) for id in family])
        return (edge for edge in linked if edge.fact.override and edge.fact.override.by in family)

    def _edges(self, index: bytes, keys: list[tuple[str, ...]]) -> Iterator[Edge]:
        for id in self._linked(index, keys):
            edge = self.edge(id)
            if edge and edge.fact.id == id:
                yield edge

    def _linked(self, index: bytes, keys: list[tuple[str, ...]]) -> Iterator[Id]:
        streams = [self.links(index, *key) for key in keys]
        links = streams[0] if len(streams) == 1 else merge(*streams, reverse=True)
        return _distinct(id for _, id in links)

    # Time

    @property
    def functional(self) -> dict[str, Side]:
        """The relations that hold one value at a time, and the side for which they do."""
        if self._functional is None:
            oldest_first = reversed(list(self.rows(Declaration, rows.ALL_DECLARATIONS)))
            self._functional = {r.name: r.per for r in oldest_first if r.name != ERASED}
        return self._functional

    def rivals(self, edge: Edge) -> list[Edge]:
        """The terms that take turns with this one, itself included."""
        per = self.functional.get(edge.fact.relation)
        return (
            list(self.edges_sharing(per, edge.end(per).id, edge.fact.relation)) if per else [edge]
        )

    def all_rivals(self, edges: Iterable[Edge]) -> dict[Id, Edge]:
        """Of those that are terms of a functional relation. Each line is read once."""
        found: dict[Id, Edge] = {}
        for edge in edges:
            if edge.fact.relation in self.functional and edge.fact.id not in found:
                found |= {rival.fact.id: rival for rival in self.rivals(edge)}
        return found

    def line(self, edge: Edge) -> list[Term]:
        """All the terms that take turns with this one, whether they are shown or not."""
        return [*(self.term(rival.fact) for rival in self.rivals(edge)), *self.kept_terms(edge)]

    def kept_terms(self, edge: Edge) -> list[Term]:
        """Its rivals that an erasure has hidden, and left in their place."""
        relation = edge.fact.relation
        if not (per := self.functional.get(relation)):
            return []
        keys: list[tuple[str, ...]] = [(id, relation) for id in self.family(edge.end(per).id)]
        hidden = (self.row(id, Fact) for id in self._linked(rows.KEPT_TERMS_BY_SIDE[per], keys))
        return [self.term(fact) for fact in hidden if fact and fact.kept]

    def term(self, fact: Fact) -> Term:
        fact = fact if self._now is None else terms.restamped(fact, self._now)
        if fact.override and (successor := self.fact(fact.override.by)):
            return Term(fact, Override(successor.id, fact.override.at))
        if (replaced := self.holdings.replaced.get(fact.id)) and self.edge(replaced[0]):
            return Term(fact, Override(*replaced))
        if fact.override and fact.override.by in self.holdings.hidden:
            return Term(fact, None)
        return Term(fact, fact.override)

    def spans(self, edge: Edge) -> list[Span]:
        if edge.fact.id not in self._spans:
            if len(self._spans) >= ROWS_CACHED_MAX:
                self._spans.clear()
            self._spans |= self._spans_around(edge)
        return self._spans[edge.fact.id]

    def _spans_around(self, edge: Edge) -> dict[Id, list[Span]]:
        """The sides of a dispute between published files do not end each other."""
        line, id, disputed = self.line(edge), edge.fact.id, self.holdings.disputed
        if dispute := disputed.get(id):
            line = [t for t in line if t.fact.id == id or disputed.get(t.fact.id) != dispute]
            return {id: terms.spans(line)[id]}
        return {id: spans for id, spans in terms.spans(line).items() if id not in disputed}

    def standing(self, edge: Edge, period: Period) -> Standing:
        return terms.standing(self.spans(edge), period)

    # Notes

    def note(self, id: Id) -> Note | None:
        """The note, unless it, or anything that was drawn from it, has been forgotten."""
        note = self.row(id, Note)
        if note is None or note.forgotten:
            return None
        if id not in self._notes_shown:
            entities_kept = all(map(self.node, self.entities_of(note)))
            self._notes_shown[id] = entities_kept and not self._backs_forgotten_fact(id)
        return note if self._notes_shown[id] else None

    def entities_of(self, note: Note) -> tuple[Id, ...]:
        """Returns every entity that a note was written or revised with, the latest last."""
        pages = [note.page]
        while seq := pages[-1].previous:
            earlier = self.row_at(note.id, Note, seq)
            if earlier is None:
                raise Unusable(self.name, f"it lacks an earlier version of {note.id}")
            pages.append(earlier.page)
        return union(*(page.entities for page in reversed(pages)))

    def notes(self) -> Iterator[Note]:
        return self._notes(rows.ALL_NOTES, [()])

    def notes_about(self, entity: Id) -> Iterator[Note]:
        family = self.family(entity)
        linked = self._notes(rows.NOTES_BY_ENTITY, [(id,) for id in family])
        return (note for note in linked if not set(family).isdisjoint(self.entities_of(note)))

    def note_keyed(self, key: str) -> Note | None:
        return next(self._notes(rows.NOTES_BY_KEY, [(key,)]), None)

    def note_saying(self, text: str) -> Note | None:
        same = self._notes(rows.NOTES_BY_TEXT, [(text,)])
        return next((note for note in same if note.text == text), None)

    def stale(self, note: Id, period: Period) -> bool:
        """Whether the note states something that has been superseded and has not come back."""
        for edge in self.edges_from_note(note):
            standing = self.standing(edge, period)
            if standing.status == "superseded" and not self._reworded(note, edge, standing.span):
                again = self.edges_between(*edge.triple)
                if not any(self.standing(each, period).status == "current" for each in again):
                    return True
        return False

    def _reworded(self, id: Id, edge: Edge, span: Span) -> bool:
        """Whether the text was revised after it stated the fact, and with the successor known."""
        note, successor = self.row(id, Note), span.successor and self.fact(span.successor)
        at = note.reworded_at if note else None
        return bool(at and successor and at > edge.fact.stated_at and at >= successor.created_at)

    def _notes(self, index: bytes, keys: list[tuple[str, ...]]) -> Iterator[Note]:
        return filter(None, map(self.note, self._linked(index, keys)))

    def _backs_forgotten_fact(self, note: Id) -> bool:
        for _, id in self.links(rows.FACTS_BY_NOTE, note):
            fact = self.row(id, Fact)
            if fact:
                ends = (self.node(fact.source), self.node(fact.target))
                if (fact.forgotten or None in ends) and self.backs(note, fact):
                    return True
        return False


def _distinct(ids: Iterable[Id]) -> Iterator[Id]:
    seen: set[Id] = set()
    for id in ids:
        if id not in seen:
            seen.add(id)
            yield id
