"""This module ranks the learned passages for a query, and renders them as rows."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from heapq import nlargest
from pathlib import Path

from msgspec import Struct

from ...ledger.errors import InvalidInput, StorageFailed
from ...ledger.log import Head
from ...projections.documents import number_of
from ...projections.embedding.embedder import Embedding
from ...projections.fulltext.tokens import stands_in
from ..project.git import GitFailed
from ..runtime.call import Call
from ..search import weights
from ..search.hybrid_search import HybridSearch
from .documents import read_document
from .index import PassageIndex
from .owners import OWNERS_FILES, deciding, rules_in
from .passages import Passage
from .ranking import prior, scores_of
from .store import LearnedStore, Searched, erased_numbers

PHRASE_DEPTH = 1_000
PATHS_MAX = 3

_ASKS_FOR_OWNERS = re.compile(r"(?i)\b(?:own|codeown|review|maintain|responsib|approv)")


class Found(Struct):
    passages: list[tuple[float, Passage]] = []
    """The best come first."""
    search: HybridSearch | None = None
    warnings: list[str] = []


def search_learned(
    call: Call,
    store: LearnedStore,
    query: str,
    wanted: int,
    *,
    phrase: str | None = None,
    by_meaning: bool = True,
    embedded: dict[str, Embedding] | None = None,
) -> Found:
    found, behind = Found(), False
    try:
        index = store.current()
    except (StorageFailed, GitFailed) as error:
        index, behind = store.stored(), True
        found.warnings.append(f"what is new in the repository was not searched: {error}")
    if index is None or not index.searcher.num_docs:
        return found
    search = found.search = HybridSearch(
        Searched(store, index),
        Head(),
        query,
        phrase=phrase,
        by_meaning=by_meaning,
        embedded=embedded,
    )
    owners = [*_owners_asked_for(call, store, query)]
    found.passages, sources = [(2 * weights.CITATION, each) for each in owners], Counter[str]()
    for score, passage in _ranked(index, search, PHRASE_DEPTH if phrase else 2 * wanted):
        if (
            (phrase is None or stands_in(phrase, passage.wording))
            and not (owners and passage.kind == "owners")
            and not (passage.kind == "commit" and sources[passage.source])
            and (not behind or store.still_holds(index, passage))
        ):
            sources[passage.source] += 1
            found.passages.append((score, passage))
    found.passages = sorted(found.passages, key=lambda each: -each[0])[:wanted]
    return found


def _ranked(index: PassageIndex, search: HybridSearch, wanted: int) -> list[tuple[float, Passage]]:
    scores = scores_of(search, wanted)
    best = nlargest(wanted, sorted(scores), key=scores.__getitem__)
    passages = ((scores[address], index.numbered(number_of(address[0]))) for address in best)
    found = ((score + prior(each), each) for score, each in passages if each)
    return sorted(found, key=lambda each: -each[0])


def owners_of(top: Path, path: str, erased: Container[int]) -> list[Passage]:
    for name in OWNERS_FILES:
        with suppress(InvalidInput):
            if text := read_document(top, name):
                rules = deciding(rules_in(text), path)
                kept = (rule for rule in rules if rule.passage(name).number not in erased)
                return [rule.passage(name, path) for rule in kept]
    return []


def _owners_asked_for(call: Call, store: LearnedStore, query: str) -> Iterator[Passage]:
    """Words would find the rule that is most like the path, and not the one that decides."""
    if _ASKS_FOR_OWNERS.search(query):
        words = (word.strip("`'\"()?,:").rstrip(".") for word in query.split())
        for typed in [word for word in words if re.search(r"\w[./]|/\w", word)][:PATHS_MAX]:
            meant = call.project_files.files_meant(typed.lstrip("/"))
            for path in meant[:1] if len(meant) == 1 else [typed] * ("/" in typed):
                yield from owners_of(store.top, path, erased_numbers(store.dataset))
