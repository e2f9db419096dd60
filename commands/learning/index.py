"""The index of passages is a Tantivy index and its manifest, one for each checkout.

It has the fields of the full-text projection, so the same search reads both. The manifest is
deleted before a change and written after it, so an index that has none is simply made again.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import cast

import msgspec
import tantivy
from tantivy import Query, Schema, Searcher

from ...ledger.files import make_private_folder, remove_folder, write_atomically
from ...projections.documents import STILL_CURRENT, Kind
from ...projections.file_checks import Watch
from ...projections.fulltext import segments
from ...projections.fulltext.schema import TAGS, WORDS, current_tag, schema_builder, stemmed, term
from ...projections.fulltext.search import TextSearch
from ...projections.fulltext.store import index_writer, open_searcher, tantivy_errors
from ...projections.runner import Checkpoint, Unusable
from .manifest import VERSION, Manifest
from .passages import Passage

NAME = "learned"
KIND: Kind = "turn"
"""Passages are filed as turns, since the vector cache keeps the tokens of those alone."""
SEQS = range(2)
"""Passages have no history, so each counts as written by the first event."""

_MANIFEST = "manifest"
_STORED = "passage"


@cache
def _schema() -> Schema:
    builder = schema_builder()
    builder.add_bytes_field(_STORED, stored=True)
    return builder.build()


class PassageIndex:
    """This is the index as it was when it was opened. It stays good without a lock."""

    def __init__(self, folder: Path) -> None:
        """Raises `Unusable` if it is missing, damaged or of another release."""
        try:
            path = folder / _MANIFEST
            self._written = Watch([(str(path), path.stat())])
            self.manifest = msgspec.msgpack.decode(path.read_bytes(), type=Manifest)
        except (OSError, msgspec.DecodeError, UnicodeError) as error:
            raise Unusable(NAME, error) from error
        if self.manifest.version != VERSION:
            raise Unusable(NAME, "another release has made it")
        with tantivy_errors(NAME):
            self._files = segments.check(folder)
            self.searcher: Searcher = open_searcher(folder, NAME)
        self.text = TextSearch(Checkpoint(), self.searcher)

    def is_latest(self) -> bool:
        return self._written.unchanged() and self._files.unchanged()

    def numbered(self, number: int) -> Passage | None:
        return next(self._passages(term("subject", number), 1), None)

    def passages(self) -> Iterator[Passage]:
        return self._passages(Query.all_query(), self.searcher.num_docs)

    def numbers(self) -> list[int]:
        with tantivy_errors(NAME):
            found = self._addresses(Query.all_query(), self.searcher.num_docs)
            return cast("list[int]", self.searcher.fast_field_values("subject", found))

    def _passages(self, query: Query, limit: int) -> Iterator[Passage]:
        with tantivy_errors(NAME):
            for address in self._addresses(query, limit):
                yield msgspec.msgpack.decode(self.searcher.doc(address)[_STORED][0], type=Passage)

    def _addresses(self, query: Query, limit: int) -> list[tantivy.DocAddress]:
        return [each for _, each in self.searcher.search(query, max(1, limit), count=False).hits]


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / _MANIFEST, msgspec.msgpack.encode(manifest))


def start_index(folder: Path) -> None:
    with suppress(FileNotFoundError):
        remove_folder(folder)
    make_private_folder(folder)
    with tantivy_errors(NAME):
        tantivy.Index(_schema(), str(folder))


class Changes:
    """Changes open the index for writing once there is one, and are committed as `held` ends."""

    def __init__(self, folder: Path, erased: Collection[int], held: ExitStack) -> None:
        self._folder, self._erased, self._held = folder, erased, held

    @cached_property
    def _writer(self) -> tantivy.IndexWriter:
        (self._folder / _MANIFEST).unlink(missing_ok=True)
        return self._held.enter_context(index_writer(self._folder, NAME))

    def remove(self, sources: Iterable[str]) -> None:
        for source in sources:
            self._writer.delete_documents_by_query(term(TAGS, _tag(source)))

    def add(self, passages: Iterable[Passage]) -> None:
        for passage in passages:
            if (number := passage.number) not in self._erased:
                self._writer.add_document(_indexed(passage, number))


def _tag(source: str) -> str:
    return f"from {source}"


def _indexed(passage: Passage, number: int) -> tantivy.Document:
    names = passage.files if passage.kind == "commit" else [passage.source]
    stems = (os.path.splitext(name)[0].rpartition("/memory/")[2] for name in names)  # noqa: PTH122
    indexed = tantivy.Document()
    indexed.add_text(WORDS, stemmed(" ".join((passage.wording, passage.author, *stems))))
    for tag in (KIND, current_tag(KIND), _tag(passage.source)):
        indexed.add_text(TAGS, tag)
    for field, value in (("subject", number), ("part", 0), ("since", 1), ("until", STILL_CURRENT)):
        indexed.add_integer(field, value)
    indexed.add_bytes(_STORED, msgspec.msgpack.encode(passage))
    return indexed
