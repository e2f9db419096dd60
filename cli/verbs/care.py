"""Verbs that look after the store."""

import click

from ...commands.care import Index, Rebuild, Verify
from ..invocation import Verb, run
from ..text import care as text


@click.command(cls=Verb)
@click.option("--download", is_flag=True, help="Fetch the model, even with nothing to index.")
def index(**arguments: object) -> None:
    """Embed and index all that is pending."""
    run(Index, arguments, text.indexed)


@click.command(cls=Verb)
@click.argument("names", metavar="[graph|sessions|fulltext|messages|vectors]...", nargs=-1)
@click.option("--model", help="Switch to this embedding model: a hub name, a folder or a URL.")
def rebuild(**arguments: object) -> None:
    """Build projections again from the ledger."""
    run(Rebuild, arguments, text.rebuilt)


@click.command(cls=Verb)
@click.option("--head", metavar="HASH", help="A head noted earlier, which must still be there.")
def verify(**arguments: object) -> int:
    """Check the ledger's hash chain; exit 1 on damage."""
    return 0 if run(Verify, arguments, text.verified).ok else 1


VERBS = (index, rebuild, verify)
