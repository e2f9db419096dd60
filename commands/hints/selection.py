"""Chooses what memory volunteers for a prompt, from the text index and the graph alone."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import islice

from ...ledger.events import Id
from ...projections.documents import Kind
from ...projections.graph import rows
from ..runtime.call import Call
from ..runtime.dataset_view import DatasetView
from ..runtime.workspace import USER_DATASET
from .index import Index
from .items import Hint, Item, items_among, with_flags
from .prompt import Prompt
from .relevance import HINTS_MAX, Match, choose, match, score_needed, weight_in_store

__all__ = ["HINTS_MAX", "Hint", "hints"]

WORDS_SEARCHED_MAX = 24
HITS_MAX = 80
"""Of each kind. Many may be facts that have ended, or notes that are no lessons."""
ITEMS_MAX: dict[Kind, int] = {"fact": 20, "rule": 8, "chunk": 8}
NAMES_MAX = 4
FACTS_PER_NAME_MAX = 16
FEW_FACTS = 3
"""To name an entity with no more than these is to ask for them all."""


def hints(
    call: Call, prompt: str, datasets: Sequence[str] | None = None, limit: int | None = HINTS_MAX
) -> list[Hint]:
    """The few facts, rules and lessons that bear on the prompt, best first. Often none.

    They come from the project's dataset and `user`, unless others are named.
    """
    asked = Prompt(prompt)
    if not asked.weights:
        return []
    names = dict.fromkeys((call.dataset().name, USER_DATASET)) if datasets is None else datasets
    chosen = choose([each for name in names for each in _matches(call, name, asked)])[:limit]
    for name in {hint.dataset for hint in chosen}:
        with call.reading(name) as view:
            chosen = [with_flags(view, each) if each.dataset == name else each for each in chosen]
    return chosen


def _matches(call: Call, name: str, prompt: Prompt) -> list[Match]:
    dataset = call.dataset(name)
    if not dataset.store.exists():
        return []
    index = Index(dataset)
    weights = {
        stem: weight_in_store(stem, having, index.documents)
        for stem in prompt.weights
        if (having := index.having(stem))
    }
    if not weights:
        return []
    with call.reading(name) as view:
        items, pointed_at = list(_by_words(view, index, prompt, weights)), set[Item]()
        for facts in _by_names(view, prompt):
            items += (named := list(items_among(view, "fact", facts)))
            pointed_at.update(named if len(facts) <= FEW_FACTS else ())
    needed = score_needed(prompt, index.documents)
    found = (match(i, prompt, weights, pointed_at=i in pointed_at) for i in dict.fromkeys(items))
    return [each for each in found if each.score >= needed]


def _by_words(
    view: DatasetView, index: Index, prompt: Prompt, weights: Mapping[str, float]
) -> Iterator[Item]:
    stems = nlargest(WORDS_SEARCHED_MAX, weights, key=lambda s: weights[s] * prompt.weights[s])
    for kind, limit in ITEMS_MAX.items():
        hits = index.search(stems, kind, view.state.seqs, HITS_MAX)
        yield from items_among(view, kind, index.unindexed(stems, kind))
        yield from islice(items_among(view, kind, hits), limit)


def _by_names(view: DatasetView, prompt: Prompt) -> Iterator[list[Id]]:
    """The latest facts of each entity that is named. BM25 would miss it among many like names."""
    graph = view.graph
    ids = (id for name in prompt.phrases for _, id in graph.links(rows.ENTITIES_BY_NAME, name))
    entities = (each for each in map(graph.entity, ids) if each and prompt.means(each.name))
    for entity in islice(entities, NAMES_MAX):
        yield list(islice(graph.fact_ids_at(entity.id), FACTS_PER_NAME_MAX))
