"""This module builds the messages of one record in a log."""

import zlib
from typing import Any

from msgspec import Struct

from ....ledger.events import MessageKind, Micros, Role
from ....projections.message_runs import Use
from .content import call_files, call_text, call_use, plain, result_text, split_prompt, texts
from .protocol import Message

GLOBAL_ID_CHARACTERS_MIN = 32
"""A shorter id may well turn up in another session."""
APPENDED_MAX = 20

_APPENDED = ("system-reminder", "system_reminder", "mnemolog-memory", "hook_context")


def check_of(text: str) -> str:
    """For a key where the log has no id: 16 bits tell texts apart, yet cannot give one away."""
    return f"{zlib.crc32(text.encode()) & 0xFFFF:04x}"


def split_output(text: str) -> tuple[str, str]:
    """A tool's own output, and the reminders and hook text that a host has appended to it."""
    text, appended = text.rstrip(), list[str]()
    while tag := next((tag for tag in _APPENDED if text.endswith(f"</{tag}>")), None):
        start = text.rfind(f"<{tag}>")
        if start < 0 or len(appended) == APPENDED_MAX:
            break
        appended.insert(0, text[start:])
        text = text[:start].rstrip()
    return text, plain("\n".join(appended))


class MessageBuilder(Struct):
    """A builder keys each message by the record's key and the `place` that a method is given."""

    key: str
    line: int
    at: Micros | None
    messages: list[Message] = []

    def add(
        self, place: int | str, role: Role, kind: MessageKind, content: Any, **more: Any
    ) -> None:
        if text := plain("\n".join(texts(content))):
            self._append(place, role, kind, text, **more)

    def prompt(self, place: int | str, text: str, injected: bool = False) -> None:
        for index, (part, wrapped) in enumerate(split_prompt(text)):
            self._append(f"{place}.{index}", "user", "text", part, injected=injected or wrapped)

    def call(
        self,
        place: int | str,
        name: str,
        arguments: Any,
        cwd: str | None,
        call_id: Any = None,
        role: Role = "assistant",
    ) -> None:
        if text := call_text(name, arguments):
            files, use = call_files(name, arguments, cwd), call_use(name, arguments, text, call_id)
            self._append(place, role, "tool_call", text, files=files, use=use)

    def result(self, place: int | str, content: Any, use: Use | None = None) -> None:
        text, appended = split_output("\n".join(texts(content)))
        if text := result_text(text, use):
            self._append(place, "tool", "tool_result", text, use=use)
        if appended:
            self._append(f"{place}+", "system", "text", appended, injected=True)

    def _append(
        self, place: int | str, role: Role, kind: MessageKind, text: str, **more: Any
    ) -> None:
        key = f"{self.key}/{place}"
        self.messages.append(Message(key, self.line, self.at, role, kind, text, **more))
