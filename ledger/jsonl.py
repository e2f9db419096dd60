"""An exported ledger is a header line, then one line a record. See docs/reference/format.md."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Raw, Struct, structs

from .codec import split
from .log import COMMIT_BYTES_MAX, Head
from .record import Stored, TextField, envelope_of, link, unseal

LINE_CHARS_MAX = 2 * COMMIT_BYTES_MAX

# JSON itself escapes only the first 32 controls. These too can move a cursor or end a line.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class Header(Struct, frozen=True):
    """The header states the end, or a file that was cut off between commits would look whole."""

    mnemolog_format: int
    events: int = 0
    head: str = ""


class _Text(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    salt: str | None = None
    text: str | None = None
    digest: str | None = None


class _Line(Struct, frozen=True, forbid_unknown_fields=True):
    envelope: Raw
    texts: list[_Text]
    hash: str


_LINES = msgspec.json.Decoder(_Line)


def header_line(format: int, head: Head) -> bytes:
    return msgspec.json.encode(Header(format, head.seq, head.hash.hex())) + b"\n"


def record_line(stored: Stored) -> bytes:
    texts = [
        _Text(digest=field.hex()) if isinstance(field, bytes) else _Text(field[0].hex(), field[1])
        for field in stored.texts
    ]
    line = msgspec.json.encode(_Line(Raw(stored.envelope), texts, stored.hash.hex()))
    if not line.isascii() or b"\x7f" in line:
        line = _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line.decode()).encode()
    return line + b"\n"


def record_in(line: str, previous: bytes) -> Stored:
    """Raises one of `MALFORMED`. Whether the record is sound is for a `Chain` to say."""
    parsed = _LINES.decode(line)
    given = Stored(bytes(parsed.envelope), [*map(_field, parsed.texts)], bytes.fromhex(parsed.hash))
    for envelope in _spellings(given):
        if link(previous, envelope, given.texts) == given.hash:
            return Stored(envelope, given.texts, given.hash)
    return given


def _field(item: _Text) -> TextField:
    match item:
        case _Text(salt=str(salt), text=str(text), digest=None):
            return bytes.fromhex(salt), text
        case _Text(salt=None, text=None, digest=str(digest)):
            return bytes.fromhex(digest)
        case _:
            raise ValueError("a text has either a salt and a text, or a digest")


def _spellings(given: Stored) -> Iterator[bytes]:
    """The hash is of bytes, which a JSON tool changes: spaces, escapes, key order, 1 for 1.0."""
    yield given.envelope
    value = msgspec.json.decode(given.envelope)
    yield msgspec.json.encode(value)
    _, body, _ = split(unseal(given).event)
    ours = msgspec.json.encode(structs.replace(envelope_of(given), body=body))
    if msgspec.json.decode(ours) == value:
        yield ours
