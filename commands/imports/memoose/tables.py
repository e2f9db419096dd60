"""These models mirror memoose's tables. A column that an older release lacks has a default."""

from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from ....ledger.clock import SECOND
from ....ledger.errors import InvalidInput
from ....ledger.events import OntologyFormat, Outcome, Role, Section
from ...graph.lookup import clean_name
from ...runtime.limits import NAME_CHARS_MAX
from ..plan import Key

SECONDS_MAX = 250_000_000_000
"""Within the year 9999, where the calendar ends."""
JSON_COLUMNS = ("aliases", "member_ids", "payload")


def _micros(seconds: object) -> int:
    if not (isinstance(seconds, int | float) and 0 <= seconds <= SECONDS_MAX):
        raise ValueError("should be seconds since 1970")
    return round(seconds * SECOND)


def _name(name: str) -> str:
    try:
        return clean_name(name)
    except InvalidInput:
        raise ValueError("should not be blank") from None


Time = Annotated[int, BeforeValidator(_micros)]
Name = Annotated[str, Field(max_length=NAME_CHARS_MAX), AfterValidator(_name)]
Prose = Annotated[str, Field(min_length=1)]
Share = Annotated[float, AfterValidator(lambda share: max(0.0, min(1.0, share)))]
Tally = Annotated[int, Field(ge=0)]


class Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    table: ClassVar[str]
    condition_sql: ClassVar[str] = "1"

    row: int

    @property
    def where(self) -> str:
        return f"{self.table} row {self.row}"

    def cells(self) -> dict[str, Any]:
        """For a step's key. The row's number is left out, since a VACUUM changes it."""
        return self.model_dump(exclude={"row"})


class OntologySource(Record):
    table = "ontology_sources"

    id: str
    name: Name
    format: str
    imported_at: Time
    class_count: int = Field(0, ge=0)

    @property
    def known_format(self) -> OntologyFormat:
        formats: dict[str, OntologyFormat] = {"turtle": "turtle", "ttl": "turtle", "n3": "n3"}
        return formats.get(self.format, "json-ld" if "json" in self.format else "xml")


class EntityType(Record):
    table = "entity_types"

    name: Name
    description: str = ""
    builtin: bool = False
    parent: str | None = None
    source_id: str | None = None
    aliases: list[str] = []


class FunctionalRelation(Record):
    table = "functional_relations"

    name: Name
    declared_at: Time


class Entity(Record):
    table = "entities"

    id: str
    name: Name
    type: Name
    description: str = ""
    mentions: Tally = 1
    created_at: Time
    updated_at: Time

    @property
    def ref(self) -> Key:
        """An id comes from the name alone. The time tells this row from another store's."""
        return "entity", self.id, self.created_at


class Weight(Record):
    table = "entity_weights"

    entity_id: str
    feedback: float = 1.0


class Relation(Record):
    table = "relations"

    id: str
    source_id: str
    target_id: str
    name: Name
    description: str = ""
    evidence: str | None = None
    chunk_id: str | None = None
    created_at: Time
    updated_at: Time
    superseded: bool = False
    superseded_by: str | None = None
    supersession_reason: str = ""
    valid_from: str | None = None
    valid_to: str | None = None
    condition: str | None = None
    advice: str | None = None
    pitfall: str | None = None
    succeeded: Tally = 0
    failed: Tally = 0
    abandoned: Tally = 0

    @property
    def ref(self) -> Key:
        return "fact", self.id, self.created_at

    @property
    def superseded_by_rule(self) -> bool:
        return self.supersession_reason.startswith("functional relation")


class Contradiction(Record):
    table = "contradictions"

    id: str
    first_relation_id: str
    second_relation_id: str
    reason: str = ""
    confidence: Share = 1.0
    created_at: Time
    resolved_by: str | None = None

    @property
    def ref(self) -> Key:
        return "contradiction", self.id


class Chunk(Record):
    table = "chunks"

    id: str
    text: Prose
    summary: str | None = None
    source: str | None = None
    created_at: Time

    @property
    def ref(self) -> Key:
        return "note", self.id, self.created_at


class ChunkLink(Record):
    table = "entity_chunks"

    entity_id: str
    chunk_id: str


class Bucket(Record):
    table = "context_buckets"

    id: str
    member_ids: list[str] = []
    summary: str | None = None
    summary_stale: bool = False
    updated_at: Time


class Session(Record):
    table = "sessions"

    id: Name
    started_at: Time
    ended_at: Time | None = None
    distilled_at: Time | None = None
    outcome: Outcome | None = None

    @property
    def ref(self) -> Key:
        return "session", self.id, self.started_at


class Turn(Record):
    table = "session_turns"

    id: int
    session_id: Name
    role: Role
    text: Prose
    created_at: Time
    position: str | None = None


class ContextEntry(Record):
    table = "session_context"

    id: int
    session_id: Name
    section: Section
    content: Prose
    confidence: Share = 1.0
    created_at: Time
    retired_at: Time | None = None


class Lesson(Record):
    table = "lessons"

    id: str
    session_id: str | None = None
    title: Name
    text: Prose
    evidence: str | None = None
    accepted_at: Time
    entity_id: str | None = None
    chunk_id: str | None = None


class Action(Record):
    """An action is a row of the audit trail. It may hold forgotten text, so little is stored."""

    table = "provenance"
    condition_sql = """
        action IN ('forget', 'merge_entities', 'dismiss', 'traverse', 'add_entity_type',
                   'set_bucket_summary')
        OR action IN ('create', 'merge') AND ref_id NOT IN (SELECT id FROM entities)
        OR action IN ('assert', 'reassert') AND ref_id NOT IN (SELECT id FROM relations)
    """

    at: Time
    action: str
    kind: str
    ref_id: str
    payload: dict[str, Any] = {}

    def said(self, key: str) -> str:
        value = self.payload.get(key)
        return value.strip() if isinstance(value, str) else ""
