"""This read searches today's memories by keyword, by meaning, or by both and their links."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ....ledger.events import Id
from ...runtime.as_of import Clocks
from ...runtime.call import Call
from ...runtime.limits import QUERY_CHARS_MAX
from ...runtime.operation import Limit, WideRead
from ...search.hybrid_search import HybridSearch
from .lookup import MemoryPage, MemoryRow, memory_id, row_fields
from .ranking import PENDING_WARNING, SEED_HOPS, Leg, MemoryRanker, Scores

Method = Literal["keyword", "semantic", "hybrid"]

_LEGS: dict[Leg, str] = {
    "semantic": "likeness of meaning",
    "text": "shared words",
    "graph": f"within {SEED_HOPS} links of a best keyword hit",
}


class Contribution(Struct, frozen=True):
    leg: Leg
    rank: int
    """Within the leg, from 1."""
    raw_score: float
    """Weighted, so that a memory's contributions add up to its score."""


class Explanation(Struct, frozen=True):
    id: str
    fused_score: float
    contributions: list[Contribution]


class FoundMemoryRow(MemoryRow, kw_only=True):
    score: float
    explain: Explanation | None = None


class FoundMemories(MemoryPage, kw_only=True):
    mode_used: Method
    results: list[FoundMemoryRow]
    explain: dict[str, object] | None = None
    """Its `per_result` is left empty: the rows carry their own, so that a page has only theirs."""


class _MemoryRanking(Struct):
    """This ranking keeps each memory's score, and each leg's part in it, for later pages."""

    method: Method
    scores: Scores = {}
    legs: dict[Leg, Scores] = {}
    warnings: list[str] = []

    def contributions(self, id: Id) -> list[Contribution]:
        return [
            Contribution(leg, list(scores).index(id) + 1, scores[id])
            for leg, scores in self.legs.items()
            if id in scores
        ]


class SearchMemories(WideRead[FoundMemories], frozen=True, kw_only=True):
    """In `auto` mode, this read answers by keyword if it can. `explain` makes it use all legs."""

    tool = "search_memories"

    query: Annotated[str, Meta(max_length=QUERY_CHARS_MAX)]
    k: Limit
    mode: Literal["auto", "keyword", "semantic", "hybrid"] = "auto"
    explain: bool = False
    expand_graph: bool = True

    def run(self, call: Call) -> FoundMemories:
        ranking = call.pinned(_MemoryRanking) or call.pin(self._choose(call))
        with call.reading(None) as reading:
            rows = [
                FoundMemoryRow(
                    **row_fields(note),
                    score=score,
                    explain=Explanation(memory_id(note), score, ranking.contributions(id))
                    if self.explain
                    else None,
                )
                for id, score in ranking.scores.items()
                if (note := reading.graph.note(id))
            ]
        legs = {leg: _LEGS[leg] for leg in ranking.legs}
        return FoundMemories(
            seq=reading.seq,
            warnings=ranking.warnings,
            mode_used=ranking.method,
            results=rows,
            explain={"legs": legs, "per_result": []} if self.explain else None,
        )

    def _choose(self, call: Call) -> _MemoryRanking:
        if self.explain:
            return self._rank(call, "hybrid")
        if self.mode != "auto":
            return self._rank(call, self.mode)
        by_keyword = self._rank(call, "keyword")
        return by_keyword if by_keyword.scores else self._rank(call, "hybrid")

    def _rank(self, call: Call, method: Method) -> _MemoryRanking:
        dataset = call.dataset()
        head, _ = call.locate(dataset, Clocks())
        if not head.seq or not self.query.strip():
            return _MemoryRanking(method)
        search = HybridSearch(dataset, head, self.query, by_meaning=method != "keyword")
        ranking = _MemoryRanking(method, warnings=search.warnings(PENDING_WARNING))
        if method == "semantic" and search.meaning.vectors is None:
            ranking.method = "keyword"
            ranking.warnings.append("searched by keyword, as no model could read the query")
        with call.reading(None) as reading:
            ranker = MemoryRanker(reading, search)
            if ranking.method == "keyword":
                ranking.scores = ranker.by_words(self.k)
            elif ranking.method == "semantic":  # its score is minus the cosine distance
                ranking.scores = {id: c - 1 for id, c in ranker.by_meaning(self.k).items()}
            else:
                ranking.legs = ranker.fused(self.k, expand=self.expand_graph)
                each = ranking.legs.values()
                totals = {id: sum(leg.get(id, 0.0) for leg in each) for ids in each for id in ids}
                ranking.scores = dict(list(ranker.ordered(totals).items())[: self.k])
        return ranking
