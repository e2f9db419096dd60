"""Keeps the Tantivy index. It stores no text: a hit is an address in the graph or a session."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
import tantivy
from tantivy import Occur, Query, Searcher

from ...ledger.errors import StorageFailed
from ...ledger.files import make_private_folder
from ...ledger.lock import Lock
from ...ledger.record import Record
from ..documents import STILL_CURRENT, Address, Change, Document, Kind, changes, number_of
from ..runner import Checkpoint, Unusable
from ..store import Store
from .schema import TAGS, WORDS, current_tag, open_index, schema, term
from .tokens import words

WRITER_HEAP_BYTES = 32_000_000

# Tantivy's commits carry no payload in Python, so the checkpoint is a document that each replaces.
_MARKER = "checkpoint"

_Version = tuple[Document, int, int]  # since, until


class FullText:
    name = "fulltext"
    version = 1

    def __init__(self, store: Store) -> None:
        self._store = store
        self.lock = Lock(store.folder / "locks" / self.name)

    def create(self, folder: Path) -> None:
        make_private_folder(folder)
        with tantivy_errors():
            tantivy.Index(schema(), str(folder))

    def checkpoint(self, folder: Path) -> Checkpoint:
        return self.open(folder)[0]

    def open(self, folder: Path) -> tuple[Checkpoint, Searcher]:
        """The searcher stays good without the lock: it maps files that are never rewritten."""
        with tantivy_errors():
            searcher = open_index(folder).searcher()
            for _, marker in searcher.search(term(TAGS, _MARKER), 1).hits:
                stored = searcher.doc(marker)["checkpoint"][0]
                return msgspec.msgpack.decode(stored, type=Checkpoint), searcher
            if searcher.num_docs:
                raise Unusable(self.name, "it has no checkpoint")
            return Checkpoint(), searcher

    def apply(self, folder: Path, records: Sequence[Record]) -> None:
        found = changes(self._store, records)
        with tantivy_errors():
            index = open_index(folder)
            versions, replaced = _versions(index.searcher(), found)
            # Not `with index.writer()`, which commits even when its block raises.
            writer = index.writer(WRITER_HEAP_BYTES, 1)
            try:
                for query in (*replaced, term(TAGS, _MARKER)):
                    writer.delete_documents_by_query(query)
                for version in versions:
                    writer.add_document(_indexed(*version))
                writer.add_document(_marker(Checkpoint.at(records[-1])))
                writer.commit()
            finally:
                writer.wait_merging_threads()  # or short-lived writers pile up segments


def _versions(searcher: Searcher, found: list[Change]) -> tuple[list[_Version], list[Query]]:
    """What to add and what to delete. A version is ended by adding it again with its `until`."""
    ended: list[_Version] = []
    replaced: list[Query] = []
    opened: dict[tuple[Kind, Address], _Version] = {}
    for change in found:
        document = change.document
        key = document.kind, document.address
        if change.current:
            opened[key] = (document, change.seq, STILL_CURRENT)
        elif version := opened.pop(key, None):
            ended.append((document, version[1], change.seq))
        else:
            replaced.append(_current_version(*key))
            hits = [address for _, address in searcher.search(replaced[-1], 1).hits]
            if not hits:
                raise Unusable(FullText.name, "it lacks a document that it was given")
            since = searcher.fast_field_values("since", hits)[0]
            ended.append((document, int(since or 0), change.seq))
    return [*ended, *opened.values()], replaced


def _current_version(kind: Kind, address: Address) -> Query:
    terms = (
        term("subject", number_of(address[0])),
        term("part", address[1]),
        term(TAGS, current_tag(kind)),
    )
    return Query.boolean_query([(Occur.Must, each) for each in terms])


def _indexed(document: Document, since: int, until: int) -> tantivy.Document:
    indexed = tantivy.Document()
    indexed.add_text(WORDS, " ".join(words(f"{document.text} {document.keywords}")))
    indexed.add_text(TAGS, document.kind)
    if until == STILL_CURRENT:
        indexed.add_text(TAGS, current_tag(document.kind))
    indexed.add_integer("subject", number_of(document.address[0]))
    indexed.add_integer("part", document.address[1])
    indexed.add_integer("since", since)
    indexed.add_integer("until", until)
    return indexed


def _marker(checkpoint: Checkpoint) -> tantivy.Document:
    marker = tantivy.Document()
    marker.add_text(TAGS, _MARKER)
    marker.add_bytes("checkpoint", msgspec.msgpack.encode(checkpoint))
    return marker


@contextmanager
def tantivy_errors() -> Generator[None]:
    """Tantivy reports every failure as a `ValueError`, or as a Rust panic."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        if any(cause in str(error) for cause in ("No space left", "too large", "quota")):
            raise StorageFailed(f"cannot write the text index: {error}; free some space") from error
        raise Unusable(FullText.name, error) from error
