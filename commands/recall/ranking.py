"""Ranks one dataset's entities, facts, chunks and turns for a question."""

from collections.abc import Iterator
from itertools import islice

from ...ledger.events import Id
from ...projections.documents import Address, Kind, documents
from ...projections.fulltext.tokens import stands_in
from ...projections.graph.rows import Edge, Entity
from ..call import Reading
from .hits import Hit, best
from .legs import CANDIDATES_MAX, Legs
from .question import Question

SEEDS = 3
EDGES_PER_NODE = 10
EDGES_READ_PER_NODE_MAX = 200
GRAPH_SHARE = 0.3
"""Of an entity's score, for each of its facts."""
HOP_DECAY = 0.6
DATE_WEIGHT = 0.3
NEIGHBOUR_SHARES = {-2: 0.15, -1: 0.25, 1: 0.35, 2: 0.2}
"""Of a turn's score, for the turns around it: an answer often shares no word with its question."""
STALE_PENALTY = 0.3
DOUBT_PENALTY = 0.15
"""At no confidence at all. It orders facts that match alike, and hides none."""


class Ranker:
    def __init__(self, reading: Reading, legs: Legs, question: Question) -> None:
        self._reading = reading
        self._graph = reading.graph
        self._legs = legs
        self._question = question
        self._seqs = range(reading.graph.floor + 1, reading.seq + 1)

    def rank(self) -> list[Hit]:
        wanted = self._question.wanted
        seeds = wanted["entity"] if self._question.mode == "neighbourhood" else SEEDS
        entities = self._entities(max(wanted["entity"], seeds if wanted["fact"] else 0))
        return [
            *best(entities, wanted["entity"]),
            *best(self._facts(best(entities, seeds)), wanted["fact"]),
            *best(self._chunks(), wanted["chunk"]),
            *best(self._turns(), wanted["turn"]),
            *best(self._rules(), wanted["rule"]),
        ]

    def _search(self, kind: Kind, wanted: int) -> list[Hit]:
        if not wanted:
            return []
        return self._legs.search(kind, self._seqs, wanted, lambda at: self._admits(kind, at))

    def _admits(self, kind: Kind, address: Address) -> bool:
        if kind == "fact" and not self._in_time(self._graph.edge(address[0])):
            return False
        return self._question.phrase is None or self._says(kind, address, self._question.phrase)

    def _says(self, kind: Kind, address: Address, phrase: str) -> bool:
        turn = self._reading.sessions.turn_at(*address) if kind == "turn" else None
        found = documents(self._reading.state, turn.id if turn else address[0])
        texts = (f"{each.text}\n{each.keywords}" for each in found if each.address == address)
        return any(stands_in(phrase, text) for text in texts)

    def _in_time(self, edge: Edge | None) -> bool:
        if edge is None:
            return False
        graph, dates = self._graph, self._question.dates
        holds = graph.standing(edge, self._reading.valid).holds
        if dates is None or self._question.mode != "temporal":
            return holds or self._question.every_term
        if graph.standing(edge, dates.period).holds:
            return True
        # What holds now may have held then too, unless its own date or a rival's says otherwise.
        if not holds or (dates.certain and edge.fact.valid_from):
            return False
        return not any(graph.standing(rival, dates.period).holds for rival in graph.rivals(edge))

    def _entities(self, wanted: int) -> list[Hit]:
        """Each by the best of its own document and its observations."""
        found: dict[Id, Hit] = {}
        for hit in best(self._search("entity", wanted), CANDIDATES_MAX):
            observation = self._graph.observation(hit.address[0])
            entity = self._graph.entity(observation.entity if observation else hit.address[0])
            if entity and entity.id not in found:
                _weigh(hit, "feedback", entity.weight)
                found[entity.id] = Hit("entity", (entity.id, 0), hit.legs)
        return list(found.values())

    def _rules(self) -> list[Hit]:
        hits = self._search("rule", self._question.wanted["rule"])
        for hit in hits:
            if entry := self._reading.sessions.entry(hit.address[0]):
                _weigh(hit, "confidence", entry.confidence)
        return hits

    def _facts(self, seeds: list[Hit]) -> list[Hit]:
        question = self._question
        hits = {hit.address[0]: hit for hit in self._search("fact", question.wanted["fact"])}
        if question.wanted["fact"] and question.mode != "lexical":
            for id, share in self._walk(seeds):
                legs = hits.setdefault(id, Hit("fact", (id, 0), _no_legs())).legs
                legs["graph"] = max(legs["graph"], share)
        for id, hit in hits.items():
            edge = self._graph.edge(id)
            if edge:
                self._weigh_fact(hit, edge)
        return list(hits.values())

    def _weigh_fact(self, hit: Hit, edge: Edge) -> None:
        dates, fact = self._question.dates, edge.fact
        if dates and self._graph.standing(edge, dates.period).holds:
            _weigh(hit, "date", 1 + DATE_WEIGHT)
        ends = (edge.source, edge.target)
        _weigh(hit, "feedback", sum(e.weight if isinstance(e, Entity) else 1 for e in ends) / 2)
        confidence = self._reading.decay.confidence(fact, self._reading.now)
        for leg, share in (("confidence", confidence), ("strength", fact.strength)):
            if share is not None:
                _weigh(hit, leg, 1 - DOUBT_PENALTY * (1 - share))

    def _walk(self, seeds: list[Hit]) -> Iterator[tuple[Id, float]]:
        """Facts within `hops` of the seeds, breadth first, with their shares of a seed's score."""
        frontier = {seed.address[0]: GRAPH_SHARE * seed.score for seed in seeds}
        visited = set(frontier)
        for _ in range(self._question.hops):
            reached: dict[Id, float] = {}
            for node, share in frontier.items():
                recent = islice(self._graph.edges_at(node), EDGES_READ_PER_NODE_MAX)
                for edge in islice(filter(self._in_time, recent), EDGES_PER_NODE):
                    yield edge.fact.id, share
                    if (other := edge.other(node).id) not in visited:
                        reached[other] = max(reached.get(other, 0.0), share * HOP_DECAY)
            nearest = sorted(reached, key=lambda id: -reached[id])[: self._question.wanted["fact"]]
            frontier = {id: reached[id] for id in nearest}
            visited |= frontier.keys()

    def _chunks(self) -> list[Hit]:
        wanted = self._question.wanted["chunk"]
        hits = best(self._search("chunk", wanted), 2 * wanted)
        for hit in hits:
            if self._graph.stale(hit.address[0], self._reading.valid):
                _weigh(hit, "stale", 1 - STALE_PENALTY)
        return hits

    def _turns(self) -> list[Hit]:
        found = self._search("turn", self._question.wanted["turn"])
        if self._question.mode == "lexical":
            return found
        hits = {hit.address: hit for hit in found}
        for (session, place), score in [(hit.address, hit.score) for hit in found]:
            for offset, share in NEIGHBOUR_SHARES.items():
                near = (session, place + offset)
                if near in hits or self._reading.sessions.turn_at(*near):
                    legs = hits.setdefault(near, Hit("turn", near, _no_legs())).legs
                    legs["context"] = max(legs.get("context", 0.0), share * score)
        return list(hits.values())


def _weigh(hit: Hit, leg: str, factor: float) -> None:
    """Multiply the score, and book the difference to a leg, so that the legs still add up."""
    if factor != 1:
        hit.legs[leg] = (factor - 1) * hit.score


def _no_legs() -> dict[str, float]:
    return {"text": 0.0, "vector": 0.0, "graph": 0.0}
