"""These verbs share a dataset among machines that all write to it."""

from collections.abc import Callable, Iterator
from shlex import quote
from typing import Any, TypeVar

import click

from ...commands.runtime.results import DatasetResult
from ...commands.sharing.operations import Exchanged, Join, Share, SyncShared, Unshare
from ..invocation import Verb, run
from ..text import count, render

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
@click.option("--stream-mib", type=int, metavar="N", help="For an account that demands a limit.")
@click.option("--publish", is_flag=True, help="Also send what was written here since `unshare`.")
def share(**arguments: object) -> None:
    """Publish this dataset to a NATS JetStream stream.

    URL is nats://HOST:PORT or tls://HOST:PORT, with commas between a cluster's servers. /NAME
    after it names the stream; by default it is named after the dataset.
    """
    run(Share, arguments, _shared_lines)


def _shared_lines(result: Exchanged) -> Iterator[str]:
    yield from exchanged_lines(result)
    yield f"On another machine: mnemolog join {quote(result.url)}"


@click.command(cls=Verb)
@_address
@click.option(
    "--set-aside", is_flag=True, help="Make it this project's memory, and keep the old one apart."
)
def join(**arguments: object) -> None:
    """Clone a shared dataset, by the URL that `share` printed."""
    run(Join, arguments)


@render.register
def exchanged_lines(result: Exchanged) -> Iterator[str]:
    done = [f"{count(result.received, 'event')} received"]
    done += [f"{count(result.sent, 'event')} sent"] if result.sent else []
    done += [f"{count(result.decided, 'waiting write')} decided"] if result.decided else []
    if result.discarded:
        yield f"{count(result.discarded, 'write')} discarded."
    if result.problem:
        yield f"{result.dataset} could not be synced: {result.problem}"
    else:
        yield f"{result.dataset} is level with {result.url}: {', '.join(done)}."
    yield f"It is at @{result.seq}, head {result.head}"
    if old := result.set_aside:
        yield f"It is now this project's memory. `mnemolog -d {old} recall` reads the old one."
    for row in result.refused:
        fate = "OVERRULED" if row.overruled else "REFUSED"
        yield f"{fate} {row.tool} of {row.queued_at[:19].replace('T', ' ')} UTC  [{row.id}]"
        yield f"  {row.refusal}"
        yield f"  It was {row.arguments}"
    if result.refused:
        yield "They are kept until `mnemolog sync --retry ID` or `mnemolog sync --discard ID`."


@click.command(cls=Verb)
@click.option("--retry", multiple=True, metavar="ID", help="Decide a refused write again.")
@click.option("--discard", multiple=True, metavar="ID", help="Drop a waiting or refused write.")
def sync(**arguments: object) -> None:
    """Catch a shared dataset up, and send the writes that wait."""
    run(SyncShared, arguments)


@click.command(cls=Verb)
def unshare() -> None:
    """Stop sharing this dataset here; the stream stays."""
    run(Unshare, {}, _unshared_lines)


def _unshared_lines(result: DatasetResult) -> Iterator[str]:
    yield f"{result.dataset} is no longer shared here. What is written to it now stays private."
