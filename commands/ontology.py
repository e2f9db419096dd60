"""The vocabulary of a dataset: its entity types, and which relations are functional."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from ..ledger.events import RelationDeclared, Side
from .call import Call, Reading
from .draft import Draft
from .entity_types import EntityType, entity_types
from .hotspots import is_transition
from .names import RELATION_RULE, check_relation
from .operation import Name, Read, Write
from .results import DatasetResult, Item
from .successions import Successions, Supersession, in_effect, record_successions, successions


class Stats(Item, kw_only=True):
    entities: int
    relations: int
    """Facts that hold now."""
    superseded_relations: int
    chunks: int
    entity_types: int
    sessions: int
    lessons: int
    procedures: int
    transitions: int


class Ontology(DatasetResult, kw_only=True):
    entity_types: list[EntityType]
    relation_name_rule: str
    functional_relations: list[str]
    functional_per: dict[str, Side]
    stats: Stats
    embedder: str


class DescribeOntology(Read[Ontology], frozen=True, kw_only=True):
    """List the entity types, the functional relations and the size of a dataset."""

    tool = "describe_ontology"

    dataset: str | None = None

    def run(self, call: Call) -> Ontology:
        with call.reading(self.dataset) as reading:
            types, functional = entity_types(), dict(sorted(reading.graph.functional.items()))
            return Ontology(
                dataset=reading.dataset,
                seq=reading.seq,
                entity_types=types,
                relation_name_rule=RELATION_RULE,
                functional_relations=list(functional),
                functional_per=functional,
                stats=_stats(reading, len(types)),
                embedder=call.dataset(self.dataset).indexes.model(),
            )


def _stats(reading: Reading, type_count: int) -> Stats:
    graph = reading.graph
    types = [entity.type for entity in graph.entities()]
    facts = [(graph.standing(e, reading.valid).status, is_transition(e)) for e in graph.edges()]
    return Stats(
        entities=len(types),
        relations=sum(status == "current" for status, _ in facts),
        superseded_relations=sum(status == "superseded" for status, _ in facts),
        chunks=sum(len(note.cuts) for note in graph.notes()),
        entity_types=type_count,
        sessions=sum(1 for _ in reading.sessions.sessions()),
        lessons=types.count("Lesson"),
        procedures=types.count("Procedure"),
        transitions=facts.count(("current", True)),
    )


class Declared(DatasetResult, kw_only=True):
    functional_relations: list[str]
    functional_per: dict[str, Side]
    superseded: list[Supersession]


class DeclareFunctionalRelations(Write[Declared], frozen=True, kw_only=True):
    """Make relations hold one value at a time per source (owned_by) or per target (owns), so a
    later fact supersedes an earlier one. Applies to stored facts too."""

    tool = "declare_functional_relations"

    names: Annotated[Sequence[Name], Meta(min_length=1)]
    per: Side = "source"

    def decide(self, draft: Draft) -> Declared:
        graph = draft.graph
        caused: Successions = {}
        for name in map(check_relation, self.names):
            if graph.functional.get(name) != self.per:
                draft.emit(RelationDeclared(id=draft.new_id(), name=name, per=self.per))
                caused |= successions(graph, graph.edges_named(name))
        record_successions(draft, caused)
        functional = dict(sorted(graph.functional.items()))
        return Declared(
            dataset=draft.dataset,
            seq=draft.seq,
            functional_relations=list(functional),
            functional_per=functional,
            superseded=in_effect(draft, caused),
        )
