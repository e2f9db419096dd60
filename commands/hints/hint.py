"""A hint is one memory as a hook gives it."""

from collections.abc import Sequence
from typing import Literal
from zlib import crc32

from msgspec import Struct

HintKind = Literal["fact", "step", "note", "observation", "rule", "lesson", "fix", "passage"]
POSITION = "position"
"""Stands for an id where the hint is a session's position in a procedure."""


class Hint(Struct, frozen=True, omit_defaults=True):
    kind: HintKind
    dataset: str
    id: str
    """As the verbs know the memory. That of a rule is its number."""
    text: str
    """One line: the passage that matters, then the evidence."""
    flags: tuple[str, ...] = ()
    trigger: str = ""
    """The file or the command that brought it up, if one did."""
    why: str = ""
    outdated: bool = False
    """Its evidence has changed or gone."""
    rank: float = 0.0
    """Orders the hints of one tool call. Higher is better."""
    version: str = ""
    """Differs whenever the memory has changed in a way that its reader should hear of."""


def version_of(heading: str, text: str, flags: Sequence[str]) -> str:
    doubts = (flag for flag in flags if "evidence moved " not in flag)  # each edit moves lines
    return f"{crc32(' '.join((heading, text, *doubts)).encode()):08x}"
