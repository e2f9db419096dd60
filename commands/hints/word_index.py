"""The text index as it lies on disk, with the last few writes read straight from the log.

To index even one write takes several syncs of the disk, which a prompt should not wait for.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tantivy import Searcher

from ...ledger.record import Record
from ...projections.documents import Address, Document, Kind, changes
from ...projections.fulltext.schema import WORDS, stemmed
from ...projections.fulltext.search import TextSearch
from ...projections.runner import Checkpoint, Unusable
from ..runtime.hook_workspace import is_short
from ..runtime.workspace import Dataset

UNINDEXED_EVENTS_MAX = 40
UNINDEXED_COST_MAX = 500
"""In short events. Every prompt stems the unindexed text again."""


class WordIndex:
    def __init__(self, dataset: Dataset) -> None:
        checkpoint, self._searcher, records = _opened(dataset)
        self._text = TextSearch(checkpoint, self._searcher)
        self._unindexed = {
            change.document: _stems(change.document)
            for change in (changes(dataset.store, records) if records else ())
            if change.current
        }
        self._counts = Counter(stem for stems in self._unindexed.values() for stem in stems)
        self.documents = self._searcher.num_docs + len(self._unindexed)

    def having(self, stem: str) -> int:
        return self._searcher.doc_freq(WORDS, stem) + self._counts[stem]

    def search(
        self, stems: Sequence[str], kind: Kind, seqs: range, limit: int
    ) -> Iterator[Address]:
        """The best of what is indexed. Some may have been replaced or forgotten since."""
        if self._text.holds(kind):
            yield from self._text.search([(stem,) for stem in stems], kind, seqs, limit)

    def unindexed(self, stems: Sequence[str], kind: Kind) -> Iterator[Address]:
        for document, own in self._unindexed.items():
            if document.kind == kind and not own.isdisjoint(stems):
                yield document.address


def _opened(dataset: Dataset) -> tuple[Checkpoint, Searcher, Sequence[Record]]:
    store, fulltext = dataset.store, dataset.indexes.fulltext()
    with suppress(Unusable):
        with fulltext.lock.shared():
            checkpoint, searcher = fulltext.open(store.runner.folder(fulltext))
        with store.read_log() as log:
            near = 0 <= log.length - checkpoint.seq <= UNINDEXED_EVENTS_MAX
            near = near and is_short(log, checkpoint.seq, UNINDEXED_COST_MAX)
            if near and checkpoint == Checkpoint.at(log.head(checkpoint.seq)):
                return checkpoint, searcher, log.commits(checkpoint.seq, UNINDEXED_EVENTS_MAX)
    return *fulltext.current(), ()


def _stems(document: Document) -> set[str]:
    return set(stemmed(f"{document.text} {document.keywords}").split())
