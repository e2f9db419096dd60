"""The `transcripts` verbs search and read the agents' past conversations."""

import json
from collections.abc import Iterator

import click

from ...commands.bootstrap import open_workspace
from ...commands.runtime.workspace import TRANSCRIPTS_DATASET
from ...commands.transcripts.digest import Digest
from ...commands.transcripts.exclusions import ExcludeTranscripts, Exclusions
from ...commands.transcripts.readers.catalog import AGENTS
from ...commands.transcripts.reads import (
    ConversationPart,
    GetContext,
    GetSession,
    ListRecentSessions,
    RecentSessions,
    WholeConversation,
)
from ...commands.transcripts.reindex import ForgetTranscript, Reindex, Synced, TranscriptsForgotten
from ...commands.transcripts.rows import MessageRow
from ...commands.transcripts.search import KINDS, MessageHits, SearchSessions
from ...commands.transcripts.sync import Coverage
from ..invocation import Verbs, budget_option, limit_option, run
from ..text import count, noted, one_line, render, when

_source = click.option("--source", metavar="AGENTS", help=f"{', '.join(AGENTS)}.")
_cwd = click.option("--cwd", metavar="TEXT", help="A part of any project's folder, or a path.")
_all_projects = click.option("--all-projects", is_flag=True, help="Other projects' too.")
_since = click.option("--since", metavar="T", help="From that time on.")
_no_sync = click.option("--no-sync", is_flag=True, help="Do not catch up first.")
_raw = click.option("--raw", "--show-envelope", is_flag=True, help="With what the host injected.")
_host = click.option("--host", metavar="HOST", help="The hit's machine, for a path.")


@click.group(cls=Verbs)
def transcripts() -> None:
    """Search and read every agent's past conversations in this project."""


@transcripts.command()
@_source
@click.option("--semantic", is_flag=True, help="Wait until all is embedded.")
@click.option("--all-projects", is_flag=True, help="Name other projects' faulty logs too.")
def sync(**arguments: object) -> None:
    """Take in what is new in the agents' logs."""
    run(Reindex, arguments)
    embed_in_background()


def embed_in_background() -> None:
    from ..hooks.catch_up import start_embedding

    workspace = open_workspace(channel="cli")
    start_embedding(workspace, [workspace.project_dataset, TRANSCRIPTS_DATASET])


@render.register
def synced_lines(result: Synced) -> Iterator[str]:
    logs = f"{result.files_new:,} new and {count(result.files_updated, 'changed log')}"
    embedded = None if result.embedded is None else f"{result.embedded:,} embedded"
    yield noted(f"Took in {count(result.messages, 'message')} from {logs}", embedded)
    yield from _coverage(result.coverage[0])


@transcripts.command()
@click.argument("query", nargs=-1)
@_source
@click.option("--kind", "kinds", metavar="KINDS", help=f"Of {', '.join(KINDS)}.")
@click.option("--all-kinds", is_flag=True, help="Reasoning too.")
@_cwd
@_all_projects
@_since
@click.option("--file", metavar="PATH", help="Only conversations that read or edited it.")
@click.option("--semantic", is_flag=True, help="Also by meaning.")
@limit_option("Default: 20.")
@click.option("--include-injected", is_flag=True, help="Also what the host injected.")
@click.option("--exclude-session", "excluded", multiple=True, metavar="ID", help="Leave it out.")
@click.option(
    "--include-current",
    "include_current_session",
    is_flag=True,
    help="The calling agent's own too.",
)
@click.option("--coverage", is_flag=True, help="Say what was searched.")
@_no_sync
@click.option("--host", metavar="HOSTS", help="Of local, remotes and routes. Default: all.")
@budget_option
def search(
    query: tuple[str, ...],
    excluded: tuple[str, ...],
    all_kinds: bool,
    coverage: bool,
    no_sync: bool,
    **options: object,
) -> None:
    """Find messages. Those with all the words come first.

    Put the whole query in double quotes to find an exact phrase.
    """
    options |= {"query": " ".join(query), "sync": not no_sync}
    options["exclude_session_ids"] = [id for each in excluded for id in each.split(",")]
    if all_kinds:
        options["kinds"] = ",".join(KINDS)
    run(SearchSessions, options, lambda result: hits_lines(result, with_coverage=coverage))


@render.register
def hits_lines(result: MessageHits, *, with_coverage: bool = False) -> Iterator[str]:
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


@transcripts.command()
@click.argument("path", metavar="POINTER|PATH")
@click.argument("line", type=int, required=False)
@click.option("--before", type=int, metavar="N", help="Default: 4.")
@click.option("--after", type=int, metavar="N", help="Default: 8.")
@click.option("--full", is_flag=True, help="Whole messages.")
@click.option("--max-chars", type=int, metavar="N", help="Of each message. Default: 2000.")
@_raw
@_all_projects
@_host
@budget_option
def context(**arguments: object) -> None:
    """Show the messages around a hit."""
    run(GetContext, arguments)


@render.register
def conversation_lines(result: ConversationPart) -> Iterator[str]:
    title = f"{result.source} session {result.session_id}  {result.path}"
    yield noted(title, result.host and f"on {result.host}")
    flag = "--raw" if isinstance(result, WholeConversation) else "--full"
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
    if isinstance(result, WholeConversation) and result.digest:
        yield from _digest_lines(result.digest, result.count)
    if isinstance(result, WholeConversation) and result.page and result.page.previous_cursor:
        yield f"Previous page: --cursor {result.page.previous_cursor}"
    if isinstance(result, WholeConversation) and result.page and result.page.next_cursor:
        yield f"Next page: --cursor {result.page.next_cursor}"


@transcripts.command()
@click.argument("path", metavar="POINTER|PATH")
@click.option("--digest", is_flag=True, help="Only prompts, conclusions, files and failures.")
@click.option("--head", type=int, metavar="N", help="The first N messages.")
@click.option("--tail", type=int, metavar="N", help="The last N.")
@click.option("--limit", type=int, metavar="N", help="A page of N.")
@click.option("--cursor", help="From an earlier page.")
@click.option("--anchor-line", type=int, metavar="LINE", help="The page around that line.")
@_raw
@_all_projects
@_host
@budget_option
def show(**arguments: object) -> None:
    """Show a conversation."""
    run(GetSession, arguments)


@transcripts.command()
@_source
@_cwd
@_all_projects
@_since
@limit_option("Default: 25.")
@_no_sync
@budget_option
def recent(no_sync: bool, **arguments: object) -> None:
    """List conversations, the latest first."""
    run(ListRecentSessions, arguments | {"sync": not no_sync})


@render.register
def recent_lines(result: RecentSessions) -> Iterator[str]:
    for row in result.sessions:
        heading = f"{_minute(row.started_ts)}  {row.source}  {row.cwd or '-'}  {row.pointer}"
        yield noted(
            heading, count(row.messages, "message"), "log deleted" if row.archived else None
        )
        yield f"  {row.title}"
    if not result.sessions:
        yield "No conversations."
    yield from result.notes


@transcripts.command()
@click.argument("path", metavar="POINTER|PATH|SESSION")
def forget(**arguments: object) -> None:
    """Hide a conversation, and sync no more of it."""
    run(ForgetTranscript, arguments)


@render.register
def forgotten_lines(result: TranscriptsForgotten) -> Iterator[str]:
    done = f"Forgot {count(result.forgotten, 'transcript')} at @{result.seq}."
    yield done if result.forgotten else "That was forgotten already."


@transcripts.command()
@click.argument("names", metavar="[AGENT|FOLDER]...", nargs=-1)
@click.option("--remove", is_flag=True, help="Sync them again.")
def exclude(names: tuple[str, ...], remove: bool) -> None:
    """Keep agents or folders out of the sync, or list those that are."""
    run(ExcludeTranscripts, {"remove" if remove else "add": names})


@render.register
def excluded_lines(result: Exclusions) -> Iterator[str]:
    yield f"Not synced: {', '.join(result.excluded)}" if result.excluded else "Nothing is excluded."


def _digest_lines(digest: Digest, messages: int) -> Iterator[str]:
    for name, rows in digest.lists().items():
        if rows:
            yield "Files edited" if name == "files" else name.capitalize()
        yield from (f"  {one_line(row.text)}  [{row.pointer}]" for row in rows)
    shown = len({row.pointer for rows in digest.lists().values() for row in rows})
    nouns = {"files": "edited file", "files_read": "unedited file"}
    counts = (count(n, nouns.get(name, name[:-1])) for name, n in digest.left_out.items())
    rest = noted(f"Left out: {messages - shown:,} of {count(messages, 'message')}", *counts)
    yield f"{rest}. `mnemolog transcripts context POINTER` shows those around a line."


def _coverage(coverage: Coverage) -> Iterator[str]:
    for each in coverage.agents:
        line = f"  {each.agent:9}{count(each.logs, 'log')} in {', '.join(each.stores)}"
        skipped = ((each.unreadable, "unreadable"), (each.excluded, "excluded"))
        yield noted(line, *(f"{number:,} {word}" for number, word in skipped if number))
    if not coverage.agents and coverage.index_refresh == "refreshed":
        yield "  No agent's logs were found on this machine."
    yield from (f"  skipped  {problem}" for problem in coverage.index_warnings)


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


def _minute(iso: str | None) -> str:
    return f"{when(iso)[:16]} UTC" if iso else "(no time)"
