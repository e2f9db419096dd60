"""Gemini CLI logs its history again under new ids when it shortens it. This finds those copies."""

import zlib
from collections import Counter

from msgspec import Struct, field

from .message_builder import check_of
from .protocol import Message

LOOKBACK_MAX = 2_000


class History(Struct):
    """A history has the messages that the model now sees. Tool uses keep their ids, so it has none.

    A message is a copy if a new history has it in place of an earlier one with the same words.
    """

    said: dict[int, int] = field(default_factory=dict[int, int])
    """A check of each message's text, by a checksum of its key, the oldest first."""
    copies: set[int] = field(default_factory=set[int])
    may_be_copying: bool = False
    """The last message repeats one, so a new history may be about to follow."""

    def added(self, messages: list[Message]) -> list[Message]:
        for id, check in _checks(messages).items():
            self.may_be_copying = id not in self.said and check in self.said.values()
            self.said[id] = check
            if len(self.said) > LOOKBACK_MAX:
                del self.said[next(iter(self.said))]
        return messages

    def replaced(self, messages: list[Message]) -> list[Message]:
        listed, dropped = _checks(messages), Counter[int]()
        for id, check in (self.said | listed).items():
            if id not in listed:
                dropped[check] += 1
            elif dropped[check]:
                dropped[check] -= 1
                self.copies.add(id)
        self.said, self.may_be_copying = dict([*listed.items()][-LOOKBACK_MAX:]), False
        return messages

    def without_copies(self, messages: list[Message]) -> list[Message]:
        copies, self.copies = self.copies, self.copies.intersection(self.said)
        return [each for each in messages if _id(each) not in copies] if copies else messages


def _id(message: Message) -> int:
    return zlib.crc32(message.key.encode())


def _checks(messages: list[Message]) -> dict[int, int]:
    return {
        _id(each): int(check_of("".join((each.role, each.kind, *each.text.split()))), 16)
        for each in messages
        if not each.kind.startswith("tool_")
    }
