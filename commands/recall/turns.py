"""Ranks turns. A turn is read with those around it, since an answer often shares no word with its
question. A first pass uses words and whole-text vectors; the best are then compared token by token.

The weights were fitted on labelled chats (docs/reference/benchmarks.md), and rounded.
"""

from collections import defaultdict
from heapq import nlargest

from ...ledger.events import Id
from ...projections.documents import Address
from ...projections.fulltext.search import stems
from ...projections.sessions import Turn
from ..runtime.call import Reading
from ..search.fusion import RankedHit, best
from ..search.hybrid_search import HybridSearch
from ..search.vector_leg import QueryToken
from .query import Question
from .turn_boosts import Facets

TURNS_PER_WORD = 150
NEAREST_TURNS = 80
TURNS_READ = 120
TURNS_COMPARED = 50
COSINE_MIN = 0.15

WINDOW = {0: 1.0, -1: 0.8, -2: 0.6, 1: 0.6, 2: 0.5}
"""How much a word counts for a turn, by where it stands from that turn."""
_SATURATION = 1.2

WORDS_ALONE = {"text": 0.08, "context": 0.23, "vector": 0.0, "session": 0.06}
FIRST_PASS = {"text": 0.03, "context": 0.19, "vector": 0.29, "session": 0.26}
SECOND_PASS = {"text": 0.035, "context": 0.05, "vector": 0.16, "session": 0.0}
REPLY_WEIGHT = 0.05
"""In the first pass, for the words of a question that the turn answers."""

TOKEN_WINDOW = {-1: 0.87, -2: 0.85, 1: 0.8, 2: 0.8}
ASKING_DISCOUNT = 0.85
"""A turn that ends in a question has the words, but the next one has the answer."""
RARE_TOKENS_WEIGHT = 0.36
ALL_TOKENS_WEIGHT = 0.34
SESSION_TOKENS_WEIGHT = 0.29
_STOP_WORD_RARITY = 0.15
QUERY_TOKENS_MAX = 64


class TurnRanker:
    def __init__(self, reading: Reading, search: HybridSearch, question: Question) -> None:
        self._sessions = reading.sessions
        self._seqs = reading.state.seqs
        self._search = search
        self._facets = facets = Facets(reading.sessions, question)
        topic = question.text
        for start, end in facets.spans:
            topic = topic[:start] + " " * (end - start) + topic[end:]
        self._words = stems(topic) or search.words
        self._turns: dict[Address, Turn | None] = {}

    def rank(self, wanted: int) -> list[RankedHit]:
        dated = {(turn.session, turn.place): turn for turn in self._facets.dated_turns()}
        self._turns |= dated
        signals = self._signals(set(dated), wanted)
        weights = FIRST_PASS if self._search.meaning.vectors else WORDS_ALONE
        rough = {
            a: sum(weights[leg] * value for leg, value in s.items()) for a, s in signals.items()
        }
        likely = nlargest(max(TURNS_READ, 3 * wanted), rough, key=rough.__getitem__)
        hits = [
            RankedHit(
                "turn", address, _weighed(signals[address], weights) | self._facets.legs(turn)
            )
            for address in dict.fromkeys((*likely, *dated))
            if address in signals and (turn := self._turn(address))
        ]
        for hit in hits:
            before = signals.get((hit.address[0], hit.address[1] - 1))
            if before and before["text"] and self._was_asked(hit.address):
                hit.legs["context"] += REPLY_WEIGHT * before["text"]
        hits = best(hits, max(TURNS_COMPARED, 2 * wanted))
        for hit, tokenwise in zip(hits, self._tokenwise(hits), strict=False):
            hit.legs.update(_weighed(signals[hit.address], SECOND_PASS) | tokenwise)
        return hits

    def _turn(self, address: Address) -> Turn | None:
        if address not in self._turns:
            self._turns[address] = self._sessions.turn_at(*address) if address[1] >= 0 else None
        return self._turns[address]

    def _signals(self, dated: set[Address], wanted: int) -> dict[Address, dict[str, float]]:
        """Each candidate's unweighted legs. None at all, if no turn is related to the question."""
        own, around, whole, full = self._by_words(max(TURNS_PER_WORD, 2 * wanted))
        pool = {*nlargest(2 * max(TURNS_READ, wanted), around, key=around.__getitem__), *dated}
        cosines = self._by_meaning(pool, max(NEAREST_TURNS, 2 * wanted))
        pool.update(address for address, cosine in cosines.items() if cosine >= COSINE_MIN)
        coverages = {address: score / full for address, score in own.items()}
        if not (
            dated
            or self._facets.speakers
            or self._search.related("turn", self._seqs, coverages, cosines)
        ):
            return {}
        if cosines:
            whole = defaultdict[Id, float](float)
            for (session, _), cosine in cosines.items():
                whole[session] = max(whole[session], cosine)
        tops = [max(each.values(), default=0.0) or 1.0 for each in (own, around)]
        return {
            address: {
                "text": own.get(address, 0.0) / tops[0],
                "vector": max(0.0, cosines.get(address, 0.0)),
                "context": around.get(address, 0.0) / tops[1],
                "session": whole.get(address[0], 0.0),
            }
            for address in pool
        }

    def _by_words(
        self, depth: int
    ) -> tuple[dict[Address, float], dict[Address, float], dict[Id, float], float]:
        """BM25 of turns, of their windows and of their sessions, and what all words would score.

        Windows are put together here, from each word's hits. Indexed, they would have to be
        rewritten at every new turn, and would let later turns into a question about the past.
        """
        own, around = defaultdict[Address, float](float), defaultdict[Address, float](float)
        whole, full = defaultdict[Id, float](float), 0.0
        for word in self._words:
            rarity, found = (
                self._search.text.rarity(word, self._seqs),
                self._search.text.search([word], "turn", self._seqs, depth),
            )
            window, session = defaultdict[Address, float](float), defaultdict[Id, float](float)
            for (id, place), score in found.items():
                own[id, place] += score
                session[id] += score
                for offset, share in WINDOW.items():
                    window[id, place - offset] += share * score
            for address, score in window.items():
                around[address] += rarity * score / (score + _SATURATION * rarity)
            for id, score in session.items():
                whole[id] += rarity * score / (score + _SATURATION * rarity)
            full += rarity
        top = max(whole.values(), default=1.0)
        return own, around, {id: score / top for id, score in whole.items()}, full or 1.0

    def _by_meaning(self, pool: set[Address], depth: int) -> dict[Address, float]:
        meaning = self._search.meaning
        if (query := meaning.reweighed(self._rarity)) is None:
            return {}
        near = meaning.nearest("turn", self._seqs, depth, query)
        replies = {(id, place + 1) for (id, place), cosine in near.items() if cosine >= COSINE_MIN}
        return near | meaning.cosines("turn", self._seqs, (pool | replies) - near.keys(), query)

    def _rarity(self, token: QueryToken) -> float:
        if self._facets.covers(token.start):
            return 0.0
        if token.word is None:
            return _STOP_WORD_RARITY
        return self._search.text.rarity(token.word, self._seqs) / token.pieces**0.5

    def _tokenwise(self, hits: list[RankedHit]) -> list[dict[str, float]]:
        """New legs for each hit, or none if the model's tokens are not to be had."""
        vectors, embedding = self._search.meaning.vectors, self._search.meaning.embedding
        if not (hits and vectors and vectors.signs and embedding) or embedding.tokens is None:
            return []
        rarities = [self._rarity(token) for token in self._search.meaning.tokens]
        kept = sorted(nlargest(QUERY_TOKENS_MAX, range(len(rarities)), key=rarities.__getitem__))
        if not (kept := [index for index in kept if rarities[index]]):
            return []
        import numpy as np

        from ...projections.vectors.tokenwise import best_matches

        near = {
            (id, place + offset) for id, place in (hit.address for hit in hits) for offset in WINDOW
        }
        slots = vectors.shelves["turn"].slots(self._seqs, near)
        found = best_matches(embedding.tokens[kept], vectors.signs, list(slots.values()))
        matches = np.vstack([found, np.zeros(len(kept), np.float32)])  # the last row is for no turn
        rows = {address: row for row, address in enumerate(slots)}

        def at(offset: int) -> "np.ndarray[tuple[int, ...], np.dtype[np.float32]]":
            return matches[
                [rows.get((id, place + offset), -1) for id, place in (h.address for h in hits)]
            ]

        asking = np.array([[self._asks(hit.address)] for hit in hits])
        asked = np.array([[self._was_asked(hit.address)] for hit in hits])
        nearby = np.max([share * at(offset) for offset, share in TOKEN_WINDOW.items()], axis=0)
        window = np.maximum(at(0), nearby)
        answer = np.max(
            [at(0) * np.where(asking, ASKING_DISCOUNT, 1), at(-1) * asked, nearby], axis=0
        )
        by_rarity = np.array([rarities[index] for index in kept]) / sum(
            rarities[index] for index in kept
        )
        scores: list[float] = (
            RARE_TOKENS_WEIGHT * answer @ by_rarity + ALL_TOKENS_WEIGHT * window.mean(axis=1)
        ).tolist()
        sessions = defaultdict[Id, float](float)
        for hit, score in zip(hits, (window @ by_rarity).tolist(), strict=True):
            sessions[hit.address[0]] = max(sessions[hit.address[0]], score)
        # A turn that is not embedded yet keeps the score of its words, on this pass's scale.
        return [
            {"tokens": score, "session": SESSION_TOKENS_WEIGHT * sessions[hit.address[0]]}
            if hit.address in slots
            else {"context": hit.legs["context"] * 3}
            for hit, score in zip(hits, scores, strict=True)
        ]

    def _asks(self, address: Address) -> bool:
        turn = self._turn(address)
        return turn is not None and turn.text.rstrip().endswith(("?", "？"))

    def _was_asked(self, address: Address) -> bool:
        before = self._turn((address[0], address[1] - 1))
        return before is not None and ("?" in before.text or "？" in before.text)


def _weighed(signals: dict[str, float], weights: dict[str, float]) -> dict[str, float]:
    return {leg: weights[leg] * value for leg, value in signals.items()} | {"graph": 0.0}
