"""These verbs look after the store: they index, rebuild, verify and erase."""

from collections.abc import Iterator

import click

from ...commands.admin.indexes import Index, Indexed, Rebuild, Rebuilt
from ...commands.admin.verify import Verified, Verify
from ...commands.erasure.erase import Erase, Erased
from ..invocation import Verb, run, text_or_stdin
from ..text import count, render


@click.command(cls=Verb)
@click.option("--download", is_flag=True, help="Fetch the model, even with nothing to index.")
def index(**arguments: object) -> None:
    """Embed and index all that is pending."""
    run(Index, arguments)


@render.register
def indexed_lines(result: Indexed) -> Iterator[str]:
    if result.model_ready:
        yield f"The model {result.embedder} is ready."
        if not result.seq:
            return
    embedded = f"{count(result.embedded, 'text')} embedded (model: {result.embedder})"
    yield f"{result.dataset} is indexed up to @{result.seq}; {embedded}."


@click.command(cls=Verb)
@click.argument("names", metavar="[graph|sessions|fulltext|messages|vectors]...", nargs=-1)
@click.option("--model", help="Switch to this embedding model: a hub name, a folder or a URL.")
def rebuild(**arguments: object) -> None:
    """Build projections again from the ledger."""
    run(Rebuild, arguments)


@render.register
def rebuilt_lines(result: Rebuilt) -> Iterator[str]:
    events, texts = count(result.seq, "event"), count(result.embedded, "text")
    yield f"Rebuilt {', '.join(result.rebuilt) or 'nothing'} from {events}; {texts} embedded."


@click.command(cls=Verb)
@click.option("--head", metavar="HASH", help="A head noted earlier, which must still be there.")
@click.option("--projections", is_flag=True, help="Also compare each projection with a replay.")
def verify(**arguments: object) -> int:
    """Check the ledger's hash chain; exit 1 on damage."""
    return 0 if run(Verify, arguments).ok else 1


@render.register
def verified_lines(result: Verified) -> Iterator[str]:
    if result.ok:
        yield f"{result.dataset} is sound: {count(result.seq, 'event')}, head {result.head}"
        if names := [each.name for each in result.projections]:
            yield f"These match a replay: {', '.join(names)}."
    elif result.fix:
        yield f"The ledger of {result.dataset} is sound, so nothing is lost."
        yield from (f"{p.name} is DAMAGED: {p.problem}" for p in result.projections if not p.ok)
        yield f"Run `{result.fix}`."
    else:
        yield f"{result.dataset} is DAMAGED: {result.problem}"
        yield f"It is sound up to @{result.seq}."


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
    run(Erase, arguments | {"text": text_or_stdin(phrase)})


@render.register
def erased_lines(result: Erased) -> Iterator[str]:
    for each in result.datasets:
        fields = f"{count(each.field_count, 'field')} of {count(each.event_count, 'event')}"
        if result.erased:
            yield f"Erased {fields} in {each.dataset}; the receipt is at @{each.receipt}."
            continue
        fate = "be replaced by masked copies" if result.masked else "go, each as a whole"
        yield f"{fields} in {each.dataset} would {fate}:"
        for row in each.fields:
            yield f"  @{row.seq:<5} {row.type.partition('.')[0]}.{row.field}: {row.excerpt}"
        if more := each.field_count - len(each.fields):
            yield f"  and {more:,} more"
    if not result.datasets:
        yield "No field was found; there is nothing to erase in the ledger."
    elif result.erased:
        if result.masked:
            yield "Masked copies have taken their place."
        yield "Backups, exports and the agents' own logs are out of reach."
    else:
        yield "Nothing has been changed. Add --yes to erase them; that cannot be undone."
