"""Claude Code keeps a JSON Lines file for each session, and one for each of its subagents."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from ....ledger.events import Micros
from .blocks import add_reply, blocks_in
from .claude_outputs import unstubbed
from .claude_prompts import PromptQueue, refiled
from .content import exit_code_in, fields, items, plain, result_use, string, texts, time_of
from .folders import find_logs, object_in, side_text
from .jsonl import LINE_BYTES_MAX, Parser, decoded, read_lines, unknown
from .message_builder import GLOBAL_ID_CHARACTERS_MIN, MessageBuilder
from .protocol import Batch, Conversation, FoundLogs, Message, Source, Summary

TITLE = "Claude Code"

OPENING_LINES_MAX = 50
SAVED_OUTPUTS_PER_RECORD_MAX = 32

_TITLE_RANKS = {"summary": 1, "ai-title": 2, "custom-title": 3}
_HOST_NOTICES = ("[Image", "Stop hook feedback", "Continue from where you left off", "<")
_HUMAN_ORIGINS = (None, "human", "cli")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})$", re.MULTILINE)


def discover(places: list[Path]) -> FoundLogs:
    return find_logs("claude", places, _is_log)


def _is_log(name: str) -> bool:
    return name.endswith(".jsonl") and name != "journal.jsonl"


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    path = Path(source.path)
    parser = _Parser(path.stem)
    if path.stem.startswith("agent-"):
        about = object_in(side_text(path.with_suffix(".meta.json")))
        parser.title = string(about.get("description")) or None
    return read_lines(source.path, cursor, parser)


class _Heading(Struct, rename="camel"):
    uuid: str | None = None
    leaf_uuid: str | None = None
    summary: Any = None
    session_id: str | None = None
    timestamp: Any = None


_HEADING_DECODER = msgspec.json.Decoder(_Heading)


def _headings(path: str) -> Iterator[_Heading]:
    with suppress(OSError), Path(path).open("rb") as file:
        while line := file.readline(LINE_BYTES_MAX):
            with suppress(msgspec.DecodeError):
                yield decoded(_HEADING_DECODER, line)


def opening(source: Source) -> tuple[str | None, Micros | None]:
    """The id and the time of a log's first record, which the CLI's forks keep."""
    first = islice(_headings(source.path), OPENING_LINES_MAX)
    return next(((each.uuid, time_of(each.timestamp)) for each in first if each.uuid), (None, None))


def first_prompt_at(source: Source) -> Micros | None:
    """From the list of all typed prompts, in which a fork has only its own."""
    home, *_, name = source.path.rsplit("/", 3)
    try:
        status = (history := Path(home, "history.jsonl")).stat()
    except OSError:
        return None
    return _first_prompts(history, status.st_mtime_ns, status.st_size).get(name[: -len(".jsonl")])


@lru_cache(maxsize=4)
def _first_prompts(history: Path, *_version: int) -> dict[str | None, Micros | None]:
    first: dict[str | None, Micros | None] = {}
    for each in _headings(str(history)):
        if each.session_id not in first:
            first[each.session_id] = time_of(each.timestamp)
    return first


def summaries(path: str) -> list[Summary]:
    """Older versions write the titles of earlier sessions into the log of the current one."""
    headings = [*_headings(path)]
    own = {each.uuid for each in headings}
    return [
        Summary(title, tuple(f"{leaf}/{place}" for place in ("0", "0.0", "1", "1.0")), leaf in own)
        for each in headings
        if (leaf := each.leaf_uuid) and (title := plain(string(each.summary)))
    ]


class _Body(Struct):
    content: str | list[Any] | None


class _Record(Struct, rename="camel"):
    """A record decodes only what is named here, which passes over the copy in `toolUseResult`."""

    type: str
    uuid: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    timestamp: Any = None
    message: _Body | str | None = None
    attachment: Any = None
    forked_from: Any = None
    origin: Any = None
    prompt_source: Any = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    operation: Any = None
    content: Any = None
    leaf_uuid: Any = None
    summary: Any = None
    ai_title: Any = None
    custom_title: Any = None


_DECODER = msgspec.json.Decoder(_Record)


class _Parser(Parser):
    subagent: str = ""
    title_rank: int = 0
    queue: PromptQueue = field(default_factory=PromptQueue)

    def conversation(self) -> Conversation:
        session = self.session_id or self.name
        if self.subagent:
            return Conversation(
                f"{session}/{self.subagent}", session, self.cwd, self.title, session
            )
        return Conversation(session, session, self.cwd, self.title)

    def take(self, line: bytes, number: int) -> list[Message]:
        record = decoded(_DECODER, line)
        if record.type in ("user", "assistant"):
            if not isinstance(record.message, _Body):
                raise unknown("message")
            self._identify(record)
            if record.is_api_error_message:
                return []
            found = self._messages(record, number, record.message.content, _is_injected(record))
            if record.type == "assistant":
                self.queue.note_reply()
                return found
            return self.queue.delivered(refiled(found, bool(self.subagent), record.cwd or self.cwd))
        if record.type == "attachment":
            queued = fields(record.attachment)
            if queued.get("type") == "queued_command":
                self._identify(record)
                found = self._messages(record, number, queued.get("prompt"), _by_machine(queued))
                return self.queue.delivered(refiled(found, False, self.cwd))
        elif record.type == "queue-operation":
            # Before the first message, nothing says whether the working folder is excluded.
            content = record.content if self.session_id else None
            builder = MessageBuilder(
                f"{self.session_id}@{record.timestamp}", number, time_of(record.timestamp)
            )
            return self.queue.changed(record.operation, content, builder)
        elif record.type == "summary" and record.leaf_uuid:
            self.has_summaries = True
        elif rank := _TITLE_RANKS.get(record.type):
            title = plain(string(record.custom_title or record.ai_title or record.summary))
            if title and rank >= self.title_rank:
                self.title, self.title_rank = title, rank
        elif isinstance(record.message, _Body):
            # Each release adds bookkeeping types. Only one that holds a message is a loss.
            raise unknown("record type")
        return []

    def revised(self, messages: list[Message]) -> list[Message]:
        return self.queue.without_delivered(messages)

    def is_waiting(self) -> bool:
        return bool(self.queue.awaited)

    def _identify(self, record: _Record) -> None:
        self.cwd = self.cwd or record.cwd
        if not self.session_id and (record.is_sidechain or self.name.startswith("agent-")):
            self.subagent = record.agent_id or self.name.removeprefix("agent-")
        # A copied history may still bear the id of the session that it came from.
        foreign = not self.subagent and record.session_id not in (None, self.name)
        self.forked = self.forked or foreign or bool(record.forked_from)
        if record.session_id and (not self.session_id or record.session_id == self.name):
            self.session_id = record.session_id

    def _key(self, record: _Record, number: int) -> str:
        uuid = string(fields(record.forked_from).get("messageUuid")) or record.uuid
        if not uuid:
            return f"{self.conversation().key}:{number}"
        return uuid if len(uuid) >= GLOBAL_ID_CHARACTERS_MIN else f"{uuid}@{record.timestamp}"

    def _messages(
        self, record: _Record, number: int, content: Any, injected: bool
    ) -> list[Message]:
        builder = MessageBuilder(self._key(record, number), number, time_of(record.timestamp))
        if record.is_compact_summary:
            builder.add(0, "user", "summary", content)
            return builder.messages
        for index, block in enumerate(blocks_in(content)):
            kind = string(block.get("type"))
            if kind == "text" and record.type != "assistant":
                builder.prompt(index, string(block.get("text")), injected)
            elif kind == "document" and fields(block.get("source")).get("type") == "text":
                builder.add(index, "user", "text", block["source"].get("data"), recovered=True)
            elif kind.endswith("_tool_result") and not texts(block.get("content")):
                failed, output = _server_output(block.get("content"))
                use = result_use(block.get("tool_use_id"), failed)
                builder.add(index, "tool", "tool_result", output, use=use, recovered=True)
            elif kind.endswith("tool_result"):
                output = "\n".join(texts(block.get("content")))
                failed = block.get("is_error") is True
                code = exit_code_in(_EXIT_CODE.match(output)) if failed else None
                if index < SAVED_OUTPUTS_PER_RECORD_MAX:
                    output = unstubbed(output, self.path)
                builder.result(index, output, result_use(block.get("tool_use_id"), failed, code))
            else:
                add_reply(builder, index, block, record.cwd or self.cwd)
        return builder.messages


def _server_output(content: Any) -> tuple[bool, list[Any]]:
    """Whether a tool that the provider runs, such as web search, failed; and what it found."""
    found = [fields(each) for each in items(content) or [content]]
    names = ("title", "url", "stdout", "stderr", "error_code")
    failed = any(each.get("error_code") or each.get("return_code") for each in found)
    return failed, [each.get(name) for each in found for name in names]


def _is_injected(record: _Record) -> bool:
    if record.prompt_source in ("typed", "queued"):
        return False
    if fields(record.origin).get("kind") not in _HUMAN_ORIGINS:
        return True
    if not record.is_meta:
        return record.prompt_source == "system"
    # A `/loop` prompt is marked too. It is a bare string, where a skill's text comes in blocks.
    content = record.message.content if isinstance(record.message, _Body) else None
    return not isinstance(content, str) or content.startswith(_HOST_NOTICES)


def _by_machine(queued: dict[str, Any]) -> bool:
    return (
        bool(queued.get("isMeta"))
        or queued.get("commandMode") not in (None, "prompt")
        or fields(queued.get("origin")).get("kind") not in _HUMAN_ORIGINS
    )
