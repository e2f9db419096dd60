"""What it means to state an entity, a note or a fact: make it, or add to the one that is there."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TypeVar

from msgspec import Struct, structs

from ..ledger import events
from ..ledger.clock import DAY
from ..ledger.errors import InvalidInput, quoted, with_article
from ..ledger.events import FactAsserted, FactReinforced, Id
from ..ledger.log import check_commit_size
from ..projections.graph.rows import Edge, Note
from .draft import Draft
from .limits import REPEATS_MAX
from .names import clean_name, find_entity
from .ontology.types import require_type

T = TypeVar("T")

FACT_DETAILS = ("confidence", "strength", "metadata", "condition", "advice", "pitfall")

REPEAT_MICROS_MIN = DAY
"""A statement that adds nothing is recorded at most this often, so a retry appends nothing."""


class Stated(Struct, frozen=True):
    id: Id
    new: bool
    changed: bool


class Repeats:
    """Counts one call's statements about each thing."""

    def __init__(self) -> None:
        self._counts = Counter[Hashable]()

    def count(self, thing: Hashable, name: str) -> None:
        self._counts[thing] += 1
        if self._counts[thing] > REPEATS_MAX:
            raise InvalidInput(
                f"{quoted(name)} is stated over {REPEATS_MAX} times; split it into smaller calls"
            )


def check_copies(text: str, copies: int) -> None:
    """A small call can make a huge commit, which must be refused before it is built."""
    check_commit_size(copies, copies * len(text.encode()))


def state_entity(
    draft: Draft, name: str, type: str | None, description: str = "", *, retype: bool = False
) -> Stated:
    """A mention that changes nothing is left to the caller, who knows if the call is a repeat."""
    known, description = find_entity(draft.graph, name), description.strip()
    type = require_type(draft.graph, type) if type else None
    if known is None:
        name = clean_name(name, "an entity's name")
        if type is None:
            raise InvalidInput(f"{quoted(name)} is new, so it needs a type, such as Concept")
        created = events.EntityCreated(
            id=draft.new_id(), name=name, type=type, description=description
        )
        return Stated(draft.emit(created), new=True, changed=True)
    if type and known.type and type != known.type and not retype:
        old, new = with_article(known.type), with_article(type)
        draft.warn(f"{known.name} stays {old}; pass retype to make it {new}")
        type = None
    mention = events.EntityMentioned(
        id=known.id,
        type=_if_new(type, known.type),
        description=_if_new(description or None, known.description),
    )
    changed = mention != events.EntityMentioned(id=known.id)
    if changed:
        draft.emit(mention)
    return Stated(known.id, new=False, changed=changed)


def state_observations(draft: Draft, entity: Id, texts: Sequence[str], known: set[str]) -> None:
    """`known` starts empty, and spares a call that lists an entity again from reading it again."""
    if texts and not known:
        known.update(row.text for row in draft.graph.observations(entity))
    for text in dict.fromkeys(each.strip() for each in texts):
        if not text:
            raise InvalidInput("an observation cannot be blank; give its text")
        if text not in known:
            draft.emit(events.ObservationAdded(id=draft.new_id(), entity=entity, text=text))
            known.add(text)


def note_meant(draft: Draft, note: events.NoteWritten) -> Note | None:
    """A note is known by its key or, if it has none, by its text."""
    return draft.graph.note_keyed(note.key) if note.key else draft.graph.note_saying(note.text)


def state_note(draft: Draft, note: events.NoteWritten, known: Note | None) -> Stated:
    if known is None:
        return Stated(draft.emit(note), new=True, changed=True)
    outdated = known.summary and note.text != known.text  # it sums up the old text
    revision = events.NoteRevised(
        id=known.id,
        text=_if_new(note.text, known.text),
        summary=_if_new(note.summary or ("" if outdated else None), known.summary),
        source=_if_new(note.source, known.source),
        metadata=_if_new(note.metadata, known.metadata),
        entities=tuple(id for id in note.entities if id not in known.entities),
    )
    changed = revision != events.NoteRevised(id=known.id)
    if changed:
        draft.emit(revision)
    return Stated(known.id, new=False, changed=changed)


def state_fact(draft: Draft, statement: FactAsserted) -> Stated:
    """Reinforce the term that the statement is about, or start a new one."""
    if digests := tuple(draft.digests[e] for e in statement.evidence if e in draft.digests):
        statement = structs.replace(statement, digests=digests)
    known = _term_meant(draft, statement)
    if known is None:
        return Stated(draft.emit(statement), new=True, changed=True)
    fact = known.fact
    news = FactReinforced(
        id=fact.id,
        description=_if_new(statement.description, fact.description),
        evidence=() if statement.evidence == fact.evidence[-1:] else statement.evidence,
        digests=() if statement.digests == fact.digests[-1:] else statement.digests,
        notes=tuple(note for note in statement.notes if note not in fact.notes),
        valid_to=_if_new(statement.valid_to, fact.valid_to),
        **{name: _if_new(getattr(statement, name), getattr(fact, name)) for name in FACT_DETAILS},
    )
    changed = news != FactReinforced(id=fact.id) or draft.now - fact.stated_at >= REPEAT_MICROS_MIN
    if changed:
        draft.emit(structs.replace(news, session=statement.session))
    return Stated(fact.id, new=False, changed=changed)


def _term_meant(draft: Draft, statement: FactAsserted) -> Edge | None:
    graph, start, end = draft.graph, statement.valid_from, statement.valid_to
    terms = list(graph.edges_between(statement.source, statement.relation, statement.target))
    if end:  # closing a term must not turn it inside out
        terms = [e for e in terms if not e.fact.valid_from or e.fact.valid_from.at < end.at]

    if start is None:
        ended_alike = (edge for edge in terms if end and edge.fact.valid_to == end)
        return next(filter(draft.holds, terms), None) or next(ended_alike, None)
    for edge in terms:
        began = edge.fact.valid_from
        # Two terms may both date from today, if the first has ended already.
        if began and start.at == draft.now and began.iso == start.iso:
            if draft.holds(edge):
                return edge
        elif began and (began.at == start.at or began.iso == start.iso):
            return edge
    return None


def _if_new(given: T | None, stored: T | None) -> T | None:
    return None if given == stored else given
