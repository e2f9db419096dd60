"""This module reads CODEOWNERS, in which the last rule that matches a path decides."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..project.globs import glob_ends
from .passages import PASSAGE_CHARS_MAX, TITLE_CHARS_MAX, Passage

OWNERS_FILES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
"""A code host reads only the first of these that it finds."""

_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[\d+\])?(?=\s|$)(.*)")
_RULE = re.compile(r"((?:\\.|[^\s\\])+)(.*)")


class Rule(NamedTuple):
    pattern: str
    owners: str
    line: int
    comment: str
    section: str
    """GitLab has sections, and each of them names owners of its own."""

    def passage(self, file: str, path: str | None = None) -> Passage:
        what = "each file" if self.pattern in ("*", "**") else self.pattern
        subject = f"{path} (by the rule {self.pattern})" if path else what
        text = f"{subject} is owned by {self.owners or 'nobody'}"[:PASSAGE_CHARS_MAX]
        title = f"Code owners: {self.comment or self.section}".strip(": ")[:TITLE_CHARS_MAX]
        return Passage("owners", file, title, text, self.line, self.line)

    def matches(self, path: str) -> bool:
        parts, pattern = path.strip("/").split("/"), self.pattern.strip("/").split("/")
        anchored = "/" in self.pattern.rstrip("/")
        ends = glob_ends(pattern, parts, {0} if anchored else {*range(len(parts))})
        # Unlike in `.gitignore`, `docs/*` does not reach into subfolders.
        return len(parts) in ends if self.pattern.endswith("/*") else bool(ends)


def rules_in(text: str) -> Iterator[Rule]:
    section = usual = comment = ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            comment = line.strip("# ")
        elif found := _SECTION.fullmatch(line):
            section, usual = found[1], _names(found[2])
        elif found := _RULE.fullmatch(line):
            pattern = re.sub(r"\\(.)", r"\1", found[1])
            yield Rule(pattern, _names(found[2]) or usual, number, comment, section)


def deciding(rules: Iterable[Rule], path: str) -> list[Rule]:
    return [*{rule.section: rule for rule in rules if rule.matches(path)}.values()]


def _names(listed: str) -> str:
    return ", ".join(listed.partition("#")[0].replace(",", " ").split())
