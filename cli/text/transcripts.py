"""Hits, conversations and the state of the sync."""

import json
from collections.abc import Iterator

from ...commands.transcripts.exclusions import Exclusions
from ...commands.transcripts.reads import Around, Recent, Whole
from ...commands.transcripts.reindex import Synced, TranscriptsForgotten
from ...commands.transcripts.rows import MessageRow
from ...commands.transcripts.search import Hits
from ...commands.transcripts.sync import Coverage
from ..verbs.rows import count, noted, when


def synced(result: Synced) -> Iterator[str]:
    logs = f"{result.files_new:,} new and {count(result.files_updated, 'changed log')}"
    embedded = None if result.embedded is None else f"{result.embedded:,} embedded"
    yield noted(f"Took in {count(result.messages, 'message')} from {logs}", embedded)
    yield from _coverage(result.coverage[0])


def _coverage(coverage: Coverage) -> Iterator[str]:
    for each in coverage.agents:
        line = f"  {each.agent:9}{count(each.logs, 'log')} in {', '.join(each.stores)}"
        skipped = ((each.unreadable, "unreadable"), (each.excluded, "excluded"))
        yield noted(line, *(f"{number:,} {word}" for number, word in skipped if number))
    if not coverage.agents and coverage.index_refresh == "refreshed":
        yield "  No agent's logs were found on this machine."
    yield from (f"  skipped  {problem}" for problem in coverage.index_warnings)


def hits(result: Hits, *, with_coverage: bool = False) -> Iterator[str]:
    for hit in result.hits:
        what = hit.role if hit.kind == "text" else hit.kind.replace("_", " ")
        heading = f"{_minute(hit.ts)}  {hit.source}  {hit.cwd or '-'}  {hit.pointer}"
        machine = f"on {hit.host}" if hit.route else None
        yield noted(heading, machine, "log deleted" if hit.archived else None)
        yield f"  {what}: {hit.snippet}"
    if not result.hits:
        yield "No hits." if result.notes else "No message matches."
    yield from result.notes
    for each in result.coverage if with_coverage or not (result.hits or result.notes) else ():
        if each.route or len(result.coverage) > 1:
            latency = None if each.latency_ms is None else f"{each.latency_ms:,} ms"
            yield noted(f"{each.host}: {each.status}", latency, each.problem)
        yield from _coverage(each)


def conversation(result: Around) -> Iterator[str]:
    title = f"{result.source} session {result.session_id}  {result.path}"
    yield noted(title, result.host and f"on {result.host}")
    flag = "--raw" if isinstance(result, Whole) else "--full"
    for message in result.messages:
        kind = None if message.kind == "text" else message.kind.replace("_", " ")
        mark = ">" if message.hit else " "
        heading = f"{mark} {message.role}  {_minute(message.ts)}  line {message.lineno}"
        clipped = f"{message.chars:,} characters; {flag} shows all" if message.chars else None
        code = f"exit code {message.exit_code}" if message.exit_code else None
        outcome = ("FAILED" if message.failed else None, code)
        yield noted(heading, kind, *outcome, "injected" if message.envelope else None, clipped)
        # Behind a bar, so that no line of a message can pass for a heading.
        yield from (f"  | {line.expandtabs(4)}".rstrip() for line in _body(message).splitlines())
    yield from result.notes
    if isinstance(result, Whole) and result.page and result.page.previous_cursor:
        yield f"Previous page: --cursor {result.page.previous_cursor}"
    if isinstance(result, Whole) and result.page and result.page.next_cursor:
        yield f"Next page: --cursor {result.page.next_cursor}"


def _body(message: MessageRow) -> str:
    """A tool call has one argument to a line. Any further lines of a value are indented."""
    if message.arguments is None:
        return message.text
    lines = [message.tool or ""]
    for name, value in message.arguments.items():
        text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
        parts = text.splitlines()
        lines += (
            [f"{name}:", *(f"    {part}" for part in parts)] if parts[1:] else [f"{name}: {text}"]
        )
    return "\n".join(lines)


def recent(result: Recent) -> Iterator[str]:
    for row in result.sessions:
        heading = f"{_minute(row.started_ts)}  {row.source}  {row.cwd or '-'}  {row.pointer}"
        yield noted(
            heading, count(row.messages, "message"), "log deleted" if row.archived else None
        )
        yield f"  {row.title}"
    if not result.sessions:
        yield "No conversations."
    yield from result.notes


def forgotten(result: TranscriptsForgotten) -> Iterator[str]:
    done = f"Forgot {count(result.forgotten, 'transcript')} at @{result.seq}."
    yield done if result.forgotten else "That was forgotten already."


def excluded(result: Exclusions) -> Iterator[str]:
    yield f"Not synced: {', '.join(result.excluded)}" if result.excluded else "Nothing is excluded."


def _minute(iso: str | None) -> str:
    return f"{when(iso)[:16]} UTC" if iso else "(no time)"
