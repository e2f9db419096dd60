"""This index holds the words of transcripts. A message is a document that a revision replaces."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from math import log
from pathlib import Path, PurePosixPath
from typing import Any, cast

import tantivy
from msgspec import Struct
from tantivy import FieldType, Occur, Query, Schema, Searcher

from ...ledger.events import (
    ERASED,
    Agent,
    Id,
    MessageKind,
    MessagesRecorded,
    MessagesRevised,
    Micros,
    TranscriptDescribed,
)
from ...ledger.record import Record
from ..documents import Address, id_of, number_of
from ..message_runs import StoredMessage, messages_in
from ..runner import Checkpoint
from ..store import Store
from ..transcripts import Spot, Transcript, Transcripts, read_run
from .schema import TAGS, WORDS, stemmed
from .search import QUERY_WORDS_MAX, Word
from .store import TantivyProjection, tantivy_errors

PREFIX_CHARS_MIN = 3
PREFIX_TERMS_MAX = 20
PREFIX_WEIGHT = 0.5
PATH_PARTS_MAX = 12

_INJECTED = "injected"
_PROMPT = "prompt"
_INDEX_BITS = 16


@cache
def _schema() -> Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field(WORDS, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field(TAGS, tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("transcript", indexed=True, fast=True)
    builder.add_integer_field("place", fast=True)
    builder.add_integer_field("spot", fast=True)  # the event's seq, and the index in it
    builder.add_integer_field("at", fast=True)
    builder.add_bytes_field("checkpoint", stored=True)
    return builder.build()


class Messages(TantivyProjection):
    name = "messages"
    version = 3
    columns = ("spot", "at", "transcript", "place")

    def __init__(self, store: Store) -> None:
        super().__init__(store, _schema())

    def apply(self, folder: Path, records: Sequence[Record]) -> None:
        recorded = {r.seq: r.event for r in records if isinstance(r.event, MessagesRecorded)}
        revised = {r.event.seq: r.event.id for r in records if isinstance(r.event, MessagesRevised)}
        owners = {seq: run.id for seq, run in recorded.items()} | revised
        described = (r.event.id for r in records if isinstance(r.event, TranscriptDescribed))
        with self.states() as state:
            earlier = Transcripts(state.at(records[0].seq - 1, below_floor=True).sessions)
            transcripts = Transcripts(state.at(records[-1].seq, below_floor=True).sessions)
            rows = {id: transcripts.ever(id) for id in (*owners.values(), *described)}
            for id, row in rows.items():
                owners |= dict.fromkeys(_retitled(earlier, earlier.ever(id), row), id)
            stale = (seq for seq in owners if seq in revised or seq not in recorded)
            revisions = {seq: transcripts.revisions(seq) for seq in stale}
        with self.writing(folder, Checkpoint.at(records[-1])) as writer:
            for seq, id in owners.items():
                if seq not in recorded:
                    writer.delete_documents_by_query(_run_query(id, seq))
                if seq in revisions:
                    with self._store.read_log() as log:
                        run = read_run(log, seq, revisions[seq])
                else:
                    run = messages_in(recorded[seq])
                if row := rows[id]:
                    for document in _documents(seq, run, row):
                        writer.add_document(document)


def _retitled(earlier: Transcripts, old: Transcript | None, new: Transcript | None) -> list[int]:
    """The runs that were indexed before, and that gain or lose the words of a title."""
    if not (old and new) or old.heading == new.heading:
        return []
    places = [heading[0] for heading in (old.heading, new.heading) if heading]
    runs = earlier.batches(old.id)
    return [runs[earlier.batch_holding(old.id, runs, at)] for at in places if at < old.count]


def _run_query(id: Id, seq: int) -> Query:
    spots = _between("spot", seq << _INDEX_BITS, (seq + 1 << _INDEX_BITS) - 1)
    transcript = Query.term_query(_schema(), "transcript", number_of(id), "basic")
    return Query.boolean_query([(Occur.Must, transcript), (Occur.Must, spots)])


def _between(field: str, low: int | None, high: int | None) -> Query:
    return Query.range_query(_schema(), field, FieldType.Integer, low, high)


def _documents(seq: int, run: list[StoredMessage], row: Transcript) -> Iterator[tantivy.Document]:
    transcript = number_of(row.id)
    for spot, message in enumerate(run, seq << _INDEX_BITS):
        document, text = tantivy.Document(), row.searched(message) if row.title else message.text
        document.add_text(WORDS, stemmed(text.removeprefix(ERASED).removesuffix(ERASED)))
        document.add_text(TAGS, row.agent)
        document.add_text(TAGS, message.kind)
        for path in message.files:
            for tag in _file_tags(path):
                document.add_text(TAGS, tag)
        if message.injected:
            document.add_text(TAGS, _INJECTED)
        elif message.role == "user" and message.kind == "text":
            document.add_text(TAGS, _PROMPT)
        document.add_integer("transcript", transcript)
        document.add_integer("place", message.place)
        document.add_integer("spot", spot)
        document.add_integer("at", (message.at or 0) // 1_000_000)
        yield document


@lru_cache(maxsize=10_000)
def _file_tags(path: str) -> tuple[str, ...]:
    """Each ending of the path, so that it is found from any checkout of the project."""
    parts = PurePosixPath(path).parts
    endings = ("/".join(parts[-n:]) for n in range(1, min(len(parts), PATH_PARTS_MAX)))
    return tuple(f"file {each}" for each in (path, *endings) if path != ERASED)


class Scope(Struct, frozen=True, kw_only=True):
    """A scope says which messages a search may find."""

    seqs: range
    kinds: Collection[MessageKind]
    agents: Collection[Agent] = ()
    within: Collection[Id] | None = None
    without: Collection[Id] = ()
    since: Micros | None = None
    until: Micros | None = None
    """The last instant that counts."""
    files: Collection[str] = ()
    """Any of these, for a search of tool calls by file alone."""
    injected: bool = False


class MessageSearch:
    """A message search reads the index at one checkpoint."""

    def __init__(self, checkpoint: Checkpoint, searcher: Searcher) -> None:
        self.checkpoint = checkpoint
        self._searcher = searcher
        self.size = searcher.num_docs
        self._prompts: tuple[Scope, set[Address]] | None = None
        self._matches: dict[Word, Query] = {}
        """A search puts its words several times, to count what it has left out."""

    def rarity(self, word: Word) -> float:
        """Return BM25's weight for the word: about what a message that has it once scores."""
        with tantivy_errors(Messages.name):
            count = self._searcher.doc_freq(WORDS, word[0])
        if not count and len(word) > 1:
            return sum(self.rarity((part,)) for part in word[1:]) / (len(word) - 1)
        count = max(count, 1)
        return log(1 + (max(self.size - count, 0) + 0.5) / (count + 0.5))

    def search(
        self, words: Sequence[Word], scope: Scope, limit: int, *, every: bool
    ) -> dict[Spot, float]:
        """The best messages with any or every word. With no words, the latest."""
        with tantivy_errors(Messages.name):
            query, order = self._query(words, scope, every), None if words else "at"
            hits = self._searcher.search(query, limit, False, order).hits
            spots = cast(
                "list[int]", self._searcher.fast_field_values("spot", [hit for _, hit in hits])
            )
        return {
            Spot(*divmod(spot, 1 << _INDEX_BITS)): score if words else 0.0
            for spot, (score, _) in zip(spots, hits, strict=True)
        }

    def scores(self, words: Sequence[Word], scope: Scope, limit: int) -> dict[Address, float]:
        """Return the best messages with any word, by the addresses that their vectors have."""

        def matching(word: Word) -> Query:
            # To complete every word of a question takes longer than the search.
            is_known = not word[1:] and self._searcher.doc_freq(WORDS, word[0])
            return _term(WORDS, word[0]) if is_known else self._matching(word)

        with tantivy_errors(Messages.name):
            some = Query.boolean_query([(Occur.Should, matching(word)) for word in words])
            query = Query.boolean_query([*self._filters(scope), (Occur.Must, some)])
            return self._addressed(query, limit)

    def coverages(self, words: Sequence[Word], scope: Scope, limit: int) -> dict[Address, float]:
        """Return the messages that have most of the words. Each counts once, by its rarity."""

        def having(word: Word) -> Query:
            parts = [(Occur.Must, _term(WORDS, part)) for part in word[1:]]
            either = [_term(WORDS, word[0]), *([Query.boolean_query(parts)] if parts else [])]
            return Query.const_score_query(Query.disjunction_max_query(either), self.rarity(word))

        some = Query.boolean_query([(Occur.Should, having(word)) for word in words])
        with tantivy_errors(Messages.name):
            query = Query.boolean_query([*self._filters(scope), (Occur.Must, some)])
            return self._addressed(query, limit)

    def prompts(self, scope: Scope) -> set[Address]:
        """Return the messages that a user wrote."""
        known = self._prompts
        if known is None or known[0] != scope:
            query = Query.boolean_query([*self._filters(scope), (Occur.Must, _term(TAGS, _PROMPT))])
            with tantivy_errors(Messages.name):
                count = self._searcher.doc_freq(TAGS, _PROMPT)
                known = self._prompts = scope, {*self._addressed(query, count or 1)}
        return known[1]

    def _addressed(self, query: Query, limit: int) -> dict[Address, float]:
        hits = self._searcher.search(query, limit, False).hits
        ids, places = (
            cast("list[int]", self._searcher.fast_field_values(name, [hit for _, hit in hits]))
            for name in ("transcript", "place")
        )
        found = zip(ids, places, hits, strict=True)
        return {(id_of(id), place): score for id, place, (score, _) in found}

    def count(self, words: Sequence[Word], scope: Scope, *, every: bool) -> int:
        with tantivy_errors(Messages.name):
            found = self._searcher.search(self._query(words, scope, every), 1, True)
        return cast("Any", found).count  # the stubs lack it

    def _filters(self, scope: Scope) -> list[tuple[Occur, Query]]:
        clauses = _filters(scope)
        if scope.seqs.stop <= self.checkpoint.seq:
            later = _between("spot", scope.seqs.stop << _INDEX_BITS, None)
            clauses.append((Occur.MustNot, later))
        return clauses

    def _query(self, words: Sequence[Word], scope: Scope, every: bool) -> Query:
        clauses = self._filters(scope)
        if words:
            matches = [(Occur.Must if every else Occur.Should, self._matching(w)) for w in words]
            clauses.append((Occur.Must, Query.boolean_query(matches)))
        return Query.boolean_query(clauses)

    def _matching(self, word: Word) -> Query:
        if len(self._matches) > QUERY_WORDS_MAX:
            self._matches = {}
        return self._matches.get(word) or self._matches.setdefault(word, self._forms_of(word))

    def _forms_of(self, word: Word) -> Query:
        """The word, its parts together, or a longer word that it begins."""
        whole, *parts = word
        options = [_term(WORDS, whole)]
        if parts:
            together = Query.boolean_query([(Occur.Must, _term(WORDS, part)) for part in parts])
            options.append(Query.boost_query(together, 1 / len(parts)))
        options += (
            Query.boost_query(_term(WORDS, stem), PREFIX_WEIGHT) for stem in self.completions(whole)
        )
        return Query.disjunction_max_query(options) if len(options) > 1 else options[0]

    def completions(self, stem: str) -> list[str]:
        if len(stem) < PREFIX_CHARS_MIN:
            return []
        found = self._searcher.terms_with_prefix(WORDS, stem, limit=PREFIX_TERMS_MAX)
        if found:
            return [term for term, _ in found if term != stem]
        return [each for each in overrun(stem) if self._searcher.doc_freq(WORDS, each)][:1]


def overrun(prefix: str) -> list[str]:
    """The stems that a prefix may have run past, as "configurat" has that of "configuration"."""
    ends = range(len(prefix) - 1, max(4, len(prefix) - 4), -1)
    return [prefix[:end] for end in ends if prefix.isalpha()]


def _filters(scope: Scope) -> list[tuple[Occur, Query]]:
    def any_of(field: str, values: Collection[str] | Collection[int]) -> Query:
        return Query.term_set_query(_schema(), field, list(values))

    needed = [any_of(TAGS, scope.kinds)]
    needed += (
        any_of(TAGS, tags) for tags in (scope.agents, [f"file {f}" for f in scope.files]) if tags
    )
    if scope.within is not None:
        needed.append(any_of("transcript", [*map(number_of, scope.within)]))
    if scope.since is not None:
        needed.append(_between("at", scope.since // 1_000_000, None))
    if scope.until is not None:
        needed.append(_between("at", None, scope.until // 1_000_000))
    if scope.seqs.start > 1:
        needed.append(_between("spot", scope.seqs.start << _INDEX_BITS, None))
    barred = [any_of("transcript", [*map(number_of, scope.without)])] if scope.without else []
    if not scope.injected:
        barred.append(_term(TAGS, _INJECTED))
    return [
        *((Occur.Must, Query.const_score_query(query, 0.0)) for query in needed),
        *((Occur.MustNot, query) for query in barred),
    ]


def _term(field: str, value: str) -> Query:
    return Query.term_query(_schema(), field, value, "freq" if field == WORDS else "basic")
