"""The shape of the Tantivy index: one document for each version of a `Document`."""

from functools import cache
from pathlib import Path

import tantivy
from tantivy import Filter, Query, Schema, TextAnalyzer

from ..documents import Kind

WORDS = "words"
TAGS = "tags"
_ANALYZER = "stems"


@cache
def schema() -> Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field(WORDS, tokenizer_name=_ANALYZER, index_option="freq")
    builder.add_text_field(TAGS, tokenizer_name="raw", index_option="basic")
    # Signed, because deleting by a term of an unsigned field silently deletes nothing.
    builder.add_integer_field("subject", indexed=True, fast=True)
    builder.add_integer_field("part", indexed=True, fast=True)
    builder.add_integer_field("since", fast=True)
    builder.add_integer_field("until", fast=True)
    builder.add_bytes_field("checkpoint", stored=True)
    return builder.build()


@cache
def analyzer() -> TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(Filter.ascii_fold()).filter(Filter.stemmer("english")).build()


def open_index(folder: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    index.register_tokenizer(_ANALYZER, analyzer())  # analyzers are not stored with the index
    return index


def term(field: str, value: str | int) -> Query:
    return Query.term_query(schema(), field, value, "freq" if field == WORDS else "basic")


def current_tag(kind: Kind) -> str:
    """A document is tagged with its kind, and also with this until a commit replaces it."""
    return f"{kind}, current"
