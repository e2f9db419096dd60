"""These verbs write a dataset to a file, and read a file into one."""

import sys
from collections.abc import Iterator
from contextlib import closing
from typing import IO

import click

from ...commands.backups.export import Export, Exported, Format, exported
from ...commands.backups.import_file import Import
from ...commands.backups.link import Link, Linked
from ...commands.bootstrap import open_workspace
from ...commands.imports.csv.dates import ORDERS
from ...commands.imports.report import Imported
from ...ledger.errors import StorageFailed
from ..invocation import Verb, as_of_option, invocation, run
from ..terminal import ProgressDisplay
from ..text import count, render

_CHUNK_BYTES = 1 << 16


@click.command(cls=Verb)
@click.option(
    "--format",
    type=click.Choice(["jsonl", "markdown"]),
    default="jsonl",
    help="jsonl (the default) is the whole ledger; markdown is the memory, to read.",
)
@click.option("-o", "--output", metavar="FILE", help="Write this file, whole or not at all.")
@as_of_option
def export(format: Format, output: str | None, as_of: str | None) -> None:
    """Write a backup on stdout, or the memory as Markdown."""
    if output not in (None, "-"):
        run(Export, {"path": output, "format": format, "as_of": as_of})
        return
    with closing(ProgressDisplay()) as progress:
        workspace = open_workspace(channel="cli", progress=progress)
        with exported(workspace, invocation().dataset, format, as_of) as file:
            progress.close()
            _copy_to_stdout(file)


@render.register
def exported_lines(result: Exported) -> Iterator[str]:
    yield f"Wrote {result.dataset} up to @{result.seq} to {result.path}"


def _copy_to_stdout(file: IO[bytes]) -> None:
    try:
        while chunk := file.read(_CHUNK_BYTES):
            sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # as under `| head`, which click ends quietly
    except OSError as error:
        raise StorageFailed(
            f"the export is incomplete ({error.strerror}); send the output elsewhere"
        ) from error


@click.command("import", cls=Verb)
@click.argument("path", metavar="FILE")
@click.option("--dry-run", is_flag=True, help="Check the file and count; change nothing.")
@click.option(
    "--dates",
    type=click.Choice(ORDERS),
    help="How to read a date such as 03/06/2025 in a CSV: dmy is 3 June.",
)
@click.option(
    "--unrelated", is_flag=True, help="Vouch that none of it was imported before an erasure."
)
def import_(**arguments: object) -> int:
    """Take in an export, another server's store or a CSV of facts; - is stdin."""
    result = run(Import, arguments)
    taken = any(result.added.values()) or any(result.present.values())
    return int(result.items_skipped > 0 and not taken)


@render.register
def imported_lines(result: Imported) -> Iterator[str]:
    if result.kind == "ledger":
        yield from _restored(result)
        return
    skipped = count(result.items_skipped, "item")
    if added := _counts(result.added):
        verb = "Would import" if result.dry_run else "Imported"
        but = f", but not {skipped} of it" if result.items_skipped else ""
        yield f"{verb} {added} into {result.dataset}, from a {result.kind} file{but}"
    elif result.items_skipped:
        yield f"Nothing imported into {result.dataset}: {skipped} of the file skipped"
    else:
        yield f"Nothing to import into {result.dataset} from this {result.kind} file"
    if present := _counts(result.present):
        yield f"Present already: {present}"
    for label, remarks in (("Changed", result.changed), ("Skipped", result.skipped)):
        for remark in remarks:
            yield f"{label} {remark.count:,}: {remark.reason}"
            yield from (f"  {example}" for example in remark.examples)
            if more := remark.count - len(remark.examples):
                yield f"  and {more:,} more"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(
        f"{number:,} {_singular(plural) if number == 1 else plural}"
        for plural, number in counts.items()
        if number
    )


def _singular(plural: str) -> str:
    return plural[:-3] + "y" if plural.endswith("ies") else plural.removesuffix("s")


def _restored(result: Imported) -> Iterator[str]:
    added, present = result.added["events"], result.present["events"]
    if not added:
        later = f", and {result.seq - present:,} more" if result.seq > present else ""
        events = count(present, "event")
        yield f"Nothing to import: {result.dataset} has the file's {events}{later}."
        return
    verb = "Would import" if result.dry_run else "Imported"
    after = f" after the {present:,} that it had" if present else ""
    yield f"{verb} {count(added, 'event')} into {result.dataset}{after}; head {result.head}"


@click.command(cls=Verb)
@click.argument("other", required=False)
def link(**arguments: object) -> None:
    """Use one memory in this clone and in another on this machine.

    OTHER is that clone's folder or dataset, and is needed only if there are several. What this
    clone has remembered is copied over.
    """
    run(Link, arguments)


@render.register
def linked_lines(result: Linked) -> Iterator[str]:
    yield f"This clone now uses the memory {result.dataset}."
    if result.former:
        yield (
            f"{count(result.copied, 'commit')} of its own went into it. The dataset "
            f"{result.former} keeps a copy, which an erasure here does not reach."
        )
