"""A text search ranks by BM25. Its queries are built from words, so no text reaches a parser."""

from collections.abc import Sequence
from itertools import islice
from math import log
from typing import cast

from tantivy import FieldType, Occur, Query, Searcher

from ..documents import KINDS, Address, Kind, id_of
from ..runner import Checkpoint
from .schema import ENDED, TAGS, WORDS, analyzer, current_tag, schema, term
from .store import tantivy_errors
from .tokens import STOPWORDS, query_words

QUERY_WORDS_MAX = 64
_COUNTS_CACHED_MAX = 10_000

Word = tuple[str, ...]
"""The stem of a query's word, then those of its parts."""


def stems(query: str, *, keep_stopwords: bool = False, most: int = QUERY_WORDS_MAX) -> list[Word]:
    """The words to search for. Stop words count only in a query that has nothing else."""
    every = list(dict.fromkeys(query_words(query)))
    telling = [forms for forms in every if keep_stopwords or forms[0] not in STOPWORDS]
    stemmed = (tuple(analyzer().analyze(" ".join(forms))) for forms in telling or every)
    return list(islice(dict.fromkeys(filter(None, stemmed)), most))


class TextSearch:
    """A text search reads the index at one checkpoint."""

    def __init__(self, checkpoint: Checkpoint, searcher: Searcher) -> None:
        self.checkpoint = checkpoint
        self._searcher = searcher
        self._counts: dict[tuple[str, range], int] = {}

    def holds(self, kind: Kind) -> bool:
        """Whether there is, or ever was, a document of that kind."""
        return self._searcher.doc_freq(TAGS, kind) > 0

    def rarity(self, word: Word, seqs: range) -> float:
        """BM25's weight for the word: about what a document that has it once scores."""
        count = self._count(word[0], seqs)
        if not count and len(word) > 1:
            return sum(self.rarity((part,), seqs) for part in word[1:]) / (len(word) - 1)
        return log(1 + (max(self._searcher.num_docs - count, 0) + 0.5) / (count + 0.5))

    def knows(self, word: Word, seqs: range) -> bool:
        whole, *parts = (self._count(stem, seqs) for stem in word)
        return bool(whole or (parts and all(parts)))

    def _count(self, stem: str, seqs: range) -> int:
        """The versions that have the stem, as BM25 counts them, or 0 if none is current. So a word
        that was forgotten, or is yet to be stored, is like one that never was."""
        if (count := self._counts.get((stem, seqs))) is None:
            having = (Occur.Must, Query.const_score_query(term(WORDS, stem), 1.0))
            with tantivy_errors("fulltext"):
                count = self._searcher.doc_freq(WORDS, stem)
                query = Query.boolean_query([having, *_current_within(seqs)])
                count = count if count and self._searcher.search(query, 1, count=False).hits else 0
            if len(self._counts) >= _COUNTS_CACHED_MAX:
                self._counts.clear()
            self._counts[stem, seqs] = count
        return count

    def search(
        self, words: Sequence[Word], kind: Kind, seqs: range, limit: int, *, every: bool = False
    ) -> dict[Address, float]:
        """The best documents made within `seqs` and current at its end, with any or every word."""
        if not words:
            return {}
        clauses = [(Occur.Must if every else Occur.Should, _matching(w, every)) for w in words]
        query = Query.boolean_query(
            [(Occur.Must, Query.boolean_query(clauses)), *self._filters(kind, seqs)]
        )
        with tantivy_errors("fulltext"):
            hits = self._searcher.search(query, limit, count=False).hits
            found = [address for _, address in hits]
            subjects = cast("list[int]", self._searcher.fast_field_values("subject", found))
            parts = cast("list[int]", self._searcher.fast_field_values("part", found))
        return {
            (id_of(subject), part): score
            for subject, part, (score, _) in zip(subjects, parts, hits, strict=True)
        }

    def _filters(self, kind: Kind, seqs: range) -> list[tuple[Occur, Query]]:
        present = seqs.stop > self.checkpoint.seq
        tag = current_tag(kind) if present else kind
        within = [] if present and seqs.start <= 1 else _current_within(seqs)
        if 2 * self._searcher.doc_freq(TAGS, tag) < self._searcher.num_docs:
            return [(Occur.Must, Query.const_score_query(term(TAGS, tag), 0.0)), *within]
        # For most of the documents, it is quicker to leave out the rest.
        others = [*(each for each in KINDS if each != kind), *[ENDED] * present]
        return [*((Occur.MustNot, term(TAGS, each)) for each in others), *within]


def _current_within(seqs: range) -> list[tuple[Occur, Query]]:
    last = seqs.stop - 1
    outside = ("since", None, seqs.start - 1), ("since", last + 1, None), ("until", None, last)
    return [(Occur.MustNot, _between(*each)) for each in outside]


def _matching(word: Word, every: bool) -> Query:
    whole, *parts = (term(WORDS, stem) for stem in word)
    if not parts:
        return whole
    in_parts = Query.boolean_query([(Occur.Must if every else Occur.Should, p) for p in parts])
    # The parts together weigh as much as one word, so the identifier itself ranks first.
    shared = Query.boost_query(in_parts, 1 / len(parts))
    return Query.boolean_query([(Occur.Should, whole), (Occur.Should, shared)])


def _between(field: str, low: int | None, high: int | None) -> Query:
    return Query.range_query(schema(), field, FieldType.Integer, low, high)
