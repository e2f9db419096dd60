"""The `hook` verbs. A host's call never gets here: `entry.py` takes it before click is loaded."""

import click

from ...commands.bootstrap import open_workspace
from ...ledger.errors import StorageFailed
from ..hooks.failures import clear_failure, last_failure
from ..hooks.request import EVENTS, HOSTS, Request
from ..hooks.supervisor import SWITCH, all_off, supervise
from ..hooks.switches import switch, switched_off
from ..invocation import Invocation, Verbs
from ..terminal import print_json, print_lines

_host = click.option("--host", type=click.Choice(HOSTS), help="Default: judged from stdin.")
_events = click.argument("events", metavar="[EVENT]...", nargs=-1, type=click.Choice(EVENTS))


@click.group(cls=Verbs)
def hook() -> None:
    """What a host runs at a start, a prompt and a stop."""


@hook.command("session-start")
@_host
@click.pass_obj
def session_start(invocation: Invocation, host: str | None) -> None:
    """Give the standing rules, preferences and lessons."""
    supervise(Request("session-start", host, invocation.dataset))


@hook.command()
@_host
@click.pass_obj
def prompt(invocation: Invocation, host: str | None) -> None:
    """Give hints and guidance for the prompt on stdin."""
    supervise(Request("prompt", host, invocation.dataset))


@hook.command()
@_host
@click.pass_obj
def stop(invocation: Invocation, host: str | None) -> None:
    """Sync the conversation's transcript."""
    supervise(Request("stop", host, invocation.dataset))


@hook.command()
@_events
@click.pass_obj
def off(invocation: Invocation, events: tuple[str, ...]) -> None:
    """Switch hooks off for this project.

    Name any of session-start, prompt and stop; by default, all.
    """
    _show(invocation, events or EVENTS, on=False)


@hook.command()
@_events
@click.pass_obj
def on(invocation: Invocation, events: tuple[str, ...]) -> None:
    """Switch them on again."""
    _show(invocation, events or EVENTS)


@hook.command()
@click.pass_obj
def status(invocation: Invocation) -> None:
    """Show which are on, and the last failure."""
    _show(invocation)


@hook.command()
@click.pass_obj
def clear(invocation: Invocation) -> None:
    """Forget the last failure."""
    _show(invocation, clearing=True)


def _show(
    invocation: Invocation,
    switched: tuple[str, ...] = (),
    *,
    on: bool = True,
    clearing: bool = False,
) -> None:
    workspace = open_workspace(channel="cli", default_dataset=invocation.dataset)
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
    if invocation.json:
        print_json({"dataset": dataset, "hooks": states, "last_failure": failure})
        return
    lines = [f"{event:<15}{state}" for event, state in states.items()]
    if all_off():
        lines.append(f"{SWITCH} switches them all off.")
    if failure and not switched:
        lines.append(f"Last failure, in {failure.hook} at {failure.at}: {failure.cause}")
    print_lines(lines)


VERBS = (hook,)
