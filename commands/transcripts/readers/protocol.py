"""This module declares what every reader gives, whatever its agent's own format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from ....ledger.events import Agent, MessageKind, Micros, Role
from ....projections.message_runs import Use

READERS_VERSION = 2
"""Raised when readers learn to take more from a log. Every log is then read again, once."""

NO_FOLDER = ""


class Source(Struct, frozen=True):
    """A source is one conversation's log: a file, or a session in a database."""

    agent: Agent
    path: str
    """A file's path; for a database, its path, `#` and the session's id."""
    stamp: str
    """Changes whenever the log does. A log whose stamp is as it was is not opened."""
    size: int
    """In bytes, roughly, for progress."""
    modified: Micros
    begun: Micros | None = None
    """When a session in a database was made, which tells a fork from its original."""


class Conversation(Struct, frozen=True):
    key: str
    """The same after a move or a rewrite, and no other conversation's of this agent."""
    session_id: str
    """The agent's own. A subagent may have its parent's."""
    cwd: str | None = None
    """`None` if the log does not tell, and `NO_FOLDER` if it tells that there was none."""
    title: str | None = None
    parent: str | None = None
    """For a subagent, the session that started it."""
    folder_alias: str | None = None
    """With no `cwd`, what the agent has made of that path: a hash, or a name with dashes."""
    other_folders: tuple[str, ...] = ()
    """Those that an editor had open beside `cwd`."""
    address: str | None = None
    """Where one log has several conversations, its path, `#` and the id of this one."""
    is_abridged: bool = False
    """Its agent may keep a fuller log of it, which is then the one to follow."""


class Message(Struct, frozen=True, gc=False):
    key: str
    """The same wherever the agent copies or repeats the message, and no other message's."""
    line: int
    """In the log, from 1. Several messages may share a line."""
    at: Micros | None
    role: Role
    kind: MessageKind
    text: str
    """Valid Unicode, never blank, and without base64."""
    injected: bool = False
    """Put there by the host or a hook, not by a person or the model. Kept out of search."""
    files: tuple[str, ...] = ()
    """Those that a tool call reads or edits; absolute where the working folder is known."""
    use: Use | None = None
    """For a tool call or its result. With arguments, the text's first line is the tool's name."""
    recovered: bool = False
    """Of a kind that the first readers passed over, so that no erasure can have met it."""
    repeats: str | None = None
    """The key under which an earlier batch may have given the same message."""


class Batch(Struct, frozen=True):
    """A batch is the next part of a log. It may have no messages, and still move the cursor."""

    conversation: Conversation | None
    """As known so far; `None` only while there are no messages either."""
    messages: list[Message]
    cursor: bytes
    """From which `read` goes on after this batch. It holds no message's text."""
    bad_lines: list[int] = []
    forked: bool = False
    """The log starts with a copy of another's messages."""
    has_summaries: bool = False
    """The log has titles that may be those of other logs."""
    is_unfinished: bool = False
    """Text that may still grow was held back, so the log is read again, changed or not."""
    is_foreign: bool = False
    """The log may be someone else's, and counts as excluded."""


class Summary(Struct, frozen=True):
    """A summary is a title for whichever conversation has a certain record."""

    title: str
    keys: tuple[str, ...]
    """Those that the record's messages may have."""
    is_own: bool
    """The record is in the same log as the title."""


class UnreadableLog(Exception):
    """A whole log or store cannot be read. The message gives the cause in one line."""


class FoundLogs(Struct):
    stores: list[str] = []
    """The agent's folders or databases that exist."""
    sources: list[Source] = []
    problems: dict[str, str] = {}
    """The cause, by path, for what is unreadable or of an unknown layout."""

    def add(self, other: "FoundLogs") -> None:
        self.stores += other.stores
        self.sources += other.sources
        self.problems |= other.problems


class Reader(Protocol):
    """A reader is a module that has its agent's name.

    One that reads a database also has `has_session(path, id)`, which tells whether a session is
    still there.
    """

    TITLE: str
    """The agent's name as its makers spell it."""

    def discover(self, places: list[Path]) -> FoundLogs:
        """Lists the logs in those of its places that exist, and reads no conversation.

        It runs before every search, so it is quick.
        """
        ...

    def read(self, source: Source, cursor: bytes | None) -> Iterator[Batch]:
        """Yields what follows `cursor`, in bounded batches. Raises `UnreadableLog` or `OSError`.

        If the log has been rewritten, it starts again: keys make that harmless.
        """
        ...
