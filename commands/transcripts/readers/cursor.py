"""Cursor keeps a conversation in its CLI's store or its editor's database, and as a transcript.

A transcript has no tool results, so it is read only if neither of the others has the conversation.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from .blocks import add_reply, blocks_in
from .content import fields, string
from .cursor_prompts import add_prompt, time_in
from .documents import Document
from .folders import add_file, add_logs, entries, find_in_folders, noting, object_in, side_text
from .places import dashed
from .protocol import Batch, Conversation, FoundLogs, Source

TITLE = "Cursor"

_TRANSCRIPTS = "agent-transcripts"
_HIDDEN = "[REDACTED]"
"""Stands for the model's reasoning."""


def discover(places: list[Path]) -> FoundLogs:
    logs = find_in_folders((place for place in places if place.name == "chats"), _add_stores)
    in_full = {source.path.rsplit("/", 2)[1] for source in logs.sources}
    for database in (place for place in places if place.suffix == ".vscdb"):
        from .cursor_editor import list_chats  # with sqlite3, which most searches never need

        with noting(logs, database):
            in_full |= list_chats(logs, database)
    copies = find_in_folders((each for each in places if each.name == "projects"), _add_transcripts)
    copies.sources = [s for s in copies.sources if _id_of(s.path) not in in_full]
    logs.add(copies)
    return logs


def _add_stores(logs: FoundLogs, project: str) -> None:
    for chat in entries(project, logs):
        add_file(logs, "cursor", f"{chat.path}/store.db", f"{chat.path}/store.db-wal")


def _add_transcripts(logs: FoundLogs, project: str) -> None:
    add_logs(logs, "cursor", f"{project}/{_TRANSCRIPTS}", lambda name: name.endswith(".jsonl"))


def _id_of(transcript: str) -> str:
    return transcript.rpartition("/")[2].removesuffix(".jsonl")


def has_session(database: Path, session: str) -> bool:
    from .cursor_editor import has_chat

    return has_chat(database, session)


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    document = Document()
    if source.path.endswith(".jsonl"):
        conversation = _read_transcript(Path(source.path), document)
    elif source.path.endswith("/store.db"):
        from .cursor_store import read_store

        conversation = read_store(Path(source.path), document)
    else:
        from .cursor_editor import read_chat

        database, _, chat = source.path.rpartition("#")
        conversation = read_chat(Path(database), chat, document)
    document.key_by_turn(conversation.key, is_abridged=conversation.is_abridged)
    document.date(None, source.modified)
    return document.batches(conversation, cursor)


def _read_transcript(path: Path, document: Document) -> Conversation:
    project = next((each.parent for each in path.parents if each.name == _TRANSCRIPTS), None)
    cwd, at = project and _folder_of(project), None
    for number, record in document.records_in(str(path)):
        role, content = record.get("role"), fields(record.get("message")).get("content")
        at = time_in(content) or at if role == "user" else at
        builder = document.builder(number, at)
        if role == "user":
            add_prompt(builder, content)
        elif role == "assistant":
            for block in blocks_in(content):
                block["text"] = string(block.get("text")).replace(_HIDDEN, "")
                if not add_reply(builder, 0, block, cwd):
                    document.bad_lines.add(number)
        elif record.get("type") != "turn_ended":
            document.bad_lines.add(number)
    parent = path.parent.parent.name if path.parent.name == "subagents" else None
    alias = project.name if project and not cwd else None
    return Conversation(path.stem, path.stem, cwd, None, parent, alias, is_abridged=True)


def _folder_of(project: Path) -> str | None:
    """A project is named by its path with dashes, which several folders may share."""
    trusted = object_in(side_text(project / ".workspace-trusted")).get("workspacePath")
    found = {*map(os.path.realpath, _folders_named("/", project.name))}
    if len(found) > 1:
        return None
    return string(trusted) or next(iter(found), None)


def _folders_named(folder: str, rest: str) -> Iterator[str]:
    """It enters only the folders that the name spells out."""
    for entry in entries(folder, FoundLogs()):
        name = dashed(entry.name)
        if name and f"{rest}-".startswith(f"{name}-") and os.path.isdir(entry):  # noqa: PTH112
            below = rest[len(name) + 1 :]
            yield from _folders_named(entry.path, below) if below else [entry.path]
