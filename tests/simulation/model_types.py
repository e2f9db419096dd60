"""What the model's world is made of."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

TICK = timedelta(microseconds=1)


class Refused(Exception):
    pass


def period(date):
    """The start and end of `2025`, `2025-06` or `2025-06-03`, or an instant twice."""
    if "T" in date:
        return (datetime.fromisoformat(date),) * 2
    parts = [int(part) for part in date.split("-")]
    year, month, day = [*parts, 1, 1][:3]
    start = datetime(year, month, day, tzinfo=UTC)
    if len(parts) == 3:
        return start, start + timedelta(days=1)
    month = month if len(parts) == 2 else 12
    return start, datetime(year + month // 12, month % 12 + 1, 1, tzinfo=UTC)


@dataclass(eq=False, kw_only=True)
class Thing:
    id: str | None = None  # the product's, which is random
    number: int = field(default_factory=count().__next__)  # the same in each copy of the world
    forgotten: bool = False
    into: "Thing | None" = None  # after a merge

    @property
    def now(self):
        return self.into.now if self.into else self

    @property
    def shown(self):
        return not self.forgotten


@dataclass(eq=False)
class Entity(Thing):
    names: list[str]  # its own, then aliases
    type: str
    description: str = ""
    inherited: str = ""
    mentions: int = 1
    weight: float = 1.0


@dataclass(eq=False)
class Observation(Thing):
    entity: Entity
    text: str

    @property
    def shown(self):
        return not self.forgotten and self.entity.now.shown


@dataclass(eq=False)
class Note(Thing):
    text: str
    key: str | None
    source: str | None = None
    about: list = field(default_factory=list)  # the entities and facts that were drawn from it
    reworded_at: datetime | None = None

    @property
    def shown(self):
        return not self.forgotten and not any(each.now.forgotten for each in self.about)


@dataclass(eq=False)
class Fact(Thing):
    source: Entity
    relation: str
    target: Entity
    start: datetime
    stated_at: datetime
    valid_from: str | None = None
    valid_to: str | None = None
    description: str = ""
    confidence: float | None = None
    advice: str | None = None
    evidence: list = field(default_factory=list)
    heir: "Fact | None" = None  # by hand
    replaced_at: datetime | None = None
    looped: bool = False
    earlier: list = field(default_factory=list)  # descriptions
    restarts: list = field(default_factory=list)  # start, date: of the terms joined to it
    beats: tuple | None = None  # the undated rivals up to this number, and learned by this time
    kept: bool = False  # erased, and still in line

    def __post_init__(self):
        self.learned_at = self.stated_at
        self.named = self.source, self.target  # aliases too

    @property
    def undated(self):
        return not (self.valid_from or self.restarts)

    def covers(self, other):
        return self.start <= other.start and not (self.end and self.end <= other.start)

    @property
    def triple(self):
        return self.source, self.relation, self.target

    @property
    def shown(self):
        return not (self.forgotten or self.looped or self.into)

    @property
    def end(self):
        return self.valid_to and period(self.valid_to)[1]

    @property
    def only_past(self):
        return bool(self.end and self.end <= self.start)

    def heirs(self):
        chain, fact = [], self
        while fact.heir and fact.heir not in chain:
            chain.append(fact := fact.heir)
        return chain


@dataclass(eq=False)
class Setting(Thing):
    """A declaration, a type, a dismissal or a summary: a name with a value."""

    kind: str
    name: str
    value: object


@dataclass(eq=False)
class Contradiction(Thing):
    sides: tuple[Fact, Fact]
    reason: str

    def __str__(self):
        """As evidence."""
        return f"contradiction:{self.id}"


@dataclass(eq=False)
class Session(Thing):
    key: str
    ended: bool = False
    outcome: str | None = None
    distilled: tuple = ()
    timeline: list[str] = field(default_factory=list)  # "turn" or "end"


@dataclass(eq=False)
class Turn(Thing):
    session: Session
    text: str
    position: Entity | None


@dataclass(eq=False)
class Entry(Thing):
    session: Session
    section: str
    content: str
    confidence: float

    @property
    def shown(self):
        """Retiring one counts as forgetting it."""
        return not self.forgotten and self.session.shown


@dataclass(eq=False)
class Lesson(Thing):
    entity: Entity
    note: Note
