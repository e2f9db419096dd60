"""This module declares the row in which a learned passage is given."""

from typing import TYPE_CHECKING

from ..runtime.results import Item

if TYPE_CHECKING:
    from .passages import Passage

FILES_SHOWN_MAX = 3


class LearnedRow(Item, kw_only=True):
    """A passage of one of the repository's documents, or of a commit's message."""

    source: str
    """This is `path:first-last` or `commit HASH`. Either serves as evidence."""
    title: str
    text: str = ""
    author: str = ""
    day: str = ""
    files: list[str] = []  # noqa: RUF012
    more_files: int = 0


def learned_row(passage: "Passage") -> LearnedRow:
    files = [*passage.files[:FILES_SHOWN_MAX]]
    return LearnedRow(
        source=passage.citation,
        title=passage.title,
        text=passage.text,
        author=passage.author,
        day=passage.day,
        files=files,
        more_files=passage.file_count - len(files),
    )
