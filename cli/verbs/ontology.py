"""These verbs show and extend a dataset's vocabulary, and list the datasets."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import click
from msgspec import structs

from ...commands.admin.datasets import Datasets, ListDatasets
from ...commands.admin.describe_ontology import DescribeOntology, Ontology
from ...commands.graph.ontology.functional import Declared, DeclareFunctionalRelations
from ...commands.graph.ontology.rdf_import import Imported, ImportedType, ImportOntology
from ...commands.graph.ontology.types import AddEntityType, TypeAdded
from ...commands.runtime.decoding import decode
from ...commands.runtime.limits import ONTOLOGY_CHARS_MAX
from ...ledger.errors import InvalidInput, with_article
from ..invocation import Verb, Verbs, run
from ..terminal import print_lines
from ..text import noted, one_line, render
from .rows import supersession_lines

_FILE_BYTES_MAX = 4 * ONTOLOGY_CHARS_MAX


@click.group(cls=Verbs, invoke_without_command=True)
@click.pass_context
def ontology(context: click.Context) -> None:
    """Show the entity types and functional relations, or add to them."""
    if context.invoked_subcommand is None:
        run(DescribeOntology, {}, _ontology_lines)


def _ontology_lines(result: Ontology) -> Iterator[str]:
    yield "Entity types"
    for each in result.entity_types:
        aliases = f"also {', '.join(each.aliases)}" if each.aliases else None
        parent = each.parent and with_article(each.parent)
        yield noted(f"  {each.name:13} {one_line(each.description)}", parent, aliases)
    yield f"Relation names are {result.relation_name_rule}"
    yield _functional(result.functional_per)
    stats = structs.asdict(result.stats).items()
    held = [f"{name.replace('_', ' ')} {n:,}" for name, n in stats if n and name != "entity_types"]
    yield f"{result.dataset}: {', '.join(held) or 'empty'}"


@ontology.command()
@click.argument("name")
@click.option("--desc", "description", default="", help="What it is for.")
@click.option("--parent", metavar="TYPE", help="The type that it is a kind of.")
@click.option("--alias", "aliases", multiple=True, help="Another name for it; may be repeated.")
def add(**arguments: object) -> None:
    """Add an entity type, or redefine one of your own."""
    run(AddEntityType, arguments)


@render.register
def type_added_lines(result: TypeAdded) -> Iterator[str]:
    yield _type_line(result)


@ontology.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--name", help="Importing under it again revises its types. Default: the file's.")
@click.option("--format", help="turtle, xml, n3 or json-ld. Default: told from the text.")
def import_(file: BinaryIO, name: str | None, format: str | None) -> None:
    """Add the classes of an RDF or OWL file as entity types; - is stdin."""
    path = Path(getattr(file, "name", "<stdin>"))
    name = name or (None if path.name == "<stdin>" else path.stem)
    run(ImportOntology, {"text": _text_of(file), "name": name, "format": format})


@render.register
def imported_lines(result: Imported) -> Iterator[str]:
    yield from map(_type_line, result.types_added)
    found, added = result.classes_found, len(result.types_added)
    yield f"Read as {result.format}: classes {found:,}, types added or changed {added:,}"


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
    run(DeclareFunctionalRelations, arguments)


@render.register
def declared_lines(result: Declared) -> Iterator[str]:
    yield _functional(result.functional_per)
    yield from supersession_lines(result.superseded)


@click.command(cls=Verb)
def datasets() -> None:
    """List the datasets, and where they are kept."""
    run(ListDatasets, {})


@render.register
def datasets_lines(result: Datasets) -> Iterator[str]:
    for name in sorted({*result.datasets, result.default}):
        mine = "this project" if name == result.default else None
        yield noted(name, mine, None if name in result.datasets else "empty")
    yield f"Kept in {result.data_dir}; embedding model: {result.embedder}"


def _type_line(type: TypeAdded | ImportedType) -> str:
    line = dict.fromkeys(filter(None, (type.name, type.parent, type.basic_type)))
    return noted(" < ".join(line), f"also {', '.join(type.aliases)}" if type.aliases else None)


def _functional(relations: Mapping[str, str]) -> str:
    listed = ", ".join(f"{name} (one per {per})" for name, per in relations.items())
    return f"Functional relations: {listed or 'none'}"
