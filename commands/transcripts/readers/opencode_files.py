"""This module reads OpenCode's JSON files: the old tree of a file for each record, and exports."""

from pathlib import Path
from typing import Any

from .content import fields, items, string
from .opencode_rows import OpenCodeRow, Record, parsed
from .protocol import Conversation, UnreadableLog

FILE_BYTES_MAX = 100_000_000


class TreeSession:
    """A session in the tree lies in `session/<project>/`, `message/<session>/` and `part/`."""

    def __init__(self, path: Path) -> None:
        self._storage, self._messages = path.parents[2], messages_folder(path)
        self.conversation = _conversation(path.stem, fields(_loaded(path)))
        self.ids = [file.stem for file in json_files(self._messages)]

    def rows(self, ids: list[str]) -> list[OpenCodeRow]:
        return [
            OpenCodeRow(
                message,
                fields(_loaded(self._messages / f"{message}.json")),
                [fields(_loaded(part)) for part in json_files(self._storage / "part" / message)],
            )
            for message in ids
        ]


class ExportedSession:
    """An export is what `opencode export` prints, or the list that OpenCode's server returns."""

    def __init__(self, path: Path) -> None:
        export = _loaded(path)
        about = fields(fields(export).get("info"))
        self._rows: dict[str, OpenCodeRow] = {}
        for index, message in enumerate(items(fields(export).get("messages", export))):
            info, parts = fields(fields(message).get("info")), items(fields(message).get("parts"))
            row = OpenCodeRow(f"{info.get('id')}/{index}", info, [fields(part) for part in parts])
            self._rows[row.id] = row
            about["id"] = about.get("id") or info.get("sessionID")
            about["directory"] = about.get("directory") or fields(info.get("path")).get("cwd")
        if not (session := string(about.get("id"))):
            raise UnreadableLog("it is not an export of an OpenCode session")
        self.conversation, self.ids = _conversation(session, about), list(self._rows)

    def rows(self, ids: list[str]) -> list[OpenCodeRow]:
        return [self._rows[message] for message in ids]


def messages_folder(session: Path) -> Path:
    return session.parents[2] / "message" / session.stem


def json_files(folder: Path) -> list[Path]:
    """In the order of their ids. Unlike `glob`, it does not pass over an unreadable folder."""
    try:
        return sorted(path for path in folder.iterdir() if path.suffix == ".json")
    except (FileNotFoundError, NotADirectoryError):
        return []


def _loaded(path: Path) -> Any:
    if path.stat().st_size > FILE_BYTES_MAX:
        raise UnreadableLog(f"{path.name} is over {FILE_BYTES_MAX:,} bytes")
    return parsed(path.read_text(encoding="utf-8-sig", errors="replace"))


def _conversation(session: str, about: Record) -> Conversation:
    cwd, title, parent = (string(about.get(n)) or None for n in ("directory", "title", "parentID"))
    return Conversation(session, session, cwd, title, parent)
