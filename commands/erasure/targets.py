"""What an erasure is aimed at: the subjects and the texts that go, and what must stay."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

import msgspec
from msgspec import Struct, structs

from ...ledger.events import ERASED, Id
from ...ledger.secrets import holds_secret
from ...projections import sessions
from ...projections.fulltext.tokens import uncoloured
from ...projections.graph import rows
from ...projections.graph.name_keys import fold
from ...projections.graph.reads import Graph
from ...projections.graph.rows import (
    LESSON,
    PERSON,
    CustomType,
    Declaration,
    Entity,
    Fact,
)
from ...projections.state import State
from ...projections.tables.row import Row
from ...projections.transcripts import Transcripts
from ..transcripts.rows import transcripts_named

_LETTER = r"[^\W_\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\ud7af]"
"""One that continues a word. Scripts that are written without spaces have none."""

_VOCABULARY = ("type", "relation", "parent", "aliases", "bucket")
"""Fields that hold a type or a relation, which may be spelt like an entity and is never one."""


class Target(Struct, frozen=True, kw_only=True, dict=True):
    everything: bool = False
    secrets: bool = False
    """A field goes that holds what would be masked today."""
    subjects: frozenset[Id] = frozenset()
    """Every field of their events goes."""
    phrases: frozenset[str] = frozenset()
    """A field goes that holds one anywhere, in any letter case."""
    names: frozenset[str] = frozenset()
    """The same, but only as whole words, or erasing Al would take all that is final."""
    other_names: frozenset[str] = frozenset()
    """Other entities' names that hold one of `names`. A mention of these is not the target's."""
    vocabulary: frozenset[str] = frozenset()
    """The names of types and relations that have been defined."""
    functional: frozenset[str] = frozenset()
    """A subject keeps its relation if it is one of these, since that ends the term before."""
    session: str | None = None
    """A field goes that only says that something came from this session."""

    def is_in(self, text: str) -> bool:
        if not (self.phrases or self.names):
            return self.secrets and holds_secret(text)
        # Unicode's normal form can join a last letter to an accent that follows it.
        forms = [fold(text)] if text.isascii() else [fold(text), text.casefold()]
        if (shown := uncoloured(text)) != text:  # a colour code ends in a letter
            forms += fold(shown), fold(uncoloured(text, " "))
        mentions = (found[0] for form in forms for found in self._pattern.finditer(form))
        return any(mention not in self._others for mention in mentions)

    def takes(self, field: str, text: str) -> bool:
        """Whether a field of that name goes for what it says."""
        defines = field == "name" and text in self.vocabulary
        return not (self.names and (defines or field in _VOCABULARY)) and self.is_in(text)

    @cached_property
    def _others(self) -> set[str]:
        return _forms(self.other_names)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        anywhere = map(re.escape, _forms(self.phrases))
        return re.compile("|".join([*anywhere, *_whole_words(self.names | self.other_names)]))


def _whole_words(names: Iterable[str]) -> Iterator[str]:
    """A pattern for each name, the longest first."""
    for form in sorted(_forms(names), key=len, reverse=True):
        before = f"(?<!{_LETTER})" * bool(re.match(_LETTER, form))
        yield before + re.escape(form) + f"(?!{_LETTER})" * bool(re.match(_LETTER, form[-1]))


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
    subjects |= {note for fact in facts for note in _notes_ever(graph, fact, facts)}
    for _, id in graph.links(rows.ALL_SUMMARIES):
        versions = (graph.row_at(id, rows.Summary, seq) for seq in graph.changes(id))
        if any(each and not subjects.isdisjoint(each.inputs) for each in versions):
            subjects.add(id)
    named = Target(names=frozenset(row.name for row in family.values()) - {ERASED})
    functional = frozenset(_ever_named(graph, rows.ALL_DECLARATIONS))
    defined = {*functional, *_ever_named(graph, rows.ALL_TYPES)}
    return structs.replace(
        named,
        subjects=frozenset(subjects),
        other_names=frozenset(_namesakes(graph, family, named)),
        vocabulary=frozenset(filter(named.is_in, defined)),
        functional=functional,
    )


def _notes_ever(graph: Graph, fact: Id, own: set[Id]) -> Iterator[Id]:
    """Even of a statement that was undone, but not those lent by a merge that was undone."""
    lent_at = {seq + 1 for seq, id in graph.links(rows.FACTS_FOLDED_INTO, fact) if id not in own}
    first_seen: dict[Id, int] = {}
    for seq in graph.changes(fact):
        if row := graph.row_at(fact, Fact, seq):
            first_seen |= dict.fromkeys(row.page.items.notes, seq)
    return (note for note, seq in first_seen.items() if seq not in lent_at)


def _ever_named(graph: Graph, *indexes: bytes) -> Iterator[str]:
    for index in indexes:
        for _, id in graph.links(index):
            if isinstance(row := graph.row(id, Row), Declaration | CustomType):
                yield row.name


def _namesakes(graph: Graph, family: dict[Id, Entity], named: Target) -> Iterator[str]:
    """`deploy pipeline` outlives `deploy`. But a lesson's title is a sentence about the entity,
    and a thing that is named after a person still gives the person away."""
    person = any(row.type == PERSON for row in family.values())
    own = set(map(fold, named.names))
    for _, id in graph.links(rows.ALL_ENTITIES):
        row = graph.row(id, Entity)
        other = row and fold(row.name) not in own and named.is_in(row.name)
        if row and other and (row.type == PERSON if person else row.type != LESSON):
            yield row.name


def _family(graph: Graph, waiting: list[Entity]) -> dict[Id, Entity]:
    """With all that merges have made the same thing, and all that ever had one of its names."""
    found: dict[Id, Entity] = {}
    while waiting:
        if (row := waiting.pop()).id not in found:
            found[row.id] = row
            kept = graph.row(row.merged_into, Entity) if row.merged_into else None
            waiting += (*filter(None, [kept]), *graph.absorbed(row.id))
            waiting += graph.spellings(row.name) if row.name != ERASED else ()
    return found


def session_target(state: State, key: str) -> Target:
    """Every session that ever had the key, and the transcripts of that id, path or pointer."""
    view = state.at(state.seq, below_floor=True).sessions
    ids = [id for _, id in view.links(sessions.SESSIONS_BY_KEY, " ".join(key.split()))]
    transcripts = Transcripts(view)
    logs = transcripts.with_subagents(transcripts_named(transcripts, key)[0])
    members = (member for id in ids for member in view.member_ids(id))
    return Target(subjects=frozenset((*ids, *members, *(row.id for row in logs))), session=key)
