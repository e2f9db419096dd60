"""Claude Code: a JSON Lines file for each session, and one for each of its subagents."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from .content import fields, items, plain, string, texts, time_of
from .drafts import GLOBAL_ID_CHARACTERS_MIN, Drafts
from .folders import entries, expanded, find_logs, home_of, object_in, side_text
from .lines import LINE_BYTES_MAX, Parser, decoded, read_lines, unknown
from .saved_outputs import unstubbed
from .shape import Batch, Conversation, Findings, Message, Source

OPENING_LINES_MAX = 50
SAVED_OUTPUTS_PER_RECORD_MAX = 32

_TITLE_RANKS = {"summary": 1, "ai-title": 2, "custom-title": 3}
_HOST_NOTICES = ("[Image", "Stop hook feedback", "Continue from where you left off", "<")


def discover(environment: Mapping[str, str]) -> Findings:
    """People keep several accounts side by side, as `~/.claude-work` and the like."""
    found = entries(home_of(environment), Findings())
    homes = [Path(entry.path) for entry in found if entry.name.startswith(".claude")]
    if chosen := environment.get("CLAUDE_CONFIG_DIR"):
        homes.insert(0, expanded(chosen, environment))
    return find_logs("claude", (home / "projects" for home in homes), _is_log)


def _is_log(name: str) -> bool:
    return name.endswith(".jsonl") and name != "journal.jsonl"


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    path = Path(source.path)
    parser = _Parser(path.stem)
    if path.stem.startswith("agent-"):
        about = object_in(side_text(path.with_suffix(".meta.json")))
        parser.title = string(about.get("description")) or None
    return read_lines(source.path, cursor, parser)


class _Opening(Struct):
    uuid: str | None = None


_OPENING_DECODER = msgspec.json.Decoder(_Opening)


def opening(source: Source) -> str | None:
    """The id of a log's first record, which the CLI's forks keep."""
    with suppress(OSError), Path(source.path).open("rb") as file:
        for _ in range(OPENING_LINES_MAX):
            if not (line := file.readline(LINE_BYTES_MAX)):
                break
            with suppress(msgspec.DecodeError):
                if uuid := decoded(_OPENING_DECODER, line).uuid:
                    return uuid
    return None


class _Body(Struct):
    content: str | list[Any] | None


class _Record(Struct, rename="camel"):
    """Only what is named here is decoded, which passes over the copy in `toolUseResult`."""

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
    summary: Any = None
    ai_title: Any = None
    custom_title: Any = None


_DECODER = msgspec.json.Decoder(_Record)


class _Parser(Parser):
    subagent: str = ""
    title_rank: int = 0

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
            return self._messages(record, number, record.message.content, _is_injected(record))
        if record.type == "attachment":
            queued = fields(record.attachment)
            if queued.get("type") == "queued_command":
                self._identify(record)
                return self._messages(record, number, queued.get("prompt"), _by_machine(queued))
        elif rank := _TITLE_RANKS.get(record.type):
            title = plain(string(record.custom_title or record.ai_title or record.summary))
            if title and rank >= self.title_rank:
                self.title, self.title_rank = title, rank
        elif isinstance(record.message, _Body):
            # Each release adds bookkeeping types. Only one that holds a message is a loss.
            raise unknown("record type")
        return []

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
        drafts = Drafts(self._key(record, number), number, time_of(record.timestamp))
        if record.is_compact_summary:
            drafts.add(0, "user", "summary", content)
            return drafts.messages
        for index, entry in enumerate(items(content) or [content]):
            block = fields(entry) or {"type": "text", "text": entry}
            kind = string(block.get("type"))
            if kind == "text" and record.type == "assistant":
                drafts.add(index, "assistant", "text", block.get("text"))
            elif kind == "text":
                drafts.prompt(index, string(block.get("text")), injected)
            elif kind == "thinking":
                drafts.add(index, "assistant", "reasoning", block.get("thinking"))
            elif kind.endswith("tool_use"):
                name = string(block.get("name"))
                drafts.call(index, name, block.get("input"), record.cwd or self.cwd)
            elif kind.endswith("tool_result"):
                output = "\n".join(texts(block.get("content")))
                if index < SAVED_OUTPUTS_PER_RECORD_MAX:
                    output = unstubbed(output, self.path)
                drafts.result(index, output)
        return drafts.messages


def _is_injected(record: _Record) -> bool:
    if record.prompt_source in ("typed", "queued"):
        return False
    if not record.is_meta:
        kind = fields(record.origin).get("kind")
        return record.prompt_source == "system" or kind == "task-notification"
    # A `/loop` prompt is marked too. It is a bare string, where a skill's text comes in blocks.
    content = record.message.content if isinstance(record.message, _Body) else None
    return not isinstance(content, str) or content.startswith(_HOST_NOTICES)


def _by_machine(queued: dict[str, Any]) -> bool:
    return (
        bool(queued.get("isMeta"))
        or queued.get("commandMode") not in (None, "prompt")
        or fields(queued.get("origin")).get("kind") not in (None, "human", "cli")
    )
