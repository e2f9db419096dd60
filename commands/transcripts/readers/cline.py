"""Cline keeps each session's messages in one JSON document. Its older versions kept tasks."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ....projections.message_runs import values
from .blocks import TEXTLESS, add_reply, blocks_in
from .content import elements, exit_code_in, fields, inside, items, result_use, string, time_of
from .documents import Document, loaded, repeating, unpacked
from .folders import add_file, entries, find_in_folders, object_in, side_text
from .message_builder import MessageBuilder
from .protocol import Batch, Conversation, FoundLogs, Source, UnreadableLog
from .tasks import HISTORY, find_tasks, read_task

TITLE = "Cline"

_SUFFIX = ".messages.json"
_WRAPPER = re.compile(r"<(user_input|user_command|task|user_message)(?: [^<>]{0,200})?>")
_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,10})")


def discover(places: list[Path]) -> FoundLogs:
    logs = find_in_folders((place for place in places if place.name != "tasks"), _add_session)
    sessions = {source.path.rsplit("/", 2)[1] for source in logs.sources}
    tasks = find_tasks("cline", (place for place in places if place.name == "tasks"))
    tasks.sources = [each for each in tasks.sources if each.path.rsplit("/", 2)[1] not in sessions]
    logs.add(tasks)
    return logs


def _add_session(logs: FoundLogs, folder: str) -> None:
    """Its subagents' messages lie beside its own."""
    for entry in entries(folder, logs):
        if entry.name.endswith(_SUFFIX):
            add_file(logs, "cline", entry.path, f"{folder}/{folder.rpartition('/')[2]}.json")


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    """A message's line is its place in the session."""
    if (path := Path(source.path)).name == HISTORY:
        return read_task(source, cursor)
    session, document = loaded(path), Document()
    if session is not None and "messages" not in fields(session):
        raise UnreadableLog("it is not a session of Cline")
    root, name = path.parent.name, path.name.removesuffix(_SUFFIX)
    manifest = object_in(side_text(path.with_name(f"{root}.json")))
    about, cwd = fields(manifest.get("metadata")), string(manifest.get("cwd")) or None
    if name == root:
        conversation = Conversation(root, root, cwd, string(about.get("title")) or None)
    else:
        conversation = Conversation(f"{root}/{name}", root, cwd, parent=root)
    for line, record in enumerate(map(fields, items(fields(session).get("messages"))), 1):
        # A fork keeps ids and times, but each save makes the id of a tool's result longer.
        id, at = string(record.get("id")).partition("_tool_")[0], time_of(record.get("ts"))
        builder = document.builder(line, at, f"{id or line}@{at or conversation.key}")
        if not _add_record(builder, record, cwd):
            document.bad_lines.add(line)
    document.messages = repeating(conversation.key, document.messages)
    return document.batches(conversation, cursor, forked=bool(about.get("fork")))


def _add_record(builder: MessageBuilder, record: dict[str, Any], cwd: str | None) -> bool:
    if (role := record.get("role")) not in ("user", "assistant"):
        return False
    understood, origin = True, fields(record.get("metadata")).get("kind")
    for index, block in enumerate(blocks_in(record.get("content"))):
        kind = block.get("type")
        if origin == "compaction_summary":
            builder.add(index, role, "summary", block)
        elif role == "assistant":
            understood &= add_reply(builder, index, block, cwd)
        elif kind == "text":
            _add_prompt(builder, index, string(block.get("text")), injected=origin is not None)
        elif kind == "file":
            builder.add(
                index, "user", "text", [block.get("path"), block.get("content")], injected=True
            )
        elif kind == "tool_result":
            _add_result(builder, index, block)
        else:
            understood &= kind in TEXTLESS
    return understood


def _add_prompt(builder: MessageBuilder, place: int, text: str, *, injected: bool) -> None:
    for opening, end in elements(text, _WRAPPER):
        if not text[: opening.start()].strip():
            builder.prompt(place, inside(opening, end), injected)
            builder.add(f"{place}+", "user", "text", text[end:], injected=True)
            return
    builder.prompt(place, text, injected or text.startswith("<environment_details>"))


def _add_result(builder: MessageBuilder, place: int, block: dict[str, Any]) -> None:
    """One call may run several commands, or read several files, and has an entry for each."""
    content, id = block.get("content"), string(block.get("tool_use_id"))
    packed = unpacked(content)
    ends = [each for each in map(fields, items(packed) or [packed]) if "query" in each]
    output = [*values([[each.get("result"), each.get("error")] for each in ends])] or content
    failed = block.get("is_error") is True or any(each.get("success") is False for each in ends)
    errors = (each.get("error") or each.get("result") for each in ends if not each.get("success"))
    code = (
        exit_code_in(_EXIT_CODE.search(" ".join(values([*errors] or content)))) if failed else None
    )
    builder.result(id or place, output, result_use(id, failed, code))
