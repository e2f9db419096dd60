"""This module reads one run in aider's history.

The user's lines start with `####`, and aider's own with `>`. Both end with two spaces, which tells
them from a heading or a quotation in the model's reply.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from .documents import Document
from .message_builder import MessageBuilder

_Speaker = Literal["user", "aider", "model"]

_QUESTIONS = ("/ask", "/code", "/architect", "/context", "/help")
_AUTOMATIC = ("# Fix any errors below", "I ran this command:", "<blank>")
_COMMAND = re.compile(r"(?:/(?:run|test)\s|!)(.+)", re.DOTALL)
_SLASH_COMMAND = re.compile(r"/([a-z][\w-]*)(?:\s(.*))?", re.DOTALL)
_ACTION = re.compile(r"Applied edit to (?P<path>.+)|Running (?P<command>.+)")
_USAGE = ("Tokens: ", "Cost: ")


def add_run(
    document: Document, lines: list[str], builder: MessageBuilder, cwd: str | None, *, is_live: bool
) -> None:
    """`builder` is at the first line. While a run is live, aider may add to its last notice."""
    first, has_begun, asked = builder.line, False, ""
    turns = [(who, [*own]) for who, own in groupby(_spoken(lines), lambda each: each[0])]
    for turn in turns:
        speaker, own = turn
        builder.line, said = first + own[0][1], [text for *_, text in own]
        if speaker == "user":
            for builder.line, text in _prompts(first, own):
                if text != asked:  # `/ask` logs its question a second time.
                    asked = _add_prompt(builder, text, cwd)
        elif speaker == "model":
            builder.add(0, "assistant", "text", "\n".join(said))
            asked = ""
        elif has_begun:
            _add_notices(document, builder, said, cwd, is_growing=is_live and turn is turns[-1])
        else:
            builder.add(0, "system", "text", "\n".join(said), injected=True)
        has_begun |= speaker == "user"


def _spoken(lines: list[str]) -> Iterator[tuple[_Speaker, int, str]]:
    """Each line's speaker, index and text. Blank lines count only within a reply."""
    is_marked = any(line.endswith("  ") for line in lines)  # An editor may have trimmed them.
    speaker: _Speaker | None = None
    for index, line in enumerate(lines):
        may_be_own = line.endswith("  ") or not is_marked or speaker != "model"
        mark, _, text = line.rstrip().partition(" ")
        if mark == "####" and (line.endswith("  ") or not is_marked):
            yield (speaker := "user"), index, text
        elif mark == ">" and (may_be_own or text.startswith(_USAGE)):
            yield (speaker := "aider"), index, text
        elif speaker == "aider" and line.strip():  # A notice of several lines has one mark.
            yield speaker, index, line.rstrip()
        elif speaker == "model" or line.strip():
            yield (speaker := "model"), index, line
        else:
            speaker = None


def _prompts(first: int, lines: list[tuple[_Speaker, int, str]]) -> Iterator[tuple[int, str]]:
    """A gap between the user's lines parts two prompts."""
    for _, run in groupby(enumerate(lines), lambda each: each[1][1] - each[0]):
        own = [line for _, line in run]
        yield first + own[0][1], "\n".join(text for *_, text in own).strip()


def _add_prompt(builder: MessageBuilder, text: str, cwd: str | None) -> str:
    """Returns the question, if a command has asked one."""
    slash = _SLASH_COMMAND.fullmatch(text)
    if command := _COMMAND.fullmatch(text):
        builder.call(0, "run", {"command": command[1]}, cwd, role="user")
    elif not slash:
        builder.prompt(0, text, text.startswith(_AUTOMATIC))
    elif f"/{slash[1]}" in _QUESTIONS and slash[2]:
        builder.prompt(0, slash[2])
        return slash[2].strip()
    else:
        is_about_files = slash[1] in ("add", "read", "read-only")
        arguments = {"files": slash[2].split()} if is_about_files and slash[2] else slash[2]
        builder.call(0, slash[1], arguments, cwd, role="user")
    return ""


def _add_notices(
    document: Document,
    builder: MessageBuilder,
    lines: list[str],
    cwd: str | None,
    *,
    is_growing: bool,
) -> None:
    output: list[str] = []
    for line in lines:
        if action := _ACTION.fullmatch(line):
            builder.result(0, "\n".join(output))
            arguments = {name: value for name, value in action.groupdict().items() if value}
            builder.call(0, "edit" if action["path"] else "run", arguments, cwd)
            output = []
        elif not line.startswith(_USAGE):
            output.append(line)
    if is_growing and output:
        document.is_unfinished = True
    else:
        builder.result(0, "\n".join(output))
