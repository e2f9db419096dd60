"""The `learn` verb makes the repository searchable."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import click

from ...commands.bootstrap import open_workspace
from ...commands.execution.execute import execute
from ...commands.learning.learn import Learn, Learned
from ...commands.learning.switch import is_declined
from ...ledger.errors import MnemologError
from ..hooks.catch_up import start_learning
from ..invocation import Verb, cli_workspace, invocation, run
from ..terminal import ProgressDisplay
from ..text import count, render


@click.command(cls=Verb)
@click.option("--wait", is_flag=True, help="Embed it all now, with progress.")
@click.option("--off", is_flag=True, help="Stop, and drop the index.")
def learn(**arguments: object) -> None:
    """Make the project's documents and commits searchable.

    After that, recall follows the checkout by itself. Nothing is written to the working tree.
    """
    if invocation().dataset:
        raise click.UsageError("learn is for the project in this folder; leave out -d.")
    if run(Learn, arguments).pending:
        start_learning(cli_workspace())


@render.register
def learned_lines(result: Learned) -> Iterator[str]:
    if not result.on:
        yield "Learning is off for this project, and its index is gone."
        return
    read = f"{count(result.documents, 'document')} and {count(result.commits, 'commit')}"
    yield f"`mnemolog recall` searches {read}, and follows the checkout."
    yield from (f"Skipped: {problem}" for problem in result.skipped)
    if result.pending:
        done = f"{result.passages - result.pending:,} of {count(result.passages, 'passage')}"
        yield f"Words work now. Meaning follows in the background ({done} so far);"
        yield "`mnemolog learn --wait` shows its progress."


def learn_in_setup(folder: Path | None) -> Iterator[str]:
    """A folder that is no repository may hold anything, so `setup` leaves it to `learn`."""
    with closing(ProgressDisplay()) as progress:
        workspace = open_workspace(project_dir=folder, channel="cli", progress=progress)
        if is_declined(workspace.dataset(workspace.project_dataset)):
            return
        if not workspace.project.repository:
            yield "In a project's folder, `mnemolog learn` makes its documents searchable."
            return
        try:
            result = execute(workspace, Learn, {})
        except MnemologError as error:
            yield f"This repository was not learned: {error}"
            return
    if result.pending:
        start_learning(workspace)
    yield from learned_lines(result)
