"""What `cwd` selects: conversations by a part of their working folder, or by a path to it."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def anchored(cwd: str | None, here: Path) -> str | None:
    """A path from `.` or `..` made whole, or a remote would start it from its own folder."""
    if cwd and cwd.partition("/")[0] in (".", ".."):
        return os.path.normpath(here / cwd).rstrip("/") + "/"
    return cwd


def selecting(cwd: str | None, here: Path) -> Callable[[str | None], bool]:
    """Each machine knows its own home and links, so this runs where the conversations are."""
    parts = {text := anchored(cwd, here) or ""}
    if text.partition("/")[0] == "~":
        parts.add(text := os.path.expanduser(text).rstrip("/") + "/")  # noqa: PTH111
    if text.startswith("/"):
        with suppress(OSError, ValueError):
            parts.add(os.path.realpath(text).rstrip("/") + "/")
    folded = {part.casefold() for part in parts}

    def selects(folder: str | None) -> bool:
        whole = f"{folder}/".casefold() if folder else ""
        return any(map(whole.__contains__, folded))

    return selects
