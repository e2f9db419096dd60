"""This module turns the bytes of a user's file or pipe into text, with one library call each."""

import json
import re

from ...ledger.errors import InvalidInput

_FILE_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be", "cp1252", "cp1251", "cp932", "gb18030", "cp949"),
)
_NUL_AFTER_EACH_LETTER = re.compile(r"\0(?:[^\0]\0{1,3}){3}")


def encoding_of(data: bytes, *, legacy: bool = False) -> str:
    """A UTF form or, with `legacy`, also a Windows code page, which a short pipe cannot show."""
    if not legacy:
        return json.detect_encoding(data)
    import chardet

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=_FILE_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"  # it takes text with colour codes for binary data


def decode(data: bytes, name: str, *, legacy: bool = False) -> tuple[str, list[str]]:
    """The text, and a warning if its encoding is a guess."""
    encoding = encoding_of(data, legacy=legacy)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise undecodable(name, line, encoding) from None
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise InvalidInput(f"line {line} of {name} holds a NUL, as no text does; save it as UTF-8")
    guessed = not encoding.startswith(("utf", "ascii"))
    return text, [f"{name} is not UTF-8, so it was read as {encoding}"] * guessed


def undecodable(name: str, line: int, encoding: str) -> InvalidInput:
    return InvalidInput(
        f"line {line} of {name} is not valid {encoding.upper().removesuffix('-SIG')}; it is cut "
        "off or in another encoding, so convert it to UTF-8"
    )


def unicode_fault(text: str) -> str | None:
    """Why text that a caller has decoded cannot be stored."""
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        return "is not valid Unicode"
    if _NUL_AFTER_EACH_LETTER.search(text):
        return "has a NUL after each letter, like UTF-16 that was read as UTF-8"
    return None
