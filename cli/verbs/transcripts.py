"""Verbs for the agents' past conversations."""

import click

from ...commands.transcripts.exclusions import ExcludeTranscripts
from ...commands.transcripts.reads import GetContext, GetSession, ListRecentSessions
from ...commands.transcripts.reindex import ForgetTranscript, Reindex
from ...commands.transcripts.search import KINDS, SearchSessions
from ..invocation import Verbs, budget_option, run
from ..text import transcripts as text

_source = click.option("--source", metavar="AGENTS", help="claude, codex, opencode, pi, gemini.")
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
@click.option("--semantic", is_flag=True, help="Also embed prompts and answers.")
@click.option("--all-projects", is_flag=True, help="Name other projects' faulty logs too.")
def sync(**arguments: object) -> None:
    """Take in what is new in the agents' logs."""
    run(Reindex, arguments, text.synced)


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
@click.option("-n", "--limit", type=int, metavar="N", help="Default: 20.")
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
    run(SearchSessions, options, lambda result: text.hits(result, with_coverage=coverage))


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
    run(GetContext, arguments, text.conversation)


@transcripts.command()
@click.argument("path", metavar="POINTER|PATH")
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
    run(GetSession, arguments, text.conversation)


@transcripts.command()
@_source
@_cwd
@_all_projects
@_since
@click.option("-n", "--limit", type=int, metavar="N", help="Default: 25.")
@_no_sync
@budget_option
def recent(no_sync: bool, **arguments: object) -> None:
    """List conversations, the latest first."""
    run(ListRecentSessions, arguments | {"sync": not no_sync}, text.recent)


@transcripts.command()
@click.argument("path", metavar="POINTER|PATH|SESSION")
def forget(**arguments: object) -> None:
    """Hide a conversation, and sync no more of it."""
    run(ForgetTranscript, arguments, text.forgotten)


@transcripts.command()
@click.argument("names", metavar="[AGENT|FOLDER]...", nargs=-1)
@click.option("--remove", is_flag=True, help="Sync them again.")
def exclude(names: tuple[str, ...], remove: bool) -> None:
    """Keep agents or folders out of the sync, or list those that are."""
    run(ExcludeTranscripts, {"remove" if remove else "add": names}, text.excluded)


VERBS = (transcripts,)
