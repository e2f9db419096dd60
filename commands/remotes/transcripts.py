"""This module searches conversations on several machines, and reads one on its own machine."""

import re
from collections import Counter
from typing import TypeVar

import msgspec
from msgspec import structs

from ...ledger.clock import iso_of
from ...ledger.errors import InvalidInput, MnemologError, NotFound, Offline, quoted
from ..runtime.call import Call
from ..runtime.workspace import TRANSCRIPTS_DATASET
from ..transcripts.omissions import ELSEWHERE, LIMIT
from ..transcripts.reads import (
    PAGE_MESSAGES_DEFAULT,
    ConversationPart,
    GetContext,
    GetSession,
    WholeConversation,
)
from ..transcripts.rows import LOCAL, POINTER, SCHEME, Pointed, machine_in
from ..transcripts.scope import settle_project
from ..transcripts.search import HITS_MAX, MessageHit, MessageHits, SearchSessions, time_bounds
from ..transcripts.sync import Coverage
from ..transcripts.working_folders import anchored
from .agents import wanted
from .fan_out import Network
from .merged_results import (
    MergedOrder,
    arguments_of,
    by_rank,
    keyed,
    results_in,
    settled,
    warnings_in,
)
from .protocol import ALL, OK, PROJECT, MachineReport, RemoteRequest

A = TypeVar("A", bound=ConversationPart)

_REFUSALS: dict[str | None, type[MnemologError]] = {e.code: e for e in (InvalidInput, NotFound)}


def search(operation: SearchSessions, call: Call) -> MessageHits:
    operation = structs.replace(operation, cwd=anchored(operation.cwd, call.workspace.project_dir))
    network, limit = Network(call.workspace), min(operation.limit, operation.hits_max)
    hosts, excluded = network.hosts(operation.host or ALL), operation.excluded(call)
    since, until = time_bounds(operation.since, operation.until, call.now)
    continued = call.pinned(MergedOrder)
    agents, source = wanted(operation.source)
    arguments = arguments_of(
        operation,
        source=source,
        since=None if since is None else iso_of(since),  # by this machine's clock
        until=None if until is None else iso_of(until),
        exclude_session_ids=excluded,
        limit=HITS_MAX if continued else limit,  # newer hits may have come first
        sync=operation.sync and not continued,
        all_projects=False,
    )
    if operation.keeps_to_project:
        arguments |= _project_argument(call, sync=operation.sync)
    here, reports = network.gather(
        network.request(operation.tool, arguments, hosts, agents=agents),
        lambda: operation.run(call) if {LOCAL, ALL} & {*hosts} else None,
    )
    results = results_in(_explained(reports), MessageHits)
    lists = [here.hits if here else [], *(_hits_of(*each) for each in results)]
    hits = by_rank([keyed(each, _same) for each in lists], lambda n, hit: (hit.rank, n))
    if not operation.query.strip():  # the calls on a file have no rank, and go by time
        hits = dict(sorted(hits.items(), key=lambda each: each[1].ts or "", reverse=True))
    theirs = {report.host: result.coverage for report, result in results}
    merged = MessageHits(
        dataset=TRANSCRIPTS_DATASET,
        seq=here.seq if here else 0,
        hits=settled(call, {"hits": (hits, limit)})["hits"],
        coverage=(here.coverage if here else [])
        + [_coverage(report, theirs.get(report.host)) for report in reports],
        warnings=(here.warnings if here else []) + warnings_in(reports, results),
        excluded_sessions=excluded,
    )
    left_out = Counter({LIMIT: max(0, len(hits) - limit)})
    for each in filter(None, (here, *(result for _, result in results))):
        left_out.update(each.left_out)
    causes = (ELSEWHERE, LIMIT) if hits else left_out
    return operation.noted(merged, {cause: left_out[cause] for cause in causes})


def _project_argument(call: Call, *, sync: bool) -> dict[str, object]:
    """A machine that is sent no project covers all. The project goes among the arguments: a
    release that cannot keep to one refuses it there, and still passes it on as a relay."""
    project = settle_project(call, sync=sync)
    return {PROJECT: msgspec.to_builtins(project.sent())} if project else {}


def _explained(reports: list[MachineReport]) -> list[MachineReport]:
    for report in reports:
        if report.status == "outdated" and f"argument {quoted(PROJECT)}" in (report.problem or ""):
            report.problem = (
                "its Mnemolog cannot keep to one project; upgrade it with `mnemolog remote add "
                "NAME --install`, or give --all-projects"
            )
        elif (report.problem or "").startswith("source cannot be"):
            report.status, report.problem = "outdated", "its Mnemolog does not read those agents"
    return reports


def _same(hit: MessageHit) -> object:
    """A log that was copied between machines has another path, and so another pointer."""
    return hit.source, hit.session_id, hit.lineno, hit.ts, hit.role, hit.kind, hit.snippet


def _hits_of(report: MachineReport, result: MessageHits) -> list[MessageHit]:
    hits = [hit for hit in result.hits[:HITS_MAX] if _point_to(report, hit)]
    for hit in hits:
        hit.host, hit.route, hit.node = report.host, report.route, report.machine or ""
    return hits


def _point_to(report: MachineReport, row: Pointed) -> bool:
    """Adds the machine's id, which outlasts names and routes. False if it was no pointer."""
    row.pointer += f"@{report.machine}"
    return bool(re.fullmatch(POINTER, row.pointer))


def _coverage(report: MachineReport, theirs: list[Coverage] | None) -> Coverage:
    unsearched = Coverage(
        host=report.host,
        status=report.status,
        index_refresh="skipped",
        last_sync=None,
        index_warnings=[],
        body_char_limit=0,
        bodies_may_be_truncated=False,
        agents=[],
    )
    return structs.replace(
        theirs[0] if theirs else unsearched,
        host=report.host,
        status="searched" if report.status == OK else report.status,
        route=report.route,
        latency_ms=report.latency_ms,
        problem=report.problem,
    )


def read(operation: GetContext | GetSession, call: Call, shape: type[A]) -> A | None:
    """From the machine that the host or the pointer names. None if that is this one."""
    network = Network(call.workspace)
    path, machine = machine_in(operation.path)
    hosts = network.hosts(operation.host or ALL)
    if len(hosts) > 1:
        raise InvalidInput("a conversation is read on one machine; give the hit's host")
    if machine == network.machine or (machine is None and hosts[0] in (LOCAL, ALL)):
        return None
    if machine:  # so that a name which has passed to another machine opens nothing there
        hosts = [f"@{machine}" if hosts[0] in (LOCAL, ALL) else f"{hosts[0]}/@{machine}"]
    if call.pinned(MergedOrder) and isinstance(operation, GetSession) and operation.tail:
        # A continuation: the conversation may have grown, and pushed its rows out of the tail.
        operation = structs.replace(operation, tail=operation.tail + PAGE_MESSAGES_DEFAULT)
    arguments = arguments_of(operation, path=path, all_projects=False)
    if not (operation.all_projects or path.startswith(SCHEME)):
        arguments |= _project_argument(call, sync=True)
    request = network.request(operation.tool, arguments, hosts)
    reports = _explained(_reach(network, request, machine))
    if not (results := results_in(reports, shape)):
        raise _refusal(reports, machine)
    report, result = results[0]
    rows = keyed((row for row in result.messages if _point_to(report, row)), lambda r: r.pointer)
    result.messages = settled(call, {"messages": (rows, None)})["messages"]
    if isinstance(result, WholeConversation) and result.digest:
        for rows_of_kind in result.digest.lists().values():
            rows_of_kind[:] = [row for row in rows_of_kind if _point_to(report, row)]
    result.host, result.route = report.host, report.route
    result.warnings = warnings_in([], results[:1])
    result.leave_out(result.left_out, "message")  # in our own words
    result.truncated, result.remaining, result.continuation = False, 0, None
    return result


def _reach(network: Network, request: RemoteRequest, machine: str | None) -> list[MachineReport]:
    """A neighbour is asked directly. If that way is broken, a relay may have another."""
    _, reports = network.gather(request, lambda: None)
    if machine and any(r.machine == machine and not r.version and not r.route[1:] for r in reports):
        others = (each.name for each in network.settings.remotes if each.machine != machine)
        detours = structs.replace(request, hosts=[f"{name}/@{machine}" for name in others])
        reports += network.gather(detours, lambda: None)[1]
    return reports


def _refusal(reports: list[MachineReport], machine: str | None) -> MnemologError:
    for report in reports:
        if report.code in _REFUSALS:
            return _REFUSALS[report.code](f"{report.host}: {report.problem}")
    if not reports:
        return NotFound(f"no remote leads to the machine {machine}; `mnemolog remote add` it")
    causes = "; ".join(f"{each.host} ({each.status}): {each.problem}" for each in reports)
    return Offline(f"the machine that has it did not answer: {causes}")
