"""The `describe_ontology` operation gives a dataset's vocabulary, and how much it holds."""

from ...ledger.clock import iso_of
from ...ledger.events import Side
from ...projections.graph import rows
from ...projections.graph.rows import PROCEDURE, OntologySource
from ..graph.lookup import RELATION_RULE
from ..graph.ontology.types import EntityType, entity_types
from ..runtime.call import Call, Reading
from ..runtime.operation import WideRead
from ..runtime.results import DatasetResult, Item
from ..sessions.rows import lessons
from ..upkeep.contradictions import open_contradictions


class Stats(Item, kw_only=True):
    entities: int
    relations: int
    """Facts that hold now."""
    superseded_relations: int
    chunks: int
    entity_types: int
    open_contradictions: int
    sessions: int
    lessons: int
    procedures: int
    transitions: int


class SourceRow(Item, kw_only=True):
    id: str
    name: str
    format: str
    imported_at: str
    class_count: int


class Ontology(DatasetResult, kw_only=True):
    entity_types: list[EntityType]
    relation_name_rule: str
    functional_relations: list[str]
    functional_per: dict[str, Side]
    ontology_sources: list[SourceRow]
    stats: Stats
    embedder: str


class DescribeOntology(WideRead[Ontology], frozen=True, kw_only=True):
    """List the entity types, the functional relations and the size of a dataset."""

    tool = "describe_ontology"

    dataset: str | None = None

    def run(self, call: Call) -> Ontology:
        with call.reading(self.dataset) as reading:
            types, functional = (
                entity_types(reading.graph),
                dict(sorted(reading.graph.functional.items())),
            )
            return Ontology(
                dataset=reading.dataset,
                seq=reading.seq,
                entity_types=types,
                relation_name_rule=RELATION_RULE,
                functional_relations=list(functional),
                functional_per=functional,
                ontology_sources=[
                    SourceRow(
                        id=row.id,
                        name=row.name,
                        format=row.format,
                        imported_at=iso_of(row.created_at),
                        class_count=row.class_count,
                    )
                    for row in reading.graph.rows(OntologySource, rows.ALL_ONTOLOGIES)
                ],
                stats=_stats(reading, len(types)),
                embedder=call.dataset(self.dataset).indexes.model(),
            )


def _stats(reading: Reading, type_count: int) -> Stats:
    graph = reading.graph
    types = [entity.type for entity in graph.entities()]
    facts = [(graph.standing(e, reading.valid).status, e.is_transition) for e in graph.edges()]
    return Stats(
        entities=len(types),
        relations=sum(status == "current" for status, _ in facts),
        superseded_relations=sum(status == "superseded" for status, _ in facts),
        chunks=sum(len(note.cuts) for note in graph.notes()),
        entity_types=type_count,
        open_contradictions=sum(1 for _ in open_contradictions(reading)),
        sessions=sum(1 for _ in reading.sessions.sessions()),
        lessons=sum(1 for _ in lessons(reading.state, reading.dataset)),
        procedures=types.count(PROCEDURE),
        transitions=facts.count(("current", True)),
    )
