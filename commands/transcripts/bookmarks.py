"""Bookmarks say how far each log has been read. Without them, logs are harmlessly read again."""

from contextlib import suppress

import msgspec
from msgspec import Struct, structs

from ...ledger.codec import tag_of
from ...ledger.events import CommitUndone, Micros
from ...ledger.files import write_atomically
from ...projections.runner import Checkpoint
from ...projections.store import Store
from .readers.protocol import READERS_VERSION

_FILE = "bookmarks"


class Bookmark(Struct, frozen=True, array_like=True):
    stamp: str = ""
    """The log's, if it has been read to its end."""
    cursor: bytes | None = None
    messages: int = 0
    bad_lines: int = 0
    first_bad_line: int = 0
    excluded: bool = False
    forked: bool = False
    recognised: bool = False
    """Whether its reader has found a conversation in it."""
    titles_due: bool = False
    """It has summaries, which are given out once the logs that they are about have been read."""
    folder_alias: str | None = None
    """Of an excluded log whose folder is not known. A sync from that folder looks at it again."""


class Bookmarks(Struct):
    excluded: list[str]
    ledger: Checkpoint = Checkpoint()
    synced_at: Micros | None = None
    logs: dict[str, Bookmark] = {}
    first_commits: dict[str, str] = {}
    """By a repository's identity and path. Finding one means walking its whole history."""
    readers: int = 1


def load(store: Store, excluded: list[str]) -> Bookmarks:
    """Fresh ones if the ledger is not the one that they were made for, or after an undo, which
    may bring back a transcript whose new messages were passed over."""
    with suppress(OSError, ValueError, msgspec.DecodeError):
        marks = msgspec.msgpack.decode((store.folder / _FILE).read_bytes(), type=Bookmarks)
        with store.read_log() as log:
            same = marks.ledger == Checkpoint.at(log.head(min(marks.ledger.seq, log.length)))
            since = range(marks.ledger.seq + 1, log.length + 1)
            same = same and all(log.envelope(seq).type != tag_of(CommitUndone) for seq in since)
        if same and marks.excluded != excluded:
            marks.logs = {path: mark for path, mark in marks.logs.items() if not mark.excluded}
            marks.excluded = excluded
        if same and marks.readers != READERS_VERSION:
            marks.logs = {path: _to_reread(mark) for path, mark in marks.logs.items()}
            marks.readers = READERS_VERSION
        if same:
            return marks
    return Bookmarks(excluded, readers=READERS_VERSION)


def _to_reread(mark: Bookmark) -> Bookmark:
    """The cursor stays: its reader knows it for an old one, and may still learn from it."""
    return structs.replace(mark, stamp="", messages=0, bad_lines=0, first_bad_line=0)


def discard(store: Store) -> None:
    """With any that a kill left half written."""
    for path in [*store.folder.glob(f"*{_FILE}*")]:
        path.unlink(missing_ok=True)


def save(store: Store, marks: Bookmarks) -> None:
    """Only ever after the commit that holds what they have read."""
    if store.exists():
        marks.ledger = Checkpoint.at(store.head())
        write_atomically(store.folder / _FILE, msgspec.msgpack.encode(marks))
