"""This module works out an erasure's target: the subjects and texts that go, and what must stay."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from ...ledger.events import ERASED, Id
from ...projections import sessions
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
from ..runtime.erasure_target import Target
from ..transcripts.rows import transcripts_named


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
    subjects = {*family, *facts, *linked([*own, rows.FILES_BY_SUBJECT], family)}
    subjects |= linked([rows.CONTRADICTIONS_BY_FACT], facts)
    subjects |= {note for fact in facts for note in _notes_ever(graph, fact, facts)}
    subjects |= linked([rows.EVIDENCE_BY_MEMORY, rows.CUES_BY_MEMORY], subjects)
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
    lent_at = {seq + 1 for seq, id in graph.links(rows.FOLDED_INTO, fact) if id not in own}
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
