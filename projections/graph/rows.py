"""This module declares the graph's rows and indexes.

A row changes only through events about its own subject. What follows from other subjects (a
merged endpoint, a forgotten entity, a later term) is worked out on reading, so that merging or
forgetting an entity with 50,000 facts writes one row.
"""

from msgspec import Struct

from ...ledger.events import CueKind, Id, Micros, Moment, OntologyFormat, Side
from ..tables.row import Row
from .support import NotePage, Page

LESSON = "Lesson"
PERSON = "Person"
PROCEDURE = "Procedure"
CONTRADICTS = "contradicts"

ALL_ENTITIES = b"E"
ALL_FACTS = b"F"
ALL_NOTES = b"N"
ALL_OBSERVATIONS = b"A"
ALL_DECLARATIONS = b"D"
ALL_TYPES = b"T"
ALL_ONTOLOGIES = b"O"
ALL_CONTRADICTIONS = b"C"
ALL_DISMISSALS = b"X"
ALL_SUMMARIES = b"B"
ALL_LESSONS = b"L"
COMMITS_UNDONE = b"u"  # the commit's last seq
IMPORTS_BY_DIGEST = b"g"  # an imported item's digest
SUBJECTS_BY_DIGEST = b"w"  # the same
ERASED_IMPORTS_BY_KIND = b"I"  # the kind of file
TYPES_BY_NAME = b"p"  # folded name or alias
OBSERVATIONS_BY_ENTITY = b"v"  # entity
OBSERVATIONS_BY_TEXT = b"V"  # entity, text
CONTRADICTIONS_BY_FACT = b"q"  # either side
DISMISSALS_BY_KEY = b"i"  # candidate's key
LESSONS_BY_ENTITY = b"j"  # entity
ENTITIES_BY_SKETCH = b"z"  # each of its name's sketches
ENTITIES_BY_NAME = b"n"  # folded name
ENTITIES_MERGED_INTO = b"m"  # entity
FACTS_BY_NODE = b"e"  # either endpoint
FACTS_BY_TRIPLE = b"3"  # source, relation, target
FACTS_BY_SIDE: dict[Side, bytes] = {"source": b"s", "target": b"t"}  # endpoint, relation
FACTS_BY_RELATION = b"l"  # relation
FACTS_BY_NOTE = b"o"  # note
FOLDED_INTO = b"d"  # fact or observation
FACTS_BY_SUCCESSOR = b"a"  # the fact that superseded it by hand
KEPT_TERMS_BY_SIDE: dict[Side, bytes] = {"source": b"S", "target": b"G"}  # endpoint, relation
NOTES_BY_KEY = b"k"  # the caller's key
NOTES_BY_TEXT = b"x"  # text
NOTES_BY_ENTITY = b"y"  # entity
EVIDENCE_BY_MEMORY = b"Y"  # note or observation
ALL_EVIDENCE = b"W"
CUES_BY_MEMORY = b"U"  # fact, note or observation
ALL_FILES = b"P"
ALL_CHECKOUTS = b"Q"
FILE_EVENTS = b"R"  # each event about a file or a checkout
FILES_BY_MEMORY = b"0"  # the id that its versions share
FILES_BY_SUBJECT = b"1"  # each of its subjects, originals and entities
FILES_BY_CREATED = b"2"  # entity
REMOVALS_BY_SUBJECT = b"4"  # each subject and entity of a version that a checkout has lost
LATER_EVENTS_BY_NODE = b"h"  # each event but the first about its facts and observations


class Entity(Row, frozen=True, kw_only=True, tag=1):
    counts = ("mentions",)

    name: str
    type: str
    description: str
    mentions: int = 1
    weight: float = 1.0
    merged_into: Id | None = None


class Note(Row, frozen=True, kw_only=True, tag=2):
    text: str
    cuts: tuple[int, ...]
    """Where each chunk of `text` ends."""
    key: str | None
    summary: str | None
    source: str | None
    metadata: str | None
    page: NotePage
    reworded_at: Micros | None = None
    """When its text was last revised."""

    @property
    def name(self) -> str:
        """What a fact calls the note when it is an endpoint."""
        return self.key or self.id

    def chunk(self, part: int) -> str:
        return self.text[self.cuts[part - 1] if part else 0 : self.cuts[part]].strip()


class Override(Struct, frozen=True, array_like=True):
    """An override is a supersession that was made by hand."""

    by: Id
    at: Moment


class Fact(Row, frozen=True, kw_only=True, tag=3):
    source: Id
    relation: str
    target: Id
    description: str
    """The latest."""
    page: Page
    valid_from: Moment | None
    valid_to: Moment | None
    confidence: float | None
    strength: float | None
    metadata: str | None
    condition: str | None
    advice: str | None
    pitfall: str | None
    stated_at: int
    """When it was last asserted or reinforced."""
    override: Override | None = None
    folded: bool = False
    folded_into: Id | None = None
    later_starts: tuple[Moment, ...] = ()
    """Dates within its term from which it was also said to hold."""
    backdated: tuple[int, Micros] | None = None
    """It ends the undated rivals that were learned by this `seq` and this time."""
    kept: bool = False
    """It ends the term before it, even though an erasure has hidden it."""

    @property
    def latest_evidence(self) -> str | None:
        return next(reversed(self.page.items.evidence), None)


class Declaration(Row, frozen=True, kw_only=True, tag=4):
    name: str
    per: Side


class Observation(Row, frozen=True, kw_only=True, tag=5):
    entity: Id
    text: str
    folded_into: Id | None = None


class CustomType(Row, frozen=True, kw_only=True, tag=6):
    name: str
    description: str
    parent: str | None
    aliases: tuple[str, ...]
    ontology: Id | None


class OntologySource(Row, frozen=True, kw_only=True, tag=7):
    name: str
    format: OntologyFormat
    class_count: int


class Contradiction(Row, frozen=True, kw_only=True, tag=8):
    first: Id
    second: Id
    reason: str
    confidence: float


class Dismissal(Row, frozen=True, kw_only=True, tag=9):
    key: str
    reason: str


class Summary(Row, frozen=True, kw_only=True, tag=10):
    bucket: str
    summary: str
    inputs: tuple[Id, ...]


class Lesson(Row, frozen=True, kw_only=True, tag=11):
    entity: Id
    note: Id
    evidence: str | None
    session: str | None


class Undoing(Row, frozen=True, kw_only=True, tag=12):
    commit: int


class ImportReceipt(Row, frozen=True, kw_only=True, tag=13):
    """A receipt marks items as imported. Undoing its commit lets them be imported again."""


class Evidence(Row, frozen=True, kw_only=True, tag=14):
    memory: Id
    text: str
    digests: tuple[str, ...]


class StatedCue(Row, frozen=True, kw_only=True, tag=15):
    memory: Id
    kind: CueKind
    text: str


class FileVersion(Row, frozen=True, kw_only=True, tag=16):
    memory: Id
    path: str
    claim: str
    subjects: tuple[Id, ...]
    originals: tuple[Id, ...]
    entities: tuple[Id, ...]
    types: tuple[str, ...]
    descriptions: tuple[str, ...]
    created: tuple[Id, ...]
    replaces: tuple[Id, ...]
    commit: str | None
    author: str | None
    retired: bool = False


class CheckoutState(Row, frozen=True, kw_only=True, tag=17):
    base: Id | None
    added: tuple[Id, ...]
    removed: tuple[Id, ...]


GraphRow = (
    Entity
    | Note
    | Fact
    | Declaration
    | Observation
    | CustomType
    | OntologySource
    | Contradiction
    | Dismissal
    | Summary
    | Lesson
    | Undoing
    | ImportReceipt
    | Evidence
    | StatedCue
    | FileVersion
    | CheckoutState
)
Statement = Fact | Note | Observation
"""The memories that can have evidence and cues."""
Node = Entity | Note


class Edge(Struct, frozen=True):
    """An edge is a fact that is not forgotten, with its endpoints as they are after merges."""

    fact: Fact
    source: Node
    target: Node

    def end(self, side: Side) -> Node:
        return self.source if side == "source" else self.target

    def other(self, node: Id) -> Node:
        return self.target if self.source.id == node else self.source

    @property
    def is_transition(self) -> bool:
        """A way from one step of a procedure to another."""
        ends = (self.source, self.target)
        steps = all(isinstance(end, Entity) and end.type == PROCEDURE for end in ends)
        return steps and self.fact.relation != CONTRADICTS

    @property
    def triple(self) -> tuple[Id, str, Id]:
        return self.source.id, self.fact.relation, self.target.id
