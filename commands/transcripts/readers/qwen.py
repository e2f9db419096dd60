"""Qwen Code keeps a JSON Lines file for each chat, in a folder for each project."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from .content import fields, items, string, time_of
from .folders import add_logs, find_in_folders
from .gemini_parts import add_answer, add_prompt, add_tool_use, tool_uses_in
from .jsonl import Parser, decoded, read_lines, unknown
from .message_builder import GLOBAL_ID_CHARACTERS_MIN, MessageBuilder
from .protocol import Batch, FoundLogs, Message, Source

TITLE = "Qwen Code"


def discover(places: list[Path]) -> FoundLogs:
    return find_in_folders(places, _add_project)


def _add_project(logs: FoundLogs, folder: str) -> None:
    add_logs(logs, "qwen", f"{folder}/chats", lambda name: name.endswith(".jsonl"))


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    return read_lines(source.path, cursor, _Parser(Path(source.path).stem))


class _Record(Struct, rename="camel"):
    type: str
    uuid: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    timestamp: Any = None
    subtype: Any = None
    provenance: Any = None
    forked_from: Any = None
    message: Any = None
    system_payload: Any = None
    tool_call_result: Any = None


_DECODER = msgspec.json.Decoder(_Record)


class _Parser(Parser):
    def take(self, line: bytes, number: int) -> list[Message]:
        record = decoded(_DECODER, line)
        self.session_id = self.session_id or record.session_id or ""
        self.cwd = self.cwd or record.cwd or None
        self.forked = self.forked or bool(record.forked_from)
        key = string(fields(record.forked_from).get("messageUuid")) or record.uuid or str(number)
        if len(key) < GLOBAL_ID_CHARACTERS_MIN:
            key = f"{self.session_id or self.name}/{key}"
        builder = MessageBuilder(key, number, time_of(record.timestamp))
        parts = items(fields(record.message).get("parts"))
        if record.type == "user":
            add_prompt(builder, parts, injected=not _is_typed(record))
        elif record.type == "assistant":
            add_answer(builder, parts)
        elif record.type == "system":
            self._notice(fields(record.system_payload), builder)
        elif record.type != "tool_result":
            raise unknown("record type")
        ending = {"status": fields(record.tool_call_result).get("status")}
        for index, use in enumerate(tool_uses_in(parts)):
            builder.key = f"{key}/{index}"
            add_tool_use(builder, use | ending, record.cwd or self.cwd)
        return builder.messages

    def _notice(self, payload: dict[str, Any], builder: MessageBuilder) -> None:
        """A compressed history starts with its summary. The rest of it has been logged before."""
        self.title = string(payload.get("customTitle")) or self.title
        for first in items(payload.get("compressedHistory"))[:1]:
            builder.add(0, "user", "summary", fields(first).get("parts"))


def _is_typed(record: _Record) -> bool:
    if record.provenance:
        return record.provenance == "real_user"
    return record.subtype in (None, "mid_turn_user_message")
