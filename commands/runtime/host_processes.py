"""Hooks note which conversation a host's process is in, for the calls that the host does not label.

A hook, an MCP server and a shell command all descend from that process. This needs Linux's `/proc`.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from ...ledger.disposable import Disposable, make_room
from ...ledger.files import write_atomically

PROCESSES_MAX = 200

_HOSTS = ("claude", "gemini", "pi")
"""These hold one conversation at a time, and run a hook when they leave it for another."""
_LAUNCHERS = re.compile(r"(ba|da|z|k|fi)?sh|env|timeout|uvx?|mnemolog|python[\d.]*")


def note_conversation(data_dir: Path, host: str, conversation: str, *, switched: bool) -> None:
    """A process that shows a second conversation without having `switched` to it serves several
    at once. Its note is then emptied for good."""
    with suppress(OSError, ValueError):
        if host in _HOSTS and data_dir.exists():
            path = _note(data_dir, host)
            if not path.exists():
                make_room(path.parent, r"[a-z]+-\d+-\d+", PROCESSES_MAX)
                write_atomically(path, conversation.encode())
            elif path.read_text() not in ("", conversation):
                write_atomically(path, conversation.encode() if switched else b"")


def current_conversation(data_dir: Path, host: str) -> str | None:
    with suppress(OSError, ValueError):
        if host in _HOSTS:
            return _note(data_dir, host).read_text() or None
    return None


def process_in(data_dir: Path, host: str, conversation: str) -> str:
    """Names the caller's host process, if that is known to be in this conversation alone."""
    is_known = current_conversation(data_dir, host) == conversation
    return _note(data_dir, host).name if is_known else ""


def has_left(data_dir: Path, process: str, conversation: str) -> bool:
    """Says whether the process has ended, or has switched to another conversation."""
    _host, pid, start = process.split("-")
    try:
        is_alive = _status(int(pid))[2] == start
        now_in = (data_dir / Disposable.HOST_PROCESSES / process).read_text()
    except OSError:
        return True
    return not is_alive or now_in not in ("", conversation)


def _status(pid: int) -> tuple[str, int, str]:
    """Returns the process's name, its parent and when it started."""
    name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(")")
    _state, parent, *fields = rest.split()
    return name, int(parent), fields[17]


def _note(data_dir: Path, host: str) -> Path:
    """The note is named after the nearest ancestor that is more than a launcher, and its start."""
    pid = os.getppid()
    while True:
        name, parent, start = _status(pid)
        if not _LAUNCHERS.fullmatch(name):
            return data_dir / Disposable.HOST_PROCESSES / f"{host}-{pid}-{start}"
        pid = parent
