"""This module ranks the turns of sessions.

A turn is read with the two on either side, its window, since an answer often shares no word with
its question. A first pass uses words and whole-text vectors. A second pass compares the best turns
with the query token by token. A speaker or a date in the query lifts turns, and filters none out.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from heapq import nlargest
from itertools import islice
from math import exp
from typing import get_args

from ...ledger.clock import DAY
from ...ledger.events import Id, Role
from ...projections.documents import Address
from ...projections.fulltext.search import stems
from ...projections.fulltext.tokens import STOPWORDS, is_first_person
from ...projections.graph.name_keys import fold
from ...projections.sessions import Sessions, Turn, speaker_words
from ..runtime.call import Reading
from ..search import weights
from ..search.fusion import RankedHit, best
from ..search.hybrid_search import HybridSearch
from ..search.vector_leg import QueryToken
from .query import Question

TURNS_PER_WORD = 150
NEAREST_TURNS = 80
TURNS_READ = 120
TURNS_COMPARED = 50
QUERY_TOKENS_MAX = 64

_DATES_MAX = 20
_DATED_DAYS_MAX = 45
_DATED_TURNS_MAX = 200
_WORDS_MAX = 60


class TurnRanker:
    def __init__(self, reading: Reading, search: HybridSearch, question: Question) -> None:
        self._sessions = reading.sessions
        self._seqs = reading.state.seqs
        self._search = search
        self._boosts = boosts = TurnBoosts(reading.sessions, question)
        topic = question.text
        for start, end in boosts.spans:
            topic = topic[:start] + " " * (end - start) + topic[end:]
        self._words = stems(topic) or search.words

    def rank(self, wanted: int) -> list[RankedHit]:
        dated = {(turn.session, turn.place): turn for turn in self._boosts.dated_turns()}
        signals = self._signals(set(dated), wanted)
        first = (
            weights.TURN_FIRST_PASS if self._search.meaning.vectors else weights.TURN_WORDS_ALONE
        )
        legs = {address: _weighed(each, first) for address, each in signals.items()}
        likely = nlargest(max(TURNS_READ, 3 * wanted), legs, key=lambda a: sum(legs[a].values()))
        found = (
            RankedHit("turn", address, legs[address] | self._boosts.legs(turn))
            for address in dict.fromkeys((*likely, *dated))
            if (turn := dated.get(address) or self._turn(address))
        )
        hits = best(found, max(TURNS_COMPARED, 2 * wanted))
        for hit, tokenwise in zip(hits, self._tokenwise(hits), strict=False):
            hit.legs.update(_weighed(signals[hit.address], weights.TURN_SECOND_PASS) | tokenwise)
        return hits

    def _turn(self, address: Address) -> Turn | None:
        return self._sessions.turn_at(*address) if address[1] >= 0 else None

    def _signals(self, dated: set[Address], wanted: int) -> dict[Address, dict[str, float]]:
        """Return each candidate's unweighted legs, or nothing if no turn is related."""
        own, around, whole, full = self._by_words(max(TURNS_PER_WORD, 2 * wanted))
        pool = {*nlargest(2 * max(TURNS_READ, wanted), around, key=around.__getitem__), *dated}
        cosines = self._by_meaning(pool, max(NEAREST_TURNS, 2 * wanted))
        pool.update(a for a, cosine in cosines.items() if cosine >= weights.TURN_COSINE_MIN)
        coverages = {address: score / full for address, score in own.items()}
        if not (
            dated
            or self._boosts.speaker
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
        """Return the BM25 of turns, windows and sessions, and what having every word scores.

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
                for offset, share in weights.WORD_WINDOW.items():
                    window[id, place - offset] += share * score
            for address, score in window.items():
                around[address] += rarity * score / (score + weights.SATURATION * rarity)
            for id, score in session.items():
                whole[id] += rarity * score / (score + weights.SATURATION * rarity)
            full += rarity
        top = max(whole.values(), default=1.0)
        return own, around, {id: score / top for id, score in whole.items()}, full or 1.0

    def _by_meaning(self, pool: set[Address], depth: int) -> dict[Address, float]:
        meaning = self._search.meaning
        if (query := meaning.reweighed(self._rarity)) is None:
            return {}
        near = meaning.nearest("turn", self._seqs, depth, query)
        return near | meaning.cosines("turn", self._seqs, pool - near.keys(), query)

    def _rarity(self, token: QueryToken) -> float:
        is_boosted = self._boosts.covers(token.start)
        return 0.0 if is_boosted else self._search.token_rarity(token, self._seqs)

    def _tokenwise(self, hits: list[RankedHit]) -> list[dict[str, float]]:
        """Return new legs for each hit, or nothing if the model does not show its tokens."""
        vectors, embedding = self._search.meaning.vectors, self._search.meaning.embedding
        if not (hits and vectors and vectors.signs and embedding) or embedding.tokens is None:
            return []
        rarities = [self._rarity(token) for token in self._search.meaning.tokens]
        kept = sorted(nlargest(QUERY_TOKENS_MAX, range(len(rarities)), key=rarities.__getitem__))
        if not (kept := [index for index in kept if rarities[index]]):
            return []
        import numpy as np

        from ...projections.vectors.tokenwise import best_matches

        addresses, offsets = [hit.address for hit in hits], weights.TOKEN_WINDOW
        near = {(id, place + offset) for id, place in addresses for offset in offsets}
        slots = vectors.shelves["turn"].slots(self._seqs, near)
        found = best_matches(embedding.tokens[kept], vectors.signs, list(slots.values()))
        matches = np.vstack([found, np.zeros(len(kept), np.float32)])  # the last row is for no turn
        rows = {address: row for row, address in enumerate(slots)}
        at = {
            offset: matches[[rows.get((id, place + offset), -1) for id, place in addresses]]
            for offset in offsets
        }
        window = np.max([share * at[offset] for offset, share in offsets.items()], axis=0)
        # A question has the words that are looked for, but the turn after it has the answer.
        asks = np.array([[self._ends_in_question(address)] for address in addresses])
        answers = np.array([[self._follows_question(address)] for address in addresses])
        at[0] *= np.where(asks, weights.QUESTION_DISCOUNT, 1)
        credited = np.max([at[-1] * answers, *(offsets[n] * at[n] for n in offsets)], axis=0)
        rarity = np.array(rarities)[kept]
        rarity /= rarity.sum()
        scores: list[float] = (
            weights.RARE_TOKENS * credited @ rarity + weights.ALL_TOKENS * window.mean(axis=1)
        ).tolist()
        sessions = defaultdict[Id, float](float)
        for hit, score in zip(hits, (window @ rarity).tolist(), strict=True):
            sessions[hit.address[0]] = max(sessions[hit.address[0]], score)
        return [
            {"tokens": score, "session": weights.SESSION_TOKENS * sessions[hit.address[0]]}
            if hit.address in slots
            else {"context": hit.legs["context"] * weights.UNEMBEDDED_CONTEXT}
            for hit, score in zip(hits, scores, strict=True)
        ]

    def _ends_in_question(self, address: Address) -> bool:
        turn = self._turn(address)
        return turn is not None and turn.text.rstrip().endswith(("?", "？"))

    def _follows_question(self, address: Address) -> bool:
        before = self._turn((address[0], address[1] - 1))
        return before is not None and ("?" in before.text or "？" in before.text)


def _weighed(signals: dict[str, float], by_leg: dict[str, float]) -> dict[str, float]:
    return {leg: by_leg[leg] * value for leg, value in signals.items()} | {"graph": 0.0}


class TurnBoosts:
    def __init__(self, sessions: Sessions, question: Question) -> None:
        self._sessions = sessions
        times = question.dates.times if question.dates else []
        self._periods = list(dict.fromkeys(time.period for time in times))
        self._start = min((period.start for period in self._periods), default=0)
        self._end = max((period.end for period in self._periods), default=0)
        self.spans = list(question.dates.spans) if question.dates else []
        """These parts of the query name a speaker or a date, and so are no part of its topic."""
        self.speaker: str | None = None
        """This is the first speaker that the query names, who is mostly its subject."""
        self._find_speakers(question.text)
        self._first_person = is_first_person(question.text)

    def _find_speakers(self, query: str) -> None:
        words = list(islice(re.finditer(r"\w+", query), _WORDS_MAX))
        present = {fold(word[0]) for word in words}
        for match in words:
            word, capital = fold(match[0]), match[0][0].isupper() and match.start() > 0
            if word in get_args(Role) or (word in STOPWORDS and not capital):
                continue
            speaker = self._sessions.speaker_called(word)
            # "deploy" alone does not name Deploy Bot, but "Kate" does name Kate Smith.
            if speaker and (capital or present.issuperset(speaker_words(speaker))):
                self.spans.append(match.span())
                self.speaker = self.speaker or speaker

    def covers(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in self.spans)

    def dated_turns(self) -> Iterator[Turn]:
        """Yield the turns of the days asked about and just after, whatever they say."""
        for period in self._periods[:_DATES_MAX]:
            days = range(period.start // DAY, period.end // DAY + weights.DAYS_AFTER + 1)
            if len(days) <= _DATED_DAYS_MAX:
                turns = (turn for day in days for turn in self._sessions.turns_on(day))
                yield from islice(turns, _DATED_TURNS_MAX)

    def legs(self, turn: Turn) -> dict[str, float]:
        found: dict[str, float] = {}
        if self.speaker:
            found["speaker"] = weights.SPEAKER_BOOST * (turn.speaker == self.speaker)
        elif self._first_person and turn.role == "user":
            found["speaker"] = weights.USER_BOOST
        if self._periods:
            before = (self._start - turn.created_at) / (weights.DAYS_BEFORE * DAY)
            after = (turn.created_at - self._end) / (weights.DAYS_AFTER * DAY)
            found["date"] = weights.TURN_DATE_BOOST * exp(-max(0.0, before, after))
        return found
