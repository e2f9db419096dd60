"""A file says which hooks are off for a project. It lies with the dataset, so it follows a move."""

from collections.abc import Iterable
from pathlib import Path

from ...commands.project.identity import HOOK_SWITCHES
from ...commands.runtime.workspace import Workspace
from ...ledger.files import write_atomically
from .request import EVENTS


def switched_off(workspace: Workspace) -> list[str]:
    try:
        named = _file(workspace).read_text(errors="replace").split()
    except FileNotFoundError:
        return []
    return [event for event in EVENTS if event in named]


def switch(workspace: Workspace, events: Iterable[str], *, on: bool) -> None:
    old = set(switched_off(workspace))
    new = old.difference(events) if on else old.union(events)
    if new != old:
        write_atomically(_file(workspace), "".join(f"{each}\n" for each in sorted(new)).encode())
        workspace.note_write(workspace.dataset(workspace.default_dataset))


def _file(workspace: Workspace) -> Path:
    return workspace.datasets_dir / workspace.default_dataset / HOOK_SWITCHES
