"""This module asks git whether a commit's work is in HEAD, and keeps the answers.

For one commit and one HEAD the answer never changes, so git is asked once. What is merged into a
commit is also merged into its descendants, which keeps that answer after git has pruned the branch.
"""

import re
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from ...ledger.disposable import make_room, newest_first
from ...ledger.files import write_atomically
from .git import GitFailed, OutOfTime, names_in, run_git

HEADS_KEPT_MAX = 64
HEADS_TRIED_MAX = 3
COMMITS_COMPARED_MAX = 2_000
PATCHES_COMPARED_MAX = 50

_HASH = "[0-9a-f]{40,64}"
_PATCH = ("-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv", "--full-index")

Answers = dict[str, bool | None]


class Merges:
    def __init__(self, top: Path, head: str, cache: Path, seconds: float) -> None:
        self._top, self._head, self._cache, self._seconds = top, head, cache, seconds

    def has(self, commit: str) -> bool | None:
        """Returns `None` if git lacks the commit or its history. Raises `OutOfTime`."""
        if commit == self._head:
            return True
        if commit not in self._answers and re.fullmatch(_HASH, commit):
            self._answers[commit] = self._ask(commit)
            with suppress(OSError):
                make_room(self._cache, _HASH, HEADS_KEPT_MAX)
                write_atomically(self._cache / self._head, msgspec.json.encode(self._answers))
        return self._answers.get(commit)

    @cached_property
    def _answers(self) -> Answers:
        if known := _read(self._cache / self._head):
            return known
        earlier = (path for path in newest_first(self._cache) if re.fullmatch(_HASH, path.name))
        for path in [*earlier][:HEADS_TRIED_MAX]:
            if self._base(path.name) == path.name:
                return {commit: True for commit, merged in _read(path).items() if merged}
        return {}

    def _ask(self, commit: str) -> bool | None:
        if not (base := self._base(commit)):
            return None
        return base == commit or self._is_retold(commit) or self._is_squashed(base, commit)

    def _base(self, commit: str) -> str:
        return self._git("merge-base", commit, self._head).decode().strip()

    def _is_retold(self, commit: str) -> bool:
        """A rebase keeps each commit's date and subject, and a squash usually lists them."""
        log = ("log", "-z", f"--max-count={COMMITS_COMPARED_MAX}")
        own = self._git(*log, "--no-merges", "--format=%H %at %s", f"{self._head}..{commit}", "--")
        theirs = self._git(*log, "--format=%at %s%n%b", f"{commit}..{self._head}", "--")
        lines = set(re.split(rb"[\0\n]", theirs))
        commits = [each.split(b" ", 2) for each in own.split(b"\0")[:-1]]
        return bool(commits) and all(
            b"%b %b" % (second, subject) in lines
            or b"commit " + hash in lines
            or (len(commits) > 1 and b"* " + subject in lines)
            for hash, second, subject in commits
        )

    def _is_squashed(self, base: str, commit: str) -> bool:
        """One commit here makes the very change that the whole branch does."""
        paths = names_in(self._git("diff-tree", "-r", "-z", "--name-only", base, commit))
        if not paths:
            return False
        whole = self._git("diff-tree", *_PATCH, base, commit)
        touching = self._git("rev-list", "--no-merges", f"{base}..{self._head}", "--", paths[0])
        earliest = b"".join(touching.splitlines(keepends=True)[-PATCHES_COMPARED_MAX:])
        patches = self._git("diff-tree", "--stdin", *_PATCH, given=earliest)
        return not self._patch_ids(whole).isdisjoint(self._patch_ids(patches))

    def _patch_ids(self, patches: bytes) -> set[bytes]:
        return set(self._git("patch-id", "--stable", given=patches).split()[::2])

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        if self._seconds <= 0:
            raise OutOfTime
        began = time.monotonic()
        try:
            return run_git(self._top, *arguments, given=given, seconds=self._seconds)
        except OutOfTime:
            raise
        except GitFailed:
            return b""
        finally:
            self._seconds -= time.monotonic() - began


def _read(path: Path) -> Answers:
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        return msgspec.json.decode(path.read_bytes(), type=Answers)
    return {}
