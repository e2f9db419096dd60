"""To state an entity, a note or a fact is to make it, or to add to the one that is there."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TypeVar

from msgspec import Struct, structs

from ...ledger import events
from ...ledger.clock import DAY
from ...ledger.errors import InvalidInput, quoted, with_article
from ...ledger.events import FactAsserted, FactElaborated, FactReinforced, Id
from ...ledger.log import check_commit_size
from ...projections.graph.rows import Edge, Fact, Note
from ...projections.graph.support import wording
from ..runtime.draft import Draft
from ..runtime.limits import REPEATS_MAX
from .lookup import clean_name, find_named, require_edge
from .ontology.types import require_type
from .rows import fact_text
from .terms import FACT_DETAILS, join_terms, widen
from .unmerged import branch_of, merged_digests

T = TypeVar("T")

REPEAT_MICROS_MIN = DAY
"""A statement that adds nothing is recorded at most this often, so a retry appends nothing."""


class Stated(Struct, frozen=True):
    id: Id
    new: bool
    changed: bool
    named: Id | None = None
    """For an entity that was called by an alias, the alias's own row."""
    redated: bool = False
    """For a known fact, that it has been given another start."""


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
    named, description = find_named(draft.graph, name), description.strip()
    known = named and draft.graph.entity(named.id)
    type = require_type(draft.graph, type) if type else None
    if named is None or known is None:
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
        record_merge_use(draft, named.id, known.id)
    return Stated(known.id, new=False, changed=changed, named=named.id)


def record_merge_use(draft: Draft, named: Id, other: Id, seq: int | None = None) -> None:
    """After an event that was said of one row of an entity, if it changed another row's things."""
    if named != other:
        draft.emit(events.MergeUsed(id=named, other=other, seq=seq or draft.seq))


def state_observations(draft: Draft, entity: Id, texts: Sequence[str]) -> None:
    for text in dict.fromkeys(each.strip() for each in texts):
        if not text:
            raise InvalidInput("an observation cannot be blank; give its text")
        known = draft.graph.observations_saying(entity, text)
        if all(branch_of(draft, each) for each in known):
            new = draft.emit(events.ObservationAdded(id=draft.new_id(), entity=entity, text=text))
            for each in known:  # no event states an observation again, so the new one takes over
                draft.emit(events.ObservationFolded(id=each.id, into=new))


def note_meant(draft: Draft, note: events.NoteWritten) -> Note | None:
    """A note is known by its key or, if it has none, by its text."""
    return draft.graph.note_keyed(note.key) if note.key else draft.graph.note_saying(note.text)


def state_note(draft: Draft, note: events.NoteWritten, known: Note | None) -> Stated:
    if known is None:
        return Stated(draft.emit(note), new=True, changed=True)
    outdated = known.summary and note.text != known.text  # it sums up the old text
    about = set(draft.graph.entities_of(known))
    revision = events.NoteRevised(
        id=known.id,
        text=_if_new(note.text, known.text),
        summary=_if_new(note.summary or ("" if outdated else None), known.summary),
        source=_if_new(note.source, known.source),
        metadata=_if_new(note.metadata, known.metadata),
        entities=tuple(id for id in note.entities if id not in about),
    )
    changed = revision != events.NoteRevised(id=known.id) or bool(branch_of(draft, known))
    if changed:
        draft.emit(revision)
    return Stated(known.id, new=False, changed=changed)


def state_fact(draft: Draft, statement: FactAsserted, *, replace: bool = False) -> Stated:
    """Reinforce the term that the statement is about, or start a new one.

    A different description is added to the term's, unless it is to `replace` them.
    """
    graph = draft.graph
    if digests := tuple(draft.digests[e] for e in statement.evidence if e in draft.digests):
        statement = structs.replace(statement, digests=digests)
    source, target = graph.node(statement.source), graph.node(statement.target)
    assert source and target
    triple, before = (source.id, statement.relation, target.id), draft.seq
    terms = list(graph.edges_between(*triple))
    if statement.valid_to and join_terms(draft, triple):  # format 1 left terms that overlap
        terms = list(graph.edges_between(*triple))
    known = _term_meant(draft, statement, terms)
    widened = None if known or not statement.valid_from else widen(draft, statement, terms)
    if widened:
        known, statement = widened, structs.replace(statement, valid_to=None)
    if known:
        _reinforce(draft, known.fact, statement, replace=replace)
    id = known.fact.id if known else draft.emit(statement)
    if known and (seq := draft.seq) > before:
        record_merge_use(draft, statement.source, known.fact.source, seq)
        record_merge_use(draft, statement.target, known.fact.target, seq)
    if len(terms) > bool(known) and draft.seq > before:
        join_terms(draft, triple)
    id = require_edge(graph, id).fact.id
    return Stated(id, new=id == statement.id, changed=draft.seq > before, redated=bool(widened))


def add_evidence(draft: Draft, fact: Fact, evidence: str) -> None:
    digests = (draft.digests[evidence],) if evidence in draft.digests else ()
    statement = FactAsserted(
        id=fact.id,
        source=fact.source,
        relation=fact.relation,
        target=fact.target,
        evidence=(evidence,),
        digests=digests,
    )
    _reinforce(draft, fact, statement, replace=False)


def _reinforce(draft: Draft, fact: Fact, statement: FactAsserted, *, replace: bool) -> None:
    latest, description = fact.page.items, statement.description
    adds = bool(description and fact.description and not replace)
    if not (replace and draft.graph.support(fact).descriptions):
        same = adds and wording(description or "") == wording(fact.description)
        description = None if same else _if_new(description, fact.description)
    digests = statement.digests
    if digests and latest.digests and draft.checkout:
        digests = (*draft.checkout.retirements(merged_digests(draft, fact), digests), *digests)
    kind = FactElaborated if adds and description else FactReinforced
    news = kind(
        id=fact.id,
        description=description,
        evidence=() if statement.evidence == latest.evidence[-1:] else statement.evidence,
        digests=() if digests == latest.digests[-1:] else digests,
        notes=tuple(note for note in statement.notes if not draft.graph.backs(note, fact)),
        valid_to=_if_new(statement.valid_to, fact.valid_to),
        **{name: _if_new(getattr(statement, name), getattr(fact, name)) for name in FACT_DETAILS},
    )
    is_due = draft.now - fact.stated_at >= REPEAT_MICROS_MIN
    if news != FactReinforced(id=fact.id) or is_due or branch_of(draft, fact):
        draft.emit(structs.replace(news, session=statement.session))


def _term_meant(draft: Draft, statement: FactAsserted, terms: list[Edge]) -> Edge | None:
    start, end = statement.valid_from, statement.valid_to
    if end:  # closing a term must not turn it inside out
        terms = [e for e in terms if not e.fact.valid_from or e.fact.valid_from.at < end.at]

    if start is None:
        ended_alike = (edge for edge in terms if end and edge.fact.valid_to == end)
        return next(filter(draft.holds, terms), None) or next(ended_alike, None)
    for edge in terms:
        for began in filter(None, (edge.fact.valid_from, *edge.fact.later_starts)):
            # Two terms may both date from today, if the first has ended already.
            if start.at == draft.occurred_at and began.iso == start.iso:
                if draft.holds(edge):
                    return edge
            elif began.at == start.at or began.iso == start.iso:
                return edge
    return None


def _if_new(given: T | None, stored: T | None) -> T | None:
    return None if given == stored else given


def warn_if_superseded(draft: Draft, edge: Edge, *, new: bool) -> None:
    if new and not edge.fact.valid_from:  # as most are, and its rivals need not be read
        return
    standing = draft.graph.standing(edge, draft.valid)
    if standing.status != "superseded":
        return
    if not new:
        draft.warn(f"{fact_text(edge)} stays superseded; if it holds again, give its new start")
        return
    rival = draft.graph.edge(standing.span.successor or "")
    if rival and not rival.fact.valid_from:
        draft.warn(
            f"{fact_text(rival)} still holds: with no date, it counts from when it was learned; "
            f"if it is the older, supersede {rival.fact.id} with {edge.fact.id}"
        )


def warn_of_ends(draft: Draft, statement: FactAsserted, edge: Edge) -> None:
    """For a statement that reinforced `edge`."""
    if statement.valid_to is None and draft.graph.standing(edge, draft.valid).status == "expired":
        draft.warn(f"{fact_text(edge)} stays ended; give a later valid_to, or a new start")
