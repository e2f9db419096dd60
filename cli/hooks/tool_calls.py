"""This module reads a tool call out of what a host sends after it."""

from typing import cast

from ...commands.hints.tool_call import ToolCall


def tool_call_in(sent: dict[str, object]) -> ToolCall:
    name, given, response = (
        sent.get("tool_name"),
        _object(sent.get("tool_input")),
        _object(sent.get("tool_response")),
    )
    path, first, count = str(given.get("file_path") or ""), given.get("offset"), given.get("limit")
    lines = (
        range(first, first + count) if isinstance(first, int) and isinstance(count, int) else None
    )
    output = (sent.get("error"), response.get("stdout"), response.get("stderr"))
    return ToolCall(
        read=[path] * (name == "Read"),
        lines=lines,
        edited=[path] * (name in ("Edit", "Write")),
        command=str(given.get("command") or ""),
        output="\n".join(each for each in output if isinstance(each, str)),
        failed="error" in sent,
    )


def _object(value: object) -> dict[str, object]:
    return cast("dict[str, object]", value) if isinstance(value, dict) else {}
