"""Every event that a ledger can hold. This file is a file format: see docs/format.md.

A tag is never reused, and a released field never changes its name, meaning or default.
Whatever a user supplied is a `Text`, which can be erased; all else is permanent.
In an event that revises something, `None` means "as it was".
"""

from typing import Annotated, Literal

from msgspec import Struct

FORMAT = 1

TEXT_MARK = "text field"
Text = Annotated[str, TEXT_MARK]
Id = Annotated[str, "16 random hex digits"]
Micros = Annotated[int, "microseconds since 1970, UTC"]

ERASED = "[erased]"
"""What an erased text field reads as."""

Role = Literal["user", "assistant", "tool", "system"]
Side = Literal["source", "target"]


class Moment(Struct, frozen=True, array_like=True):
    """An instant, and its ISO 8601 spelling at the precision in which it was given."""

    at: Micros
    iso: str


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="tag"):
    id: Id
    """The event's one subject."""


class LedgerCreated(Event, frozen=True, kw_only=True, tag="ledger_created.v1"):
    format: int


class DatasetForgotten(Event, frozen=True, kw_only=True, tag="dataset_forgotten.v1"):
    pass


class RelationDeclared(Event, frozen=True, kw_only=True, tag="relation_declared.v1"):
    """The relation holds one value at a time for each source, or for each target."""

    name: Text
    per: Side


class EntityCreated(Event, frozen=True, kw_only=True, tag="entity_created.v1"):
    name: Text
    type: Text
    description: Text = ""


class EntityMentioned(Event, frozen=True, kw_only=True, tag="entity_mentioned.v1"):
    type: Text | None = None
    description: Text | None = None


class EntityMerged(Event, frozen=True, kw_only=True, tag="entity_merged.v1"):
    into: Id


class EntityForgotten(Event, frozen=True, kw_only=True, tag="entity_forgotten.v1"):
    pass


class NoteWritten(Event, frozen=True, kw_only=True, tag="note_written.v1"):
    text: Text
    key: Text | None = None
    summary: Text | None = None
    source: Text | None = None
    session: Text | None = None
    metadata: Text | None = None
    """A JSON object."""
    entities: tuple[Id, ...] = ()


class NoteRevised(Event, frozen=True, kw_only=True, tag="note_revised.v1"):
    text: Text | None = None
    summary: Text | None = None
    source: Text | None = None
    metadata: Text | None = None
    entities: tuple[Id, ...] = ()
    """Added to those that the note is linked to."""


class NoteForgotten(Event, frozen=True, kw_only=True, tag="note_forgotten.v1"):
    pass


class FactStated(Event, frozen=True, kw_only=True):
    """What a first statement and a repeated one have in common. Never stored as such."""

    description: Text | None = None
    evidence: tuple[Text, ...] = ()
    notes: tuple[Id, ...] = ()
    valid_to: Moment | None = None
    """The first instant at which the fact no longer holds."""
    session: Text | None = None


class FactAsserted(FactStated, frozen=True, kw_only=True, tag="fact_asserted.v1"):
    source: Id
    relation: Text
    target: Id
    valid_from: Moment | None = None


class FactReinforced(FactStated, frozen=True, kw_only=True, tag="fact_reinforced.v1"):
    """Evidence and notes are added to the fact's; any other field replaces."""


class FactSuperseded(Event, frozen=True, kw_only=True, tag="fact_superseded.v1"):
    """Somebody said that `by` replaces this fact from `at` on."""

    by: Id
    at: Moment
    reason: Text


class FactSucceeded(Event, frozen=True, kw_only=True, tag="fact_succeeded.v1"):
    """A later term of a functional relation ends this one.

    For history only: reads work the order out from the terms that survive.
    """

    by: Id
    at: Moment


class FactFolded(Event, frozen=True, kw_only=True, tag="fact_folded.v1"):
    """A merge made this fact equal to `into`, or, with no `into`, made it a self-loop."""

    into: Id | None = None


class FactForgotten(Event, frozen=True, kw_only=True, tag="fact_forgotten.v1"):
    pass


class SessionStarted(Event, frozen=True, kw_only=True, tag="session_started.v1"):
    key: Text
    """The caller's name for the session."""


class SessionForgotten(Event, frozen=True, kw_only=True, tag="session_forgotten.v1"):
    pass


class TurnAdded(Event, frozen=True, kw_only=True, tag="turn_added.v1"):
    session: Id
    place: int
    """Counts the session's turns from 0."""
    role: Role
    text: Text
    speaker: Text | None = None


EVENT_TYPES: tuple[type[Event], ...] = (
    LedgerCreated,
    DatasetForgotten,
    RelationDeclared,
    EntityCreated,
    EntityMentioned,
    EntityMerged,
    EntityForgotten,
    NoteWritten,
    NoteRevised,
    NoteForgotten,
    FactAsserted,
    FactReinforced,
    FactSuperseded,
    FactSucceeded,
    FactFolded,
    FactForgotten,
    SessionStarted,
    SessionForgotten,
    TurnAdded,
)
