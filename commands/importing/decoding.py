"""Reads a whole file as text, and text as JSON values that know their lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from ...ledger.errors import InvalidInput, quoted
from ..limits import NESTING_MAX
from .files import Source

FILE_BYTES_MAX = 256 << 20
WINDOWS = "Windows-1252"

_BLANK = re.compile(r"(?:[\s\ufeff]++|(?://|#).*+)*+")
"""What may stand between values: space, a joined file's BOM, a comment."""


def text_of(source: Source) -> tuple[str, str]:
    """The text, in which every line ends in a line feed, and the encoding that it was in."""
    data = bytearray()
    while chunk := source.read(1 << 20):
        data += chunk
        if len(data) > FILE_BYTES_MAX:
            raise InvalidInput(f"{source.name} has over {FILE_BYTES_MAX >> 20} MiB; split it")
    encoding = WINDOWS if source.encoding == "UTF-8" and _is_western(data) else source.encoding
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = _unified(data[: error.start].decode(encoding)).count("\n") + 1
        raise InvalidInput(
            f"line {line} of {source.name} is not valid {source.encoding}; the file is cut off or "
            "in another encoding, so save it as UTF-8"
        ) from None
    return _unified(text).lstrip("\ufeff").rstrip("\x1a"), encoding


def _unified(text: str) -> str:
    return re.sub(r"\r\r?\n|\r", "\n", text)


def _is_western(data: bytearray) -> bool:
    """Bytes beyond ASCII, none of them UTF-8, and no whole words of them as other scripts have."""
    if data.isascii() or not data.decode(errors="ignore").isascii():
        return False
    return not re.search(rb"[\x80-\xff]{4}", data)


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
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    line, counted, at = 1, 0, 0
    while (blank := _BLANK.match(text, at)) and (at := blank.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise _not_json(error, line, file) from None
        yield line, value


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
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
