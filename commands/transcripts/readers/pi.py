"""Pi keeps a JSON Lines file for each session. Every branch in it is read, in the file's order."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from .content import NO_OUTPUT, exit_code_in, fields, items, result_use, string, texts, time_of
from .folders import find_logs
from .jsonl import Parser, decoded, read_lines, unknown
from .message_builder import MessageBuilder, check_of, split_output
from .protocol import Batch, FoundLogs, Message, Source

TITLE = "Pi"

_EXIT_CODE = re.compile(r"^Command exited with code (-?\d{1,10})\s*\Z", re.MULTILINE)
_SILENT_ROLES = ("system", "custom", "hookMessage")
_SILENT_ENTRIES = (
    "custom",
    "custom_message",
    "context_edit",
    "label",
    "model_change",
    "thinking_level_change",
    "usage",
)


def discover(places: list[Path]) -> FoundLogs:
    return find_logs("pi", places, lambda name: name.endswith(".jsonl"))


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    return read_lines(source.path, cursor, _Parser(Path(source.path).stem))


class _Entry(Struct, rename="camel"):
    type: str
    id: str | None = None
    timestamp: Any = None
    message: Any = None
    cwd: Any = None
    name: Any = None
    summary: Any = None
    parent_session: Any = None


_DECODER = msgspec.json.Decoder(_Entry)


class _Parser(Parser):
    unnamed_until: int = 0
    """Version 1 has no ids. Pi adds them when it opens the file, and keys must not change."""
    last_unnamed: int = 0
    repeats: int = 0

    def succeed(self, earlier: Parser) -> None:
        if isinstance(earlier, _Parser):
            self.unnamed_until = earlier.unnamed_until

    def take(self, line: bytes, number: int) -> list[Message]:
        entry = decoded(_DECODER, line)
        message = fields(entry.message)
        at = time_of(entry.timestamp) or time_of(message.get("timestamp"))
        builder = MessageBuilder(f"{entry.id}@{at or self.session_id}", number, at)
        if entry.type == "message":
            self._message(message, builder)
        elif entry.type in ("compaction", "branch_summary"):
            builder.add(0, "assistant", "summary", entry.summary)
        elif entry.type == "session":
            self.session_id = self.session_id or entry.id or ""
            self.cwd = self.cwd or string(entry.cwd) or None
            self.forked = bool(entry.parent_session)
        elif entry.type == "session_info":
            self.title = string(entry.name) or self.title
        elif entry.type not in _SILENT_ENTRIES:
            raise unknown("entry type")
        if entry.id and not (at and at <= self.unnamed_until):
            return builder.messages
        return [replace(each, key=self._key_by_time(each)) for each in builder.messages]

    def _key_by_time(self, message: Message) -> str:
        at = message.at or 0
        if message.text == NO_OUTPUT:  # Counting it would change the keys that others have had.
            self.unnamed_until = max(at, self.unnamed_until)
            return f"{at or self.session_id or self.name}:{message.line}/silent"
        self.repeats = self.repeats + 1 if at == self.last_unnamed else 0
        self.last_unnamed, self.unnamed_until = at, max(at, self.unnamed_until)
        when = at or f"{self.session_id or self.name}:{message.line}"
        return f"{when}/{self.repeats}/{check_of(message.text)}"

    def _message(self, message: dict[str, Any], builder: MessageBuilder) -> None:
        role, content = message.get("role"), message.get("content")
        if role == "user":
            for index, text in enumerate(texts(content)):
                builder.prompt(index, text)
        elif role == "assistant":
            for index, entry in enumerate(items(content) or [content]):
                block = fields(entry)
                if block.get("type") == "toolCall":
                    name, arguments = string(block.get("name")), block.get("arguments")
                    builder.call(index, name, arguments, self.cwd, block.get("id"))
                elif block.get("type") == "thinking":
                    builder.add(index, "assistant", "reasoning", block.get("thinking"))
                else:
                    builder.add(index, "assistant", "text", entry)
        elif role == "toolResult":
            failed = message.get("isError")
            output, _ = split_output("\n".join(texts(content)))
            code = exit_code_in(_EXIT_CODE.search(output)) if failed else None
            builder.result(0, content, result_use(message.get("toolCallId"), failed, code))
        elif role == "bashExecution":
            builder.call(0, "bash", {"command": message.get("command")}, self.cwd, role="user")
            use = result_use(None, message.get("cancelled"), message.get("exitCode"))
            builder.result(1, message.get("output"), use)
        elif role in ("branchSummary", "compactionSummary"):
            builder.add(0, "assistant", "summary", message.get("summary"))
        elif role not in _SILENT_ROLES:
            raise unknown("role")
