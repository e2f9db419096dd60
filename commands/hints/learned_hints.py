"""Offers one learned passage for a prompt, and only on a far better match than recall needs."""

from ...ledger.log import Head
from ...projections.documents import number_of
from ...projections.fulltext.search import TextSearch, stems
from ..learning.host_files import loaded_by
from ..learning.index import KIND, SEQS, PassageIndex
from ..learning.ranking import scores_of
from ..learning.store import LearnedStore
from ..runtime.call import Call
from ..search.corpus import Vectors
from ..search.hybrid_search import HybridSearch
from .hint import Hint, version_of
from .prompt import Prompt

WAIT_SECONDS = 0.05
HITS_MAX = 8
INFORMATION_MIN = 11.0
"""In nats. A prompt that tells less, such as "fix the tests", is like too many passages."""
COVERAGE_MIN = 0.45
SCORE_MIN = 0.72
"""A passage that has no vector needs every word of the prompt instead."""


class _Shortlist:
    """This corpus has vectors only for the best by words, and only if they are at hand."""

    def __init__(self, store: LearnedStore, index: PassageIndex, numbers: list[int]) -> None:
        self._store, self._index, self._numbers, self.indexes = store, index, numbers, self

    def text(self, head: Head) -> TextSearch:
        return self._index.text

    def vectors(self) -> Vectors | None:
        return self._store.ready_vectors(self._index, self._numbers, WAIT_SECONDS)


def learned_hints(call: Call, text: str, dataset: str, host: str) -> list[Hint]:
    """It reads the index as it lies, and checks its one passage against the checkout."""
    store, prompt = LearnedStore.of_project(call.workspace, dataset), Prompt(text)
    telling = sum(prompt.weights.values()) >= INFORMATION_MIN
    if not (store and telling and (index := store.stored(WAIT_SECONDS))):
        return []
    words = stems(prompt.typed)
    bm25 = index.text.search(words, KIND, SEQS, HITS_MAX)
    if max(bm25.values(), default=0) < COVERAGE_MIN * sum(
        index.text.rarity(w, SEQS) for w in words
    ):
        return []  # as for most prompts, which so never wait for the model
    shortlist = _Shortlist(store, index, [number_of(id) for id, _ in bm25])
    search = HybridSearch(shortlist, Head(), prompt.typed)
    scores, imports = scores_of(search, 1), index.manifest.documents.items()
    embedded = search.meaning.cosines(KIND, SEQS, bm25.keys())
    has_all = index.text.search(words, KIND, SEQS, HITS_MAX, every=True)
    for address in sorted(bm25.keys() & scores.keys(), key=lambda each: -scores[each]):
        if scores[address] < SCORE_MIN if address in embedded else address not in has_all:
            continue
        passage = index.numbered(number_of(address[0]))
        loaded = loaded_by(host, {name: each.imports for name, each in imports})
        if not passage or passage.source in loaded:
            return []  # the agent has the best answer already
        if passage.text and store.still_holds(index, passage):
            line = ": ".join(filter(None, (passage.title, passage.text)))
            why, version = f"it matches with {scores[address]:.2f}", version_of("", line, ())
            return [Hint("passage", dataset, passage.citation, line, why=why, version=version)]
    return []
