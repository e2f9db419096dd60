"""The graph's rows and indexes.

A row changes only through events about its own subject. What follows from other subjects (a
merged endpoint, a forgotten entity, a later term) is worked out on reading, so that merging or
forgetting an entity with 50,000 facts writes one row.
"""

import unicodedata

from msgspec import Struct

from ...ledger.events import Id, Moment, Side
from ..view import Row

ALL_ENTITIES = b"E"
ALL_FACTS = b"F"
ALL_NOTES = b"N"
ALL_DECLARATIONS = b"D"
ENTITIES_BY_NAME = b"n"  # folded name
ENTITIES_MERGED_INTO = b"m"  # entity
FACTS_BY_NODE = b"e"  # either endpoint
FACTS_BY_TRIPLE = b"3"  # source, relation, target
FACTS_BY_SIDE: dict[Side, bytes] = {"source": b"s", "target": b"t"}  # endpoint, relation
FACTS_BY_RELATION = b"l"  # relation
FACTS_BY_NOTE = b"o"  # note
FACTS_FOLDED_INTO = b"d"  # fact
NOTES_BY_KEY = b"k"  # the caller's key
NOTES_BY_TEXT = b"x"  # text
NOTES_BY_ENTITY = b"y"  # entity
LATER_EVENTS_BY_NODE = b"h"  # endpoint; each event about one of its facts but the first


def fold(name: str) -> str:
    """The form in which two spellings of one name are equal. `C++` and `C#` stay apart."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Entity(Row, frozen=True, kw_only=True, tag=1):
    name: str
    type: str
    description: str
    mentions: int = 1
    merged_into: Id | None = None


class Note(Row, frozen=True, kw_only=True, tag=2):
    text: str
    cuts: tuple[int, ...]
    """Where each chunk of `text` ends."""
    key: str | None
    summary: str | None
    source: str | None
    metadata: str | None
    entities: tuple[Id, ...]

    @property
    def name(self) -> str:
        """What a fact calls the note when it is an endpoint."""
        return self.key or self.id

    def chunk(self, part: int) -> str:
        return self.text[self.cuts[part - 1] if part else 0 : self.cuts[part]].strip()


class Override(Struct, frozen=True, array_like=True):
    """A supersession made by hand."""

    by: Id
    at: Moment


class Fact(Row, frozen=True, kw_only=True, tag=3):
    source: Id
    relation: str
    target: Id
    description: str
    evidence: tuple[str, ...]
    notes: tuple[Id, ...]
    valid_from: Moment | None
    valid_to: Moment | None
    stated_at: int
    """When it was last asserted or reinforced."""
    override: Override | None = None
    folded: bool = False
    folded_into: Id | None = None


class Declaration(Row, frozen=True, kw_only=True, tag=4):
    relation: str
    per: Side


GraphRow = Entity | Note | Fact | Declaration
Node = Entity | Note


class Edge(Struct, frozen=True):
    """A fact that has not been forgotten, with its endpoints as they are after merges."""

    fact: Fact
    source: Node
    target: Node

    def end(self, side: Side) -> Node:
        return self.source if side == "source" else self.target

    def other(self, node: Id) -> Node:
        return self.target if self.source.id == node else self.source

    @property
    def triple(self) -> tuple[Id, str, Id]:
        return self.source.id, self.fact.relation, self.target.id
