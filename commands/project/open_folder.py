"""The project is the folder that the host has open, wherever its shell or server has gone.

A host tells only its hooks which folder that is. So the first hook notes it under the
conversation's id, and a command finds it by that id.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from ...ledger.disposable import make_room
from ...ledger.files import write_atomically
from ...ledger.settings import state_dir
from .identity import git_folder, working_tree

NOTES_MAX = 500


def is_no_project(folder: Path) -> bool:
    """A host that has nothing open starts us in one of these."""
    return folder == folder.parent or folder == _resolved(os.environ.get("HOME", "/"))


@cache
def _resolved(home: str) -> Path:
    return Path(home).resolve()


def project_folder(opened: Path | None, working: Path) -> Path:
    """The working folder stands if it is in the same repository, as it may be another worktree."""
    if opened is None or opened == working or not os.path.isdir(opened):  # noqa: PTH112
        return working
    opened = opened.resolve()
    repository = git_folder(working_tree(opened))
    is_same = repository is not None and repository == git_folder(working_tree(working))
    return working if is_same or is_no_project(opened) else opened


def note_open_folder(conversation: str, folder: Path) -> None:
    with suppress(OSError, ValueError):  # a command then goes by its working folder
        make_room(_note(conversation).parent, "[0-9a-f]{16}", NOTES_MAX)
        write_atomically(_note(conversation), os.fsencode(folder))


def open_folder(conversations: Iterable[str | None]) -> Path | None:
    """Where one agent has started another, the later conversation counts."""
    found = list[tuple[int, bytes]]()
    for note in map(_note, filter(None, conversations)):
        with suppress(OSError):
            found.append((note.stat().st_mtime_ns, note.read_bytes()))
    return Path(os.fsdecode(max(found)[1])) if found else None


def _note(conversation: str) -> Path:
    name = sha256(conversation.encode(errors="replace")).hexdigest()[:16]
    return state_dir() / "open-folders" / name
