"""Every event that a ledger can hold. This file is a file format: see docs/reference/format.md.

A tag is never reused, and a released field never changes its name, meaning or default.
Whatever a user supplied is a `Text`, which can be erased; all else is permanent.
In an event that revises something, `None` means "as it was". One that sets something (a type, a
lesson, a summary) replaces it whole when it comes again with the same `id`.
"""

from typing import Annotated, Literal

from msgspec import Struct

FORMAT = 2

TEXT_MARK = "text field"
Text = Annotated[str, TEXT_MARK]
ID_MARK = "16 random hex digits"
Id = Annotated[str, ID_MARK]
Micros = Annotated[int, "microseconds since 1970, UTC"]

ERASED = "[erased]"
"""What an erased text field reads as."""

Role = Literal["user", "assistant", "tool", "system"]
Side = Literal["source", "target"]
Agent = Literal[
    "claude", "codex", "opencode", "pi", "gemini", "cursor", "copilot", "vscode", "cline", "roo",
    "kilo", "goose", "qwen", "aider", "zed",
]  # fmt: skip
MessageKind = Literal["text", "summary", "tool_call", "tool_result", "reasoning"]
Outcome = Literal["succeeded", "failed", "abandoned"]
CueKind = Literal["file", "command", "error", "when"]
ErasureKind = Literal["text", "entity", "session", "all"]
MaskedField = Literal[
    "name", "description", "text", "key", "summary", "source", "metadata", "evidence", "condition",
    "advice", "pitfall", "content", "speaker", "reason", "title", "cwd", "path",
]  # fmt: skip
FileKind = Literal["memoose", "server-memory", "memento", "mnestic", "csv", "clone"]
OntologyFormat = Literal["turtle", "xml", "n3", "json-ld"]
Section = Literal[
    "goals",
    "rules",
    "preferences",
    "lessons_learned",
    "tool_rules",
    "workflow_state",
    "success_patterns",
    "failure_lessons",
    "environment_facts",
    "feedback",
]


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


class CommitUndone(Event, frozen=True, kw_only=True, tag="commit_undone.v1"):
    """Opens a commit that reverses the one ending at `commit`."""

    commit: int


class EventReversed(Event, frozen=True, kw_only=True, tag="event_reversed.v1"):
    """Takes back what event `seq` did to its subject, and leaves later changes in place."""

    seq: int


class FieldsErased(Event, frozen=True, kw_only=True, tag="fields_erased.v1"):
    """A receipt. With `all`, it is for every field of every earlier event, and lists none."""

    chosen_by: ErasureKind
    seqs: tuple[int, ...] = ()
    slots: tuple[int, ...] = ()
    """For each `seq`, a place among that record's texts."""


class TextsMasked(Event, frozen=True, kw_only=True, tag="texts_masked.v1"):
    """Gives its subject masked copies of the texts that an erasure takes for their secrets."""

    fields: tuple[MaskedField, ...]
    """For each text, the field that it replaces. A fact's `evidence` is added to instead."""
    texts: tuple[Text, ...]


class ItemsImported(Event, frozen=True, kw_only=True, tag="items_imported.v1"):
    """Ends each commit of an import, and names the items that are never to be taken again."""

    kind: FileKind
    digests: tuple[Text, ...]
    subjects: tuple[Id, ...]
    """For each digest, what the item became; this event's own id if it became nothing."""


class OntologyImported(Event, frozen=True, kw_only=True, tag="ontology_imported.v1"):
    name: Text
    format: OntologyFormat
    class_count: int


class TypeDefined(Event, frozen=True, kw_only=True, tag="type_defined.v1"):
    name: Text
    description: Text
    parent: Text | None = None
    aliases: tuple[Text, ...] = ()
    ontology: Id | None = None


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


class MergeUsed(Event, frozen=True, kw_only=True, tag="merge_used.v1"):
    """Event `seq` was said of this entity, and changed something of `other`'s.

    Only a merge made the two the same, so that merge cannot be undone while the event stands.
    """

    other: Id
    seq: int


class EntityForgotten(Event, frozen=True, kw_only=True, tag="entity_forgotten.v1"):
    pass


class EntityRated(Event, frozen=True, kw_only=True, tag="entity_rated.v1"):
    change: float
    """Added to the entity's weight in recall, which starts at 1."""


class ObservationAdded(Event, frozen=True, kw_only=True, tag="observation_added.v1"):
    entity: Id
    text: Text


class ObservationFolded(Event, frozen=True, kw_only=True, tag="observation_folded.v1"):
    """A merge made this observation equal to `into`."""

    into: Id


class ObservationForgotten(Event, frozen=True, kw_only=True, tag="observation_forgotten.v1"):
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
    """An empty one takes the old one away."""
    source: Text | None = None
    metadata: Text | None = None
    entities: tuple[Id, ...] = ()
    """Added to those that the note is linked to."""


class NoteForgotten(Event, frozen=True, kw_only=True, tag="note_forgotten.v1"):
    pass


class EvidenceAdded(Event, frozen=True, kw_only=True, tag="evidence_added.v1"):
    """Says where a note or an observation can be checked. A fact's events hold its own evidence."""

    memory: Id
    text: Text
    digests: tuple[Text, ...] = ()


class CueAdded(Event, frozen=True, kw_only=True, tag="cue_added.v1"):
    """Says at which file, command, error or situation a fact, note or observation applies."""

    memory: Id
    kind: CueKind
    text: Text


class CueRemoved(Event, frozen=True, kw_only=True, tag="cue_removed.v1"):
    pass


class FactStated(Event, frozen=True, kw_only=True):
    """What a first statement and a repeated one have in common. Never stored as such."""

    description: Text | None = None
    evidence: tuple[Text, ...] = ()
    digests: tuple[Text, ...] = ()
    """For evidence that points at lines of code: a digest of them, a space, and the pointer."""
    notes: tuple[Id, ...] = ()
    valid_to: Moment | None = None
    """The first instant at which the fact no longer holds."""
    confidence: float | None = None
    strength: float | None = None
    metadata: Text | None = None
    condition: Text | None = None
    advice: Text | None = None
    pitfall: Text | None = None
    session: Text | None = None


class FactAsserted(FactStated, frozen=True, kw_only=True, tag="fact_asserted.v1"):
    source: Id
    relation: Text
    target: Id
    valid_from: Moment | None = None


class FactReinforced(FactStated, frozen=True, kw_only=True, tag="fact_reinforced.v1"):
    """Evidence, digests and notes are added to the fact's; any other field replaces."""


class FactElaborated(FactReinforced, frozen=True, kw_only=True, tag="fact_elaborated.v1"):
    """A reinforcement whose description becomes the latest, and leaves the earlier ones."""


class FactRedated(Event, frozen=True, kw_only=True, tag="fact_redated.v1"):
    """Sets all of a fact's dates, when terms that overlap are joined or a rival parts them."""

    valid_from: Moment | None = None
    valid_to: Moment | None = None
    later_starts: tuple[Moment, ...] = ()
    """The starts of the terms that were joined to it, in order."""


class FactRestamped(Event, frozen=True, kw_only=True, tag="fact_restamped.v1"):
    """Whatever a fast clock dated after this event's `occurred_at` is moved back to it."""


class FactSuperseded(Event, frozen=True, kw_only=True, tag="fact_superseded.v1"):
    """Somebody said that `by` replaces this fact from `at` on."""

    by: Id
    at: Moment
    reason: Text


class FactRestored(Event, frozen=True, kw_only=True, tag="fact_restored.v1"):
    """Takes back a supersession, since the successor has been forgotten."""


class TermBackdated(Event, frozen=True, kw_only=True, tag="term_backdated.v1"):
    """This term's start lies before undated rivals were learned, and it was stated after them.

    It ends those that were learned by event `until` and by the time `stated_at`.
    """

    until: int
    stated_at: Micros


class TermKept(Event, frozen=True, kw_only=True, tag="term_kept.v1"):
    """An erasure hides this term of a functional relation, and it still ends the one before."""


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


class ContradictionMarked(Event, frozen=True, kw_only=True, tag="contradiction_marked.v1"):
    first: Id
    second: Id
    reason: Text
    confidence: float


class CandidateDismissed(Event, frozen=True, kw_only=True, tag="candidate_dismissed.v1"):
    key: Text
    reason: Text


class BucketSummarized(Event, frozen=True, kw_only=True, tag="bucket_summarized.v1"):
    bucket: Text
    summary: Text
    inputs: tuple[Id, ...]
    """The entities, observations and facts that it was drawn from."""


class LessonPublished(Event, frozen=True, kw_only=True, tag="lesson_published.v1"):
    """The entity is its title, and the note its text."""

    entity: Id
    note: Id
    evidence: Text | None = None
    session: Text | None = None


class FileSeen(Event, frozen=True, kw_only=True, tag="file_seen.v1"):
    """Follows the events that one version of a published file was read into."""

    memory: Id
    """It is the same for every version of one memory."""
    path: Text
    claim: Text
    """It is the same for files that say the same thing."""
    subjects: tuple[Id, ...]
    originals: tuple[Id, ...] = ()
    """The private memory that it was published from, if that is in this ledger."""
    entities: tuple[Id, ...] = ()
    types: tuple[Text, ...] = ()
    descriptions: tuple[Text, ...] = ()
    """What the file says of each entity. An empty text says nothing."""
    created: tuple[Id, ...] = ()
    """The entities that were made for it."""
    replaces: tuple[Id, ...] = ()
    """The `memory` of each fact that this one ends."""
    commit: Text | None = None
    author: Text | None = None


class FileCommitted(Event, frozen=True, kw_only=True, tag="file_committed.v1"):
    """A version that was seen before its git commit has got one."""

    commit: Text
    author: Text


class FileRetired(Event, frozen=True, kw_only=True, tag="file_retired.v1"):
    """The changes to this version have been published. If its file returns, it is read anew."""


class CheckoutSeen(Event, frozen=True, kw_only=True, tag="checkout_seen.v1"):
    """A checkout has held this set of versions for the first time. The id derives from the set."""

    base: Id | None = None
    added: tuple[Id, ...] = ()
    removed: tuple[Id, ...] = ()


class SessionStarted(Event, frozen=True, kw_only=True, tag="session_started.v1"):
    key: Text
    """The caller's name for the session."""


class SessionEnded(Event, frozen=True, kw_only=True, tag="session_ended.v1"):
    outcome: Outcome | None = None


class SessionDistilled(Event, frozen=True, kw_only=True, tag="session_distilled.v1"):
    pass


class SessionForgotten(Event, frozen=True, kw_only=True, tag="session_forgotten.v1"):
    pass


class TurnAdded(Event, frozen=True, kw_only=True, tag="turn_added.v1"):
    session: Id
    place: int
    """Counts the session's turns from 0."""
    role: Role
    text: Text
    speaker: Text | None = None
    position: Id | None = None
    """The procedure step that the session is at."""
    when: Moment | None = None
    """The caller's `occurred_at`, as precisely as it was given."""


class ContextAdded(Event, frozen=True, kw_only=True, tag="context_added.v1"):
    session: Id
    section: Section
    content: Text
    confidence: float


class ContextRetired(Event, frozen=True, kw_only=True, tag="context_retired.v1"):
    pass


class TranscriptDescribed(Event, frozen=True, kw_only=True, tag="transcript_described.v2"):
    """A conversation in an agent's own logs. It comes again if it moves or gets a title."""

    agent: Agent
    key: int
    """A hash of the agent's id for it. It outlives erasure, so that a sync still knows it."""
    session: Text
    path: Text
    cwd: Text | None = None
    title: Text | None = None
    parent: Text | None = None
    repository: Text | None = None
    """The main working tree of the git repository that held `cwd` at the time of the sync."""
    first_commit: Text | None = None
    """That repository's."""
    origin: Text | None = None
    """What it was cloned from: `host/path` with no login, or a folder."""
    birth: Text | None = None
    """The inode and birth time of its `.git` folder, or else of `cwd`. A move keeps them."""


class ToolUse(Struct, frozen=True, array_like=True):
    """A tool call or its result. The first three are indexes into the event's columns."""

    message: int
    call_id: int | None
    arguments: int | None
    failed: bool | None
    exit_code: int | None


class MessageColumns(Event, frozen=True, kw_only=True):
    """Messages as columns: many in one record compress well. Never stored as such."""

    roles: tuple[Role, ...]
    kinds: tuple[MessageKind, ...]
    texts: tuple[Text, ...]
    """For a tool call that has its `arguments`, the tool's name."""
    injected: tuple[int, ...] = ()
    """Which of them the host put in, by index."""
    files: tuple[Text, ...] = ()
    file_messages: tuple[int, ...] = ()
    """For each file, the index of the tool call that read or edited it."""
    call_ids: tuple[Text, ...] = ()
    arguments: tuple[Text, ...] = ()
    """JSON objects."""
    uses: tuple[ToolUse, ...] = ()


class MessagesRecorded(MessageColumns, frozen=True, kw_only=True, tag="messages_recorded.v2"):
    """A run of a transcript's messages."""

    place: int
    """Of the first, counting the transcript's messages from 0."""
    keys: tuple[int, ...]
    """Hashes of the agent's ids for them. They outlive erasure, so that none is synced again."""
    lines: tuple[int, ...]
    times: tuple[Micros | None, ...]


class MessagesRevised(MessageColumns, frozen=True, kw_only=True, tag="messages_revised.v1"):
    """Some messages of one run. One that is given no text, files or use keeps what it had."""

    seq: int
    """Of the event that recorded the run."""
    places: tuple[int, ...]
    text_messages: tuple[int, ...] = ()
    """For each text, the index of the message that gets it."""


class TranscriptForgotten(Event, frozen=True, kw_only=True, tag="transcript_forgotten.v1"):
    pass


class TranscriptDistilled(Event, frozen=True, kw_only=True, tag="transcript_distilled.v1"):
    count: int
    """Lessons have been drawn from this many of its messages."""


EVENT_TYPES: tuple[type[Event], ...] = (
    LedgerCreated,
    DatasetForgotten,
    CommitUndone,
    EventReversed,
    FieldsErased,
    TextsMasked,
    ItemsImported,
    OntologyImported,
    TypeDefined,
    RelationDeclared,
    EntityCreated,
    EntityMentioned,
    EntityMerged,
    MergeUsed,
    EntityForgotten,
    EntityRated,
    ObservationAdded,
    ObservationFolded,
    ObservationForgotten,
    NoteWritten,
    NoteRevised,
    NoteForgotten,
    EvidenceAdded,
    CueAdded,
    CueRemoved,
    FactAsserted,
    FactReinforced,
    FactElaborated,
    FactRedated,
    FactRestamped,
    FactSuperseded,
    FactRestored,
    TermBackdated,
    TermKept,
    FactSucceeded,
    FactFolded,
    FactForgotten,
    ContradictionMarked,
    CandidateDismissed,
    BucketSummarized,
    LessonPublished,
    FileSeen,
    FileCommitted,
    FileRetired,
    CheckoutSeen,
    SessionStarted,
    SessionEnded,
    SessionDistilled,
    SessionForgotten,
    TurnAdded,
    ContextAdded,
    ContextRetired,
    TranscriptDescribed,
    MessagesRecorded,
    MessagesRevised,
    TranscriptForgotten,
    TranscriptDistilled,
)
