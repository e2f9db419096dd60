"""This module serves readers whose agent rewrites a conversation whole, as a file or as rows.

Such a log is parsed again whenever it has changed. The cursor only spares a sync the messages
that it has had already.
"""

import codecs
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ....ledger.events import Micros
from .content import fields
from .jsonl import BATCH_CHARACTERS_MAX, BATCH_ENTRIES_MAX, decoded, refuse_wide_text
from .message_builder import MessageBuilder, check_of
from .protocol import READERS_VERSION, Batch, Conversation, Message, UnreadableLog

BYTES_MAX = 200 * 2**20
ABANDONED_SECONDS = 3600
"""Text that has not grown for this long was cut off, and is taken as it stands."""

_ANY = msgspec.json.Decoder[Any]()


class _Cursor(Struct, array_like=True):
    messages: int = 0
    checksum: int = 0
    """Of those messages' keys."""
    last_bad_line: int = 0


class Document:
    """A document collects a conversation's messages, and the lines that were not understood."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.bad_lines: set[int] = set()
        self.is_unfinished = False

    def builder(self, line: int, at: Micros | None, key: str = "") -> MessageBuilder:
        return MessageBuilder(key, line, at, self.messages)

    def records_in(self, path: str) -> Iterator[tuple[int, dict[str, Any]]]:
        """The objects of a JSON Lines file, each with its line's number."""
        data = file_bytes(path)
        refuse_wide_text(data)
        lines = data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
        for number, line in enumerate(lines, 1):
            if record := fields(parsed(line)):
                yield number, record
            elif line.strip() and line.endswith((b"\n", b"\r")):  # or else it is half written
                self.bad_lines.add(number)

    def key_by_content(self, scope: str) -> None:
        self.messages[:] = map(_with_key, self.messages, content_keys(scope, self.messages))

    def key_by_turn(self, scope: str, *, is_abridged: bool) -> None:
        """For a conversation that has a full and an abridged log, which word things differently.

        They agree on the prompts, so a message is matched by its place after its prompt.
        """
        for index, place in enumerate(_places_in_turns(scope, self.messages)):
            message = self.messages[index]
            key = place if is_abridged else f"{place}/{check_of(message.text)}"
            self.messages[index] = replace(message, key=key, repeats=None if is_abridged else place)

    def date(self, begun: Micros | None, saved: Micros | None) -> None:
        """Where the log gives a message no time, it gets that of the save in which it is found."""
        self.messages[:] = (
            each if each.at else replace(each, at=(each.line == 1 and begun) or saved)
            for each in self.messages
        )

    def batches(
        self, conversation: Conversation, cursor: bytes | None, *, forked: bool = False
    ) -> Iterator[Batch]:
        """Starts again unless the messages still begin with those that `cursor` has passed."""
        place = self._place(cursor)
        bad_lines = sorted(line for line in self.bad_lines if line > place.last_bad_line)
        place.last_bad_line = max(self.bad_lines, default=0)
        for messages in _runs(self.messages[place.messages :]):
            place.messages += len(messages)
            place.checksum = _checksum(messages, place.checksum)
            cursor = msgspec.msgpack.encode(place)
            yield Batch(
                conversation, messages, cursor, bad_lines, forked, is_unfinished=self.is_unfinished
            )
            bad_lines = []

    def _place(self, cursor: bytes | None) -> _Cursor:
        try:
            place = msgspec.msgpack.decode(cursor or b"", type=_Cursor)
        except msgspec.DecodeError:
            place = _Cursor()
        holds = place.checksum == _checksum(self.messages[: place.messages], READERS_VERSION)
        return place if holds else _Cursor(checksum=READERS_VERSION)


def content_keys(scope: str, messages: list[Message]) -> list[str]:
    """For a log with no ids: what a message says, and its time or else its prompt."""
    keys, seen, prompt = list[str](), Counter[str](), ""
    for message in messages:
        check = check_of(message.text)
        prompt = check if _is_prompt(message) else prompt
        key = f"{scope}/{message.at or prompt}/{message.role}.{message.kind}/{check}"
        seen[key] += 1
        keys.append(f"{key}/{seen[key]}")
    return keys


def repeating(scope: str, messages: list[Message]) -> list[Message]:
    """Marks messages that an older log, which was keyed by content, may have given already."""
    keyed = zip(messages, content_keys(scope, messages), strict=True)
    return [replace(message, repeats=key) for message, key in keyed]


def _places_in_turns(scope: str, messages: list[Message]) -> list[str]:
    places, seen, turn = list[str](), Counter[str](), ""
    for message in messages:
        if _is_prompt(message):
            seen[prompt := check_of(" ".join(message.text.split()))] += 1
            turn = f"{prompt}.{seen[prompt]}"
        place = f"{scope}/{turn}/{'context' if message.injected else message.role}.{message.kind}"
        seen[place] += 1
        places.append(f"{place}/{seen[place]}")
    return places


def _is_prompt(message: Message) -> bool:
    return (message.role, message.kind, message.injected) == ("user", "text", False)


def _with_key(message: Message, key: str) -> Message:
    return replace(message, key=key)


def _checksum(messages: list[Message], start: int) -> int:
    return zlib.crc32("".join(each.key for each in messages).encode(errors="replace"), start)


def _runs(messages: list[Message]) -> Iterator[list[Message]]:
    """One at least, since the title may be all that is new."""
    start = characters = 0
    for end, message in enumerate(messages[:-1], 1):
        characters += len(message.text)
        if characters >= BATCH_CHARACTERS_MAX or end - start >= BATCH_ENTRIES_MAX:
            yield messages[start:end]
            start, characters = end, 0
    yield messages[start:]


def is_abandoned(changed: Micros | None) -> bool:
    return time.time() - (changed or 0) / 1e6 > ABANDONED_SECONDS


def file_bytes(path: str | Path) -> bytes:
    refuse_size(Path(path).stat().st_size)
    return Path(path).read_bytes()


def refuse_size(size: int) -> None:
    if size > BYTES_MAX:
        raise UnreadableLog(f"it has over {BYTES_MAX >> 20} MB, and would have to be read whole")


def loaded(path: str | Path) -> Any:
    """The value in a JSON file, or `None` if the file is empty."""
    data = file_bytes(path)
    refuse_wide_text(data)
    try:
        return decoded(_ANY, data) if data.strip() else None
    except msgspec.DecodeError as error:
        raise UnreadableLog(f"it is not JSON, or is only half written: {error}") from error


def parsed(data: Any) -> Any:
    """The value in JSON text, or `None` if it is not that."""
    if not isinstance(data, str | bytes):
        return None
    try:
        return decoded(_ANY, data.encode(errors="replace") if isinstance(data, str) else data)
    except msgspec.DecodeError:
        return None


def unpacked(value: Any) -> Any:
    """Some agents give a tool's arguments or its result as JSON within a string."""
    is_json = isinstance(value, str) and value.startswith(("{", "["))
    return value if not is_json or (inner := parsed(value)) is None else inner
