"""Verbs that take a dataset out to a file, and bring a file in."""

import sys
from contextlib import closing
from typing import IO

import click

from ...commands.backups.export import Export, Format, exported
from ...commands.backups.import_file import Import
from ...commands.bootstrap import open_workspace
from ...commands.imports.csv.dates import ORDERS
from ...ledger.errors import StorageFailed
from ..invocation import Invocation, Verb, run
from ..terminal import ProgressDisplay
from ..text import backups as text

_CHUNK_BYTES = 1 << 16


@click.command(cls=Verb)
@click.option(
    "--format",
    type=click.Choice(["jsonl", "markdown"]),
    default="jsonl",
    help="jsonl (the default) is the whole ledger; markdown is the current memory.",
)
@click.option("-o", "--output", metavar="FILE", help="Write this file, whole or not at all.")
@click.pass_obj
def export(invocation: Invocation, format: Format, output: str | None) -> None:
    """Write a backup on stdout, or the memory as Markdown."""
    if output not in (None, "-"):
        run(Export, {"path": output, "format": format}, text.exported)
        return
    with closing(ProgressDisplay()) as progress:
        workspace = open_workspace(channel="cli", progress=progress)
        with exported(workspace, invocation.dataset, format) as file:
            progress.close()
            _copy_to_stdout(file)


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
def import_(**arguments: object) -> int:
    """Take in an export, another server's store or a CSV of facts; - is stdin."""
    result = run(Import, arguments, text.imported)
    taken = any(result.added.values()) or any(result.present.values())
    return int(result.items_skipped > 0 and not taken)


VERBS = (export, import_)
