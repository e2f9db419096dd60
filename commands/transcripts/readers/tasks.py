"""Cline's extension and its forks, Roo Code and Kilo Code, keep a folder for each task.

Its history is what the model was sent. So what a person typed is in a wrapper, and all other text
in a user's message is a tool's result or the host's. Older versions call tools in XML.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ....ledger.events import Agent
from .blocks import TEXTLESS, add_reply, blocks_in
from .content import (
    elements,
    exit_code_in,
    fields,
    inside,
    items,
    result_use,
    string,
    texts,
    time_of,
)
from .documents import Document, loaded, parsed
from .folders import add_file, find_in_folders, object_in, side_text
from .message_builder import MessageBuilder
from .protocol import Batch, Conversation, FoundLogs, Source, UnreadableLog

HISTORY = "api_conversation_history.json"

_CONTEXT = "<environment_details>"
_FOLDER = re.compile(r"^# Current Work(?:ing|space) Directory \((/.*)\) Files$", re.MULTILINE)
_TYPED = re.compile("<(task|user_message|feedback|answer)>")
_RESULT = re.compile(r"\[(\w+)\b.{0,5000}?\] Result:", re.DOTALL)
_ELEMENT = re.compile(r"^<(thinking|[a-z]+(?:_[a-z]+)+)>", re.MULTILINE)
_ARGUMENT = re.compile(r"<([a-z_]+)>")
_EXIT_CODE = re.compile(r"(?:Exit code:|failed with exit code) (-?\d{1,10})\b")
_FAILURES = (
    "The tool execution failed",
    "The user denied",
    '{"status":"error"',
    '{"status":"denied"',
)
_QUESTIONS = ("ask_followup_question", "attempt_completion", "plan_mode_respond")


def find_tasks(agent: Agent, stores: Iterable[Path]) -> FoundLogs:
    return find_in_folders(stores, lambda logs, task: add_file(logs, agent, f"{task}/{HISTORY}"))


def read_task(source: Source, cursor: bytes | None, key: str | None = None) -> Iterator[Batch]:
    """A message's line is its place in the history."""
    task, history, document = Path(source.path).parent, loaded(source.path), Document()
    if fields(history) or string(history):
        raise UnreadableLog("it is not a task's history")
    records = [fields(record) for record in items(history)]
    about = object_in(side_text(task / "history_item.json"))
    cwd = string(about.get("workspace")) or _folder_told(records) or _folder_listed(task)
    tools: dict[str, str] = {}
    for line, record in enumerate(records, 1):
        builder = document.builder(line, time_of(record.get("ts")))
        if not _add_record(builder, record, cwd, tools):
            document.bad_lines.add(line)
    document.key_by_content(key := key or task.name)
    document.date(time_of(parsed(task.name)), source.modified)  # Cline names a task by its start.
    parent = string(about.get("parentTaskId")) or None
    has_successor = source.agent != "roo"  # The others copy a task into a session on an upgrade.
    conversation = Conversation(key, task.name, cwd, None, parent, is_abridged=has_successor)
    return document.batches(conversation, cursor)


def _folder_told(records: list[dict[str, Any]]) -> str | None:
    blocks = (text for record in records[:1] for text in texts(record.get("content")))
    found = (_FOLDER.search(text) for text in blocks if text.startswith(_CONTEXT))
    return next((each[1] for each in found if each), None)


def _folder_listed(task: Path) -> str | None:
    listed = map(fields, items(parsed(side_text(task.parents[1] / "state" / "taskHistory.json"))))
    own = (each.get("cwdOnTaskInitialization") for each in listed if each.get("id") == task.name)
    return string(next(own, None)) or None


def _add_record(
    builder: MessageBuilder, record: dict[str, Any], cwd: str | None, tools: dict[str, str]
) -> bool:
    """`tools` has the name of each call so far, by its id."""
    role, blocks = record.get("role"), blocks_in(record.get("content"))
    if role not in ("user", "assistant"):
        return record.get("type") == "reasoning"  # which is encrypted
    if record.get("isSummary"):
        builder.add(0, role, "summary", blocks)
    elif role == "user":
        return _add_user_blocks(builder, blocks, tools)
    elif not record.get("isTruncationMarker"):
        tools |= {string(each.get("id")): string(each.get("name")) for each in blocks}
        known = [_add_block(builder, block, cwd) for block in blocks]
        return all(known)
    return True


def _add_block(builder: MessageBuilder, block: dict[str, Any], cwd: str | None) -> bool:
    if block.get("type") != "text":
        return add_reply(builder, 0, block, cwd) or block.get("type") == "thoughtSignature"
    text, start = string(block.get("text")), 0
    for opening, end in elements(text, _ELEMENT):
        body = inside(opening, end)
        arguments = {tag[1]: inside(tag, stop).strip() for tag, stop in elements(body, _ARGUMENT)}
        builder.add(0, "assistant", "text", text[start : opening.start()])
        if opening[1] == "thinking":
            builder.add(0, "assistant", "reasoning", body)
        else:
            if paths := re.findall(r"<path>([^<]*)</path>", arguments.get("args", "")):
                arguments = arguments | {"files": paths}
            builder.call(0, opening[1], arguments or body.strip(), cwd)
        start = end
    builder.add(0, "assistant", "text", text[start:])
    return True


def _add_user_blocks(
    builder: MessageBuilder, blocks: list[dict[str, Any]], tools: dict[str, str]
) -> bool:
    """A result in XML's time is a heading, and its text in the same block or the next."""
    understood, tool = True, ""
    for block in blocks:
        kind, text = block.get("type"), "\n".join(texts(block.get("content", block)))
        heading = _RESULT.match(text)
        text = text[heading.end() :].strip() if heading else text
        if kind == "tool_result":
            id = string(block.get("tool_use_id"))
            _add_result(builder, tools.get(id, ""), text, id, block.get("is_error"))
        elif kind != "text":
            understood &= kind in TEXTLESS
        elif heading and not text:
            tool = heading[1]
        elif heading or (tool and not text.startswith(_CONTEXT)):
            _add_result(builder, heading[1] if heading else tool, text)
            tool = ""
        else:
            builder.add(0, "user", "text", _without_typed(builder, text), injected=True)
    return understood


def _add_result(
    builder: MessageBuilder, tool: str, text: str, id: str | None = None, is_error: Any = None
) -> None:
    """A person's words can be a result only where a tool has asked for them, or was refused."""
    code = exit_code_in(_EXIT_CODE.search(text[:1000])) if tool == "execute_command" else None
    use = result_use(id, is_error is True or text.startswith(_FAILURES), code)
    if tool in _QUESTIONS or text.startswith(("The user denied", "The user provided")):
        text = _without_typed(builder, text)
    builder.result(0, text, use)


def _without_typed(builder: MessageBuilder, text: str) -> str:
    """Adds what was typed. Only a first tag can hold that: later ones may be an attached file's."""
    for opening, end in elements(text, _TYPED):
        if "<" in text[: opening.start()].rpartition("</explicit_instructions>")[2]:
            break
        builder.prompt(0, inside(opening, end))
        return text[: opening.start()] + text[end:]
    return text
