"""This module reads the parts of Gemini's API, as Gemini CLI and its fork Qwen Code log them."""

import re
from typing import Any

from msgspec.structs import replace

from ....projections.message_runs import values
from .content import exit_code_in, fields, items, result_use, string, texts
from .message_builder import MessageBuilder

_ATTACHED = "--- Content from referenced files ---"
_SNAPSHOT = "<state_snapshot>"
_HOST_NOTICES = (
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue.",
    "System: Potential loop detected.",
)
_EXIT_CODE = re.compile(
    r"^Exit Code: (-?\d{1,10})(?:\n(?:Signal|Background|Process).*)*\s*(?:\Z|<hook_context>)", re.M
)
_FAILED = {"success": False, "error": True, "cancelled": True}


def add_prompt(builder: MessageBuilder, parts: list[Any], injected: bool = False) -> None:
    typed, mark, attached = "\n".join(texts(parts)).partition(_ATTACHED)
    builder.prompt("text", typed, injected or typed.startswith(_HOST_NOTICES))
    if _SNAPSHOT in typed and typed.rstrip().endswith("</state_snapshot>"):
        builder.messages = [replace(each, kind="summary") for each in builder.messages]
    builder.prompt("attached", mark + attached, injected=True)


def add_answer(builder: MessageBuilder, parts: list[Any], thoughts: Any = None) -> None:
    listed = map(fields, items(thoughts))
    reasoning = [thought.get(name) for thought in listed for name in ("subject", "description")]
    reasoning += [part for part in parts if fields(part).get("thought")]
    builder.add("thoughts", "assistant", "reasoning", reasoning)
    builder.add("text", "assistant", "text", [p for p in parts if not fields(p).get("thought")])


def tool_uses_in(parts: list[Any]) -> list[dict[str, Any]]:
    uses = (fields(p).get("functionCall") or fields(p).get("functionResponse") for p in parts)
    return [fields(use) for use in uses if use]


def add_tool_use(builder: MessageBuilder, use: dict[str, Any], cwd: str | None) -> None:
    """A command that fails is still a call that succeeded, with the code at its output's end."""
    name, id, responses = string(use.get("name")), use.get("id"), _responses(use)
    if "args" in use:
        builder.call("call", name, use["args"], cwd, id)
    output = [*values(responses), *texts(use.get("result"))] or texts(use.get("resultDisplay"))
    has_error = any(fields(response).get("error") for response in responses)
    failed = has_error or _FAILED.get(string(use.get("status")))
    ending = _EXIT_CODE.search("\n".join(output)) if name == "run_shell_command" else None
    builder.result("result", output, result_use(id, failed, exit_code_in(ending)))


def _responses(use: dict[str, Any]) -> list[Any]:
    """A call's result may also hold those of the calls that ran beside it."""
    result = use.get("result")
    parts = [fields(fields(part).get("functionResponse")) for part in items(result) or [result]]
    own = [part for part in parts if part.get("id") == use.get("id")]
    return [each.get("response") for each in (*(own or parts), use)]
