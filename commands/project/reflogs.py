"""This module reads where a branch is, or was last seen, from git's refs and their logs."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .git_head import first_line, ref_hash

LOG_BYTES_READ_MAX = 1 << 20
_USUAL_DEFAULTS = ("main", "master", "trunk")
_MOVE = re.compile(r"(?m)^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]* (\d+) [+-]\d+\t(.*)$")
_RENAMED = re.compile(r"Branch: renamed refs/heads/(\S+) to refs/heads/(\S+)")
_LEFT = re.compile(r"checkout: moving from (\S+) to ")


class Move(NamedTuple):
    old: str
    new: str
    second: int
    message: str


class Refs:
    def __init__(self, git: Path) -> None:
        """`git` is the folder that all worktrees share."""
        self._git = git

    @cached_property
    def defaults(self) -> set[str]:
        """These are the branches that others are merged into."""
        named = first_line(self._git / "refs/remotes/origin/HEAD").partition("/origin/")[2]
        return {named, *_USUAL_DEFAULTS}

    def tips(self, branch: str) -> list[str]:
        refs = (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
        return [*dict.fromkeys(filter(None, (ref_hash(self._git, ref) for ref in refs)))]

    def moves(self, branch: str) -> list[Move]:
        """Lists them oldest first. Git deletes them with the branch."""
        return [*_moves(self._git / "logs/refs/heads" / branch)]

    def present_name(self, branch: str, since: int) -> str:
        for second, old, new in self._renames:
            branch = new if old == branch and second >= since else branch
        return branch

    def left_at(self, branch: str, since: int) -> str | None:
        """Returns the commit at which a checkout last left the branch, which outlives it."""
        left = (move for move in self._departures.get(branch, ()) if move.second >= since)
        return next((move.old for move in left), None)

    def is_checked_out(self, branch: str) -> bool:
        return any(first_line(own / "HEAD") == f"ref: refs/heads/{branch}" for own in self._own)

    @cached_property
    def _own(self) -> list[Path]:
        return [self._git, *self._git.glob("worktrees/*")]

    @cached_property
    def _of_heads(self) -> list[Move]:
        moves = (move for own in self._own for move in _moves(own / "logs/HEAD"))
        return sorted(moves, key=lambda move: move.second)

    @cached_property
    def _departures(self) -> dict[str, list[Move]]:
        found = dict[str, list[Move]]()
        for move in reversed(self._of_heads):
            if left := _LEFT.match(move.message):
                found.setdefault(left[1], []).append(move)
        return found

    @cached_property
    def _renames(self) -> list[tuple[int, str, str]]:
        logs = (self._git / "logs/refs/heads").rglob("*")
        moves = (*self._of_heads, *(move for log in logs for move in _moves(log)))
        found = ((move.second, _RENAMED.match(move.message)) for move in moves)
        renames = dict.fromkeys((second, each[1], each[2]) for second, each in found if each)
        return sorted(renames, key=lambda each: each[0])


def _moves(log: Path) -> Iterator[Move]:
    with suppress(OSError, ValueError), log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - LOG_BYTES_READ_MAX))
        for old, new, second, message in _MOVE.findall(file.read().decode(errors="replace")):
            yield Move(old, new, int(second), message)
