"""A pointer is a place in a file that evidence names, in any of the forms that people type."""

import re
from itertools import islice
from typing import NamedTuple

SCHEME = "repo://"
PATH_CHARS_MAX = 500
PLACES_MAX = 20
"""In one piece of evidence."""
WORDS_TRIED_MAX = 200

_NUMBER = "[1-9][0-9]{0,8}"
_LINES = (
    rf"(?:[#:]L?|,? \(?(?:lines? |L)|\()({_NUMBER})(?:[:C]{_NUMBER})?"
    rf"(?: ?(?:[-\u2013]|\.\.) ?L?({_NUMBER})(?:C{_NUMBER})?)?\)?"
)
_SYMBOL = r"(?:::?|#)(?!L\d)[^\W\d][\w.:-]*(?:\(\))?"
_QUOTES = "\"'`<>“”"


class Pointer(NamedTuple):
    """A pointer with no first line points at the whole file."""

    path: str
    first: int = 0
    last: int = 0

    def __str__(self) -> str:
        path = re.sub("[#%\n]", lambda match: f"%{ord(match[0]):02X}", self.path)
        lines = f"#L{self.first}" * bool(self.first) + f"-L{self.last}" * (self.last != self.first)
        return SCHEME + path + lines


def pointer_in(text: str) -> Pointer:
    """Takes the whole text for a path, and for the lines or the symbol that follow it."""
    text = re.sub(f"^(?:{SCHEME}|file://)", "", text.strip().strip(_QUOTES))
    match = re.fullmatch(rf"(.*?)(?:{_LINES}|{_SYMBOL})?", text, re.DOTALL | re.IGNORECASE)
    assert match
    return Pointer(match[1], int(match[2] or 0), int(match[3] or match[2] or 0))


def readings(evidence: str) -> list[list[Pointer]]:
    """The evidence as one pointer, as a list of them, and as prose that cites some lines."""
    whole = [pointer_in(evidence)] if len(evidence) <= 2 * PATH_CHARS_MAX else []
    parts = re.split(r"[,;\n]| and ", evidence, maxsplit=PLACES_MAX)[:PLACES_MAX]
    listed = [pointer_in(part) for part in parts if len(part) <= PATH_CHARS_MAX]
    words = re.findall(rf"[^\s,;()\[\]{_QUOTES}]+(?:,? lines? [0-9-]+)?", evidence)
    numbered = (word for word in words if len(word) <= PATH_CHARS_MAX and re.search(r"\d", word))
    cited = (pointer_in(word.rstrip(".:")) for word in islice(numbered, WORDS_TRIED_MAX))
    return [whole, listed, [each for each in cited if each.first][:PLACES_MAX]]
