"""Ranks one dataset's entities, facts, chunks, turns and rules for a question."""

from ...ledger.events import Id
from ...projections.documents import Address, Kind, documents
from ...projections.fulltext.tokens import stands_in
from ..runtime.call import Reading
from ..search.hits import Hit, best
from ..search.hybrid_search import HybridSearch
from .facts import FactRanker
from .query import Question

SEEDS = 3
STALE_PENALTY = 0.3
SPARE_HITS = 4
"""Read beyond those wanted, since feedback and the like may still lift them in."""


class Ranker:
    def __init__(self, reading: Reading, legs: HybridSearch, question: Question) -> None:
        self._reading = reading
        self._graph = reading.graph
        self._legs = legs
        self._question = question
        self._seqs = reading.state.seqs
        self.more: list[Kind] = []
        """The kinds of which more was found than is wanted."""

    def rank(self) -> list[Hit]:
        wanted = self._question.wanted
        seeds = wanted["entity"] if self._question.mode == "neighbourhood" else SEEDS
        entities = best(self._entities(max(wanted["entity"], seeds if wanted["fact"] else 0)))
        facts = FactRanker(self._reading, self._legs, self._question, self._has_phrase)
        found: dict[Kind, list[Hit]] = {
            "entity": entities,
            "fact": facts.rank(entities[:seeds]),
            "chunk": self._chunks(),
            "turn": self._turns(),
            "rule": self._rules(),
        }
        self.more = [kind for kind, hits in found.items() if 0 < wanted[kind] < len(hits)]
        return [hit for kind, hits in found.items() for hit in best(hits, wanted[kind])]

    def _search(self, kind: Kind, wanted: int) -> list[Hit]:
        count = wanted and wanted + SPARE_HITS
        return self._legs.search(kind, self._seqs, count, lambda at: self._has_phrase(kind, at))

    def _has_phrase(self, kind: Kind, address: Address) -> bool:
        phrase = self._question.phrase
        if phrase is None:
            return True
        turn = self._reading.sessions.turn_at(*address) if kind == "turn" else None
        found = documents(self._reading.state, turn.id if turn else address[0])
        texts = (f"{each.text}\n{each.keywords}" for each in found if each.address == address)
        return any(stands_in(phrase, text) for text in texts)

    def _entities(self, wanted: int) -> list[Hit]:
        """Each by the best of its own document and its observations."""
        found: dict[Id, Hit] = {}
        for hit in self._legs.ranked("entity", self._seqs, wanted):
            observation = self._graph.observation(hit.address[0])
            entity = self._graph.entity(observation.entity if observation else hit.address[0])
            if entity and entity.id not in found and self._has_phrase("entity", hit.address):
                hit.weigh("feedback", entity.weight)
                found[entity.id] = Hit("entity", (entity.id, 0), hit.legs)
                if len(found) == wanted + SPARE_HITS:
                    break
        return list(found.values())

    def _chunks(self) -> list[Hit]:
        hits = self._search("chunk", self._question.wanted["chunk"])
        for hit in hits:
            if self._graph.stale(hit.address[0], self._reading.valid):
                hit.weigh("stale", 1 - STALE_PENALTY)
        return hits

    def _turns(self) -> list[Hit]:
        wanted = self._question.wanted["turn"]
        if self._question.mode == "lexical" or not (wanted and self._legs.text.holds("turn")):
            return self._search("turn", wanted)
        from .turns import TurnRanker

        return TurnRanker(self._reading, self._legs, self._question).rank(wanted)

    def _rules(self) -> list[Hit]:
        hits = self._search("rule", self._question.wanted["rule"])
        for hit in hits:
            if entry := self._reading.sessions.entry(hit.address[0]):
                hit.weigh("confidence", entry.confidence)
        return hits
