"""This module reads a response in VS Code's chat, which is saved as the parts that were shown."""

import re
from itertools import groupby
from pathlib import PurePath
from typing import Any

from .content import fields, items, result_use, string
from .documents import unpacked
from .editors import path_of
from .message_builder import MessageBuilder

_PROSE = (None, "markdownContent", "markdownVuln", "inlineReference")
_EMPTY_FENCES = re.compile(r"\A[\s`]*\Z|\A\s*`{3,}\n\s*`{3,}\n")
"""What is left in the text where the editor showed an edit."""


def add_response(builder: MessageBuilder, response: list[Any], cwd: str | None) -> bool:
    """False if a part of an unknown kind had text. Most kinds only show progress."""
    understood, shown = True, (part for part in map(fields, response) if not _is_marker(part))
    for is_prose, parts in groupby(shown, lambda part: part.get("kind") in _PROSE):
        if is_prose:
            builder.add(0, "assistant", "text", _EMPTY_FENCES.sub("", "".join(map(_words, parts))))
            continue
        for part in parts:
            if (kind := part["kind"]) == "thinking":
                builder.add(0, "assistant", "reasoning", part.get("value"))
            elif kind == "toolInvocationSerialized":
                _add_tool_use(builder, part, cwd)
            elif kind == "textEditGroup":
                edits = (
                    fields(edit) for group in items(part.get("edits")) for edit in items(group)
                )
                text = "\n".join(string(edit.get("text")) for edit in edits)
                builder.call(0, "edit", {"path": path_of(part.get("uri")), "text": text}, cwd)
            elif "value" in part:
                understood = False
    return understood


def _is_marker(part: dict[str, Any]) -> bool:
    return part.get("kind") in ("undoStop", "codeblockUri") or part.get("presentation") == "hidden"


def _words(part: dict[str, Any]) -> str:
    if part.get("kind") != "inlineReference":
        return string(fields(part.get("content", part)).get("value"))
    target = fields(part.get("inlineReference"))
    file = PurePath(string(fields(target.get("uri", target)).get("path"))).name
    return f"`{string(part.get('name') or target.get('name')) or file}`"


def _add_tool_use(builder: MessageBuilder, part: dict[str, Any], cwd: str | None) -> None:
    """Only a command and an MCP call have their arguments. Others have a line that was shown."""
    terminal, details = fields(part.get("toolSpecificData")), fields(part.get("resultDetails"))
    command = fields(terminal.get("commandLine"))
    command = command.get("userEdited") or command.get("original") or terminal.get("command")
    shown = part.get("pastTenseMessage") or part.get("invocationMessage")
    files = [*filter(None, map(path_of, fields(fields(shown).get("uris")).values()))]
    summary = {"files": files} if files else {"summary": fields(shown).get("value", shown)}
    arguments = {"command": command} if command else unpacked(details.get("input")) or summary
    builder.call(0, string(part.get("toolId")), arguments, cwd, id := part.get("toolCallId"))
    blocks = map(fields, items(details.get("output")))
    output = [block.get("value") for block in blocks if block.get("isText")]
    output += [fields(terminal.get("terminalCommandOutput")).get("text"), details.get("output")]
    code = fields(terminal.get("terminalCommandState")).get("exitCode")
    builder.result(0, output, result_use(id, details.get("isError"), code))
