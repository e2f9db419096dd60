"""This module says whether what was written on some branch has reached the present checkout."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...ledger.clock import DAY
from ...ledger.events import ERASED, Micros
from ...ledger.record import Author
from .git import OutOfTime
from .git_head import git_head
from .identity import git_folder

if TYPE_CHECKING:  # on the branch where things were written, neither is needed
    from .merges import Merges
    from .reflogs import Refs

UNKNOWN_AGE_MAX = 30 * DAY
"""A commit that git lacks has not been fetched yet or, after this long, has been pruned."""


class Branches:
    def __init__(self, top: Path, cache: Path, now: Micros, git_seconds: float) -> None:
        self._top, self._cache, self._now, self._git_seconds = top, cache, now, git_seconds
        self._branch, self._head = git_head(top)
        self._found = dict[tuple[str | None, str], str | None]()

    def unmerged(self, author: Author, at: Micros, *, with_default: bool = False) -> str | None:
        """Names where the author was, unless that work is here.

        What is said on the default branch holds for the whole project, so it counts only
        `with_default`: its files may still be ahead of this checkout.
        """
        branch, head = author.branch, author.git_head
        if not (head and self._head) or branch == ERASED or (branch and branch == self._branch):
            return None
        if branch in self._refs.defaults and not with_default:
            return None
        if (branch, head) not in self._found:
            place = f"branch {branch}" if branch else f"commit {head[:10]}"
            try:
                merged = self._is_merged(branch, head, at // 1_000_000)
                merged = self._now - at > UNKNOWN_AGE_MAX if merged is None else merged
                self._found[branch, head] = None if merged else f"{place}, not merged here"
            except OutOfTime:
                self._found[branch, head] = place
        return self._found[branch, head]

    def _is_merged(self, branch: str | None, head: str, second: int) -> bool | None:
        refs, merges = self._refs, self._merges
        if not branch or branch in refs.defaults or ".." in branch:
            return merges.has(head)
        branch = refs.present_name(branch, second)
        if branch == self._branch or branch in refs.defaults:
            return branch == self._branch or merges.has(head)
        moves = refs.moves(branch)
        if len(moves) == 1 and moves[0].message.startswith("branch: Created from"):
            # With no commit of its own, its work can only lie in its worktree.
            return not refs.is_checked_out(branch) and merges.has(head)
        # A memory often tells of work that is committed just after it.
        made = (m.new for m in moves if m.old == head and m.message.startswith("commit"))
        tips = refs.tips(branch) or [refs.left_at(branch, second) or head]
        # `origin` may have the branch as it was before the write, or with commits from a review.
        tips[1:] = [tip for tip in tips[1:] if all(tip != move.new for move in moves)]
        answer = None
        for commit in dict.fromkeys((*tips, *made)):
            if has := merges.has(commit):
                return True
            answer = has if answer is None else answer
        return answer

    @cached_property
    def _refs(self) -> "Refs":
        from .reflogs import Refs

        return Refs(git_folder(self._top) or self._top / ".git")

    @cached_property
    def _merges(self) -> "Merges":
        from .merges import Merges

        assert self._head
        return Merges(self._top, self._head, self._cache, self._git_seconds)
