"""Goose keeps its sessions in one database. Before 1.10 it kept a JSON Lines file for each."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from .content import exit_code_in, fields, items, result_use, string, texts, time_of
from .databases import has_row, opened, row_of, rows_of
from .documents import Document, content_keys, parsed
from .folders import add_logs, noting
from .message_builder import MessageBuilder
from .protocol import Batch, Conversation, FoundLogs, Source

TITLE = "Goose"

_ROW_BYTES = 1000
"""A guess, for progress: measuring would mean reading every row."""
_SESSIONS = """
    SELECT sessions.id, count(*), max(messages.id), created_at, updated_at
    FROM sessions JOIN messages ON session_id = sessions.id GROUP BY 1
"""
_EXIT_CODE = re.compile(r"^Command exited with code (-?\d{1,10})\b", re.MULTILINE)
_TEXTLESS = (
    "image", "redactedThinking", "toolConfirmationRequest", "actionRequired", "systemNotification",
    "contextLengthExceeded", "summarizationRequested", "conversationCompacted",
)  # fmt: skip


def discover(places: list[Path]) -> FoundLogs:
    """The files stay once their sessions have been moved into the database."""
    logs = FoundLogs()
    for folder in places:
        files = FoundLogs()
        add_logs(files, "goose", str(folder), lambda name: name.endswith(".jsonl"), depth=0)
        if files.sources or files.problems:
            files.stores.append(str(folder))
        with noting(logs, database := folder / "sessions.db"):
            moved = _list_sessions(logs, database) if database.is_file() else set[str]()
            files.sources = [each for each in files.sources if Path(each.path).stem not in moved]
        logs.add(files)
    return logs


def _list_sessions(logs: FoundLogs, path: Path) -> set[str]:
    logs.stores.append(str(path))
    with opened(path) as database:
        sessions = database.execute(_SESSIONS).fetchall()
    for id, rows, last, created, updated in sessions:
        stamp, times = f"{rows}:{last}:{updated}", (time_of(updated) or 0, time_of(created))
        logs.sources.append(Source("goose", f"{path}#{id}", stamp, rows * _ROW_BYTES, *times))
    return {id for id, *_ in sessions}


def has_session(database: Path, session: str) -> bool:
    return has_row(database, "SELECT 1 FROM messages WHERE session_id = ?", session)


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    document = Document()
    if is_file := source.path.endswith(".jsonl"):
        id, records = Path(source.path).stem, [*document.records_in(source.path)]
        about = records.pop(0)[1] if records and "role" not in records[0][1] else {}
    else:
        database, _, id = source.path.rpartition("#")
        about, records = _session(Path(database), id)
    cwd = string(about.get("working_dir")) or None
    for line, record in records:
        builder = document.builder(line, time_of(record.get("created")), string(record.get("id")))
        if not _add_record(builder, record, cwd):
            document.bad_lines.add(line)
    _key(document, id, by_id=not is_file)
    # An id is the day and a count, so that of a deleted session is given out again.
    key = f"{id}@{next((each.at for each in document.messages), '')}"
    title = string(about.get("name") or about.get("description")) or None
    parent = string(about.get("parent_session_id")) or None
    return document.batches(Conversation(key, id, cwd, title, parent, is_abridged=is_file), cursor)


def _session(path: Path, id: str) -> tuple[dict[str, Any], list[tuple[int, dict[str, Any]]]]:
    """Its row, and its messages as the files have them. A line is a place in the session."""
    with opened(path) as database:
        about = row_of(database, "SELECT * FROM sessions WHERE id = ?", id)
        rows = rows_of(database, "SELECT * FROM messages WHERE session_id = ? ORDER BY id", id)
    for row in rows:
        row |= {"id": row.get("message_id"), "created": row.get("created_timestamp")}
        row |= {name: parsed(row.get(f"{name}_json")) for name in ("content", "metadata")}
    return about, [*enumerate(rows, 1)]


def _key(document: Document, session: str, *, by_id: bool) -> None:
    """A fork keeps a message's id and time. A move into the database keeps only the time."""
    for index, key in enumerate(content_keys("", document.messages)):
        message, in_file = document.messages[index], session + key
        id = message.key.partition("/")[0] if by_id else ""
        document.messages[index] = replace(message, key=(id or session) + key, repeats=in_file)


def _add_record(builder: MessageBuilder, record: dict[str, Any], cwd: str | None) -> bool:
    role, blocks = record.get("role"), [fields(block) for block in items(record.get("content"))]
    if role not in ("user", "assistant") or record.get("content") is None:
        return False
    understood, hidden = True, fields(record.get("metadata")).get("userVisible") is False
    for kind, run in groupby(blocks, lambda block: block.get("type")):
        if kind == "thinking":  # which may come a token at a time
            thought = "".join(string(block.get("thinking")) for block in run)
            builder.add(0, "assistant", "reasoning", thought)
        elif kind == "text" and role == "user":
            builder.prompt(0, "\n".join(texts([*run])), hidden)
        elif kind == "text":
            builder.add(0, "assistant", "text", [*run], injected=hidden)
        elif kind in ("toolRequest", "frontendToolRequest", "toolResponse"):
            for block in run:
                _add_tool_use(builder, block, cwd)
        else:
            understood &= kind in _TEXTLESS
    return understood


def _add_tool_use(builder: MessageBuilder, block: dict[str, Any], cwd: str | None) -> None:
    if call := fields(fields(block.get("toolCall")).get("value")):
        builder.call(0, string(call.get("name")), call.get("arguments"), cwd, block.get("id"))
    if result := fields(block.get("toolResult")):
        value = result.get("value")
        # A command's output is there twice, once for the model and once for the user.
        found = [*texts(fields(value).get("content", value)), string(result.get("error"))]
        output = "\n".join(dict.fromkeys(found))
        failed = result.get("status") == "error" or fields(value).get("isError") is True
        code = exit_code_in(_EXIT_CODE.search(output)) if failed else None
        builder.result(0, output, result_use(block.get("id"), failed, code))
