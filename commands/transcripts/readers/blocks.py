"""This module reads the content blocks of Anthropic's API, which several agents log as they are."""

from typing import Any

from .content import fields, items, string
from .message_builder import MessageBuilder

TEXTLESS = ("image", "redacted_thinking")


def blocks_in(content: Any) -> list[dict[str, Any]]:
    """A bare string counts as one block of text."""
    return [fields(each) or {"type": "text", "text": each} for each in items(content) or [content]]


def add_reply(builder: MessageBuilder, place: int, block: dict[str, Any], cwd: str | None) -> bool:
    """Adds what the model said, thought or called. False if the block is of another type."""
    kind = string(block.get("type"))
    if kind == "text":
        builder.add(place, "assistant", "text", block.get("text"))
    elif kind in ("thinking", "reasoning"):
        builder.add(place, "assistant", "reasoning", block.get("thinking") or block.get("text"))
    elif kind.endswith("tool_use"):
        builder.call(place, string(block.get("name")), block.get("input"), cwd, block.get("id"))
    else:
        return kind in TEXTLESS
    return True
