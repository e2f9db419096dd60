"""Every operation's result is built from these base classes."""

from collections.abc import Sequence
from typing import Any, ClassVar

from msgspec import Struct

from ...projections.state import State

_EXCERPT_CHARS_MAX = 120


class Item(Struct, kw_only=True, omit_defaults=True):
    """An item is a row in a result. A field that has its default is left out of the JSON."""

    def remembered(self, state: State) -> bool:
        """Whether the state still holds this. A continuation leaves out what it does not."""
        return True


class Result(Struct, kw_only=True, omit_defaults=True):
    seq: int
    """Where the dataset stood; 0 if it does not exist."""
    warnings: list[str] = []
    queued: bool = False
    """The write waits for a shared dataset's stream, so its result is not known yet."""
    truncated: bool = False
    remaining: int = 0
    continuation: str | None = None
    oversized_item: bool = False

    unpaged: ClassVar[tuple[str, ...]] = ()
    """Lists that every page has whole."""

    paged_texts: ClassVar[tuple[str, ...]] = ()
    """Lists of plain text that a budget may cut, as it does lists of items."""

    def remembered(self, state: State) -> bool:
        """Whether the state still holds what those texts were made from."""
        return True

    def cut_from(self, whole: Any, sent: Sequence[int]) -> None:
        """Mends what this page says of its own extent, given the indexes sent so far."""


class DatasetResult(Result, kw_only=True):
    dataset: str


class Scored(Item, kw_only=True):
    """A scored row is one that recall can return. Elsewhere it has no score."""

    dataset: str
    score: float | None = None
    explain: dict[str, float] | None = None
    host: str | None = None
    """Of another machine's row: its `route`, joined by slashes."""
    route: list[str] | None = None


class Absent(Scored, kw_only=True):
    """In a continued result, this keeps the place of a row that another machine no longer has."""


def excerpt(text: str, chars_max: int = _EXCERPT_CHARS_MAX) -> str:
    line = " ".join(text.split(maxsplit=chars_max)[:chars_max])
    return line if len(line) <= chars_max else line[: chars_max - 1] + "…"
