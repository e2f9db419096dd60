"""A file says which hooks are off for a project. It lies with the dataset, so it follows a move."""

from collections.abc import Iterable
from pathlib import Path

from ...commands.project.identity import HOOK_SWITCHES
from ...commands.runtime.workspace import Workspace
from ...ledger.files import write_atomically
from .request import EVENTS

_FORERUNNERS = {"tool": "prompt", "subagent-start": "session-start", "compact": "session-start"}
"""A file of 0.1.0 knows nothing of these hooks, so each follows the one whose work it extends."""
_ON = "+"


def switched_off(workspace: Workspace) -> list[str]:
    try:
        named = _file(workspace).read_text(errors="replace").split()
    except FileNotFoundError:
        return []
    off = (event for event in EVENTS if event in named or _FORERUNNERS.get(event) in named)
    return [event for event in off if _ON + event not in named]


def switch(workspace: Workspace, events: Iterable[str], *, on: bool) -> None:
    old = set(switched_off(workspace))
    new = old.difference(events) if on else old.union(events)
    if new != old:
        apart = (_ON + e for e, first in _FORERUNNERS.items() if first in new and e not in new)
        lines = (f"{each}\n" for each in (*sorted(new), *apart))
        write_atomically(_file(workspace), "".join(lines).encode())
        workspace.note_write(workspace.dataset(workspace.default_dataset))


def _file(workspace: Workspace) -> Path:
    return workspace.datasets_dir / workspace.default_dataset / HOOK_SWITCHES
