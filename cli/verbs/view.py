"""The verb that writes the graph to one HTML file."""

from pathlib import Path

import click

from ..invocation import Verb, as_of_option, run


@click.command(cls=Verb)
@click.option("--out", metavar="FILE", help="Default: in the data folder's views/.")
@click.option("--no-open", is_flag=True, help="Do not open it in a browser.")
@as_of_option
@click.option(
    "--superseded", "include_superseded", is_flag=True, help="Start with ended facts shown too."
)
def view(no_open: bool, **arguments: object) -> None:
    """Draw the graph in one HTML file, with a time slider."""
    import webbrowser

    from ..dashboard.view import View

    result = run(View, arguments, lambda viewed: [viewed.path])
    if not no_open:
        webbrowser.open(Path(result.path).as_uri())
