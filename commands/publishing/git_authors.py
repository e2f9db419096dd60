"""This module asks git which commit first held each version of a published file."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from ..project.git import GitFailed, OutOfTime, run_git
from ..runtime.followed_checkout import FOLDER

_RECORD = re.compile(r"\x01([0-9a-f]+) ([^\0\n]*)|:[0-9a-f: ]+ ([0-9a-f]+) [A-Z]+\0([^\0]+)\0")


class Committed(NamedTuple):
    commit: str
    author: str


class GitAuthors:
    def __init__(self, top: Path, seconds: float) -> None:
        self._blobs: dict[str, dict[str, Committed]] = {}
        shape = (
            "--raw",
            "-c",
            "--root",
            "--no-abbrev",
            "--no-renames",
            "--format=%x01%H %aN",
            "-z",
        )
        reach = ("--full-history", "--topo-order", "--reverse", "--branches", "--remotes", "HEAD")
        try:
            log = run_git(top, "log", *shape, *reach, "--", FOLDER, seconds=seconds)
        except OutOfTime:
            raise
        except GitFailed:  # it is no repository, or has no commit yet
            return
        latest = Committed("", "")
        for commit, author, blob, path in _RECORD.findall(log.decode(errors="replace")):
            if commit:
                latest = Committed(commit, author[:200])
            else:
                self._blobs.setdefault(path, {}).setdefault(blob, latest)

    def of_path(self, path: str) -> Committed | None:
        return next(iter(self._blobs.get(path, {}).values()), None)

    def of_content(self, path: str, content: bytes) -> Committed | None:
        """Git may have changed the line ends on checking it out."""
        if not (blobs := self._blobs.get(path)):
            return None
        algorithm = "sha1" if len(next(iter(blobs))) == 40 else "sha256"
        for form in dict.fromkeys((content, content.replace(b"\r\n", b"\n"))):
            blob = hashlib.new(algorithm, b"blob %d\0%b" % (len(form), form)).hexdigest()
            if blob in blobs:
                return blobs[blob]
        return None
