"""A fact's support piles up as it is stated again: earlier descriptions, evidence and notes.

Every version of a row is kept, so a list that only grew would cost the square of its length. A
fact's row therefore holds one bounded page, which points at the version that holds the page before.
A note's row holds its entities in the same way.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec import Struct, structs

from ...ledger.events import ERASED, Id
from .name_keys import fold

T = TypeVar("T")

PAGE_ITEMS_MAX = 16
PAGE_CHARS_MAX = 1_200
"""A page is searched as one document, so it is about as long as a note's chunk."""


class Support(Struct, frozen=True, array_like=True, omit_defaults=True):
    """In each list, every item stands once, and the latest last."""

    evidence: tuple[str, ...] = ()
    digests: tuple[str, ...] = ()
    notes: tuple[Id, ...] = ()
    descriptions: tuple[str, ...] = ()
    """Those that came before the fact's own `description`."""


class Page(Struct, frozen=True, array_like=True, omit_defaults=True):
    """A page is a part of a fact's support. `Graph.support` gives the whole."""

    items: Support = Support()
    number: int = 0
    previous: int = 0
    """A `seq` at which the fact's row held the page before this one."""
    described_from: int = 0
    """The descriptions on pages below this number have been replaced."""

    def with_more(self, more: Support, seq: int) -> "Page":
        """As of event `seq`. A full page is left as it is, and the next one starts."""
        if more == Support():
            return self
        items = joined([self.items, more])
        texts = (*items.evidence, *items.descriptions)
        fits = len(texts) + max(len(items.notes), len(items.digests)) <= PAGE_ITEMS_MAX
        if (fits and sum(map(len, texts)) <= PAGE_CHARS_MAX) or self.items == Support():
            return structs.replace(self, items=items)
        latest = Support(self.items.evidence[-1:], self.items.digests[-1:])
        items = structs.replace(
            more, evidence=more.evidence or latest.evidence, digests=more.digests or latest.digests
        )
        return Page(items, self.number + 1, seq - 1, self.described_from)

    def undescribed(self) -> "Page":
        """Without the descriptions of this page or any earlier one."""
        items = structs.replace(self.items, descriptions=())
        return structs.replace(self, items=items, described_from=self.number)


class NotePage(Struct, frozen=True, array_like=True, omit_defaults=True):
    """Some of the entities that a note is about. `Graph.entities_of` gives them all."""

    entities: tuple[Id, ...] = ()
    previous: int = 0
    """A `seq` at which the note's row held the page before this one, if there is one."""

    def with_more(self, more: tuple[Id, ...], seq: int) -> "NotePage":
        """Returns the page as of event `seq`. A full page is left as it is, and the next starts."""
        if more and len(self.entities) >= PAGE_ITEMS_MAX:
            return NotePage(more, seq - 1)
        return NotePage(union(self.entities, more), self.previous)


def joined(oldest_first: Sequence[Support]) -> Support:
    return Support(
        evidence=union(*(each.evidence for each in oldest_first)),
        digests=union(*(each.digests for each in oldest_first)),
        notes=union(*(each.notes for each in oldest_first)),
        descriptions=union(*(each.descriptions for each in oldest_first)),
    )


def union(*lists: Iterable[T]) -> tuple[T, ...]:
    """Each item once, and the latest last."""
    newest_first = [item for each in lists for item in each][::-1]
    return tuple(dict.fromkeys(newest_first))[::-1]


def wording(description: str) -> str:
    """The same for two descriptions that differ only in letter case, spacing or a full stop."""
    return fold(description).rstrip(".。")


def distinct(descriptions: Iterable[str], latest: str) -> tuple[str, ...]:
    """Those that say something which the latest does not."""
    by_wording = {wording(each): each for each in descriptions if each != ERASED}
    by_wording.pop(wording(latest), None)
    return tuple(by_wording.values())
