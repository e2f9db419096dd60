"""A Tantivy index is compared by its checksums, its documents' fields and its counts of words.

It stores no text, so which document has which word is left to the checksums.
"""

from collections.abc import Iterator
from itertools import zip_longest
from string import ascii_lowercase, digits, punctuation
from typing import Any, cast

from tantivy import FieldType, Query, Searcher

from ..fulltext import segments
from ..fulltext.schema import TAGS, WORDS
from ..fulltext.store import TantivyProjection, tantivy_errors
from ..runner import Unusable
from .replay import Replay

PAGE_DOCUMENTS_MAX = 20_000

_INITIALS = ascii_lowercase + digits + punctuation
"""More than a page of documents have their words listed by initial, and only by these."""


def compare(replay: Replay, projection: TantivyProjection) -> None:
    live = replay.store.runner.folder(projection)
    with projection.lock.shared(), tantivy_errors(projection.name):
        segments.check(live, trust_seals=False)
        checkpoint, found = projection.open(live)
    projection.states = replay.state
    _, expected = projection.open(replay.of(projection, checkpoint))
    with tantivy_errors(projection.name):
        pages = (_documents(projection, each, 0, 1 << 62) for each in (found, expected))
        if found.num_docs != expected.num_docs or any(a != b for a, b in zip_longest(*pages)):
            raise Unusable(projection.name, "its documents differ")
        for prefix in _INITIALS if expected.num_docs > PAGE_DOCUMENTS_MAX else [""]:
            if any(_terms(found, f, prefix) != _terms(expected, f, prefix) for f in (WORDS, TAGS)):
                raise Unusable(projection.name, "its words differ")


def _documents(
    projection: TantivyProjection, searcher: Searcher, low: int, high: int
) -> Iterator[list[tuple[int, ...]]]:
    """Pages of those whose first column is within the bounds, which are halved until one fits."""
    columns = projection.columns
    query = Query.range_query(projection.schema, columns[0], FieldType.Integer, low, high)
    count: int = cast("Any", searcher.search(query, 1)).count
    if count > PAGE_DOCUMENTS_MAX and low < high:
        yield from _documents(projection, searcher, low, (low + high) // 2)
        yield from _documents(projection, searcher, (low + high) // 2 + 1, high)
    elif count:
        hits = [address for _, address in searcher.search(query, count).hits]
        values = [cast("list[int]", searcher.fast_field_values(name, hits)) for name in columns]
        yield sorted(zip(*values, strict=True))


def _terms(searcher: Searcher, field: str, prefix: str) -> dict[str, int]:
    # Without a filter, deleted documents would count until their segment is merged.
    found = searcher.terms_with_prefix(field, prefix, Query.all_query())
    return {term: count for term, count in found if count}
