"""This projection keeps the Tantivy index. It stores no text: a hit is an address in a table."""

from collections.abc import Sequence
from pathlib import Path

import tantivy
from tantivy import Occur, Query, Searcher

from ...ledger.record import Record
from ..documents import (
    STILL_CURRENT,
    Address,
    Change,
    Document,
    Kind,
    changes_in,
    number_of,
)
from ..runner import Checkpoint, Unusable
from ..store import Store
from .schema import ENDED, TAGS, WORDS, current_tag, open_index, schema, stemmed, term
from .store import TantivyProjection, tantivy_errors

_Version = tuple[Document, int, int]  # since, until


class FullText(TantivyProjection):
    name = "fulltext"
    version = 3
    columns = ("since", "until", "subject", "part")

    def __init__(self, store: Store) -> None:
        super().__init__(store, schema())

    def apply(self, folder: Path, records: Sequence[Record]) -> None:
        found = changes_in(self.states, records)
        with tantivy_errors(self.name):
            versions, replaced = _versions(open_index(folder).searcher(), found)
        with self.writing(folder, Checkpoint.at(records[-1])) as writer:
            for query in replaced:
                writer.delete_documents_by_query(query)
            for version in versions:
                writer.add_document(_indexed(*version))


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
    indexed.add_text(WORDS, stemmed(f"{document.text} {document.keywords}"))
    indexed.add_text(TAGS, document.kind)
    indexed.add_text(TAGS, current_tag(document.kind) if until == STILL_CURRENT else ENDED)
    indexed.add_integer("subject", number_of(document.address[0]))
    indexed.add_integer("part", document.address[1])
    indexed.add_integer("since", since)
    indexed.add_integer("until", until)
    return indexed
