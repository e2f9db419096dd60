"""The messages of one record, as a reader gathers them."""

import zlib
from typing import Any

from msgspec import Struct, structs

from ....ledger.events import MessageKind, Micros, Role
from ....projections.message_runs import Use
from .content import call_files, call_text, call_use, plain, result_text, split_prompt, texts
from .protocol import Message

GLOBAL_ID_CHARACTERS_MIN = 32
"""A shorter id may well turn up in another session."""
APPENDED_MAX = 20

_APPENDED = ("system-reminder", "mnemolog-memory")


def check_of(text: str) -> str:
    """For a key where the log has no id: 16 bits tell texts apart, yet cannot give one away."""
    return f"{zlib.crc32(text.encode()) & 0xFFFF:04x}"


class Drafts(Struct):
    """Each method takes a `place` in the record, which is added to the record's key."""

    key: str
    line: int
    at: Micros | None
    messages: list[Message] = []

    def recover(
        self, place: int | str, role: Role, kind: MessageKind, content: Any, use: Use | None = None
    ) -> None:
        """Adds a message of a sort that the first readers passed over."""
        if text := plain("\n".join(texts(content))):
            message = Message(f"{self.key}/{place}", self.line, self.at, role, kind, text)
            self.messages.append(structs.replace(message, use=use, recovered=True))

    def add(self, place: int | str, role: Role, kind: MessageKind, content: Any) -> None:
        if text := plain("\n".join(texts(content))):
            key = f"{self.key}/{place}"
            self.messages.append(Message(key, self.line, self.at, role, kind, text))

    def prompt(self, place: int | str, text: str, injected: bool = False) -> None:
        for index, (part, wrapped) in enumerate(split_prompt(text)):
            key = f"{self.key}/{place}.{index}"
            self.messages.append(
                Message(key, self.line, self.at, "user", "text", part, injected or wrapped)
            )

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
            key, files = f"{self.key}/{place}", call_files(name, arguments, cwd)
            use = call_use(name, arguments, text, call_id)
            self.messages.append(
                Message(key, self.line, self.at, role, "tool_call", text, False, files, use)
            )

    def result(self, place: int | str, content: Any, use: Use | None = None) -> None:
        """Splits off the reminders and hook text that a host appends to a tool's output."""
        text, appended = "\n".join(texts(content)).rstrip(), list[str]()
        while tag := next((tag for tag in _APPENDED if text.endswith(f"</{tag}>")), None):
            start = text.rfind(f"<{tag}>")
            if start < 0 or len(appended) == APPENDED_MAX:
                break
            appended.insert(0, text[start:])
            text = text[:start].rstrip()
        if text := result_text(text, use):
            key = f"{self.key}/{place}"
            self.messages.append(
                Message(key, self.line, self.at, "tool", "tool_result", text, use=use)
            )
        if appended:
            key, text = f"{self.key}/{place}+", plain("\n".join(appended))
            self.messages.append(Message(key, self.line, self.at, "system", "text", text, True))
