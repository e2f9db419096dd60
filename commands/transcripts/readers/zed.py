"""Zed keeps each thread of its agent as one JSON document, compressed, in a row of a database."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ....projections.message_runs import values
from .content import exit_code_in, fields, items, result_use, string, time_of
from .databases import has_row, opened, row_of
from .documents import BYTES_MAX, Document, parsed, refuse_size, unpacked
from .editors import held_in
from .folders import noting
from .message_builder import MessageBuilder
from .protocol import Batch, FoundLogs, Source, UnreadableLog

TITLE = "Zed"

_THREADS = "SELECT id, updated_at, length(data) FROM threads"
_EXIT_CODE = re.compile(r"failed with exit code (-?\d{1,10})")
_TEXTLESS = ("Image", "RedactedThinking")


def discover(places: list[Path]) -> FoundLogs:
    logs = FoundLogs([*map(str, places)])
    for path in places:
        with noting(logs, path), opened(path) as database:
            logs.sources += [
                Source("zed", f"{path}#{id}", f"{saved}:{size}", size or 0, time_of(saved) or 0)
                for id, saved, size in database.execute(_THREADS)
            ]
    return logs


def has_session(database: Path, session: str) -> bool:
    return has_row(database, "SELECT 1 FROM threads WHERE id = ?", session)


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    """A message's line is its place in the thread."""
    path, _, id = source.path.rpartition("#")
    with opened(Path(path)) as database:
        row = row_of(database, "SELECT * FROM threads WHERE id = ?", id)
    thread, document = _thread(row), Document()
    snapshots = items(fields(thread.get("initial_project_snapshot")).get("worktree_snapshots"))
    folders = string(row.get("folder_paths")).splitlines()
    folders = folders or [string(fields(each).get("worktree_path")) for each in snapshots]
    conversation = held_in([*filter(None, folders)], id, row.get("summary"), row.get("parent_id"))
    for line, message in enumerate(items(thread.get("messages")), 1):
        if not _add_message(document.builder(line, None), _upgraded(message), conversation.cwd):
            document.bad_lines.add(line)
    document.key_by_content(id)
    document.date(time_of(row.get("created_at")), time_of(row.get("updated_at")))
    return document.batches(conversation, cursor)


def _thread(row: dict[str, Any]) -> dict[str, Any]:
    data = row.get("data")
    if row.get("data_type") == "zstd" and isinstance(data, bytes):
        from .zstd import ZstdStream

        with io.BufferedReader(ZstdStream(io.BytesIO(data))) as stream:
            data = stream.read(BYTES_MAX + 1)
        refuse_size(len(data))
    if "messages" not in (thread := fields(parsed(data))):
        raise UnreadableLog("it is not a thread of Zed")
    return thread


def _upgraded(message: Any) -> dict[str, Any]:
    """A message as version 0.3.0 has it: an object whose one key says what it is."""
    old = {"Resume": None} if message == "Resume" else fields(message)
    if "role" not in old:
        return old
    content: list[Any] = [{"Text": old.get("text")}]
    for segment in map(fields, items(old.get("segments"))):
        is_thought = segment.get("type") == "thinking"
        content.append({"Thinking": segment} if is_thought else {"Text": segment.get("text")})
    content += [{"ToolUse": use} for use in items(old.get("tool_uses"))]
    speaker = {"user": "User", "assistant": "Agent", "system": "Resume"}.get(string(old["role"]))
    body = {"content": content, "tool_results": dict(enumerate(items(old.get("tool_results"))))}
    return {"Resume" if old.get("is_hidden") else speaker or "": body}


def _add_message(builder: MessageBuilder, message: dict[str, Any], cwd: str | None) -> bool:
    speaker, body = _variant(message)
    if speaker == "Compaction":
        builder.add(0, "user", "summary", fields(body).get("Summary"))
    if speaker not in ("User", "Agent"):
        return speaker in ("Compaction", "Resume")
    understood, names = True, dict[str, Any]()
    for kind, part in map(_variant, items(fields(body).get("content"))):
        if kind == "Text" and speaker == "User":
            builder.prompt(0, string(part))
        elif kind in ("Text", "Thinking"):
            builder.add(0, "assistant", "text" if kind == "Text" else "reasoning", part)
        elif kind == "Mention":
            builder.add(0, "user", "text", fields(part).get("content"), injected=True)
        elif kind == "ToolUse":
            use = fields(part)
            names[string(use.get("id"))] = name = string(use.get("name"))
            arguments = fields(unpacked(use.get("raw_input"))) or use.get("input")
            builder.call(0, name, arguments, _above(cwd, arguments), use.get("id"))
        else:
            understood &= kind in _TEXTLESS
    for key, result in fields(fields(body).get("tool_results")).items():
        _add_result(builder, string(fields(result).get("tool_use_id", key)), fields(result), names)
    return understood


def _add_result(
    builder: MessageBuilder, id: str, result: dict[str, Any], names: dict[str, Any]
) -> None:
    content = result.get("content")
    parts = [
        fields(part).get("Text") if fields(part) else part for part in items(content) or [content]
    ]
    output = "\n".join(values(parts))
    code = exit_code_in(_EXIT_CODE.search(output)) if names.get(id) == "terminal" else None
    builder.result(0, output, result_use(id, result.get("is_error"), code))


def _variant(value: Any) -> tuple[str, Any]:
    return next(iter(fields(value).items()), ("", None))


def _above(cwd: str | None, arguments: Any) -> str | None:
    """A path in a tool's arguments starts with the name of the project's folder."""
    above, _, name = (cwd or "").rpartition("/")
    return (
        (above or "/")
        if cwd and string(fields(arguments).get("path")).startswith(f"{name}/")
        else cwd
    )
