"""Verbs that look at the past."""

import click

from ...commands.history.diff import Diff
from ...commands.history.event_log import History, ReadLog
from ...commands.history.graph_at import GetGraph, Replay
from ..invocation import Verb, as_of_option, budget_option, run, valid_at_option
from ..text import travel as text

_limit = click.option("-n", "--limit", type=int, metavar="N", help="The newest N. Default: 50.")
_superseded = click.option(
    "--superseded", "include_superseded", is_flag=True, help="Also facts that do not hold."
)


@click.command(cls=Verb)
@click.argument("entity", metavar="[NAME]", required=False)
@click.option("--relation-id", metavar="ID", help="One fact, in place of NAME.")
@_limit
@as_of_option
@budget_option
def history(**arguments: object) -> None:
    """Show the timeline of an entity, a note or a fact."""
    run(History, arguments, text.timeline)


@click.command(cls=Verb)
@as_of_option
@valid_at_option
@_superseded
@budget_option
def graph(**arguments: object) -> None:
    """List the entities, and the facts that hold."""
    run(GetGraph, arguments, text.graph)


@click.command(cls=Verb)
@as_of_option
@valid_at_option
@_superseded
@budget_option
def replay(**arguments: object) -> None:
    """Work out the same as `graph` from the log alone."""
    run(Replay, arguments, text.replayed)


@click.command(cls=Verb)
@click.argument("start", metavar="FROM")
@click.argument("end", metavar="[TO]", required=False)
@budget_option
def diff(**arguments: object) -> None:
    """Show what changed between two times or @SEQs. FROM counts from its start."""
    run(Diff, arguments, text.differences)


@click.command(cls=Verb)
@click.option("--since", metavar="T", help="From a time on, or after @SEQ.")
@_limit
@as_of_option
@budget_option
def log(**arguments: object) -> None:
    """List the ledger's events, commit by commit."""
    run(ReadLog, arguments, text.timeline)


VERBS = (history, graph, replay, diff, log)
