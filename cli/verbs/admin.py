"""Verbs that look after the store."""

import click

from ...commands.admin.indexes import Index, Rebuild
from ...commands.admin.verify import Verify
from ...commands.erasure.erase import Erase
from ..invocation import Verb, run, stdin_text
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
@click.option("--projections", is_flag=True, help="Also compare each projection with a replay.")
def verify(**arguments: object) -> int:
    """Check the ledger's hash chain; exit 1 on damage."""
    return 0 if run(Verify, arguments, text.verified).ok else 1


@click.command(cls=Verb)
@click.option(
    "--text", "phrase", metavar="S", help="Each field that holds S; - reads S from stdin."
)
@click.option("--entity", metavar="NAME", help="An entity, all about it, and each mention of it.")
@click.option("--session", "session_id", metavar="ID", help="A session, or a transcript.")
@click.option("--all", "whole_dataset", is_flag=True, help="Every field of the dataset.")
@click.option("--secrets", is_flag=True, help="Secrets that were stored unmasked; the rest stays.")
@click.option("--yes", is_flag=True, help="Do it. Without this, it only shows what would go.")
def erase(phrase: str | None, **arguments: object) -> None:
    """Destroy text for good, in history too.

    --text and --secrets look in every dataset, unless -d names one. To hide something and keep
    its history, use `forget`.
    """
    chosen = (phrase, arguments["entity"], arguments["session_id"], arguments["whole_dataset"])
    if sum(each not in (None, False) for each in (*chosen, arguments["secrets"])) != 1:
        raise click.UsageError(
            "Give exactly one of --text, --entity, --session, --secrets and --all."
        )
    run(Erase, arguments | {"text": stdin_text() if phrase == "-" else phrase}, text.erased)


VERBS = (index, rebuild, verify, erase)
