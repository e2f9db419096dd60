"""Cursor's CLI keeps a database for each chat, of blobs that are named by their hashes.

The root blob is a Protocol Buffers message that lists the others, and each of those is JSON.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .blocks import add_reply, blocks_in
from .content import exit_code_in, fields, result_use, string, texts, time_of
from .cursor_prompts import add_prompt, time_in
from .databases import opened
from .documents import Document, parsed
from .editors import path_of
from .folders import object_in, side_text
from .message_builder import MessageBuilder
from .protocol import Conversation, UnreadableLog

_MESSAGE_FIELD, _WORKSPACE_FIELD = 1, 9
_VARINT, _BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_EXIT_CODE = re.compile(r"Exit code: (-?\d{1,10})$", re.MULTILINE)


def read_store(path: Path, document: Document) -> Conversation:
    """A message's line is its place in the root's list."""
    with opened(path) as database:

        def blob(id: str) -> bytes:
            query = "SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?"
            return next((row[0] for row in database.execute(query, [id])), None) or b""

        try:
            meta = database.execute("SELECT value FROM meta WHERE key = '0'").fetchone() or [""]
            about = fields(parsed(bytes.fromhex(string(meta[0]))))
            root = [*_fields_of(blob(string(about.get("latestRootBlobId"))))]
        except (ValueError, LookupError) as error:
            raise UnreadableLog("it is not a chat of Cursor's CLI") from error
        records = [blob(value.hex()) for number, value in root if number == _MESSAGE_FIELD]
    uris = (value.decode(errors="replace") for number, value in root if number == _WORKSPACE_FIELD)
    folders = [*filter(None, map(path_of, uris))]
    folders += filter(None, [string(object_in(side_text(path.with_name("meta.json"))).get("cwd"))])
    cwd, at = next(iter(folders), None), time_of(about.get("createdAt"))
    for line, record in enumerate(map(fields, map(parsed, records)), 1):
        if record.get("role") == "user":
            at = time_in(record.get("content")) or at
        if not _add_message(document.builder(line, at), record, cwd):
            document.bad_lines.add(line)
    id, title = path.parent.name, string(about.get("name")) or None
    parent = string(fields(about.get("subagentInfo")).get("parentAgentId")) or None
    return Conversation(id, id, cwd, title, parent, other_folders=tuple(folders[1:]))


def _add_message(builder: MessageBuilder, record: dict[str, Any], cwd: str | None) -> bool:
    role, extras = record.get("role"), fields(fields(record.get("providerOptions")).get("cursor"))
    if role == "user" and extras.get("isSummary"):
        builder.add(0, "user", "summary", record.get("content"))
    elif role == "user":
        add_prompt(builder, record.get("content"))
    if role not in ("assistant", "tool"):
        return role in ("user", "system")
    understood = True
    for block in blocks_in(record.get("content")):
        kind, name, id = block.get("type"), string(block.get("toolName")), block.get("toolCallId")
        if kind == "tool-call":
            builder.call(0, name, block.get("args"), cwd, id)
        elif kind == "tool-result":
            output = "\n".join(
                texts(block.get("result")) or texts(block.get("experimental_content"))
            )
            code = exit_code_in(_EXIT_CODE.match(output)) if name == "Shell" else None
            failed = fields(extras.get("highLevelToolCallResult")).get("isError")
            builder.result(0, output, result_use(id, failed, code))
        elif kind != "redacted-reasoning":
            understood &= add_reply(builder, 0, block, cwd)
    return understood


def _fields_of(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and value of each field that holds bytes. Cursor publishes no schema."""
    place = 0
    while place < len(message):
        tag, place = _varint(message, place)
        if tag & 7 in (_VARINT, _BYTES):
            size, place = _varint(message, place)
            if tag & 7 == _BYTES:
                yield tag >> 3, message[place : (place := place + size)]
        else:
            place += _FIXED_SIZES[tag & 7]


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, start + index + 1
    raise ValueError("a number has no end")
