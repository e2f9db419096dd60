"""`/api/<tool>` runs a read-only operation, with the same arguments and result as anywhere."""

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

TOKEN_PARAMETER = "token"

_STATUS = {"invalid_input": 400, "not_found": 404, "conflict": 409}


class Api:
    def __init__(self, workspace: Workspace, backlog: Backlog, token: str) -> None:
        self._workspace = workspace
        self._backlog = backlog
        self._token = token
        self._reads = {name: each for name, each in OPERATIONS.items() if issubclass(each, Read)}

    async def answer(self, request: Request) -> Response:
        name: str = request.path_params["tool"]
        if name not in self._reads:
            return self._not_offered(name)
        operation = self._reads[name]
        try:
            arguments = await self._arguments(request, operation)
            # A read that is cut off by a signal loses nothing, so nobody waits for its thread.
            with in_zone(_zone_of(request)):
                body = await to_thread.run_sync(
                    self._run, operation, arguments, abandon_on_cancel=True
                )
        except MnemologError as error:
            status = _STATUS.get(error.code, 503 if error.retryable else 500)
            return _json(msgspec.json.encode(error.as_json()), status)
        finally:
            self._backlog.nudge()
        return _json(body)

    def _run(self, operation: type[Read[Result]], arguments: object) -> bytes:
        return msgspec.json.encode(execute(self._workspace, operation, arguments))

    async def _arguments(self, request: Request, operation: type[Read[Result]]) -> object:
        # `continue_result` has an argument called `token` too, so ours is told by its value.
        ours = (TOKEN_PARAMETER, self._token)
        query = QueryParams([item for item in request.query_params.multi_items() if item != ours])
        if request.method != "POST":
            return _from_query(query, operation)
        if query:
            raise InvalidInput("a POST takes its arguments as JSON in the body, not in the query")
        body = await request.body()
        return parse_json(body, "the body") if body.strip() else {}

    def _not_offered(self, name: str) -> Response:
        if name in OPERATIONS:
            message = f"{name} writes, and the dashboard only reads; use `mnemolog tool {name}`"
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


def _json(body: bytes, status: int = 200) -> Response:
    return Response(body, status, media_type="application/json")
