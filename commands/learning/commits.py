"""This module reads commit messages as passages."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...ledger.secrets import Masker
from ..project.git import GitFailed, run_git
from .passages import PASSAGE_CHARS_MAX, Line, Passage, joined, packed

COMMITS_MAX = 50_000
"""The latest are read."""
PASSAGES_PER_COMMIT_MAX = 8
FILES_KEPT_MAX = 12
MESSAGE_CHARS_MAX = 20_000

_TRAILER = re.compile(r"(?im)^(?:[a-z-]+-by|change-id|git-svn-id|cc): .*")
_MERGE = re.compile(r"Merge (?:branch|remote|tag|commit|pull request|[0-9a-f]{7})")
# No message or path can hold a NUL, and no path is empty, so two of them start a commit.
_FORMAT = "--format=%x00%x00%H%x00%aN %as %P%x00%B"


def head_commit(top: Path) -> str:
    """This is empty before the first commit."""
    with suppress(GitFailed):
        return run_git(top, "rev-parse", "--verify", "--quiet", "HEAD^{commit}").decode().strip()
    return ""


def reachable(top: Path, head: str, besides: str = "") -> list[str]:
    """The commits of `head`'s history, the latest first, without those of `besides`."""
    if not head:
        return []
    ends = (head, f"^{besides}") if besides else (head,)
    return run_git(top, "rev-list", f"--max-count={COMMITS_MAX}", *ends, "--").decode().split()


def commit_passages(top: Path, commits: Sequence[str]) -> Iterator[Passage]:
    if not commits:  # git would take HEAD
        return
    options = ("--no-walk=unsorted", "--stdin", "--name-only", "--no-renames", "--no-notes")
    listed = "\n".join(commits).encode()
    output = run_git(top, "log", *options, "--encoding=UTF-8", "-z", _FORMAT, given=listed)
    pieces = re.split(r"\0\0([0-9a-f]{40,64})\0", output.decode(errors="replace"))
    for commit, rest in zip(pieces[1::2], pieces[2::2], strict=True):
        about, message, *files = rest.split("\0")
        found = re.fullmatch(r"(?s)(.*) (\d+-\d\d-\d\d|) ([0-9a-f ]*)", about)
        author, day, parents = found.groups() if found else ("", "", "")
        # A commit with no parent may be where a shallow clone ends, and would list every file.
        touched = [name.lstrip("\n") for name in files if name] if parents else []
        for title, text in _parts(message, author):
            kept = touched[:FILES_KEPT_MAX]
            yield Passage("commit", commit, title, text, 0, 0, author, day, kept, len(touched))


def _parts(message: str, author: str) -> Iterator[tuple[str, str]]:
    masked = Masker().text(_TRAILER.sub("", message[:MESSAGE_CHARS_MAX])).strip()
    subject, _, body = masked.partition("\n")
    if _MERGE.match(subject):  # the title of a pull request follows, if anything does
        subject, _, body = body.partition("Conflicts:")[0].strip("# \n").partition("\n")
    if author.endswith("[bot]"):  # which pastes in other projects' release notes
        body = ""
    if len(subject) > PASSAGE_CHARS_MAX // 2:
        subject, body = "", f"{subject}\n{body}"
    parts = islice(packed(Line(0, text) for text in body.split("\n")), PASSAGES_PER_COMMIT_MAX)
    for text in [*map(joined, parts)] or [""] * bool(subject):
        yield subject.strip(), text
