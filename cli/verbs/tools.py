"""These verbs give the operations as they are: one by name, or all of them over MCP."""

import click

from ...commands.admin.verify import Verified
from ...commands.bootstrap import open_workspace
from ...commands.execution.catalog import OPERATIONS, PROFILE_NAMES, operation_named
from ...commands.execution.continuation import ContinueResult
from ...commands.runtime.json_schema import description, input_schema
from ...commands.runtime.workspace import Workspace
from ..invocation import (
    Verb,
    budget_option,
    invocation,
    json_object,
    result_of,
    run,
    show,
    stdin_text,
)
from ..terminal import print_json, print_lines
from .catalog import all_verbs

PORT_DEFAULT = 8737


@click.command(cls=Verb)
@click.argument("name", required=False)
@click.argument("inline", metavar="[JSON]", required=False)
@click.option("--stdin", is_flag=True, help="Read the arguments from stdin, as a JSON object.")
@click.option("--list", "listing", is_flag=True, help="List the tools.")
@click.option("--schema", is_flag=True, help="Print the tool's arguments as a JSON Schema.")
def tool(name: str | None, inline: str | None, stdin: bool, listing: bool, schema: bool) -> int:
    """Run any operation by its tool name, with JSON in and out."""
    if listing or name is None:
        print_lines(f"{each:30}{description(op)}" for each, op in OPERATIONS.items())
        return 0
    operation = operation_named(name)
    if schema:
        print_json(input_schema(operation))
        return 0
    if stdin and inline:
        raise click.UsageError("Give the arguments inline or with --stdin, not both.")
    given = stdin_text() if stdin else inline or ""
    arguments = json_object(given, "stdin" if stdin else "the argument") if given.strip() else {}
    print_json(result := result_of(operation, arguments))
    return int(isinstance(result, Verified) and not result.ok)


@click.command("continue", cls=Verb)
@click.argument("token")
@budget_option
def continue_(**arguments: object) -> None:
    """Show the next page of a result cut by --max-bytes."""
    all_verbs()  # whichever began the result has the text for it
    run(ContinueResult, arguments)


@click.command(cls=Verb)
@click.option(
    "--profile",
    type=click.Choice(PROFILE_NAMES),
    default="full",
    show_default=True,
    help="Which tools.",
)
@click.option("--http", is_flag=True, help="Listen on 127.0.0.1, for hosts that connect by URL.")
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    metavar="N",
    help=f"For --http: {PORT_DEFAULT} unless given, and 0 for any free one.",
)
def serve(profile: str, http: bool, port: int | None) -> None:
    """Run the MCP server, on stdio or HTTP."""
    if port is not None and not http:
        raise click.UsageError("--port needs --http.")
    workspace = open_workspace(channel="mcp", default_dataset=invocation().dataset)
    if http:
        _serve_http(workspace, profile, PORT_DEFAULT if port is None else port)
        return
    from ...mcp_server.server import serve_stdio  # a second of imports that no other verb needs

    serve_stdio(workspace, profile)


def _serve_http(workspace: Workspace, profile: str, port: int) -> None:
    from ...mcp_server.http import serve_http
    from ...mcp_server.loopback import TOKEN_VARIABLE, random_token, stable_token

    stable = stable_token()  # it outlives this run, so it is kept out of whatever logs stdout
    token = stable or random_token()

    def announce(url: str) -> None:
        line = f"{url}  Authorization: Bearer {f'${TOKEN_VARIABLE}' if stable else token}"
        show({"url": url} if stable else {"url": url, "token": token}, [line])

    serve_http(workspace, profile, port, token, announce)
