"""The Tantivy index has one document for each version of a `Document`."""

from functools import cache
from pathlib import Path

import tantivy
from tantivy import Filter, Query, Schema, TextAnalyzer

from ..documents import Kind
from .tokens import HASH_PREFIX_CHARS, WORD_CHARS_MAX, parted_at_colours, words

WORDS = "words"
TAGS = "tags"
ENDED = "ended"
"""This tags a document that a commit has replaced."""
RUNS_CACHED_MAX = 300_000


@cache
def schema() -> Schema:
    return schema_builder().build()


def schema_builder() -> tantivy.SchemaBuilder:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field(WORDS, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field(TAGS, tokenizer_name="raw", index_option="basic")
    # Signed, because deleting by a term of an unsigned field silently deletes nothing.
    builder.add_integer_field("subject", indexed=True, fast=True)
    builder.add_integer_field("part", indexed=True, fast=True)
    builder.add_integer_field("since", fast=True)
    builder.add_integer_field("until", fast=True)
    builder.add_bytes_field("checkpoint", stored=True)
    return builder


@cache
def analyzer() -> TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(Filter.ascii_fold()).filter(Filter.stemmer("english")).build()


class _Stems(dict[bytes, str]):
    """This cache holds the stems of each run of characters, since most runs come again."""

    def __missing__(self, run: bytes) -> str:
        if len(self) >= RUNS_CACHED_MAX:
            self.clear()
        found = text = run.decode()
        if len(run) > WORD_CHARS_MAX:
            return " ".join(analyzer().analyze(" ".join(words(text))))
        if run.isalpha() and (run.islower() or run.istitle()):
            found = analyzer().analyze(text.lower())[0]
        elif run.islower() and run.replace(b"_", b"").isalpha():  # as `words` has it, but sooner
            forms = dict.fromkeys((text.replace("_", ""), *text.split("_")))
            found = " ".join(analyzer().analyze(" ".join(forms)))
        elif not run.isdigit() or len(run) > HASH_PREFIX_CHARS:
            found = " ".join(analyzer().analyze(" ".join(words(text))))
        self[run] = found
        return found


_stems = _Stems()

# ASCII punctuation only ever parts words, and bytes.translate drops it far quicker than a pattern.
_PARTED = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"_+#" else 32 for byte in range(256)
)


def stemmed(text: str) -> str:
    """The stems of `words(text)`, for a field that Tantivy only splits at spaces."""
    runs = parted_at_colours(text).encode().translate(_PARTED).split()
    return " ".join(map(_stems.__getitem__, runs))


def open_index(folder: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    return index


def term(field: str, value: str | int) -> Query:
    return Query.term_query(schema(), field, value, "freq" if field == WORDS else "basic")


def current_tag(kind: Kind) -> str:
    """A document is tagged with its kind, and also with this until a commit replaces it."""
    return f"{kind}, current"
