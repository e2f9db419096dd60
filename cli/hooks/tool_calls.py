"""This module reads a tool call out of what a host sends after it.

The hosts differ in the names of their fields, and hardly in their meaning, so one reader tries each
name. A value of the wrong type or size counts as absent.
"""

import json
import os
import re
from contextlib import suppress
from typing import cast

from ...commands.hints.tool_call import ToolCall
from ..hosts.catalog import HOSTS, Json

PATH_CHARS_MAX = 4_096
TEXT_CHARS_MAX = 64_000
"""Of a command or an output. The hints read less."""
LINES_MAX = 10**9

_PATHS = ("file_path", "filePath", "notebook_path", "path")
_FOLDERS = ("workdir", "working_directory", "dir_path", "cwd")
_PATCHES = ("command", "patchText", "input", "patch")
_OUTPUTS = ("stdout", "stderr", "output", "llmContent", "textResultForLlm", "text_result_for_llm")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
_EXIT_TRAILERS = {
    "gemini": r"(?m)^Exit Code: (-?\d{1,9})$",
    "copilot": r"with exit code (-?\d{1,9})>\s*$",
}
"""These hosts give the exit code only in the text."""


def tool_call_in(sent: Json, host: str) -> ToolCall:
    name = text_in(sent, "tool_name", "toolName")
    kind = HOSTS[host].tools.get(name) or HOSTS["claude"].tools.get(name)
    if not name or sent.get("tool_target_is_remote") is True:
        return ToolCall()
    given = _object(_first(sent, "tool_input", "toolArgs"), "input")
    result = _object(
        _first(sent, "tool_response", "tool_output", "toolResult", "tool_result"), "output"
    )
    error = text_in(sent, "error") or text_in(_object(result.get("error"), "message"), "message")
    printed = [text_in(result, key) for key in _OUTPUTS if kind == "shell"]
    output = "\n".join(filter(None, (error, *printed)))
    failed = bool(error) or (_has_failed(result, output, host) if kind == "shell" else False)
    if sent.get("is_interrupt") is True or result.get("interrupted") is True:
        if kind != "shell":
            return ToolCall()
        output, failed = "", False
    paths = _patched(given) if kind == "patch" else [text_in(given, *_PATHS)]
    folder = os.path.join(text_in(sent, "cwd"), text_in(given, *_FOLDERS))  # noqa: PTH118
    files = [os.path.join(folder, path) for path in paths if is_path(path)]  # noqa: PTH118
    return ToolCall(
        read=files if kind == "read" else (),
        lines=_lines(given) if kind == "read" else None,
        edited=files if kind in ("edit", "patch") else (),
        command=text_in(given, "command") if kind == "shell" else "",
        folder=folder if is_path(folder) else "",
        output=output,
        failed=failed,
    )


def text_in(sent: Json, *keys: str) -> str:
    """The first of these fields that has text. A long text loses its middle."""
    value = next((each for each in map(sent.get, keys) if each and isinstance(each, str)), "")
    if len(value) > TEXT_CHARS_MAX:
        value = f"{value[: TEXT_CHARS_MAX // 2]}\n{value[-TEXT_CHARS_MAX // 2 :]}"
    return encodable(value)


def encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, which nothing of ours can."""
    return text.encode(errors="replace").decode().strip()


def _first(sent: Json, *keys: str) -> object:
    return next((sent[key] for key in keys if key in sent), None)


def _object(value: object, key: str) -> Json:
    """Some hosts send an object as JSON text. Any other text becomes the value of `key`."""
    if isinstance(value, str) and key != "message" and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            found = cast("Json", json.loads(value))
            if key == "input" or "exitCode" in found:  # a command may print JSON too
                return found
    return cast("Json", value) if isinstance(value, dict) else {key: value}


def _has_failed(result: Json, output: str, host: str) -> bool | None:
    code = _first(result, "exit_code", "exitCode")
    if isinstance(code, int):
        return code != 0
    codes = re.findall(_EXIT_TRAILERS[host], output[-500:]) if host in _EXIT_TRAILERS else []
    return int(codes[-1]) != 0 if codes else None


def _patched(given: Json) -> list[str]:
    patches = (each for each in map(given.get, _PATCHES) if isinstance(each, str))
    paths = dict.fromkeys(path for patch in patches for path in re.findall(_PATCHED, patch))
    return [*map(encodable, paths)]


def is_path(text: str) -> bool:
    return 0 < len(text) <= PATH_CHARS_MAX and "\0" not in text


def _lines(given: Json) -> range | None:
    """Lines count from 1. Copilot ends a range with -1 to read to the end."""
    span = given.get("view_range")
    ends = [*cast("list[object]", span)[:2], None, None] if isinstance(span, list) else [None, None]
    first = _count(_first(given, "offset", "start_line") or ends[0]) or 1
    count, last = _count(given.get("limit")), _count(given.get("end_line") or ends[1])
    stop = first + count if count else last + 1 if last else LINES_MAX
    return None if (first, stop) == (1, LINES_MAX) else range(first, stop)


def _count(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < LINES_MAX else 0
