"""Verbs for a dataset that several machines write."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from ...commands.sharing.operations import Join, Share, SyncShared, Unshare
from ..invocation import Verb, run
from ..text import sharing as text

F = TypeVar("F", bound=Callable[..., Any])

_FILES = {
    "--credentials": "A NATS .creds file or NKey seed. A password or a token goes in the URL.",
    "--ca": "The authority that signed the servers' certificates.",
    "--cert": "A client certificate.",
    "--key": "Its private key.",
}


def _address(verb: F) -> F:
    for option, help in reversed(_FILES.items()):
        verb = click.option(option, metavar="FILE", help=help)(verb)
    return click.argument("url")(verb)


@click.command(cls=Verb)
@_address
@click.option("--replicas", type=int, metavar="N", help="Default: 3 in a cluster, else 1.")
@click.option("--publish", is_flag=True, help="Also send what was written here since `unshare`.")
def share(**arguments: object) -> None:
    """Publish this dataset to a NATS JetStream stream.

    URL is nats://HOST:PORT or tls://HOST:PORT, with commas between a cluster's servers. /NAME
    after it names the stream; by default it is named after the dataset.
    """
    run(Share, arguments, text.shared)


@click.command(cls=Verb)
@_address
@click.option(
    "--set-aside", is_flag=True, help="Make it this project's memory, and keep the old one apart."
)
def join(**arguments: object) -> None:
    """Clone a shared dataset, by the URL that `share` printed."""
    run(Join, arguments, text.exchanged)


@click.command(cls=Verb)
@click.option("--retry", multiple=True, metavar="ID", help="Decide a refused write again.")
@click.option("--discard", multiple=True, metavar="ID", help="Drop a waiting or refused write.")
def sync(**arguments: object) -> None:
    """Catch a shared dataset up, and send the writes that wait."""
    run(SyncShared, arguments, text.exchanged)


@click.command(cls=Verb)
def unshare() -> None:
    """Stop sharing this dataset here; the stream stays."""
    run(Unshare, {}, text.unshared)


VERBS = (share, join, sync, unshare)
