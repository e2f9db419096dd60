"""These reads find entities by meaning and by words, with weights that the caller chooses."""

from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING

from ....ledger.errors import InvalidInput, ModelUnavailable, NotFound, quoted
from ....ledger.events import ERASED, Id, Micros
from ....projections.documents import Address
from ....projections.embedding.models import NO_MODEL
from ....projections.graph.rows import Entity
from ...runtime.as_of import Clocks
from ...runtime.call import Call
from ...runtime.dataset_view import DatasetView
from ...runtime.operation import Limit, Read, Share
from ...runtime.results import Result
from ...search.fusion import Fusion, depths
from ...search.weights import LegWeights
from .lookup import entity_named, is_dangling
from .reads import Query, Subgraph, around
from .versions import EntityLifetime

if TYPE_CHECKING:
    from ...search.hybrid_search import HybridSearch

WANTED_MIN = 100
"""The first search looks for this many, since an entity may have many observations."""


class SemanticSearch(Read[Subgraph], frozen=True, kw_only=True):
    """This read ranks each entity by the best of its documents: itself, and each observation.

    Similarity is on Neo4j's scale, (1 + cosine) / 2, where 0.5 means unrelated. For words, the
    share of the query that a document has stands in for the cosine. Either leg can admit it.
    """

    tool = "verbatim_semantic_search"

    query: Query
    limit: Limit
    similarity_min: Share
    vector_weight: Share
    types: Sequence[str] = ()

    def run(self, call: Call) -> Subgraph:
        from ...search.hybrid_search import HybridSearch  # this brings in Tantivy

        if not self.query.strip():
            raise InvalidInput("the query is blank; say what to look for")
        dataset = call.dataset()
        head, _ = call.locate(dataset, Clocks())
        if not head.seq:
            return Subgraph(seq=0, entities=[], relations=[])
        search = HybridSearch(dataset, head, self.query, by_meaning=bool(self.vector_weight))
        with call.reading(None) as view:
            found = [EntityLifetime(view.graph, id).latest() for id in self._ranked(view, search)]
            result = around(view, found, both_ends=True)
        result.warnings += search.warnings("{} texts are not embedded yet; ask again soon")
        return result

    def _ranked(self, view: DatasetView, search: "HybridSearch") -> list[Id]:
        best: dict[Id, float] = {}
        for depth in depths(WANTED_MIN, factor=10):
            scores, exhausted = self._scores(search, view.state.seqs, depth)
            best = {}
            for (id, _), score in scores.items():
                if entity := self._admitted(view, id):
                    best[entity.id] = max(score, best.get(entity.id, score))
            if exhausted or len(best) >= self.limit:
                break
        return sorted(best, key=lambda id: (-best[id], id))[: self.limit]

    def _scores(
        self, search: "HybridSearch", seqs: range, depth: int
    ) -> tuple[dict[Address, float], bool]:
        """The documents that are similar enough, and whether a deeper search would find no more."""
        weight = self.vector_weight if search.meaning.vectors else 0.0
        bm25, near, cosines = search.candidates("entity", seqs, depth)
        whole = search.full_coverage(seqs)
        needed = 2 * self.similarity_min - 1
        by_meaning = {address for address, cosine in near.items() if cosine >= needed}
        # Words alone must do for what has no vector yet, whatever the weight.
        by_words = {
            address
            for address, score in bm25.items()
            if score / whole >= needed and (weight < 1 or address not in cosines)
        }
        fusion = Fusion(LegWeights(1 - weight, weight, cosine_min=-inf), bm25, cosines, whole)
        scores = {address: fusion.score(address) for address in by_meaning | by_words}
        return scores, max(len(by_meaning), len(by_words)) < depth

    def _admitted(self, view: DatasetView, subject: Id) -> Entity | None:
        observation = view.graph.observation(subject)
        entity = view.graph.entity(observation.entity if observation else subject)
        if entity is None or is_dangling(entity) or entity.name == ERASED:
            return None
        return entity if not self.types or entity.type in self.types else None


class EntityEmbedding(Result, kw_only=True):
    vector: list[float]
    model: str
    updated_at: Micros


class EmbedEntity(Read[EntityEmbedding], frozen=True, kw_only=True):
    """This read embeds an entity's name, type and observations together, as one vector."""

    tool = "verbatim_embed_entity"

    name: str

    def run(self, call: Call) -> EntityEmbedding:
        with call.reading(None) as view:
            row = entity_named(view.graph, self.name)
            if row is None:
                raise NotFound(f"there is no entity {quoted(self.name)}; see search_nodes")
            seq, entity = view.seq, EntityLifetime(view.graph, row.id).latest()
        indexes = call.dataset().indexes
        if indexes.model() == NO_MODEL:
            raise ModelUnavailable("the embedding model is switched off; unset MNEMOLOG_MODEL")
        text = "\n".join([entity.name, entity.type, *entity.observations])
        (embedding,) = indexes.embedder().embed([text])
        vector: list[float] = embedding.vector.tolist()
        return EntityEmbedding(
            seq=seq, vector=vector, model=indexes.model(), updated_at=entity.since
        )
