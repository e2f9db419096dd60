"""The `hook` verbs are for people. `entry.py` takes a host's call before click is loaded."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import groupby

import click

from ...commands.hints.list_hints import GivenHints, ListHints
from ...ledger.errors import StorageFailed
from ..hooks.failures import clear_failure, last_failure
from ..hooks.request import EVENTS, Request
from ..hooks.supervisor import SWITCH, all_off, supervise
from ..hooks.switches import switch, switched_off
from ..hosts.catalog import HOSTS
from ..invocation import Verbs, cli_workspace, invocation, limit_option, run, show
from ..text import one_line, render, when

_host = click.option("--host", type=click.Choice(sorted(HOSTS)), help="Default: judged from stdin.")
_events = click.argument("events", metavar="[EVENT]...", nargs=-1, type=click.Choice(EVENTS))


@click.group(cls=Verbs)
def hook() -> None:
    """What a host runs at a start, a prompt, a tool call and a stop."""


def _run_hook(event: str, host: str | None) -> None:
    supervise(Request(event, host, invocation().dataset))


for _event, _help in EVENTS.items():
    hook.command(_event, help=_help)(_host(partial(_run_hook, _event)))


@hook.command()
@_events
def off(events: tuple[str, ...]) -> None:
    """Switch hooks off for this project.

    Name any that `hook status` lists; by default, all.
    """
    _show(events or EVENTS, on=False)


@hook.command()
@_events
def on(events: tuple[str, ...]) -> None:
    """Switch them on again."""
    _show(events or EVENTS)


@hook.command()
def status() -> None:
    """Show which are on, and the last failure."""
    _show()


@hook.command()
def clear() -> None:
    """Forget the last failure."""
    _show(clearing=True)


@hook.command()
@click.option("--conversation", metavar="ID", help="Only this one; the start of its id will do.")
@limit_option("Default: 50.")
def log(**arguments: object) -> None:
    """Show what the hooks gave, to which conversation and why."""
    run(ListHints, arguments)


@render.register
def given_lines(result: GivenHints) -> Iterator[str]:
    for _, group in groupby(result.hints, lambda row: (row.at, row.conversation, row.subagent)):
        first, *_ = rows = [*group]
        reader = " ".join(filter(None, (first.host, first.conversation, first.subagent)))
        yield f"{when(first.at)}  {first.hook}  {reader}"
        for row in rows:
            yield f"  {row.kind}  {one_line(row.text or '(no longer remembered)')}  [{row.id}]"
            yield f"    {one_line(': '.join(filter(None, (row.trigger, row.why))))}"
    if result.more or not result.hints:
        yield "A higher --limit gives more." if result.more else "The hooks have given nothing yet."


def _show(switched: Collection[str] = (), *, on: bool = True, clearing: bool = False) -> None:
    workspace = cli_workspace()
    try:
        if clearing:
            clear_failure(workspace.data_dir)
        switch(workspace, switched, on=on)
        silent = EVENTS if all_off() else switched_off(workspace)
    except OSError as error:
        raise StorageFailed(
            f"cannot use the data folder {workspace.data_dir} ({error}); check its permissions"
        ) from error
    dataset, failure = workspace.default_dataset, last_failure(workspace.data_dir)
    states = {event: "off" if event in silent else "on" for event in EVENTS}
    lines = [f"{event:<15}{state}" for event, state in states.items()]
    if all_off():
        lines.append(f"{SWITCH} switches them all off.")
    if failure and not switched:
        lines.append(f"Last failure, in {failure.hook} at {failure.at}: {failure.cause}")
    show({"dataset": dataset, "hooks": states, "last_failure": failure}, lines)
