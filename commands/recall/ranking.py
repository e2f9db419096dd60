"""This module ranks one dataset's entities, facts, chunks, turns and rules for a question."""

from collections.abc import Iterator
from itertools import islice

from ...ledger.events import Id
from ...projections.documents import Address, Kind, documents
from ...projections.fulltext.tokens import stands_in
from ...projections.graph.rows import Fact, Note, Observation
from ..hints.cue_matches import cue_matches, file_triggers
from ..hints.triggers import FileTrigger
from ..runtime.call import Reading
from ..search import weights
from ..search.fusion import RankedHit, best
from ..search.hybrid_search import HybridSearch
from .facts import FactRanker
from .nearest import NEAREST_KINDS
from .query import Question

SEEDS = 3
SPARE_HITS = 4
"""Read beyond those wanted, since feedback and the like may still lift them in."""


class Ranker:
    def __init__(self, reading: Reading, search: HybridSearch, question: Question) -> None:
        self._reading = reading
        self._graph = reading.graph
        self._search = search
        self._question = question
        self._seqs = reading.state.seqs
        self.more: list[Kind] = []
        """The kinds of which more was found than is wanted."""

    def rank(self) -> list[RankedHit]:
        wanted = self._question.wanted
        seeds = wanted["entity"] if self._question.mode == "neighbourhood" else SEEDS
        entities = best(self._entities(max(wanted["entity"], seeds if wanted["fact"] else 0)))
        facts = FactRanker(self._reading, self._search, self._question, self._has_phrase)
        found: dict[Kind, list[RankedHit]] = {
            "entity": entities,
            "fact": facts.rank(entities[:seeds]),
            "chunk": self._chunks(),
            "turn": self._turns(),
            "rule": self._rules(),
        }
        if (citing := [*self._citing()]) or self._question.is_about_a_file:
            found = {kind: self._with_citing(kind, hits, citing) for kind, hits in found.items()}
        self.more = [kind for kind, hits in found.items() if 0 < wanted[kind] < len(hits)]
        return [hit for kind, hits in found.items() for hit in best(hits, wanted[kind])]

    def nearest(self) -> list[RankedHit]:
        """The weak hits are memories that hold now, so a query about other times gets none."""
        question = self._question
        if question.mode == "lexical" or question.dates or question.every_term or question.places:
            return []
        kinds = filter(question.wanted.get, NEAREST_KINDS)
        return best(hit for kind in kinds for hit in self._search.nearest(kind, self._seqs))

    def _citing(self) -> Iterator[RankedHit]:
        """For a query that is a path, the memories that cite the file or have it as a cue."""
        for trigger in self._triggers():
            for match in cue_matches(self._reading, trigger):
                legs = {"text": 0.0, "vector": 0.0, "graph": 0.0}
                legs["cue"] = weights.CITATION + weights.CITATION_STRENGTH * match.strength
                match match.candidate.row:
                    case Note() as note:
                        parts = (n for n in range(len(note.cuts)) if match.cue in note.chunk(n))
                        yield RankedHit("chunk", (note.id, next(parts, 0)), legs)
                    case Observation() as seen if entity := self._graph.entity(seen.entity):
                        yield RankedHit("entity", (entity.id, 0), legs, [seen.id])
                    case row:
                        kind = "fact" if isinstance(row, Fact) else "rule"
                        yield RankedHit(kind, (row.id, 0), legs)

    def _triggers(self) -> Iterator[FileTrigger]:
        for number, (path, first, last) in enumerate(self._question.places):
            files = self._reading.checkout
            for each in file_triggers(files, path) if files and not number else [FileTrigger(path)]:
                each.lines = range(first, last + 1) if first else None
                yield each

    def _with_citing(
        self, kind: Kind, hits: list[RankedHit], citing: list[RankedHit]
    ) -> list[RankedHit]:
        """Another row stays only if it has the path, and not just a folder's name or `py`."""
        path = self._question.places[0].path
        having = [hit for hit in hits if self._has(path, kind, hit.address)]
        own: dict[Address, RankedHit] = {}
        for hit in (hit for hit in citing if hit.kind == kind):
            if (first := own.setdefault(hit.address, hit)) is not hit:
                first.observations.extend(hit.observations)
        return [*({hit.address: hit for hit in having} | dict(reversed(own.items()))).values()]

    def _found(self, kind: Kind, wanted: int) -> list[RankedHit]:
        count = wanted and wanted + SPARE_HITS
        hits = self._search.ranked(kind, self._seqs, count)
        return list(islice((hit for hit in hits if self._has_phrase(kind, hit.address)), count))

    def _has_phrase(self, kind: Kind, address: Address) -> bool:
        if address[0] in self._graph.holdings.hidden:  # the indexes have every branch's versions
            return False
        phrase = self._question.phrase
        return phrase is None or self._has(phrase, kind, address)

    def _has(self, phrase: str, kind: Kind, address: Address) -> bool:
        turn = self._reading.sessions.turn_at(*address) if kind == "turn" else None
        found = documents(self._reading.state, turn.id if turn else address[0])
        texts = (f"{each.text}\n{each.keywords}" for each in found if each.address == address)
        return any(stands_in(phrase, text) for text in texts)

    def _entities(self, wanted: int) -> list[RankedHit]:
        """Each by the best of its own document and its observations."""
        found: dict[Id, RankedHit] = {}
        for hit in self._search.ranked("entity", self._seqs, wanted):
            observation = self._graph.observation(hit.address[0])
            entity = self._graph.entity(observation.entity if observation else hit.address[0])
            known = entity and found.get(entity.id)
            full = known and len(known.observations) >= self._question.observations_max
            if not entity or full or not self._has_phrase("entity", hit.address):
                continue
            if not known:
                if self._graph.is_elsewhere(entity):
                    continue
                hit.weigh("feedback", entity.weight)
                known = found[entity.id] = RankedHit("entity", (entity.id, 0), hit.legs)
            if observation:
                known.observations.append(observation.id)
            if len(found) == wanted + SPARE_HITS:
                break
        return list(found.values())

    def _chunks(self) -> list[RankedHit]:
        hits = self._found("chunk", self._question.wanted["chunk"])
        for hit in hits:
            if self._graph.stale(hit.address[0], self._reading.valid):
                hit.weigh("stale", 1 - weights.STALE_PENALTY)
        return hits

    def _turns(self) -> list[RankedHit]:
        wanted = self._question.wanted["turn"]
        if self._question.mode == "lexical" or not (wanted and self._search.text.holds("turn")):
            return self._found("turn", wanted)
        from .turns import TurnRanker

        return TurnRanker(self._reading, self._search, self._question).rank(wanted)

    def _rules(self) -> list[RankedHit]:
        hits = self._found("rule", self._question.wanted["rule"])
        for hit in hits:
            if entry := self._reading.sessions.entry(hit.address[0]):
                hit.weigh("confidence", entry.confidence)
        return hits
