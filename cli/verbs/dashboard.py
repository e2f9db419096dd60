"""The verbs that show pages."""

import click

from ...commands.bootstrap import open_workspace
from ..invocation import Invocation, Verb
from ..terminal import print_json, print_lines
from .view import view


@click.command(cls=Verb)
@click.option(
    "--port", type=click.IntRange(0, 65_535), default=0, metavar="N", help="Default: any free one."
)
@click.option("--no-open", is_flag=True, help="Only print the URL; open no browser.")
@click.pass_obj
def dashboard(invocation: Invocation, port: int, no_open: bool) -> None:
    """Browse the graph, recall, the ledger, transcripts and upkeep."""
    from ..dashboard.server import serve_dashboard  # no other verb needs a web server

    def announce(url: str) -> None:
        if invocation.json:
            print_json({"url": url})
        else:
            print_lines([url, "Anyone with this link can read your memory. Ctrl-C stops it."])

    workspace = open_workspace(channel="cli", default_dataset=invocation.dataset)
    serve_dashboard(workspace, port, announce, browse=not no_open)


VERBS = (view, dashboard)
