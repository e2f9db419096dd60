"""This module reads a JSON Lines log in bounded batches, from wherever the last pass stopped."""

import codecs
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from .protocol import READERS_VERSION, Batch, Conversation, Message, UnreadableLog

LINE_BYTES_MAX = 32 * 2**20
BATCH_CHARACTERS_MAX = 2**20
BATCH_ENTRIES_MAX = 4000
"""Messages and bad lines together."""
WAITING_BATCHES_MAX = 8
"""How many times its size a batch may grow while its parser waits for a later line."""
WITNESS_BYTES = 1024

_SURROGATE = re.compile("[\ud800-\udfff]")

T = TypeVar("T")


class Parser(Struct):
    """A parser turns lines into messages. It recalls only its fields, which the cursor saves."""

    name: str
    """From the log's path, to stand in for an id that the records lack."""
    session_id: str = ""
    cwd: str | None = None
    title: str | None = None
    parent: str | None = None
    forked: bool = False
    has_summaries: bool = False
    path: str = ""
    """The log's. It is not saved."""
    faults: list[int] = field(default_factory=list[int])
    """Lines that were understood only in part, since the last batch."""

    def take(self, line: bytes, number: int) -> list[Message]:
        """Raises `msgspec.DecodeError` for a bad line."""
        raise NotImplementedError

    def conversation(self) -> Conversation:
        known = self.session_id or self.name
        return Conversation(known, known, self.cwd, self.title, self.parent)

    def revised(self, messages: list[Message]) -> list[Message]:
        """A batch's messages, in the light of its later lines."""
        return messages

    def is_waiting(self) -> bool:
        """Whether lines that are about to come may change what `revised` gives."""
        return False

    def succeed(self, earlier: "Parser") -> None:
        """Called with the last pass's parser, before a rewritten log is read again."""


class _Place(Struct, array_like=True):
    offset: int = 0
    lines: int = 0
    """How many newlines lie before the offset."""
    head: int = 0
    tail: int = 0
    """Checksums of the first bytes and of those before the offset: a rewrite changes them."""
    version: int = 1


def decoded(decoder: msgspec.json.Decoder[T], data: bytes) -> T:
    """Invalid UTF-8 and half a surrogate pair, as left by cutting output short, become U+FFFD."""
    try:
        return decoder.decode(data)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        pass
    try:
        text = data.decode(errors="replace").lstrip("\ufeff\0")
        value = json.loads(text, strict=False, parse_constant=lambda _: None)
        return decoder.decode(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    except (ValueError, RecursionError) as error:
        raise msgspec.DecodeError(str(error)) from error


def unknown(what: str) -> msgspec.ValidationError:
    """To raise for a record of a layout that the reader does not know: it counts as a bad line."""
    return msgspec.ValidationError(f"unknown {what}")


def refuse_wide_text(head: bytes) -> None:
    marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    if marked or (b"\0" in head[:4] and b"{" in head[:4]):
        raise UnreadableLog("it is UTF-16 or UTF-32 text; save it as UTF-8")


def read_lines(path: str, cursor: bytes | None, fresh: Parser) -> Iterator[Batch]:
    """Goes on from `cursor` if the log still matches it, and otherwise starts with `fresh`."""
    fresh.path = path
    if saved := _saved(cursor, fresh):
        place, parser = saved
        parser.path = path
        with _open(path) as stream:
            head, tail = _witnesses(stream, place.offset)
            checksums = (zlib.crc32(head), zlib.crc32(tail))
            if checksums == (place.head, place.tail) and place.version == READERS_VERSION:
                yield from _batches(stream, place, parser, head, tail)
                return
        fresh.succeed(parser)
    with _open(path) as stream:
        yield from _batches(stream, _Place(version=READERS_VERSION), fresh, b"", b"")


def _open(path: str) -> BinaryIO:
    file = Path(path).open("rb", buffering=2**16)  # noqa: SIM115
    if not path.endswith(".zst"):
        return file
    from .zstd import ZstdStream

    return io.BufferedReader(ZstdStream(file))


def _saved(cursor: bytes | None, fresh: Parser) -> tuple[_Place, Parser] | None:
    if not cursor:
        return None
    try:
        place, state = msgspec.msgpack.decode(cursor, type=tuple[_Place, msgspec.Raw])
        return place, msgspec.msgpack.decode(state, type=type(fresh))
    except msgspec.DecodeError:
        return None


def _witnesses(stream: BinaryIO, offset: int) -> tuple[bytes, bytes]:
    """Leaves the stream at `offset`, or at its end if that comes first."""
    head = tail = stream.read(min(offset, WITNESS_BYTES))
    left = offset - len(head)
    if stream.seekable() and left > WITNESS_BYTES:
        stream.seek(offset - WITNESS_BYTES)
        tail, left = b"", WITNESS_BYTES
    while left and (chunk := stream.read(min(left, 2**20))):
        tail, left = (tail + chunk)[-WITNESS_BYTES:], left - len(chunk)
    return head, b"" if left else tail


def _batches(
    stream: BinaryIO, place: _Place, parser: Parser, head: bytes, tail: bytes
) -> Iterator[Batch]:
    messages: list[Message] = []
    bad: list[int] = []
    characters, reported = 0, place.offset

    def batch() -> Batch:
        place.head, place.tail = zlib.crc32(head), zlib.crc32(tail[-WITNESS_BYTES:])
        revised = parser.revised(messages)
        conversation = parser.conversation() if revised or parser.session_id else None
        bad_lines, parser.faults = sorted({*bad, *parser.faults}), []
        # A title may quote a prompt, secrets and all.
        untitled = replace(parser, title=None, path="", has_summaries=False)
        cursor = msgspec.msgpack.encode((place, untitled))
        return Batch(conversation, revised, cursor, bad_lines, parser.forked, parser.has_summaries)

    overlong = False
    while line := stream.readline(LINE_BYTES_MAX):
        ended = line.endswith(b"\n")
        if not place.offset:
            refuse_wide_text(line)
        if overlong or (not ended and len(line) == LINE_BYTES_MAX):
            if not overlong:
                bad.append(place.lines + 1)
            overlong = not ended
        elif not line.isspace():
            try:
                for message in parser.take(line, place.lines + 1):
                    messages.append(message)
                    characters += len(message.text)
            except msgspec.DecodeError as error:
                if not ended and not isinstance(error, msgspec.ValidationError):
                    if b"}\r{" in line:
                        raise UnreadableLog("its lines end in CR alone; use LF") from error
                    break  # Half written: the next pass will find it whole.
                if line.strip() != codecs.BOM_UTF8:
                    bad.append(place.lines + 1)
        if place.offset < WITNESS_BYTES:
            head += line[: WITNESS_BYTES - place.offset]
        tail = line if len(line) >= WITNESS_BYTES else tail[-WITNESS_BYTES:] + line
        place.offset += len(line)
        place.lines += ended
        if not ended and not overlong:
            break  # What is appended from now on belongs to the next pass.
        room = WAITING_BATCHES_MAX if parser.is_waiting() else 1
        entries = len(messages) + len(bad) + len(parser.faults)
        if characters >= room * BATCH_CHARACTERS_MAX or entries >= room * BATCH_ENTRIES_MAX:
            yield batch()
            messages, bad, characters, reported = [], [], 0, place.offset
    if place.offset > reported:
        yield batch()
