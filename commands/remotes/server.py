"""The server answers one request from another machine. It runs only the reads listed here."""

import time
from importlib.metadata import version

import msgspec
from msgspec import Raw, structs

from ...ledger.errors import InvalidInput, MnemologError, quoted
from ..project.lineage import Lineage
from ..recall.recall import Recall
from ..runtime.arguments import parse_arguments
from ..runtime.call import Call, ReadPins
from ..runtime.limits import REQUEST_BYTES_MAX
from ..runtime.operation import Operation
from ..runtime.repair import repairing
from ..runtime.results import Result
from ..runtime.workspace import Workspace
from ..times.zones import in_zone
from ..transcripts.reads import ConversationPart, GetContext, GetSession
from ..transcripts.rows import LOCAL
from ..transcripts.search import SearchSessions
from .agents import FIRST_AGENTS, UPGRADE_ASKER, search_arguments
from .dataset_matching import counterparts
from .fan_out import Network, next_names
from .protocol import (
    ALL,
    DUPLICATE,
    HOPS_MAX,
    MARK,
    OK,
    PING,
    PROJECT,
    PROTOCOL,
    REPORTS_MAX,
    MachineReport,
    RemoteReply,
    RemoteRequest,
    Versioned,
    failure,
)

ANSWERED: dict[str, type[Operation[Result]]] = {
    each.tool: each for each in (SearchSessions, GetContext, GetSession, Recall)
}

_NO_RELAY = "the machine before it does not relay; run `mnemolog remote relay on` there"


def answer(workspace: Workspace, given: bytes) -> bytes:
    started = time.monotonic()
    try:
        reports = _reports(workspace, _request_in(given))
    except MnemologError as error:
        reports = [failure("failed", str(error), error.code)]
    spent_ms = round((time.monotonic() - started) * 1000)
    reply = RemoteReply(PROTOCOL, reports=reports[:REPORTS_MAX], spent_ms=spent_ms)
    return b"\n" + MARK + msgspec.json.encode(reply) + b"\n"


def _request_in(given: bytes) -> RemoteRequest:
    if len(given) > REQUEST_BYTES_MAX:
        raise InvalidInput(f"the request has over {REQUEST_BYTES_MAX >> 20} MiB; ask for less")
    try:
        if (theirs := msgspec.json.decode(given, type=Versioned).protocol) != PROTOCOL:
            raise InvalidInput(f"this machine speaks protocol {PROTOCOL}, and not {theirs}")
        request = msgspec.json.decode(given, type=RemoteRequest)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"the request cannot be read ({error}); send one JSON object") from None
    return structs.replace(request, hops=min(request.hops, HOPS_MAX - 1))


def _reports(workspace: Workspace, request: RemoteRequest) -> list[MachineReport]:
    network = Network(workspace)
    me = network.machine

    def own_part() -> MachineReport:
        named = {LOCAL, f"@{me}"}.intersection(request.hosts)
        if named or (ALL in request.hosts and me not in request.seen):
            return _run(workspace, request)
        return MachineReport(status=DUPLICATE if ALL in request.hosts else "passed")

    if request.tool != PING and request.tool not in ANSWERED:
        offered = ", ".join(ANSWERED)
        own, behind = failure("refused", f"it answers {offered}; not {quoted(request.tool)}"), []
    elif network.settings.relay:
        own, behind = network.spread(request, own_part)
    else:
        refusal = failure("refused", _NO_RELAY)
        behind = [structs.replace(refusal, route=[name]) for name in next_names(request.hosts)]
        own = own_part()
    own.machine, own.version = me, version("mnemolog")
    return behind if own.status == "passed" else [own, *behind]


def _run(workspace: Workspace, request: RemoteRequest) -> MachineReport:
    if request.tool == PING:
        return MachineReport(status=OK)
    operation = ANSWERED[request.tool]
    if unknown := sorted({*request.arguments} - {*operation.__struct_fields__, PROJECT}):
        return failure("outdated", f"its {request.tool} has no argument {quoted(unknown[0])}")
    # Nothing is paged or passed on from here, so nothing of the question is written down.
    arguments = request.arguments | {"host": LOCAL, "max_bytes": None}
    try:
        pins = ReadPins(workspace.clock(), project=_project_in(arguments.pop(PROJECT, None)))
        if operation is Recall:
            arguments["datasets"] = counterparts(workspace, request.datasets)
        if operation is SearchSessions:
            arguments = search_arguments(arguments, request.agents)
        asked, call = parse_arguments(operation, request.tool, arguments), Call(workspace, pins)
        with in_zone(request.zone):
            result = repairing(call, lambda: asked.run(call))
        result.warnings += call.offline_warnings()
    except MnemologError as error:
        return failure("failed", str(error), error.code)
    if isinstance(result, ConversationPart) and result.source not in (
        request.agents or FIRST_AGENTS
    ):
        return failure("refused", f"it is a conversation of {result.source}; {UPGRADE_ASKER}")
    if operation is SearchSessions and not (request.agents or request.arguments.get("source")):
        result.warnings.append(f"only {', '.join(FIRST_AGENTS)} were searched; {UPGRADE_ASKER}")
    return MachineReport(status=OK, result=Raw(msgspec.json.encode(result)))


def _project_in(given: object) -> Lineage | None:
    """The asker's. The folder that ssh has put this process in counts for nothing."""
    try:
        return None if given is None else msgspec.convert(given, Lineage).received()
    except msgspec.ValidationError as error:
        raise InvalidInput(f"the request's project cannot be read ({error})") from None
