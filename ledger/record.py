"""A record is one stored event: its envelope, its salted texts and its link in the hash chain."""

import os
from collections.abc import Iterable
from hashlib import sha256
from itertools import count
from typing import Literal

import msgspec
from msgspec import Struct

from .codec import Skeleton, join, split
from .events import ERASED, Event, Micros

GENESIS = bytes(32)
"""The hash that event 1 links to."""

SALT_BYTES = 16
DIGEST_BYTES = 32

Channel = Literal["cli", "mcp", "python"]
AuthorKind = Literal["person", "agent", "unknown"]


class Author(Struct, frozen=True, omit_defaults=True):
    """An author is whoever made a commit, with the conversation and checkout that they were in."""

    by: AuthorKind = "unknown"
    host: str | None = None
    conversation: str | None = None
    branch: str | None = None
    git_head: str | None = None

    def without_texts(self) -> "Author":
        return Author(self.by, self.host, git_head=self.git_head)


class StoredAuthor(Struct, frozen=True, array_like=True):
    """A stored author holds its two texts as indexes, so that they can be erased."""

    by: AuthorKind
    host: str | None
    conversation: int | None
    branch: int | None
    git_head: str | None


class Origin(Struct, frozen=True):
    """An origin says who wrote a commit, through what, and where. No caller can set it."""

    actor: str
    channel: str
    machine: str
    author: Author = Author()


class Entry(Struct, frozen=True):
    """An entry is an event with its place and times, which is all that a projector may use."""

    seq: int
    recorded_at: Micros
    occurred_at: Micros
    event: Event


class Envelope(Struct, frozen=True, omit_defaults=True):
    """The envelope is a record's permanent part. Its stored JSON bytes are what is hashed."""

    seq: int
    commit: str
    last: int
    """The `seq` that ends this commit."""
    type: str
    recorded_at: Micros
    occurred_at: Micros
    actor: str
    channel: str
    machine: str
    body: Skeleton
    author: StoredAuthor | None = None
    """Only the record that ends a commit has it."""

    def author_slots(self) -> dict[int, str]:
        """Names each of the record's texts that is the author's and not the event's."""
        if not self.author:
            return {}
        slots = {"conversation": self.author.conversation, "branch": self.author.branch}
        return {slot: name for name, slot in slots.items() if slot is not None}


class Record(Entry, frozen=True):
    """A record is an entry that has been read back from the log."""

    envelope: Envelope
    hash: bytes
    text_chars: int


TextField = tuple[bytes, str] | bytes
"""A salt and a text or, once erased, the digest of the two."""


class Stored(Struct, frozen=True, array_like=True):
    """A stored record is in the form in which it lies in the log."""

    envelope: bytes
    texts: list[TextField]
    hash: bytes


_ENVELOPES = msgspec.json.Decoder(Envelope)


def digest(field: TextField) -> bytes:
    if isinstance(field, bytes):
        return field
    salt, text = field
    return sha256(salt + text.encode()).digest()


def well_formed(field: TextField) -> bool:
    """The hash alone would not show the start of a text being moved into its salt."""
    if isinstance(field, bytes):  # not msgspec's length constraints: on this union they crash it
        return len(field) == DIGEST_BYTES
    return len(field[0]) == SALT_BYTES


def link(previous: bytes, envelope: bytes, texts: Iterable[TextField]) -> bytes:
    """The chain hash. It sees texts only as digests, so erasing one leaves it unchanged."""
    return sha256(previous + sha256(envelope).digest() + b"".join(map(digest, texts))).digest()


def seal(entry: Entry, previous: bytes, *, commit: str, last: int, origin: Origin) -> Stored:
    tag, skeleton, texts = split(entry.event)
    author = _stored_author(origin.author, texts) if entry.seq == last else None
    envelope = msgspec.json.encode(
        Envelope(
            seq=entry.seq,
            commit=commit,
            last=last,
            type=tag,
            recorded_at=entry.recorded_at,
            occurred_at=entry.occurred_at,
            actor=origin.actor,
            channel=origin.channel,
            machine=origin.machine,
            body=skeleton,
            author=author,
        )
    )
    # Without a salt, a short secret could be guessed from the digest that outlives it.
    salts = os.urandom(SALT_BYTES * len(texts))
    salted: list[TextField] = [
        (salts[at : at + SALT_BYTES], text) for at, text in zip(count(0, SALT_BYTES), texts)
    ]
    return Stored(envelope, salted, link(previous, envelope, salted))


def _stored_author(author: Author, texts: list[str]) -> StoredAuthor | None:
    def slot(text: str | None) -> int | None:
        if text is None:
            return None
        texts.append(text)
        return len(texts) - 1

    if author == Author():
        return None
    conversation, branch = slot(author.conversation), slot(author.branch)
    return StoredAuthor(author.by, author.host, conversation, branch, author.git_head)


def author_of(stored: Stored) -> Author:
    """Reads the record that ends a commit. A text that has been erased is unknown."""
    envelope = envelope_of(stored)
    if not (author := envelope.author):  # of format 1, where only the channel may tell
        return Author("agent" if envelope.channel == "mcp" else "unknown")

    def text(slot: int | None) -> str | None:
        field = None if slot is None else stored.texts[slot]
        return field[1] if isinstance(field, tuple) else None

    conversation, branch = text(author.conversation), text(author.branch)
    return Author(author.by, author.host, conversation, branch, author.git_head)


def envelope_of(stored: Stored) -> Envelope:
    return _ENVELOPES.decode(stored.envelope)


def unseal(stored: Stored) -> Record:
    envelope = envelope_of(stored)
    texts = [ERASED if isinstance(field, bytes) else field[1] for field in stored.texts]
    event = join(envelope.type, envelope.body, texts)
    return Record(
        envelope.seq,
        envelope.recorded_at,
        envelope.occurred_at,
        event,
        envelope,
        stored.hash,
        sum(map(len, texts)),
    )


def random_id() -> str:
    return os.urandom(8).hex()
