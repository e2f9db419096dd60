"""This module runs the dashboard: it takes a port, opens a browser, and serves until a signal."""

import threading
import webbrowser
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import anyio

from ...commands.admin.background_embedding import Backlog
from ...commands.runtime.workspace import Workspace
from ...mcp_server.loopback import Listener, random_token
from ...projections.embedding.models import Models
from .api import TOKEN_PARAMETER
from .app import make_app


def serve_dashboard(
    workspace: Workspace,
    port: int,
    announce: Callable[[str], None],
    *,
    browse: bool,
    read_only: bool,
) -> None:
    """Serve until SIGINT or SIGTERM. `announce` is given the URL once it can be called."""
    workspace.models = Models(workspace.data_dir, fetch_in_background=True)  # no page waits for it
    listener, token = Listener(port), random_token()
    url = f"{listener.url}/?{TOKEN_PARAMETER}={token}"
    with ExitStack() as held:
        backlog = Backlog(workspace)
        held.callback(backlog.stop)

        def ready() -> None:
            announce(url)
            if browse:
                with suppress(OSError):  # the URL has been printed, and serves as well
                    held.enter_context(_browsing(url))

        app = make_app(workspace, backlog, listener.port, token, read_only=read_only)
        anyio.run(listener.serve, app, ready)


@contextmanager
def _browsing(url: str) -> Generator[None]:
    """Every account can read a browser's command line, so it names a private file that leads on."""
    with NamedTemporaryFile("w", prefix="mnemolog-", suffix=".html") as file:
        file.write(
            "<!doctype html><title>Mnemolog</title>"
            f'<meta http-equiv="refresh" content="0;url={url}">'
            f'<a href="{url}">Open the dashboard</a>'
        )
        file.flush()
        # Some browsers do not return until they are closed.
        address = Path(file.name).as_uri()
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        yield
