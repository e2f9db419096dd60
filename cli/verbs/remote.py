"""The `remote` verbs manage the other machines that a search asks."""

import sys
from collections.abc import Iterator

import click

from ...commands.bootstrap import open_workspace
from ...commands.remotes.listing import ListRemotes, RemoteList
from ...commands.runtime.limits import REQUEST_BYTES_MAX
from ..invocation import Verbs, run, show
from ..terminal import print_lines
from ..text import noted, render


@click.group(cls=Verbs)
def remote() -> None:
    """Search other machines through ssh."""


@remote.command()
@click.argument("name")
@click.argument("destination", required=False)
@click.option("--install", is_flag=True, help="First put this Mnemolog there, in its own venv.")
@click.option("--command", metavar="PATH", help="Where mnemolog is there, if it is not found.")
def add(name: str, destination: str | None, install: bool, command: str | None) -> None:
    """Add a machine, if it answers. DESTINATION is what you give ssh; by default, NAME."""
    from ...commands.remotes import manage
    from ...commands.remotes.settings import Remote

    if install and sys.stderr.isatty():
        print_lines(["Installing; the first time takes a few minutes."], error=True)
    wanted = Remote(name, name if destination is None else destination, command)
    report, known = manage.add(open_workspace(channel="cli"), wanted, install=install)
    row, done = report.row(), "Updated" if known else "Added"
    line = f"{done} {row.host}: mnemolog {row.version}, {row.latency_ms:,} ms"
    show(row, [noted(line, row.problem)])


@remote.command("list")
def list_() -> None:
    """Show each machine's route, destination, status and latency."""
    run(ListRemotes, {})


@render.register
def machines_lines(result: RemoteList) -> Iterator[str]:
    width = max((len(row.host) for row in result.machines), default=0)
    room = max((len(row.destination or "-") for row in result.machines), default=0)
    for row in result.machines:
        latency = None if row.latency_ms is None else f"{row.latency_ms:,} ms"
        details = "  ".join(filter(None, (latency, row.version, row.problem)))
        yield f"{row.host:{width}}  {row.destination or '-':{room}}  {row.status:11}  {details}"
    if not result.machines:
        yield "No remotes; `mnemolog remote add NAME` adds one."
    if result.relay:
        yield "This machine relays."


@remote.command()
@click.argument("name")
def remove(name: str) -> None:
    """Stop asking a machine. Nothing changes there."""
    from ...commands.remotes import manage

    manage.remove(open_workspace(channel="cli"), name)
    show({"removed": name}, [f"Removed {name}."])


@remote.command()
@click.argument("state", type=click.Choice(["on", "off"]))
def relay(state: str) -> None:
    """Let whoever may ask this machine also ask its remotes. Default: off."""
    from ...commands.remotes import manage

    manage.set_relay(open_workspace(channel="cli"), state == "on")
    show({"relay": state == "on"}, [f"Relaying is {state}."])


@remote.command(hidden=True)
def answer() -> None:
    """Answer one read-only request from stdin. Other machines run this."""
    from ...commands.remotes import server

    request = sys.stdin.buffer.read(REQUEST_BYTES_MAX + 1)
    sys.stdout.buffer.write(server.answer(open_workspace(channel="cli"), request))
