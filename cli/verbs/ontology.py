"""Verbs for a dataset's vocabulary, and for the list of datasets."""

import click

from ...commands.datasets import ListDatasets
from ...commands.ontology.describe import DescribeOntology
from ...commands.ontology.functional import DeclareFunctionalRelations
from ..invocation import Verb, Verbs, run
from ..text import ontology as text


@click.group(cls=Verbs, invoke_without_command=True)
@click.pass_context
def ontology(context: click.Context) -> None:
    """Show the entity types and functional relations, or add to them."""
    if context.invoked_subcommand is None:
        run(DescribeOntology, {}, text.ontology)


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
