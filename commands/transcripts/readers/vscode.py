"""VS Code keeps each Copilot chat with its window: as one JSON document, or as changes to one.

The Copilot extension also writes a transcript, in the events of Copilot CLI but with no results.
That is read only where the chat itself is missing.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from .content import fields, items, string, time_of
from .copilot import EventParser
from .documents import Document, is_abandoned, loaded
from .editors import held_in, window_folders
from .folders import add_logs, find_in_folders, find_logs
from .protocol import NO_FOLDER, Batch, FoundLogs, Source, UnreadableLog
from .vscode_responses import add_response

TITLE = "Copilot in VS Code"

_NO_WINDOW = "emptyWindowChatSessions"
_WHOLE, _SET, _APPEND, _DELETE = range(4)


def discover(places: list[Path]) -> FoundLogs:
    logs = find_logs("vscode", (place for place in places if place.name == _NO_WINDOW), _is_log)
    logs.add(find_in_folders((each for each in places if each.name != _NO_WINDOW), _add_window))
    return logs


def _is_log(name: str) -> bool:
    return name.endswith((".jsonl", ".json"))


def _add_window(logs: FoundLogs, storage: str) -> None:
    """Of each chat's files, the last counts: a `.jsonl` follows the `.json` that it replaced."""
    start = len(logs.sources)
    for folder in ("GitHub.copilot-chat/transcripts", "chatSessions"):
        add_logs(logs, "vscode", f"{storage}/{folder}", _is_log, depth=0)
    found = logs.sources[start:]
    logs.sources[start:] = {s.path.rpartition("/")[2].rpartition(".")[0]: s for s in found}.values()


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    path, document = Path(source.path), Document()
    is_abridged = path.parent.name == "transcripts"
    storage = path.parents[2 if is_abridged else 1]
    folders = [NO_FOLDER] if path.parent.name == _NO_WINDOW else window_folders(storage)
    cwd, title = next(iter(folders), None), None
    if is_abridged:
        _add_events(document, source.path, cwd)
    else:
        chat = _replayed(document, source.path) if path.suffix == ".jsonl" else loaded(path)
        if chat is not None and "requests" not in fields(chat):
            raise UnreadableLog("it is not a chat of VS Code")
        _add_requests(document, items(fields(chat).get("requests")), source, cwd)
        title = fields(chat).get("customTitle")
    document.key_by_turn(path.stem, is_abridged=is_abridged)
    conversation = replace(held_in(folders, path.stem, title), is_abridged=is_abridged)
    return document.batches(conversation, cursor)


def _add_events(document: Document, path: str, cwd: str | None) -> None:
    parser = EventParser("", working_folder=cwd)
    for number, event in document.records_in(path):
        try:
            document.messages += parser.take(msgspec.json.encode(event), number)
        except msgspec.DecodeError:
            document.bad_lines.add(number)


def _replayed(document: Document, path: str) -> Any:
    root: dict[str, Any] = {}
    for number, change in document.records_in(path):
        try:
            _apply(change, root)
        except (LookupError, TypeError, AttributeError, ValueError):
            document.bad_lines.add(number)
    return root.get("chat")


def _apply(change: dict[str, Any], root: dict[str, Any]) -> None:
    kind, holder = change["kind"], root
    steps: list[Any] = ["chat"] if kind == _WHOLE else ["chat", *change["k"]]
    *way, last = steps
    for step in way:
        holder = holder[step]
    if kind in (_WHOLE, _SET):
        holder[last] = change.get("v")
    elif kind == _APPEND:
        holder[last] = listed = items(holder.get(last))
        listed[change.get("i", len(listed)) :] = items(change.get("v"))
    elif kind == _DELETE:
        holder[last] = None
    else:
        raise ValueError(kind)


def _add_requests(document: Document, requests: list[Any], source: Source, cwd: str | None) -> None:
    """A message's line is the place of its request, since it may be spread over many changes."""
    for line, request in enumerate(map(fields, requests), 1):
        builder = document.builder(line, time_of(request.get("timestamp")))
        if not (message := request.get("message")):
            document.bad_lines.add(line)
        injected = bool(request.get("isSystemInitiated") or request.get("confirmation"))
        builder.prompt(0, string(fields(message).get("text", message)), injected)
        has_ended = request.get("result") is not None or request.get("isCanceled")
        if line == len(requests) and not (has_ended or is_abandoned(source.modified)):
            document.is_unfinished = True
        elif not add_response(builder, items(request.get("response")), cwd):
            document.bad_lines.add(line)
