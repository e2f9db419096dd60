"""A trigger is a file, a command or an error that an agent has met. It is matched against cues."""

import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse, islice, pairwise
from typing import ClassVar, Protocol

from ...ledger.events import CueKind
from ...projections.cues import (
    ANY_FILE,
    CHOICES,
    READING_COMMANDS,
    command_words,
    error_tokens,
    error_words,
    path_parts,
    simple_commands,
    typed_words,
)
from ..project.globs import glob_ends

COMMAND_CHARS_MAX = 4_000
ERROR_KEYS_MAX = 600
ALTERNATIVES_MAX = 64

_SCRIPT_FOLDER = r"\b((?:(?:ba|z)?sh|python[\d.]*|node) +)\S*/"


class Trigger(Protocol):
    kind: ClassVar[CueKind]

    @property
    def text(self) -> str: ...

    def keys(self) -> Iterator[str]:
        """Every key under which a matching cue could be indexed."""
        ...

    def matches(self, cue: str, *, stated: bool) -> bool:
        """A cue that an author stated is taken more widely than one that a text implies."""
        ...


class FileTrigger:
    kind: ClassVar[CueKind] = "file"

    def __init__(self, path: str, *, edited: bool = False, lines: range | None = None) -> None:
        """`path` starts at the top of the checkout, if the file lies in it."""
        self.text, self.edited, self.lines = path, edited, lines
        self._parts = path_parts(path) or [""]

    def keys(self) -> Iterator[str]:
        yield from (*self._parts, *map("/".join, pairwise(self._parts)), ANY_FILE)
        yield from re.findall(r"\.\w+(?=/|$)", "/".join(self._parts))

    def matches(self, cue: str, *, stated: bool) -> bool:
        """As in `.gitignore`, a folder stands for all in it, and a leading slash for the top."""
        starts = {0} if cue.startswith(("/", "./")) and stated else {*range(len(self._parts))}
        fits = any(glob_ends(path_parts(each), self._parts, starts) for each in _expanded(cue))
        return fits and (stated or self.edited or self.is_named_by(cue))

    def is_named_by(self, cue: str) -> bool:
        """Whether the cue is this file's own path or the end of it, and no folder or pattern."""
        parts = path_parts(cue)
        return bool(parts) and self._parts[-len(parts) :] == parts


class CommandTrigger:
    kind: ClassVar[CueKind] = "command"

    def __init__(self, line: str) -> None:
        self.text = line[:COMMAND_CHARS_MAX]
        found = simple_commands(self.text)
        self.commands = [*map(command_words, found)]
        self._as_typed = [typed_words(re.sub(_SCRIPT_FOLDER, r"\1", each)) for each in found]

    @property
    def only_reads(self) -> bool:
        """If so, an error in the output is a file's content, and was not met."""
        reading = (each[0] in READING_COMMANDS or _reads_git(each) for each in self.commands)
        return all(reading)

    def keys(self) -> Iterator[str]:
        return (word for words in (*self.commands, *self._as_typed) for word in words)

    def matches(self, cue: str, *, stated: bool) -> bool:
        """Each command of the cue must have its words in one of ours, in their order."""
        wanted = [*map(command_words, simple_commands(cue))]
        return bool(wanted) and all(self._has(each, stated=stated) for each in wanted)

    def _has(self, wanted: list[str], *, stated: bool) -> bool:
        for words, typed in zip(self.commands, self._as_typed, strict=True):
            anywhere = stated and words[0] not in READING_COMMANDS
            if (anywhere or words[0] == wanted[0]) and _in_order(wanted, words):
                return True
            if stated and (anywhere or typed[0] == wanted[0]) and _in_order(wanted, typed):
                return True
        return False


class ErrorTrigger:
    kind: ClassVar[CueKind] = "error"

    def __init__(self, output: str) -> None:
        self.text = output
        self._lines = [*filter(None, map(error_tokens, output.splitlines()))]
        tokens = [token for line in self._lines for token in line]
        words = (token for token in tokens if not token.isdigit())
        self._wholes = f" {' '.join(tokens)} ", f" {' '.join(words)} "

    def keys(self) -> Iterator[str]:
        """The end of an output has the error more often than its start."""
        tokens = dict.fromkeys(token for line in reversed(self._lines) for token in line)
        yield from islice(filter(str.isdigit, tokens), ERROR_KEYS_MAX)
        yield from islice(filterfalse(str.isdigit, tokens), ERROR_KEYS_MAX)

    def matches(self, cue: str, *, stated: bool) -> bool:
        """Letter case and punctuation do not count. A stated cue may leave words out."""
        wanted = error_words(cue)
        if stated and any(_in_order(wanted, line) for line in self._lines):
            return True
        return any(f" {' '.join(wanted)} " in whole for whole in self._wholes)


def _reads_git(words: list[str]) -> bool:
    return words[0] == "git" and not {"diff", "log", "show", "grep", "blame"}.isdisjoint(words[1:3])


def _in_order(wanted: Sequence[str], words: Sequence[str]) -> bool:
    rest = iter(words)
    return bool(wanted) and all(word in rest for word in wanted)


def _expanded(pattern: str) -> list[str]:
    """`*.{ts,tsx}` as `*.ts` and `*.tsx`."""
    found = [""]
    for n, piece in enumerate(re.split(CHOICES, pattern)):
        choices = piece.split(",") if n % 2 else [piece]
        found = [head + choice for head in found for choice in choices][:ALTERNATIVES_MAX]
    return found
