"""This module asks git which commits made a file, or some of its lines, through its renames."""

import os
import re
from functools import partial
from pathlib import Path

from msgspec import Struct

from ..project.git import GitFailed, OutOfTime, names_in, run_git
from ..project.pointers import Pointer

SECONDS_MAX = 20
LINE_GROUPS_MAX = 8
_HASH = r"[0-9a-f]{40,64}"


class FileHistory(Struct):
    commits: list[str] = []
    """The latest come first."""
    former_paths: list[str] = []
    warnings: list[str] = []


def file_history(top: Path, place: Pointer) -> FileHistory:
    history, git = FileHistory(), partial(run_git, top, seconds=SECONDS_MAX)
    follow = () if (top / place.path).is_dir() else ("--follow",)
    try:
        listing = git("log", *follow, "-M", "-z", "--name-status", "--format=%H", "--", place.path)
        fields = iter(field.lstrip("\n") for field in names_in(listing))
        for field in fields:
            if re.fullmatch(_HASH, field):
                history.commits.append(field)
            elif field[:1] in "RC":
                history.former_paths += [next(fields)] * bool(follow and field[0] == "R")
                next(fields)
            else:
                next(fields)
    except OutOfTime:
        history.warnings.append(f"git did not give the file's history in {SECONDS_MAX} seconds")
    except GitFailed:
        return history  # there is no repository, or no commit yet
    if place.first and history.commits:
        try:
            touching = _of_lines(top, place)
            history.commits = [each for each in history.commits if each in touching] + [
                each for each in touching if each not in history.commits
            ]
        except GitFailed as error:
            history.warnings.append(f"these commits are those of the whole file: {error}")
    return history


def _of_lines(top: Path, place: Pointer) -> dict[str, None]:
    """Blame finds the lines as they were committed, which edits since may have moved."""
    git = partial(run_git, top, "-c", "core.quotePath=false", seconds=SECONDS_MAX)
    options = ("--line-porcelain", "--no-textconv", f"-L{place.first},{place.last}")
    blamed = os.fsdecode(git("blame", *options, "--", place.path))
    groups = re.findall(rf"(?ms)^({_HASH}) (\d+) \d+ (\d+)$.*?^filename ([^\n]+)", blamed)
    commits = dict.fromkeys(commit for commit, *_ in groups if commit.strip("0"))
    for commit, first, count, path in [g for g in groups if g[0] in commits][:LINE_GROUPS_MAX]:
        lines = f"-L{first},+{count}:{path}"
        earlier = git("log", "--no-patch", "--no-textconv", "--format=%H", lines, commit)
        commits |= dict.fromkeys(re.findall(rf"(?m)^{_HASH}$", os.fsdecode(earlier)))
    return commits
