"""Chooses what memory volunteers for a prompt, from the text index and the graph alone."""

from collections.abc import Iterator, Mapping
from heapq import nlargest
from itertools import islice

from ...ledger.events import Id
from ...projections.documents import Kind
from ...projections.fulltext.schema import WORDS
from ...projections.fulltext.search import TextSearch
from ...projections.graph import rows
from ...projections.graph.spelling import fold
from ..call import Call
from ..clocks import Clocks
from ..scene import Scene
from ..workspace import USER_DATASET
from .items import Hint, items_at
from .prompt import Prompt
from .relevance import HINTS_MAX, Match, choose, match, score_needed, weight_in_store

__all__ = ["HINTS_MAX", "Hint", "hints"]

WORDS_SEARCHED_MAX = 24
HITS_MAX: dict[Kind, int] = {"fact": 20, "rule": 8, "chunk": 8}
"""A lesson's text is a chunk."""
NAMES_MAX = 4
FACTS_PER_NAME_MAX = 16


def hints(call: Call, prompt: str) -> list[Hint]:
    """The few facts, rules and lessons that bear on the prompt, best first. Often none."""
    asked = Prompt(prompt)
    names = dict.fromkeys((call.dataset().name, USER_DATASET) if asked.weights else ())
    return choose([each for name in names for each in _matches(call, name, asked)])


def _matches(call: Call, name: str, prompt: Prompt) -> list[Match]:
    dataset = call.dataset(name)
    head, _ = call.locate(dataset, Clocks())
    if not head.seq:
        return []
    checkpoint, searcher = dataset.indexes.fulltext().current()
    text = TextSearch(checkpoint, searcher)
    weights = {
        stem: weight_in_store(weight, having, searcher.num_docs)
        for stem, weight in prompt.weights.items()
        if (having := searcher.doc_freq(WORDS, stem))
    }
    if not weights:
        return []
    with call.reading(name) as scene:
        found = dict.fromkeys((*_by_words(scene, text, weights), *_by_names(scene, prompt)))
        items = dict.fromkeys(item for kind, id in found for item in items_at(scene, kind, id))
    needed = score_needed(prompt, searcher.num_docs)
    return [each for item in items if (each := match(item, prompt, weights)).score >= needed]


def _by_words(
    scene: Scene, text: TextSearch, weights: Mapping[str, float]
) -> Iterator[tuple[Kind, Id]]:
    words = [(stem,) for stem in nlargest(WORDS_SEARCHED_MAX, weights, key=weights.__getitem__)]
    for kind, limit in HITS_MAX.items():
        if text.holds(kind):
            yield from ((kind, id) for id, _ in text.search(words, kind, scene.state.seqs, limit))


def _by_names(scene: Scene, prompt: Prompt) -> Iterator[tuple[Kind, Id]]:
    """BM25 ignores word order, so among many like names it misses the one that was written."""
    graph = scene.graph
    phrases = dict.fromkeys(map(fold, prompt.phrases()))
    ids = (id for phrase in phrases for _, id in graph.links(rows.ENTITIES_BY_NAME, phrase))
    for entity in islice(filter(None, map(graph.entity, ids)), NAMES_MAX):
        yield from (("fact", id) for id in islice(graph.fact_ids_at(entity.id), FACTS_PER_NAME_MAX))
