"""Gemini CLI keeps a JSON Lines file for each chat or, in older versions, one JSON document.

A message is written again whenever it grows, so the same key may come in a later batch too. When
the history is shortened, what is left of it is written again under new ids.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import field
from msgspec.structs import replace

from .content import fields, items, string, time_of
from .documents import Document, file_bytes
from .folders import add_logs, entries, side_text
from .gemini_history import History
from .gemini_parts import add_answer, add_prompt, add_tool_use, tool_uses_in
from .jsonl import Parser, decoded, read_lines, refuse_wide_text
from .message_builder import GLOBAL_ID_CHARACTERS_MIN, MessageBuilder
from .protocol import Batch, Conversation, FoundLogs, Message, Source, UnreadableLog

TITLE = "Gemini CLI"

_NOTICES = ("info", "error", "warning")
_HASH = re.compile("[0-9a-f]{64}")
_DECODER = msgspec.json.Decoder(dict[str, Any])


def discover(places: list[Path]) -> FoundLogs:
    logs = FoundLogs()
    for store in places:
        if projects := entries(store, logs):
            logs.stores.append(str(store))
        for project in projects:
            add_logs(logs, "gemini", f"{project.path}/chats", _is_log)
    return logs


def _is_log(name: str) -> bool:
    return name.endswith((".jsonl", ".json"))


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    path = Path(source.path)
    in_subfolder = path.parent.name != "chats" and path.parent.parent.name == "chats"
    project = path.parent.parent.parent if in_subfolder else path.parent.parent
    parser = _Parser(
        path.stem,
        cwd=side_text(project / ".project_root").strip() or None,  # No record has it.
        parent=path.parent.name if in_subfolder else None,
        folder_hash=project.name if _HASH.fullmatch(project.name) else None,
    )
    if path.suffix == ".jsonl":
        return read_lines(source.path, cursor, parser)
    document, data = Document(), file_bytes(path)
    refuse_wide_text(data)
    try:
        document.messages = parser.revised(parser.take(data, 1))
    except msgspec.DecodeError as error:
        raise UnreadableLog(f"it is not a Gemini chat: {error}") from error
    document.bad_lines.update(parser.faults)
    return document.batches(parser.conversation(), cursor)


class _Parser(Parser):
    folder_hash: str | None = None
    history: History = field(default_factory=History)

    def conversation(self) -> Conversation:
        return replace(super().conversation(), folder_alias=None if self.cwd else self.folder_hash)

    def take(self, line: bytes, number: int) -> list[Message]:
        record = decoded(_DECODER, line)
        if "$rewindTo" in record:  # What was taken back was still said.
            return []
        if "$set" not in record and "sessionId" not in record:
            return self.history.added(self._messages(record, number))
        header = fields(record.get("$set")) or record
        self.session_id = self.session_id or string(header.get("sessionId"))
        self.title = string(header.get("summary")) or self.title
        self.folder_hash = string(header.get("projectHash")) or self.folder_hash
        if "messages" not in header:
            return []
        listed = map(fields, items(header["messages"]))
        return self.history.replaced([m for each in listed for m in self._messages(each, number)])

    def revised(self, messages: list[Message]) -> list[Message]:
        """The last version of what was said, and the first of a tool's output: it gets cut."""
        kept: dict[str, Message] = {}
        for message in self.history.without_copies(messages):
            if message.key not in kept or not message.kind.startswith("tool_"):
                kept[message.key] = message
        return [*kept.values()]

    def is_waiting(self) -> bool:
        return self.history.may_be_copying

    def _messages(self, record: dict[str, Any], number: int) -> list[Message]:
        kind, key = record.get("type"), string(record.get("id"))
        if kind in _NOTICES:
            return []
        if not key or kind not in ("user", "gemini"):
            self.faults.append(number)
            return []
        session = self.session_id or self.name
        key = key if len(key) >= GLOBAL_ID_CHARACTERS_MIN else f"{session}/{key}"
        builder = MessageBuilder(key, number, time_of(record.get("timestamp")))
        parts = items(record.get("content")) or [record.get("content")]
        if kind == "user":
            add_prompt(builder, parts)
        else:
            add_answer(builder, parts, record.get("thoughts"))
        uses = [fields(use) for use in items(record.get("toolCalls")) if use] or tool_uses_in(parts)
        for index, use in enumerate(uses):
            # A result can be repeated in the next user message, under the call's id.
            call_id = string(use.get("id"))
            builder.key = f"{session}/{call_id}" if call_id else f"{key}/{index}"
            add_tool_use(builder, use, self.cwd)
        return builder.messages
