"""Claude Code saves a long tool output in a file, and logs only a stub that names it."""

import os
import re
import stat
from pathlib import Path

from ...runtime.limits import TEXT_CHARS_MAX

BYTES_MAX = TEXT_CHARS_MAX

_STUB = re.compile(
    r"<persisted-output>\n[^\n]{0,4500}[/\\]tool-results[/\\]([\w.-]+\.(?:txt|json))\r?\n"
    r".*</persisted-output>",
    re.DOTALL,
)
_WORD_BYTES = bytes(range(0x21, 0x100))


def unstubbed(text: str, log: str) -> str:
    """A log may hold any path, so only its last part is used, in the session's own folder."""
    if not (stub := _STUB.match(text)):
        return text
    path = Path(log)
    above = (folder.parent for folder in path.parents[:3] if folder.name == "subagents")
    saved = _read(next(above, path.with_suffix("")) / "tool-results" / stub[1])
    return saved + text[stub.end() :] if saved.strip() else text


def _read(path: Path) -> str:
    try:
        if path.parent.is_symlink() or path.parent.parent.is_symlink():
            return ""
        if not stat.S_ISREG(path.lstat().st_mode):
            return ""
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
            content = file.read(BYTES_MAX + 1)
    except OSError:
        return ""
    if len(content) > BYTES_MAX:  # cut between words, since half a secret has no known shape
        content = content.rstrip(_WORD_BYTES)
    return content.decode("utf-8-sig", "replace")
