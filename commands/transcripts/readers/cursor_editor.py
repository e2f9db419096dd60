"""Cursor's editor keeps all chats in one table: a row for each, and one for each of its bubbles.

That database also holds the user's login, in a table that is never read.
"""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from ....ledger.events import Micros
from ....projections.message_runs import values
from .content import fields, items, result_use, string, time_of
from .databases import has_row, opened, state_of, tables_in
from .documents import Document, is_abandoned, parsed, unpacked
from .editors import held_in, path_of, window_folders
from .folders import entries
from .message_builder import MessageBuilder
from .protocol import Conversation, FoundLogs, Source, UnreadableLog

_USER, _ASSISTANT = 1, 2
_VALUE = "SELECT value FROM cursorDiskKV WHERE key = ?"
# Ranges of keys use the table's index, and no JSON is parsed: the file may have gigabytes.
_CHATS = """
    SELECT substr(key, 14), rowid, length(CAST(value AS BLOB)), EXISTS (
        SELECT 1 FROM cursorDiskKV AS bubble
        WHERE bubble.key > 'bubbleId:' || substr(chat.key, 14) || ':'
          AND bubble.key < 'bubbleId:' || substr(chat.key, 14) || ';'
    )
    FROM cursorDiskKV AS chat
    WHERE key > 'composerData:' AND key < 'composerData;' AND value IS NOT NULL
"""


def list_chats(logs: FoundLogs, path: Path) -> set[str]:
    """Returns the ids of those that have bubbles."""
    logs.stores.append(str(path))
    with opened(path) as database:
        chats = [*database.execute(_CHATS)] if "cursorDiskKV" in tables_in(database) else []
    modified = max((nanos for *_, nanos in state_of(path)), default=0) // 1000
    for id, row, size, has_bubbles in chats:
        stamp = f"{row}:{size}:{has_bubbles}"
        logs.sources.append(Source("cursor", f"{path}#{id}", stamp, size, modified))
    return {id for id, *_, has_bubbles in chats if has_bubbles}


def has_chat(path: Path, id: str) -> bool:
    return has_row(path, f"{_VALUE} AND value IS NOT NULL", f"composerData:{id}")


def read_chat(path: Path, id: str, document: Document) -> Conversation:
    """A message's line is the place of its bubble. An old chat's row holds its bubbles."""
    with opened(path) as database:

        def value(key: str) -> Any:
            return next((parsed(row[0]) for row in database.execute(_VALUE, [key])), None)

        if not (chat := fields(value(f"composerData:{id}"))):
            raise UnreadableLog("it is not a chat of Cursor's editor")
        headers = map(fields, items(chat.get("fullConversationHeadersOnly")))
        bubbles = [value(f"bubbleId:{id}:{header.get('bubbleId')}") for header in headers]
    bubbles = bubbles or items(chat.get("conversation"))
    folders, at = _folders(path, id, fields(chat.get("workspaceIdentifier"))), _time(chat)
    latest = _time(fields(bubbles[-1])) if bubbles else None
    if not is_abandoned(
        max(each or 0 for each in (time_of(chat.get("lastUpdatedAt")), at, latest))
    ):
        settled = _settled(bubbles, is_generating=chat.get("status") == "generating")
        document.is_unfinished, bubbles = settled < len(bubbles), bubbles[:settled]
    for line, bubble in enumerate(bubbles, 1):
        builder = document.builder(line, at := _time(fields(bubble)) or at)
        if not _add_bubble(builder, fields(bubble), next(iter(folders), None)):
            document.bad_lines.add(line)
    parent = fields(chat.get("subagentInfo")).get("parentComposerId")
    return held_in(folders, id, chat.get("name"), parent)


def _settled(bubbles: list[Any], *, is_generating: bool) -> int:
    """How many come before the first of the last turn that is unsaved, running or growing."""
    count = len(bubbles)
    for index, bubble in reversed([*enumerate(bubbles)]):
        if fields(bubble).get("type") == _USER:
            break
        is_running = fields(fields(bubble).get("toolFormerData")).get("status") == "loading"
        if bubble is None or is_running or (is_generating and index == len(bubbles) - 1):
            count = index
    return count


def _time(record: dict[str, Any]) -> Micros | None:
    timing = fields(record.get("timingInfo"))
    return time_of(record.get("createdAt")) or time_of(timing.get("clientEndTime"))


def _add_bubble(builder: MessageBuilder, bubble: dict[str, Any], cwd: str | None) -> bool:
    if bubble.get("type") == _USER:
        builder.prompt(0, string(bubble.get("text")), bool(bubble.get("isSimulatedMsg")))
    if bubble.get("type") != _ASSISTANT:
        return bubble.get("type") == _USER
    builder.add(0, "assistant", "reasoning", bubble.get("thinking"))
    builder.add(0, "assistant", "text", bubble.get("text"))
    tool = fields(bubble.get("toolFormerData"))
    if name := string(tool.get("name")):
        arguments = unpacked(tool.get("rawArgs")) or unpacked(tool.get("params"))
        builder.call(0, name, arguments, cwd, id := tool.get("toolCallId"))
        result, error = unpacked(tool.get("result")), unpacked(tool.get("error"))
        code = fields(result).get("exitCodeV2", fields(result).get("exitCode"))
        output = [*values([fields(result).get("output", result), error])]
        failed = bool(error) or tool.get("status") in ("error", "cancelled")
        builder.result(0, output, result_use(id, failed, code))
    return True


def _folders(path: Path, id: str, workspace: dict[str, Any]) -> list[str]:
    if folder := path_of(workspace.get("uri")):
        return [folder]
    windows = path.parent.with_name("workspaceStorage")
    window = string(workspace.get("id")) or _windows_by_chat(windows, state_of(path)).get(id)
    return window_folders(windows / window) if window and window.isalnum() else []


@lru_cache(maxsize=1)
def _windows_by_chat(windows: Path, _state: object) -> dict[str, str]:
    """An older chat names no window, but each window's own database lists its chats."""
    found: dict[str, str] = {}
    query = "SELECT value FROM ItemTable WHERE key = 'composer.composerData'"
    for window in entries(windows, FoundLogs()):
        with suppress(UnreadableLog), opened(Path(window, "state.vscdb")) as database:
            for listing in (fields(parsed(row[0])) for row in database.execute(query)):
                ids = [
                    fields(each).get("composerId") for each in items(listing.get("allComposers"))
                ]
                ids += items(listing.get("selectedComposerIds"))
                found |= dict.fromkeys(map(string, ids), window.name)
    return found
