"""Claude Code logs as prompts some things that nobody typed, and some prompts only as queued."""

import re
import zlib
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from .content import NO_OUTPUT, split_prompt, texts
from .message_builder import MessageBuilder, check_of
from .protocol import Message

AWAITED_MAX = 32

_FROM_AGENTS = ("<teammate-message", "<channel ")
_SHELL_INPUT = re.compile(r"<bash-input>(.*)</bash-input>", re.DOTALL)
_SHELL_OUTPUT = re.compile(r"</?bash-std(?:out|err)>")
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")


def refiled(messages: list[Message], of_subagent: bool, cwd: str | None) -> list[Message]:
    """The messages of one record, each under the key that it would have as a prompt."""
    found: list[Message] = []
    in_output = False
    for message in messages:
        text = message.text
        if message.kind != "text" or message.injected:
            pass
        elif in_output := in_output or bool(_SHELL_OUTPUT.match(text)):
            output = "\n".join(filter(None, map(str.strip, _SHELL_OUTPUT.split(text))))
            message = replace(message, role="tool", kind="tool_result", text=output or NO_OUTPUT)
        elif command := _SHELL_INPUT.fullmatch(text):
            builder = MessageBuilder("", message.line, message.at)
            builder.call(0, "Bash", {"command": command[1]}, cwd, role="user")
            message = replace(builder.messages[0], key=message.key)
        elif text.startswith(_FROM_AGENTS) or (of_subagent and text == "Warmup"):
            message = replace(message, injected=True)
        found.append(message)
    return found


class PromptQueue(Struct):
    """What is typed while the model works is logged as it joins the queue. Most is logged again
    when the model gets it, and that record is the one to keep."""

    length: int = 0
    awaited: list[tuple[int, str]] = field(default_factory=list[tuple[int, str]])
    """The checksum and key of each queued prompt that may yet be logged again."""
    superseded: set[str] = field(default_factory=set[str])
    """The keys of those that have been, or that were taken back, since the last batch."""

    def changed(self, operation: Any, content: Any, builder: MessageBuilder) -> list[Message]:
        if operation == "popAll":  # back into the editor, unsent
            self.superseded.update(key for _, key in self.awaited)
            self.length, self.awaited = 0, []
        if operation != "enqueue":
            self.length = max(0, self.length - 1)
            return []
        self.length += 1
        parts = (part for block in texts(content) for part in split_prompt(block))
        typed = "\n".join(text for text, injected in parts if not injected)
        if not typed or _SLASH_COMMAND.match(typed) or typed.startswith(_FROM_AGENTS):
            return []
        key = f"{builder.key}/queued/{check_of(typed)}"
        self.awaited = [*self.awaited[1 - AWAITED_MAX :], (_checksum(typed), key)]
        return [Message(key, builder.line, builder.at, "user", "text", typed, recovered=True)]

    def delivered(self, messages: list[Message]) -> list[Message]:
        """Marks those that repeat a queued prompt."""
        return [self._matched(each) for each in messages] if self.awaited else messages

    def _matched(self, message: Message) -> Message:
        if message.role != "user":
            return message
        text = message.text.partition("\n")[2] if message.kind == "tool_call" else message.text
        if key := self._take(text):
            return replace(message, repeats=key)
        for line in text.split("\n"):  # several prompts may be sent as one
            self._take(line)
        return message

    def _take(self, text: str) -> str | None:
        checksum = _checksum(text)
        if found := next((each for each in self.awaited if each[0] == checksum), None):
            self.awaited.remove(found)
            self.superseded.add(found[1])
        return found[1] if found else None

    def note_reply(self) -> None:
        """The model has answered all that has left the queue, so the same words would be new."""
        if self.awaited:
            self.awaited = self.awaited[-self.length :] if self.length else []

    def without_delivered(self, messages: list[Message]) -> list[Message]:
        superseded, self.superseded = self.superseded, set()
        return [each for each in messages if each.key not in superseded]


def _checksum(text: str) -> int:
    return zlib.crc32(text.strip().encode())
