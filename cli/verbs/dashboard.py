"""These verbs show the memory in a browser: `view` as one file, `dashboard` from a server."""

from pathlib import Path

import click

from ..invocation import Verb, as_of_option, cli_workspace, run, show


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

    from ..dashboard.view import WriteView

    result = run(WriteView, arguments, lambda viewed: [viewed.path])
    if not no_open:
        webbrowser.open(Path(result.path).as_uri())


@click.command(cls=Verb)
@click.option(
    "--port", type=click.IntRange(0, 65_535), default=0, metavar="N", help="Default: any free one."
)
@click.option("--no-open", is_flag=True, help="Only print the URL; open no browser.")
@click.option("--read-only", is_flag=True, help="Offer no button that changes anything.")
def dashboard(port: int, no_open: bool, read_only: bool) -> None:
    """Browse, review and look after the memory in a browser."""
    from ..dashboard.server import serve_dashboard  # no other verb needs a web server

    def announce(url: str) -> None:
        can = "read" if read_only else "read and change"
        show({"url": url}, [url, f"Anyone with this link can {can} your memory. Ctrl-C stops it."])

    serve_dashboard(cli_workspace(), port, announce, browse=not no_open, read_only=read_only)
