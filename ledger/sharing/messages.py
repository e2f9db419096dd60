"""Commits travel as messages of a stream, in the stored format of docs/reference/protocols.md.

A commit's topic is the `seq` of its first event. Messages cannot be edited, so an erasure sends
the commit again without the text and deletes the first one. The latest of a topic counts.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct

from ..compression import packed, unpacked
from ..errors import Damaged, Offline
from ..record import Stored, envelope_of
from .stream import Message, Stream

T = TypeVar("T")

WINDOW_MESSAGES_MAX = 128
WINDOW_BYTES = 1 << 20

_PARTS = "part"
_WRAPPING_BYTES = 256


class Parcel(Struct, frozen=True, kw_only=True, omit_defaults=True):
    first: int
    last: int
    hash: bytes
    """Of event `last`."""
    body: bytes = b""
    """A Zstandard frame of the records."""
    parts: tuple[int, ...] = ()
    """In place of a body that is too long for the server: the messages that went ahead with it."""
    more: bool = False
    """The ledger is being uploaded and goes on, so nobody else may append yet."""


class _Part(Struct, frozen=True):
    first: int
    body: bytes


class SharedLog:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    def windows(self, start: int, end: int) -> Iterator[tuple[int, list[Parcel]]]:
        """The parcels among those messages, a few at a time, with the last number read."""
        size = 4
        while start <= end:
            numbers = range(start, min(start + size, end + 1))
            found = self.stream.read(numbers)
            yield numbers[-1], [self._decoded(m, Parcel) for m in found if m.topic != _PARTS]
            light = sum(len(message.data) for message in found) < WINDOW_BYTES
            start, size = numbers.stop, min(2 * size, WINDOW_MESSAGES_MAX) if light else 2

    def current(self, first: int) -> tuple[int, Parcel]:
        """The commit that starts at that `seq`, with its message's number."""
        if (message := self.stream.latest(str(first))) is None:
            raise self._damaged(f"lacks the commit at @{first}")
        return message.number, self._decoded(message, Parcel)

    def records(self, parcel: Parcel) -> list[Stored]:
        parts = [message for number in parcel.parts for message in self.stream.read([number])]
        if len(parts) < len(parcel.parts):  # an erasure has replaced it meanwhile
            if (newer := self.current(parcel.first)[1]) == parcel:
                raise self._damaged(f"lacks a part of the commit at @{parcel.first}")
            return self.records(newer)
        body = parcel.body or b"".join(self._decoded(message, _Part).body for message in parts)
        try:
            records = msgspec.msgpack.decode(unpacked(body), type=list[Stored])
            whole = (
                len(records) == parcel.last - parcel.first + 1 and records[-1].hash == parcel.hash
            )
        except (ValueError, IndexError, msgspec.DecodeError):
            records, whole = [], False
        if not whole:
            raise self._damaged(f"has a commit at @{parcel.first} that cannot be read")
        return records

    def publish(self, records: Sequence[Stored], after: int, *, more: bool = False) -> int | None:
        """The stream's new end; `None` if it did not end at `after`, or something came between."""
        envelope, body = envelope_of(records[0]), packed(msgspec.msgpack.encode(records))
        size, parts = self.stream.payload_bytes_max() - _WRAPPING_BYTES, list[int]()
        if size < _WRAPPING_BYTES:
            raise Offline(f"the max_payload of {self.stream.address.url} is too small; raise it")
        for start in range(0, len(body) * (len(body) > size), size):
            part = msgspec.msgpack.encode(_Part(envelope.seq, body[start : start + size]))
            if (number := self.stream.publish(_PARTS, part, envelope.commit, after)) is None:
                for sent in parts:
                    self.stream.delete(sent)
                return None
            parts.append(after := number)
        parcel = Parcel(
            first=envelope.seq,
            last=envelope.last,
            hash=records[-1].hash,
            body=b"" if parts else body,
            parts=tuple(parts),
            more=more,
        )
        data = msgspec.msgpack.encode(parcel)
        return self.stream.publish(str(envelope.seq), data, envelope.commit, after)

    def drop_replaced(self, first: int, current: int) -> None:
        while (old := self.stream.following(str(first), 0)) and old.number < current:
            self.stream.delete(old.number)

    def drop_stray_parts(self, before: int) -> None:
        """Those of replaced commits, and of writers that died. `before` is a commit's number. A run
        of parts is unbroken up to its commit, so none before that is still being sent."""
        number = 0
        while (message := self.stream.following(_PARTS, number)) and message.number < before:
            number, first = message.number, self._decoded(message, _Part).first
            owner = self.stream.latest(str(first))
            if owner is None or number not in self._decoded(owner, Parcel).parts:
                self.stream.delete(number)

    def _decoded(self, message: Message, kind: type[T]) -> T:
        try:
            return msgspec.msgpack.decode(message.data, type=kind)
        except (ValueError, msgspec.DecodeError):
            cause = f"has a message that is not Mnemolog's; delete its number {message.number}"
            raise self._damaged(cause) from None

    def _damaged(self, cause: str) -> Damaged:
        return Damaged(f"the stream {self.stream.name} at {self.stream.address.url} {cause}")
