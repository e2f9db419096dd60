"""This module pairs a conversation's tool calls with their results, and says how each ended."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from msgspec import json

from ...ledger.events import ERASED
from ...projections.cues import READING_COMMANDS, command_words, simple_commands
from ...projections.message_runs import StoredMessage, Use, values
from ...projections.transcripts import Transcript
from .error_lines import FAILURE, within_bounds

COMMAND_CHARS_MAX = 4_000

_SHELLS = r"(?i)bash|shell|exec|terminal|command"
_EDITORS = r"(?i)^(?!todo|.*stdin)\w*(?:edit|write|patch|replace)"
_SCRIPTED = r"""\bcmd["']?:\s*"((?:[^"\\]|\\.)*+)\""""
"""Codex may call its shell from a script."""
_REDIRECTION = r"\d?>&\d|&?\d?>>?\s*\S+"
_WRITING = r"\b(?:sed|perl) +-\w*i|(?<![\d&=-])>>? *(?!/dev/|&)[\w./~]|\btee\b|-delete\b"
_UNFINISHED = r"(?i)running in (?:the )?background|process running with session|script running with"
_LOOKING = ("git status", "git diff", "git log", "git show", "git grep", "git blame", "git branch")
_VERBOSITY = r"-[qvsx]+|--(?:quiet|verbose|silent|tb|(?:no-)?colou?r)|short|long|always|never"


class ToolRun:
    """A tool run is a call with its result."""

    def __init__(self, call: StoredMessage, result: StoredMessage) -> None:
        self.call, self.result = call, result
        self.tool = call.body.partition("\n")[0]

    @cached_property
    def command(self) -> str:
        """This is the shell's command line. It is empty for any other tool."""
        if not re.search(_SHELLS, self.tool) or self.edited:
            return ""
        stored = (self.call.use or Use()).arguments
        if stored is None or stored == ERASED:  # the tool's name, then one value to a line
            return self.call.body.partition("\n")[2].partition("\n")[0][:COMMAND_CHARS_MAX]
        named = json.decode(stored, type=dict[str, Any])
        words = [*values(named.get("command") or named.get("cmd"))]
        words = words[2:] if words[1:] and re.fullmatch(r"-\w*c", words[1]) else words
        several = [*values(named.get("commands"))] or re.findall(_SCRIPTED, self.call.text)
        line = " ".join(words) or "; ".join(several)
        return line[:COMMAND_CHARS_MAX]

    @cached_property
    def edited(self) -> tuple[str, ...]:
        files = self.call.files
        edits = files and (re.search(_EDITORS, self.tool) or "*** Begin Patch" in self.call.text)
        return files if edits else ()

    @cached_property
    def programs(self) -> frozenset[tuple[str, ...]]:
        """These are the line's commands that do more than look, as the words that tell runs apart.

        Mnemolog's own are left out, since their output repeats errors that were met elsewhere.
        """
        commands = simple_commands(re.sub(_REDIRECTION, " ", self.command))
        return frozenset(
            tuple(word for word in words if not re.fullmatch(_VERBOSITY, word))
            for words in map(command_words, commands)
            if words[0] not in (*READING_COMMANDS, "mnemolog", "tee", "true", "sleep")
            and " ".join(words[:2]) not in _LOOKING
        )

    @property
    def may_change(self) -> bool:
        return bool(self.edited or self.programs or re.search(_WRITING, self.command))

    @cached_property
    def failed(self) -> bool:
        use = self.result.use or Use()
        if use.failed or not self.programs:
            return bool(use.failed)
        # After a pipe or a semicolon, the exit code is that of another command.
        trusted = use.failed is False and not re.search(r"[|;\n]", self.command)
        return not trusted and bool(re.search(FAILURE, within_bounds(self.result.text)))

    @property
    def passed(self) -> bool:
        text = self.result.text
        return not (self.failed or text == ERASED or re.search(_UNFINISHED, text[:400]))


def tool_runs(messages: Iterable[StoredMessage]) -> Iterator[ToolRun]:
    """Yield them as they ended. Where a log has no ids, results come in the order of the calls."""
    waiting: dict[str | int, StoredMessage] = {}
    for message in messages:
        id = (message.use or Use()).call_id
        if message.kind == "tool_call":
            waiting[id or message.place] = message
        elif message.kind == "tool_result":
            key = id or next((each for each in waiting if isinstance(each, int)), "")
            if call := waiting.pop(key, None):
                yield ToolRun(call, message)
        elif message.role == "user" and message.is_prose:
            waiting = {key: call for key, call in waiting.items() if isinstance(key, str)}


def short_path(path: str, transcript: Transcript) -> str:
    return path.removeprefix(f"{transcript.cwd}/")
