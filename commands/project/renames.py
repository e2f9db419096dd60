"""This module asks git where a file has gone. All the questions of one call share a time limit."""

import os
import time
from functools import cached_property
from pathlib import Path

from .git import GitFailed, OutOfTime, names_in, run_git

RENAMES_FOLLOWED_MAX = 8

_CHANGES = ("-M", "--name-status", "-z", "--no-ext-diff", "--no-textconv")


class Repository:
    def __init__(self, root: Path, seconds: float) -> None:
        self._root, self._seconds = root, seconds
        self._committed: dict[str, str | None] = {}

    def renamed(self, path: str) -> str | None:
        """The name that a missing file has now, through staged and committed renames."""
        for _ in range(RENAMES_FOLLOWED_MAX):
            if not (later := self._staged.get(path) or self._renamed_by_commit(path)):
                return None
            if os.path.lexists(self._root / later):
                return later
            path = later
        return None

    def added(self) -> list[str]:
        """The staged files that no commit has. Git cannot tell that one of them was renamed."""
        return [path for path, later in self._staged.items() if path == later]

    def ending_in(self, path: str) -> list[str]:
        return [each for each in self._tracked if each.endswith(f"/{path}")]

    @cached_property
    def _tracked(self) -> list[str]:
        return self._git("ls-files", "-z")

    @cached_property
    def _staged(self) -> dict[str, str]:
        return _later_names(self._git("diff", "--cached", *_CHANGES))

    def _renamed_by_commit(self, path: str) -> str | None:
        if path not in self._committed:  # one commit often moves a whole folder
            last = ("log", "-1", "--full-diff", "--format=", *_CHANGES)
            names = _later_names(self._git(*last, "--", path))
            self._committed |= {path: None} | {old: new for old, new in names.items() if old != new}
        return self._committed[path]

    def _git(self, *arguments: str) -> list[str]:
        if not (self._root / ".git").exists():
            return []
        if self._seconds <= 0:
            raise OutOfTime
        began = time.monotonic()
        try:
            return names_in(run_git(self._root, *arguments, seconds=self._seconds))
        except OutOfTime:
            raise
        except GitFailed:
            return []  # with no git, or no commit, nothing has been renamed
        finally:
            self._seconds -= time.monotonic() - began


def _later_names(listing: list[str]) -> dict[str, str]:
    """Maps each renamed file to its new name, and each added file to itself."""
    fields, found = iter(listing), dict[str, str]()
    for status in fields:
        path = next(fields)
        if status.startswith(("R", "A")):
            found[path] = next(fields) if status.startswith("R") else path
    return found
