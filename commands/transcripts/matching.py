"""This module finds the best messages that match a search within a scope, and counts the rest."""

from collections.abc import Callable, Iterator
from itertools import islice
from math import inf, log10
from typing import TYPE_CHECKING

from msgspec import structs

from ...ledger.events import Id
from ...projections.documents import Address
from ...projections.fulltext.search import QUERY_WORDS_MAX, Word, stems
from ...projections.fulltext.tokens import is_first_person, query_words, quoted_phrase, stands_in
from ...projections.transcripts import Spot
from ..search import weights
from ..search.fusion import Fusion, depths
from .messages import Messages

if TYPE_CHECKING:
    from ...projections.fulltext.messages import MessageSearch, Scope
    from ..search.vector_leg import VectorLeg

FILE_CALLS_PER_ROUND = 5_000
PHRASE_CANDIDATES_MAX = 10_000
COUNTED_MAX = 100
"""Of matches that have to be read to be counted: those of a phrase, and those by meaning."""
NEAREST_WANTED = 150
RELATED_DEPTH_MIN = 40

Nearest = Callable[[int], dict[Address, float]]


def words_of(query: str) -> list[Word]:
    phrase = quoted_phrase(query)
    return stems(phrase or query, keep_stopwords=phrase is not None)


class MatchingMessages:
    """These are the messages that match one query, within whichever scope is asked for.

    A scope's `files` keep it to the conversations in which a tool read or edited one of them.
    """

    def __init__(
        self, index: "MessageSearch", messages: Messages, query: str, nearest: Nearest | None
    ) -> None:
        self._index, self._messages, self._nearest = index, messages, nearest
        self._words, self._phrase = words_of(query), quoted_phrase(query)
        self._first_person = is_first_person(query)
        self._gave_up = False
        self._too_long = not self._phrase and (
            len({*query_words(query)}) > len(self._words) == QUERY_WORDS_MAX
        )

    def warnings(self) -> list[str]:
        """Of the caps that `best` has met."""
        met = {
            f"only the query's first {QUERY_WORDS_MAX} words were searched for": self._too_long,
            f"only the best {PHRASE_CANDIDATES_MAX:,} messages with all its words were read for "
            "the phrase; add a word to it, or a filter": self._gave_up,
        }
        return [warning for warning, is_met in met.items() if is_met]

    def best(self, scope: "Scope", limit: int) -> list[tuple[Spot, float]]:
        if not self._words:
            return [(spot, 0.0) for spot in islice(self._calls_on_file(scope).values(), limit)]
        scope = self._narrowed(scope)
        if self._phrase:
            every = dict(islice(self._with_phrase(self._phrase, scope), limit))
            return _ranked(every, {}, {}, limit)
        every = self._index.search(self._words, scope, limit, every=True)
        wants_more = len(every) < limit and len(self._words) > 1
        some = self._index.search(self._words, scope, limit, every=False) if wants_more else {}
        return _ranked(every, some, self._near(scope, limit), limit)

    def related(self, scope: "Scope", limit: int, leg: "VectorLeg | None") -> list[Address]:
        """Return the best messages, unless they share no more with the query than chance gives."""
        if self._phrase or not self._words:
            spots = self.best(scope, limit) if self._words else []
            found = (self._messages.at(spot) for spot, _ in spots)
            return [(message.transcript, message.place) for message in found]
        depth, within = max(RELATED_DEPTH_MIN, limit), frozenset(scope.within or ())
        bm25 = self._index.scores(self._words, scope, depth)
        cosines = leg.among("message", scope.seqs, within, depth, bm25) if leg else {}
        # A message need not have all of a long query: a few rare words do not meet by chance.
        enough = weights.MESSAGE_RARE_WORDS_MAX * self._index.rarity(("",))
        full = min(sum(map(self._index.rarity, self._words)), enough)
        needed = weights.MESSAGE_COSINE_MIN + weights.CHANCE_MARGIN * log10(self._index.size or 1)

        def relatedness(address: Address, by_words: dict[Address, float]) -> float:
            coverage = min(1.0, by_words.get(address, 0.0) / full)
            if address not in cosines:
                return coverage / weights.MESSAGE_COVERAGE_MIN
            return (max(0.0, cosines[address]) + weights.COVERAGE * coverage**2) / needed

        if max(cosines.values(), default=0.0) < needed:
            # BM25 will not do here, as it rates one rare word that is repeated as high as several.
            covered = self._index.coverages(self._words, scope, depth) if bm25 else {}
            if all(relatedness(address, covered) < 1 for address in bm25):
                return []
        # One that waits for its vector must not fall behind all that have theirs.
        known = [cosines[address] for address in bm25 if address in cosines]
        usual = dict.fromkeys(bm25, sum(known) / len(known)) if known else {}
        fusion = Fusion(weights.DOCUMENTS, bm25, usual | cosines)
        own = self._index.prompts(scope) if self._first_person else ()
        kept = (a for a in bm25 | cosines if relatedness(a, bm25) >= weights.MESSAGE_ROW_SHARE_MIN)
        scores = {a: fusion.score(a) + weights.USER_BOOST * (a in own) for a in kept}
        return sorted(scores, key=lambda address: -scores[address])[:limit]

    def count(self, scope: "Scope", *, loosely: bool) -> int:
        """Those with all the words. If there are none, `loosely` counts those with some of them,
        or else with the meaning."""
        if not self._words:
            return len(self._calls_on_file(scope))
        scope = self._narrowed(scope)
        if self._phrase:
            return len([*islice(self._with_phrase(self._phrase, scope), COUNTED_MAX + 1)])
        found = self._index.count(self._words, scope, every=True)
        return self._loose_count(scope) if loosely and not found else found

    def beyond(self, scope: "Scope", limit: int) -> int:
        """How many a full list left out: those with all the words, or else any that match."""
        total = self.count(scope, loosely=False)
        if total <= limit and self._words and not self._phrase:
            total = self._loose_count(self._narrowed(scope))
        return total - limit

    def _loose_count(self, scope: "Scope") -> int:
        some = self._index.count(self._words, scope, every=False)
        return max(some, len(self._near(scope, COUNTED_MAX + 1)))

    def _near(self, scope: "Scope", limit: int) -> dict[Spot, float]:
        """The vector index knows nothing of projects, agents or times, so it is asked for ever
        more messages, until those outside the scope crowd out none."""
        if self._nearest is None or "text" not in scope.kinds:
            return {}
        found: dict[Spot, float] = {}
        for depth in depths(NEAREST_WANTED, factor=8, last=inf):
            near = self._nearest(depth)
            close = {a: c for a, c in near.items() if c >= weights.MESSAGE_COSINE_MIN}
            found = dict(islice(self._in_scope(close, scope), limit))
            if len(found) == limit or len(close) < depth:
                break
        return found

    def _in_scope(self, near: dict[Address, float], scope: "Scope") -> Iterator[tuple[Spot, float]]:
        for (id, place), cosine in sorted(near.items(), key=lambda each: -each[1]):
            if id in scope.without or not (scope.within is None or id in scope.within):
                continue
            transcript = self._messages.transcripts.get(id)
            if transcript and (not scope.agents or transcript.agent in scope.agents):
                spot = self._messages.spot_of(id, place)
                message = self._messages.at(spot)  # it may have been filed otherwise since
                at = message.at or 0
                if message.is_prose and (scope.since or 0) <= at <= (scope.until or at):
                    yield spot, cosine

    def _narrowed(self, scope: "Scope") -> "Scope":
        if not scope.files:
            return scope
        return structs.replace(scope, within=self._calls_on_file(scope).keys(), files=())

    def _with_phrase(self, phrase: str, scope: "Scope") -> Iterator[tuple[Spot, float]]:
        """The index holds no positions, so the messages with all its words are read, best first."""
        read: set[Spot] = set()
        for deepest in depths(COUNTED_MAX, last=PHRASE_CANDIDATES_MAX):
            depth = min(deepest, PHRASE_CANDIDATES_MAX)
            found = self._index.search(self._words, scope, depth, every=True)
            for spot, score in found.items():
                if spot not in read and stands_in(phrase, self._messages.searched(spot)):
                    yield spot, score
            if len(found) < depth:
                return
            read |= found.keys()
        self._gave_up = True

    def _calls_on_file(self, scope: "Scope") -> dict[Id, Spot]:
        """Each conversation's latest tool call on the file, the latest first."""
        calls: dict[Id, Spot] = {}
        while True:
            rest = structs.replace(scope, kinds=["tool_call"], without=[*scope.without, *calls])
            spots = self._index.search([], rest, FILE_CALLS_PER_ROUND, every=True)
            batches: set[int] = set()
            for spot in spots:
                if spot.seq not in batches:
                    batches.add(spot.seq)
                    calls.setdefault(self._messages.at(spot).transcript, spot)
            if len(spots) < FILE_CALLS_PER_ROUND:
                return calls


def _ranked(
    every: dict[Spot, float], some: dict[Spot, float], cosines: dict[Spot, float], limit: int
) -> list[tuple[Spot, float]]:
    """Messages with every word come first, then those with some words or with the meaning."""
    fusion = Fusion(weights.MESSAGES, some | every, cosines)
    found = every | some | cosines
    scores = {spot: weights.ALL_WORDS * (spot in every) + fusion.score(spot) for spot in found}
    return sorted(scores.items(), key=lambda each: -each[1])[:limit]
