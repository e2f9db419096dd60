"""A target is what an erasure is aimed at, in the ledger and in a replica's outbox."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

import msgspec
from msgspec import Struct

from ...ledger.events import Id
from ...ledger.secrets import holds_secret
from ...projections.fulltext.tokens import uncoloured
from ...projections.graph.name_keys import fold

_LETTER = r"[^\W_\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\ud7af]"
"""One that continues a word. Scripts that are written without spaces have none."""
_VOCABULARY = ("type", "relation", "parent", "aliases", "bucket")
"""Fields that hold a type or a relation, which may be spelt like an entity and is never one."""


class Target(Struct, frozen=True, kw_only=True, dict=True):
    everything: bool = False
    secrets: bool = False
    """A field goes that holds what would be masked today."""
    subjects: frozenset[Id] = frozenset()
    """Every field of their events goes."""
    phrases: frozenset[str] = frozenset()
    """A field goes that holds one anywhere, in any letter case."""
    names: frozenset[str] = frozenset()
    """The same, but only as whole words, or erasing Al would take all that is final."""
    other_names: frozenset[str] = frozenset()
    """Other entities' names that hold one of `names`. A mention of these is not the target's."""
    vocabulary: frozenset[str] = frozenset()
    """The names of types and relations that have been defined."""
    functional: frozenset[str] = frozenset()
    """A subject keeps its relation if it is one of these, since that ends the term before."""
    session: str | None = None
    """A field goes that only says that something came from this session."""

    def is_in(self, text: str) -> bool:
        if not (self.phrases or self.names):
            return self.secrets and holds_secret(text)
        # Unicode's normal form can join a last letter to an accent that follows it.
        forms = [fold(text)] if text.isascii() else [fold(text), text.casefold()]
        if (shown := uncoloured(text)) != text:  # a colour code ends in a letter
            forms += fold(shown), fold(uncoloured(text, " "))
        mentions = (found[0] for form in forms for found in self._pattern.finditer(form))
        return any(mention not in self._others for mention in mentions)

    def takes(self, field: str, text: str) -> bool:
        """Whether a field of that name goes for what it says."""
        defines = field == "name" and text in self.vocabulary
        return not (self.names and (defines or field in _VOCABULARY)) and self.is_in(text)

    @cached_property
    def _others(self) -> set[str]:
        return _forms(self.other_names)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        anywhere = map(re.escape, _forms(self.phrases))
        return re.compile("|".join([*anywhere, *_whole_words(self.names | self.other_names)]))


def _whole_words(names: Iterable[str]) -> Iterator[str]:
    """A pattern for each name, the longest first."""
    for form in sorted(_forms(names), key=len, reverse=True):
        before = f"(?<!{_LETTER})" * bool(re.match(_LETTER, form))
        yield before + re.escape(form) + f"(?!{_LETTER})" * bool(re.match(_LETTER, form[-1]))


def _forms(texts: Iterable[str]) -> set[str]:
    """Metadata is stored as JSON, in which quotes and line ends are escaped."""
    spelt = (form for text in texts for form in (text, msgspec.json.encode(text).decode()[1:-1]))
    return {form for text in spelt for form in (fold(text), text.casefold().strip()) if form}
