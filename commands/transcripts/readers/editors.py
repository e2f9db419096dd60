"""This module finds the folders that a window of VS Code, or of an editor built on it, had open."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from .content import fields, items, string
from .folders import object_in, side_text
from .protocol import Conversation


def path_of(uri: Any) -> str | None:
    """From a URI, as text or as the editor's object. None unless it is on this machine."""
    if isinstance(uri, str):
        return unquote(uri.removeprefix("file://")) if uri.startswith("file:///") else None
    parts = fields(uri)
    is_local = parts.get("scheme", "file") == "file"
    return (is_local and string(parts.get("fsPath") or parts.get("path"))) or None


def window_folders(storage: Path) -> list[str]:
    """`storage` is the window's folder in `workspaceStorage`."""
    window = object_in(side_text(storage / "workspace.json"))
    if not (file := path_of(window.get("workspace"))):
        return [*filter(None, [path_of(window.get("folder"))])]
    listed = items(object_in(side_text(Path(file))).get("folders"))
    paths = (string(fields(each).get("path")) for each in listed)
    return [os.path.normpath(Path(file).parent / path) for path in paths if path]


def held_in(folders: list[str], id: str, title: Any, parent: Any = None) -> Conversation:
    """A conversation belongs to the first of its window's folders."""
    cwd, others = next(iter(folders), None), tuple(folders[1:])
    return Conversation(
        id, id, cwd, string(title) or None, string(parent) or None, other_folders=others
    )
