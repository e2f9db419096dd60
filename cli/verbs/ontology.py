"""Verbs for a dataset's vocabulary, and for the list of datasets."""

from pathlib import Path
from typing import BinaryIO

import click

from ...commands.admin.datasets import ListDatasets
from ...commands.admin.describe_ontology import DescribeOntology
from ...commands.graph.ontology.functional import DeclareFunctionalRelations
from ...commands.graph.ontology.rdf_import import ImportOntology
from ...commands.graph.ontology.types import AddEntityType
from ...commands.runtime.decoding import decode
from ...commands.runtime.limits import ONTOLOGY_CHARS_MAX
from ...ledger.errors import InvalidInput
from ..invocation import Verb, Verbs, run
from ..terminal import print_lines
from ..text import ontology as text

_FILE_BYTES_MAX = 4 * ONTOLOGY_CHARS_MAX


@click.group(cls=Verbs, invoke_without_command=True)
@click.pass_context
def ontology(context: click.Context) -> None:
    """Show the entity types and functional relations, or add to them."""
    if context.invoked_subcommand is None:
        run(DescribeOntology, {}, text.ontology)


@ontology.command()
@click.argument("name")
@click.option("--desc", "description", default="", help="What it is for.")
@click.option("--parent", metavar="TYPE", help="The type that it is a kind of.")
@click.option("--alias", "aliases", multiple=True, help="Another name for it; may be repeated.")
def add(**arguments: object) -> None:
    """Add an entity type, or redefine one of your own."""
    run(AddEntityType, arguments, text.type_added)


@ontology.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--name", help="Importing under it again revises its types. Default: the file's.")
@click.option("--format", help="turtle, xml, n3 or json-ld. Default: told from the text.")
def import_(file: BinaryIO, name: str | None, format: str | None) -> None:
    """Add the classes of an RDF or OWL file as entity types; - is stdin."""
    path = Path(getattr(file, "name", "<stdin>"))
    name = name or (None if path.name == "<stdin>" else path.stem)
    run(ImportOntology, {"text": _text_of(file), "name": name, "format": format}, text.imported)


def _text_of(file: BinaryIO) -> str:
    content = file.read(_FILE_BYTES_MAX + 1)
    if len(content) > _FILE_BYTES_MAX:
        raise InvalidInput(f"the file has over {ONTOLOGY_CHARS_MAX:,} characters; split it")
    text, warnings = decode(content, "the file", legacy=True)
    print_lines([f"warning: {warning}" for warning in warnings], error=True)
    return text


@ontology.command()
@click.argument("names", nargs=-1, required=True)
@click.option("--per", type=click.Choice(["source", "target"]), help="Default: source.")
def functional(**arguments: object) -> None:
    """Make relations hold one value at a time."""
    run(DeclareFunctionalRelations, arguments, text.declared)


@click.command(cls=Verb)
def datasets() -> None:
    """List the datasets, and where they are kept."""
    run(ListDatasets, {}, text.datasets)


VERBS = (ontology, datasets)
