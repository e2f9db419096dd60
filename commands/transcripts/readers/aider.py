"""aider appends every run to one Markdown file, in the project's own folder.

Anyone who can commit can put such a file there, so one that git tracks is not read, and neither
is a link. Each run is a conversation.
"""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ....ledger.clock import micros_of
from ....ledger.events import Micros
from ...project.git import GitFailed, run_git
from ...project.identity import git_folder, working_tree
from .aider_runs import add_run
from .documents import Document, is_abandoned, refuse_size
from .folders import add_file, noting
from .message_builder import check_of
from .places import AIDER_HISTORY
from .protocol import Batch, Conversation, FoundLogs, Source, UnreadableLog

TITLE = "aider"

GIT_SECONDS_MAX = 10

_START = re.compile(r"^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) *$", re.MULTILINE)


def discover(places: list[Path]) -> FoundLogs:
    logs = FoundLogs()
    for path in places:
        with noting(logs, path):
            if not path.is_symlink() and path.stat().st_uid == os.getuid():
                logs.stores.append(str(path))
                add_file(logs, "aider", str(path))
    return logs


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    """The cursor passes over the runs that have ended, and has that of the latest within it."""
    if _is_tracked(path := Path(source.path)):
        yield Batch(None, [], b"", is_foreign=True)
        return
    text = _text_of(path)
    # A variable can send the runs of all projects to one file, which then names no folder.
    cwd = str(path.parent) if path.name == AIDER_HISTORY and path.parent != Path.home() else None
    start, inner = _place(text, cursor)
    checksum, line = zlib.crc32(text[:start].encode()), text.count("\n", 0, start) + 1
    ends = [found.start() for found in _START.finditer(text, start + 1)]
    for end in [*ends, len(text)]:
        run, is_live = text[start:end], end == len(text) and not is_abandoned(source.modified)
        for batch in _read_run(source, run, line, cwd, inner, is_live=is_live):
            yield replace(batch, cursor=msgspec.msgpack.encode((start, checksum, batch.cursor)))
        start, checksum = end, zlib.crc32(run.encode(), checksum)
        line, inner = line + run.count("\n"), None


def _read_run(
    source: Source, run: str, line: int, cwd: str | None, cursor: bytes | None, *, is_live: bool
) -> Iterator[Batch]:
    """Runs may start in the same second, so a key also has a check of how one begins."""
    document, heading = Document(), _START.match(run)
    started, skipped = (heading[1], heading.end()) if heading else ("", 0)
    lines = run[skipped:].split("\n")[: -1 if is_live else None]  # the last may be half written
    add_run(document, lines, document.builder(line, _time(started)), cwd, is_live=is_live)
    if not (opening := _opening(document)):
        document.messages = []
    id = started.replace(" ", "T")
    document.key_by_content(key := f"{id}/{opening}")
    conversation = Conversation(key, f"{id}-{opening}", cwd, address=f"{source.path}#{id}")
    return document.batches(conversation, cursor)


def _opening(document: Document) -> str:
    """Empty until something has been asked."""
    for index, message in enumerate(document.messages):
        if message.role == "user":
            before = "".join(each.text for each in document.messages[:index])
            return "".join(check_of("".join(text.split())) for text in (before, message.text))
    return ""


def _place(text: str, cursor: bytes | None) -> tuple[int, bytes | None]:
    with suppress(msgspec.DecodeError):
        start, checksum, inner = msgspec.msgpack.decode(cursor or b"", type=tuple[int, int, bytes])
        if start <= len(text) and checksum == zlib.crc32(text[:start].encode()):
            return start, inner
    return 0, None


def _time(local: str) -> Micros | None:
    with suppress(ValueError, OverflowError, OSError):
        return max(micros_of(datetime.fromisoformat(local).astimezone()), 0) or None
    return None


def _text_of(path: Path) -> str:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    with os.fdopen(descriptor, encoding="utf-8-sig", errors="replace") as file:
        refuse_size(os.fstat(descriptor).st_size)
        text = file.read()
    if "\0" in text[:4]:
        raise UnreadableLog("it is UTF-16 or UTF-32 text; save it as UTF-8")
    return text


def _is_tracked(path: Path) -> bool:
    if git_folder(working_tree(path.parent)) is None:
        return False
    listing = ("--no-literal-pathspecs", "ls-files", f":(icase,literal){path.name}")
    try:
        return bool(run_git(path.parent, *listing, seconds=GIT_SECONDS_MAX))
    except GitFailed as error:
        raise UnreadableLog("git cannot say whether the repository tracks it") from error
