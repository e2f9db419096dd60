"""This module tells whether a conversation that has a capture is still under way.

Not every host says when one ends. So it has ended once its host's process has left it, or once no
hook has run in it for a while.
"""

import os
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from ...ledger.clock import SECOND
from ...ledger.disposable import Disposable, make_room
from ...ledger.files import write_atomically
from ..runtime.host_processes import PROCESSES_MAX, has_left, note_conversation, process_in
from ..runtime.workspace import Workspace

QUIET_MAX = 30 * 60 * SECOND


def watch(workspace: Workspace, host: str, conversation: str) -> None:
    mark = _mark(workspace, conversation)
    make_room(mark.parent, "w[0-9a-f]{16}", PROCESSES_MAX)
    # The hook could not, if there was no data folder until now.
    note_conversation(workspace.data_dir, host, conversation, switched=False)
    write_atomically(mark, process_in(workspace.data_dir, host, conversation).encode())
    note_activity(workspace, conversation)


def note_activity(workspace: Workspace, conversation: str) -> None:
    with suppress(OSError):  # most conversations are not watched
        nanos = workspace.clock() * 1_000
        os.utime(_mark(workspace, conversation), ns=(nanos, nanos), follow_symlinks=False)


def is_under_way(workspace: Workspace, conversation: str) -> bool:
    with suppress(OSError, ValueError):
        mark = _mark(workspace, conversation)
        quiet, process = workspace.clock() - mark.stat().st_mtime_ns // 1_000, mark.read_text()
        left = process and has_left(workspace.data_dir, process, conversation)
        return abs(quiet) < QUIET_MAX and not left
    return False


def _mark(workspace: Workspace, conversation: str) -> Path:
    digest = blake2b(repr(conversation).encode(), digest_size=8).hexdigest()
    return workspace.data_dir / Disposable.CAPTURES / f"w{digest}"
