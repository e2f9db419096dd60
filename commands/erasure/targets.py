"""Which fields an erasure takes, and what is hidden for having lost its meaning with them."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

import msgspec
from msgspec import Struct

from ...ledger import events
from ...ledger.codec import stored_type, text_fields
from ...ledger.events import ERASED, Event, Id
from ...ledger.log import Log
from ...projections import sessions
from ...projections.graph import rows
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Entity, Fact, Note, Observation
from ...projections.graph.spelling import fold
from ...projections.sessions import ContextEntry, Session
from ...projections.state import State
from ...projections.transcripts import Transcript, Transcripts
from ..transcripts.erasing import arguments_holding
from ..transcripts.rows import transcripts_named

_LETTER = r"[^\W_\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\ud7af]"
"""One that continues a word. Scripts that are written without spaces have none."""


class Target(Struct, frozen=True, kw_only=True, dict=True):
    everything: bool = False
    subjects: frozenset[Id] = frozenset()
    """Every field of their events goes."""
    phrases: frozenset[str] = frozenset()
    """A field goes that holds one anywhere, in any letter case."""
    names: frozenset[str] = frozenset()
    """The same, but only as whole words, or erasing Al would take all that is final."""
    session: str | None = None
    """A field goes that only says that something came from this session."""

    def is_in(self, text: str) -> bool:
        if not (self.phrases or self.names):
            return False
        # Unicode's normal form can join a last letter to an accent that follows it.
        forms = (fold(text),) if text.isascii() else (fold(text), text.casefold())
        return any(self._pattern.search(form) for form in forms)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        anywhere = (re.escape(form) for form in _forms(self.phrases))
        whole = (
            f"(?<!{_LETTER})" * bool(re.match(_LETTER, form))
            + re.escape(form)
            + f"(?!{_LETTER})" * bool(re.match(_LETTER, form[-1]))
            for form in _forms(self.names)
        )
        return re.compile("|".join([*anywhere, *whole]))


def _forms(texts: Iterable[str]) -> set[str]:
    """Metadata is stored as JSON, in which quotes and line ends are escaped."""
    spelt = (form for text in texts for form in (text, msgspec.json.encode(text).decode()[1:-1]))
    return {form for text in spelt for form in (fold(text), text.casefold().strip()) if form}


def entity_target(state: State, name: str) -> Target:
    """All that ever went by the name, what `forget` would hide with it, and every mention."""
    graph = state.at(state.seq, below_floor=True).graph
    family = _family(graph, graph.spellings(name))
    if not family:
        return Target()

    def linked(indexes: Iterable[bytes], ids: Iterable[Id]) -> set[Id]:
        return {each for id in ids for index in indexes for _, each in graph.links(index, id)}

    own = (rows.OBSERVATIONS_BY_ENTITY, rows.NOTES_BY_ENTITY, rows.LESSONS_BY_ENTITY)
    facts = linked([rows.FACTS_BY_NODE], family)
    subjects = {*family, *facts, *linked(own, family)}
    subjects |= linked([rows.CONTRADICTIONS_BY_FACT], facts)
    subjects |= {
        id for fact in facts if (row := graph.row(fact, Fact)) for id in graph.support(row).notes
    }
    for _, id in graph.links(rows.ALL_SUMMARIES):
        versions = (graph.row_at(id, rows.Summary, seq) for seq in graph.changes(id))
        if any(each and not subjects.isdisjoint(each.inputs) for each in versions):
            subjects.add(id)
    names = {row.name for row in family.values()} - {ERASED}
    return Target(subjects=frozenset(subjects), names=frozenset(names))


def _family(graph: Graph, waiting: list[Entity]) -> dict[Id, Entity]:
    """With all that merges have made the same thing, in either direction."""
    found: dict[Id, Entity] = {}
    while waiting:
        if (row := waiting.pop()).id not in found:
            found[row.id] = row
            kept = graph.row(row.merged_into, Entity) if row.merged_into else None
            waiting += (*filter(None, [kept]), *graph.absorbed(row.id))
    return found


def session_target(state: State, key: str) -> Target:
    """Every session that ever had the key, and the transcripts of that id, path or pointer."""
    view = state.at(state.seq, below_floor=True).sessions
    ids = [id for _, id in view.links(sessions.SESSIONS_BY_KEY, " ".join(key.split()))]
    transcripts = Transcripts(view)
    logs = transcripts.with_subagents(transcripts_named(transcripts, key)[0])
    members = (member for id in ids for member in view.member_ids(id))
    return Target(subjects=frozenset((*ids, *members, *(row.id for row in logs))), session=key)


class Field(Struct, frozen=True, array_like=True, gc=False):
    seq: int
    slot: int
    """Its place among the record's texts."""
    subject: Id


def fields_in(log: Log, seq: int, target: Target) -> list[Field]:
    stored = log.stored(seq)
    texts = {n: f[1] for n, f in enumerate(stored.texts) if not isinstance(f, bytes)}
    slots = {slot for slot, text in texts.items() if target.everything or target.is_in(text)}
    slots |= arguments_holding(stored, target.is_in)
    if not texts or not (slots or target.subjects or target.session):
        return []
    subject: Id = log.envelope(seq).body["id"]
    if subject in target.subjects:
        slots = texts.keys()
    elif target.session:
        labels = {"session": target.session} | dict.fromkeys(
            ("source", "key"), f"session:{target.session}"
        )
        alike = (slot for slot, text in texts.items() if text in labels.values())
        slots = {slot for slot in alike if labels.get(field_name(log, seq, slot)) == texts[slot]}
    return [Field(seq, slot, subject) for slot in sorted(slots)]


def field_name(log: Log, seq: int, slot: int) -> str:
    envelope = log.envelope(seq)

    def holds(slots: int | list[int] | None) -> bool:
        return slots == slot or (isinstance(slots, list) and slot in slots)

    names = text_fields(stored_type(envelope.type))
    return next((name for name in names if holds(envelope.body.get(name))), "text")


def hidings(state: State, target: Target, subjects: Iterable[Id]) -> Iterator[Event]:
    """Nothing should go on in the present as `[erased]`, unless the rest of it still has a use.

    Each is decided after the one before has been applied.
    """

    def goes(id: Id, text: str) -> bool:
        return id in target.subjects or (text != ERASED and target.is_in(text))

    # Facts last, as most are hidden with their entities.
    for id in sorted(subjects, key=lambda id: isinstance(state.row(id), Fact)):
        match state.row(id):
            case Entity(merged_into=None, forgotten=False) as row if goes(id, row.name):
                yield events.EntityForgotten(id=id)
            case Note(forgotten=False) as row if goes(id, row.text):
                yield events.NoteForgotten(id=id)
            case Observation() as row if goes(id, row.text) and state.graph.observation(id):
                yield events.ObservationForgotten(id=id)
            case Fact(folded=False) as row if goes(id, row.relation) and state.graph.edge(id):
                yield events.FactForgotten(id=id)
            case Session(forgotten=False) if id in target.subjects:
                yield events.SessionForgotten(id=id)
            case ContextEntry() as row if goes(id, row.content) and state.sessions.entry(id):
                yield events.ContextRetired(id=id)
            case Transcript(forgotten=False) if id in target.subjects:
                yield events.TranscriptForgotten(id=id)
            case _:
                pass
