"""This module reads a whole file as text, and text as JSON values that know their lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import count

from ...ledger.errors import InvalidInput, quoted
from ..runtime.decoding import decode
from ..runtime.limits import NESTING_MAX
from .plan import STEPS_MAX
from .source import Source

FILE_BYTES_MAX = 256 << 20

_BLANK = re.compile(r"(?:[\s\ufeff]++|(?://|#).*+)*+")
"""What may stand between values: space, a joined file's BOM, a comment."""


def text_of(source: Source) -> tuple[str, list[str]]:
    """The text, in which every line ends in a line feed, and any warning about its encoding."""
    text, warnings = decode(source.whole(FILE_BYTES_MAX), source.name, legacy=True)
    for ending in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(ending, "\n")
    return text.lstrip("\ufeff").rstrip("\x1a"), warnings


def unfenced(text: str) -> str:
    """Without the code fence in which a chat shows a file. Each line keeps its number."""
    opening, inside = re.match(r"(\s*)```\w*", text), text.rstrip()
    if opening and inside.endswith("\n```"):
        return opening[1] + inside[opening.end() : -3]
    return text


def is_json(text: str) -> bool:
    """A table may start with a quote or a bracket too."""
    return bool(re.match(_BLANK.pattern + r'(?:\{|\[\s*[{\]]|"\{(?:\\[nrt]|\s)*\\")', text))


def json_values(text: str, file: str) -> Iterator[tuple[int, object]]:
    """One document, or one to a line, or several that are indented."""
    decoder = json.JSONDecoder(object_pairs_hook=partial(_object, count(), file))
    line, counted, at = 1, 0, 0
    values = count()
    while (blank := _BLANK.match(text, at)) and (at := blank.end()) < len(text):
        _count_one(values, file)
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except InvalidInput:
            raise
        except (ValueError, RecursionError) as error:
            raise _not_json(error, line, file) from None
        yield line, value


def _count_one(counter: Iterator[int], file: str) -> None:
    if next(counter) >= STEPS_MAX:
        raise InvalidInput(f"{file} has over {STEPS_MAX:,} items; split it")


def _object(objects: Iterator[int], file: str, pairs: list[tuple[str, object]]) -> object:
    _count_one(objects, file)
    found = dict(pairs)
    if len(found) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {quoted(key)} twice")
    return found


def _not_json(error: Exception, line: int, file: str) -> InvalidInput:
    cause = f"nested over {NESTING_MAX} deep" if isinstance(error, RecursionError) else str(error)
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    return InvalidInput(
        f"line {line} of {file} starts what is not valid JSON ({cause}); mend it, or copy the file "
        "again if it is cut off. Nothing was imported"
    )
