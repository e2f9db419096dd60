"""`/api/<tool>` runs a read-only operation, with the same arguments and result as anywhere.

`/actions/<name>` is the only route that writes, and `/changes` tells a page when to read again.
"""

from collections.abc import Callable

import msgspec
from anyio import to_thread
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from ...commands.admin.background_embedding import Backlog
from ...commands.execution.catalog import OPERATIONS
from ...commands.execution.execute import execute
from ...commands.runtime.arguments import nearest, parse_json
from ...commands.runtime.json_schema import input_schema
from ...commands.runtime.operation import Read
from ...commands.runtime.results import Result
from ...commands.runtime.workspace import Workspace
from ...commands.times.zones import Zone, in_zone
from ...ledger.errors import InvalidInput, MnemologError, quoted
from ...mcp_server.loopback import refusal
from .actions import ACTIONS, act
from .changes import stamps
from .reads import PAGE_READS

TOKEN_PARAMETER = "token"

_STATUS = {"invalid_input": 400, "not_found": 404, "conflict": 409}


class Api:
    def __init__(
        self, workspace: Workspace, backlog: Backlog, token: str, *, read_only: bool
    ) -> None:
        self._read_only = read_only
        self._workspace = workspace
        self._backlog = backlog
        self._token = token
        self._reads = {name: each for name, each in OPERATIONS.items() if issubclass(each, Read)}
        self._reads |= PAGE_READS

    async def answer(self, request: Request) -> Response:
        name: str = request.path_params["tool"]
        if name not in self._reads:
            return self._not_offered(name)
        operation = self._reads[name]
        body = await request.body()

        def read() -> Result:
            return execute(self._workspace, operation, self._arguments(request, body, operation))

        return await self._reply(request, read)

    async def act(self, request: Request) -> Response:
        name: str = request.path_params["name"]
        if self._read_only:
            return refusal(403, "read_only", "this dashboard was started with --read-only")
        if "origin" not in request.headers:  # the guard has refused any that is not ours
            return refusal(403, "wrong_origin", "only the dashboard's own page may act")
        if name not in ACTIONS:
            return refusal(404, "not_found", f"there is no action {quoted(name)}; use the CLI")
        body = await request.body()
        return await self._reply(
            request, lambda: act(self._workspace, ACTIONS[name], parse_json(body, "the body"))
        )

    def changes(self, request: Request) -> Response:
        """It does not nudge the backlog, which would never rest while a page is open."""
        try:
            found = stamps(self._workspace, request.query_params.get("dataset", ""))
        except MnemologError as error:
            return _refused(error)
        return _json(msgspec.json.encode({"stamps": found, "read_only": self._read_only}))

    async def _reply(self, request: Request, work: Callable[[], Result]) -> Response:
        try:
            # A commit is whole or absent, so nobody waits for a thread that a signal cuts off.
            with in_zone(_zone_of(request)):
                body = await to_thread.run_sync(
                    lambda: msgspec.json.encode(work()), abandon_on_cancel=True
                )
        except MnemologError as error:
            return _refused(error)
        finally:
            self._backlog.nudge()
        return _json(body)

    def _arguments(self, request: Request, body: bytes, operation: type[Read[Result]]) -> object:
        # `continue_result` has an argument called `token` too, so ours is told by its value.
        ours = (TOKEN_PARAMETER, self._token)
        query = QueryParams([item for item in request.query_params.multi_items() if item != ours])
        if request.method != "POST":
            return _from_query(query, operation)
        if query:
            raise InvalidInput("a POST takes its arguments as JSON in the body, not in the query")
        return parse_json(body, "the body") if body.strip() else {}

    def _not_offered(self, name: str) -> Response:
        if name in OPERATIONS:
            message = f"{name} writes, and this API only reads; use `mnemolog tool {name}`"
            return refusal(403, "read_only", message)
        hint = f"{nearest(name, self._reads)}`mnemolog tool --list` shows them all"
        return refusal(404, "not_found", f"there is no tool {quoted(name)}; {hint}")


def _zone_of(request: Request) -> Zone | None:
    """The browser's, which behind a tunnel may not be this machine's."""
    try:
        return msgspec.json.decode(request.headers.get("Time-Zone", "null"), type=Zone | None)
    except msgspec.DecodeError as error:
        raise InvalidInput(f"the Time-Zone header cannot be read ({error}); leave it out") from None


def _from_query(query: QueryParams, operation: type[Read[Result]]) -> dict[str, object]:
    """A list is given by repeating its name."""
    declared = input_schema(operation)["properties"]
    arguments: dict[str, object] = {}
    for name in query:
        values, is_list = query.getlist(name), declared.get(name, {}).get("type") == "array"
        if len(values) > 1 and not is_list:
            raise InvalidInput(f"{quoted(name)} is given {len(values)} times; give it once")
        arguments[name] = values if is_list else values[0]
    return arguments


def _refused(error: MnemologError) -> Response:
    status = _STATUS.get(error.code, 503 if error.retryable else 500)
    return _json(msgspec.json.encode(error.as_json()), status)


def _json(body: bytes, status: int = 200) -> Response:
    return Response(body, status, media_type="application/json")
