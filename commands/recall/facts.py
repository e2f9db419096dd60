"""This module ranks facts by their words and meaning, by the graph around the best, and by time."""

from collections.abc import Callable, Iterator
from itertools import islice

from ...ledger.events import Id
from ...projections.documents import Address, Kind, fact_document
from ...projections.fulltext.search import stems
from ...projections.graph.rows import Edge, Entity
from ..graph.open_contradictions import is_settled_link
from ..runtime.call import Reading
from ..search import weights
from ..search.fusion import Fusion, RankedHit, best
from ..search.hybrid_search import HybridSearch
from .query import Question

FACTS_PER_NODE = 30
BRIDGES = 4
SPARE_FACTS = 4


class FactRanker:
    def __init__(
        self,
        reading: Reading,
        search: HybridSearch,
        question: Question,
        has_phrase: Callable[[Kind, Address], bool],
    ) -> None:
        self._reading = reading
        self._graph = reading.graph
        self._seqs = reading.state.seqs
        self._search = search
        self._question = question
        self._has_phrase = has_phrase
        self._hits: dict[Address, RankedHit] = {}
        self._phrased: set[Address] = set()
        self._edges: dict[Address, Edge | None] = {}

    def rank(self, seeds: list[RankedHit]) -> list[RankedHit]:
        wanted = self._question.wanted["fact"]
        if not wanted:
            return []
        direct = self._direct(wanted + SPARE_FACTS)
        if self._question.hops and self._question.mode != "lexical":
            self._add_graph_leg(seeds, direct)
        # Rows are read only now, and only until there are enough.
        admitted = ((hit, self._admitted(hit.address)) for hit in best(self._hits.values()))
        chosen = list(islice(((hit, edge) for hit, edge in admitted if edge), wanted + SPARE_FACTS))
        for hit, edge in chosen:
            self._weigh(hit, edge)
        return best(hit for hit, _ in chosen)

    def _direct(self, count: int) -> list[RankedHit]:
        found: list[RankedHit] = []
        for hit in self._search.ranked("fact", self._seqs, count):
            address = (hit.address[0], 0)  # a fact counts once, by the best of its pages
            if address in self._hits or not self._has_phrase("fact", hit.address):
                continue
            self._phrased.add(address)
            self._hits[address] = RankedHit("fact", address, hit.legs)
            if self._admitted(address):
                found.append(self._hits[address])
                if len(found) == count:
                    break
        return found

    def _add_graph_leg(self, seeds: list[RankedHit], direct: list[RankedHit]) -> None:
        if direct and self._question.mode != "neighbourhood":
            seeds = [seed for seed in seeds if seed.score >= weights.SEED_MIN * direct[0].score]
        shares = dict[Address, float]()
        beyond = (share for bridge in direct[:BRIDGES] for share in self._beyond(bridge))
        for address, share in (*self._walk(seeds), *self._at_seeds(seeds, direct), *beyond):
            shares[address] = max(share, shares.get(address, 0.0))
        new = shares.keys() - self._hits.keys()
        cosines = self._search.meaning.cosines("fact", self._seqs, new)
        fusion = Fusion(weights.DOCUMENTS, {}, cosines)
        for address, share in shares.items():
            hit = self._hits.setdefault(address, RankedHit.of("fact", address, fusion))
            hit.legs["graph"] = share

    def _walk(self, seeds: list[RankedHit]) -> Iterator[tuple[Address, float]]:
        """Facts within `hops` of the seeds, breadth first, with their shares of a seed's score."""
        frontier = {seed.address[0]: weights.SEED_SHARE * seed.score for seed in seeds}
        visited = set(frontier)
        for hops_left in reversed(range(self._question.hops)):
            reached: dict[Id, float] = {}
            for node, share in frontier.items():
                for address in self._around(node):
                    yield address, share
                    edge = self._admitted(address) if hops_left else None
                    if edge and (other := edge.other(node).id) not in visited:
                        reached[other] = max(reached.get(other, 0.0), share * weights.HOP_DECAY)
            nearest = sorted(reached, key=lambda id: -reached[id])[: self._question.wanted["fact"]]
            frontier = {id: reached[id] for id in nearest}
            visited |= frontier.keys()

    def _at_seeds(
        self, seeds: list[RankedHit], direct: list[RankedHit]
    ) -> Iterator[tuple[Address, float]]:
        """The walk reads only a seed's newest facts. An older one that matches is just as near."""
        shares = {seed.address[0]: weights.SEED_SHARE * seed.score for seed in seeds}
        for hit in direct:
            if edge := self._admitted(hit.address):
                ends = (edge.source.id, edge.target.id)
                yield from ((hit.address, shares[end]) for end in ends if end in shares)

    def _beyond(self, bridge: RankedHit) -> Iterator[tuple[Address, float]]:
        """Yield the facts at those ends of a good fact that the question does not name. They are
        what answers "who owns the database that billing uses"."""
        edge, meaning = self._admitted(bridge.address), self._search.meaning
        if edge is None or meaning.embedding is None:
            return
        asked = {word[0] for word in self._search.words}
        ends = [e for e in (edge.source, edge.target) if not _names(asked, e.name)]
        text_min = weights.BRIDGE_TEXT_MIN * weights.DOCUMENTS.text
        if len(ends) == 2 and bridge.legs["text"] < text_min:
            return
        said = fact_document(edge, edge.fact.page).text
        answered = {stem for word in stems(said) for stem in word}
        rest = meaning.reweighed(lambda t: bool(t.word and t.word[0] not in answered))
        around = {address for end in ends for address in self._around(end.id)} - {bridge.address}
        if rest is not None and around:
            score = bridge.legs["text"] + bridge.legs["vector"]
            for address, fit in meaning.cosines("fact", self._seqs, around, rest).items():
                yield address, score * (weights.BRIDGE_SHARE + weights.BRIDGE_FIT * max(0.0, fit))
            yield bridge.address, score * weights.BRIDGE_SHARE

    def _around(self, node: Id) -> Iterator[Address]:
        facts = ((id, 0) for id in self._graph.fact_ids_at(node))
        if self._question.mode != "neighbourhood":
            return islice(facts, FACTS_PER_NODE)
        # The graph is what is asked for, so a cut must show as more facts than are wanted.
        most = max(FACTS_PER_NODE, self._question.wanted["fact"] + 1)
        return islice(filter(self._admitted, facts), most)

    def _admitted(self, address: Address) -> Edge | None:
        if address not in self._edges:
            edge = self._graph.edge(address[0])
            wanted = edge and edge.fact.id == address[0] and self._in_time(edge)
            wanted = wanted and (address in self._phrased or self._has_phrase("fact", address))
            self._edges[address] = edge if wanted else None
        return self._edges[address]

    def _in_time(self, edge: Edge) -> bool:
        graph, dates, holds = self._graph, self._question.dates, self._reading.holds(edge)
        if is_settled_link(self._reading, edge):
            return self._question.every_term
        if dates is None or not (dates.certain or self._question.mode == "temporal"):
            return holds or self._question.every_term
        if graph.standing(edge, dates.period).holds:
            return True
        # What holds now may have held then too, unless its own date or a rival's says otherwise.
        if not holds or (dates.certain and edge.fact.valid_from):
            return False
        return not any(graph.standing(rival, dates.period).holds for rival in graph.rivals(edge))

    def _weigh(self, hit: RankedHit, edge: Edge) -> None:
        dates, fact = self._question.dates, edge.fact
        if dates and self._graph.standing(edge, dates.period).holds:
            hit.weigh("date", 1 + weights.FACT_DATE_BOOST)
        ends = (edge.source, edge.target)
        hit.weigh("feedback", sum(e.weight if isinstance(e, Entity) else 1 for e in ends) / 2)
        confidence = self._reading.decay.confidence(fact, self._reading.now)
        for leg, share in (("confidence", confidence), ("strength", fact.strength)):
            if share is not None:
                hit.weigh(leg, 1 - weights.DOUBT_PENALTY * (1 - share))


def _names(asked: set[str], name: str) -> bool:
    words = stems(name)
    return 2 * sum(word[0] in asked for word in words) > len(words)
