"""This module spreads a request over the machines that it names, so that each is heard once.

A request lists the machines that somebody is already asking, and a relay passes over those. Two
relays can still reach the same third; its two reports are told apart by its id.
"""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any, TypeVar

from msgspec import structs

from ...ledger.errors import InvalidInput, quoted
from ..runtime.arguments import nearest
from ..runtime.workspace import Workspace
from ..times.zones import local_zone
from ..transcripts.readers.catalog import AGENTS
from ..transcripts.rows import LOCAL
from . import settings
from .client import ask
from .protocol import (
    ALL,
    DUPLICATE,
    HOPS_MAX,
    OK,
    PROTOCOL,
    MachineReport,
    RemoteRequest,
    SoughtDataset,
    failure,
)
from .settings import NAME, Remote

T = TypeVar("T")

_SECOND_TRY_SECONDS_MIN = 0.5


class Network:
    """A network holds this machine's neighbours for the length of one call."""

    def __init__(self, workspace: Workspace) -> None:
        self.settings = settings.load(workspace.data_dir)
        self._workspace = workspace

    @property
    def machine(self) -> str:
        return self._workspace.origin.machine

    def hosts(self, given: str) -> list[str]:
        """From a comma-separated list of `local`, `all`, names and routes."""
        known = [LOCAL, ALL, *(remote.name for remote in self.settings.remotes)]
        hosts = [each.strip() for each in given.split(",") if each.strip()] or [ALL]
        hosts = [each.lower() if each.lower() in known[:2] else each for each in hosts]
        for host in hosts:
            first, slash, _ = host.partition("/")
            is_route = re.fullmatch(rf"{NAME}(/{NAME}){{0,{HOPS_MAX - 1}}}", host)
            if not is_route or first not in (known[2:] if slash else known):
                raise InvalidInput(
                    f"host cannot be {quoted(host)}; {nearest(first, known)}choose from "
                    f"{', '.join(known)}, or give a route such as RELAY/NAME"
                )
        return hosts

    def request(
        self,
        tool: str,
        arguments: dict[str, Any],
        hosts: list[str],
        sought: Sequence[SoughtDataset] = (),
        agents: Sequence[str] = AGENTS,
    ) -> RemoteRequest:
        return RemoteRequest(
            PROTOCOL,
            tool=tool,
            arguments=arguments,
            datasets=[*sought],
            hosts=hosts,
            hops=HOPS_MAX,
            seconds=settings.seconds_allowed(),
            zone=local_zone(),
            agents=[*agents],
        )

    def gather(
        self, request: RemoteRequest, meanwhile: Callable[[], T]
    ) -> tuple[T, list[MachineReport]]:
        """One report for each machine, the nearest first. One that failed is tried once more, if
        a relay or a second name has been passed over in its favour."""
        deadline = time.monotonic() + request.seconds
        here, reports = self.spread(request, meanwhile)
        heard = [each.machine for each in reports if each.machine and each.latency_ms is not None]
        silent = {each.machine for each in reports if each.status != DUPLICATE} - {*heard, None}
        spare = {r.machine: r for r in reports if r.status == DUPLICATE and r.machine in silent}
        if spare and (left := deadline - time.monotonic()) > _SECOND_TRY_SECONDS_MIN:
            hosts = [f"{each.host}/{ALL}" for each in spare.values()]
            again = structs.replace(request, hosts=hosts, seen=heard, seconds=left)
            reports = [each for each in reports if each not in spare.values()]
            reports += self.spread(again, lambda: None)[1]
        return here, _once_each(reports)

    def spread(
        self, request: RemoteRequest, meanwhile: Callable[[], T]
    ) -> tuple[T, list[MachineReport]]:
        """Asks the neighbours side by side, while this thread does this machine's part."""
        if not self.settings.remotes:
            return meanwhile(), _strays(request.hosts, [])
        plan, reports = _plan(request, self.settings.remotes, self.machine)
        searching = {remote.machine for remote, hosts in plan.items() if ALL in hosts}
        stop = Event()

        def put(remote: Remote) -> list[MachineReport]:
            others = filter(None, searching - {remote.machine})
            seen = sorted({*request.seen, self.machine, *others})
            onward = structs.replace(request, hosts=plan[remote], seen=seen, hops=request.hops - 1)
            found = ask(remote, onward, stop)
            if any(request.hosts == [f"@{r.machine}"] and r.status == OK for r in found):
                stop.set()
            return found

        with ThreadPoolExecutor(len(plan) or 1) as threads:
            try:
                asked = threads.map(put, plan)
                return meanwhile(), reports + [report for each in asked for report in each]
            finally:
                stop.set()  # after a refusal or Ctrl-C, no ssh is left running


def _plan(
    request: RemoteRequest, remotes: list[Remote], me: str
) -> tuple[dict[Remote, list[str]], list[MachineReport]]:
    """Whom each neighbour is asked for, and reports on those that are not asked."""
    plan: dict[Remote, list[str]] = {}
    reports, seen = _strays(request.hosts, remotes), {*request.seen, me}
    for remote in remotes:
        routes = (host.partition("/") for host in request.hosts)
        hosts = [rest or LOCAL for first, _, rest in routes if first == remote.name]
        for id in (host[1:] for host in request.hosts if host[0:1] == "@" and host[1:] != me):
            next_door = any(each.machine == id for each in remotes)
            if remote.machine == id or not (next_door or remote.machine in seen):
                hosts.append(f"@{id}")
        if ALL in request.hosts and remote.machine in seen:
            reports.append(
                MachineReport(route=[remote.name], status=DUPLICATE, machine=remote.machine)
            )
        elif ALL in request.hosts:
            hosts.append(ALL)
            seen.add(remote.machine or me)
        if hosts and request.hops:
            plan[remote] = hosts
        elif hosts:
            far = failure("too_far", f"it is over {HOPS_MAX} hops away")
            reports.append(structs.replace(far, route=[remote.name], machine=remote.machine))
    return plan, reports


def next_names(hosts: list[str]) -> list[str]:
    """The neighbours that routes lead through."""
    firsts = dict.fromkeys(host.partition("/")[0] for host in hosts)
    return [each for each in firsts if each not in (LOCAL, ALL) and re.fullmatch(NAME, each)]


def _strays(hosts: list[str], remotes: list[Remote]) -> list[MachineReport]:
    known, unknown = {each.name for each in remotes}, failure("refused", "no remote has that name")
    return [structs.replace(unknown, route=[n]) for n in next_names(hosts) if n not in known]


def _once_each(reports: list[MachineReport]) -> list[MachineReport]:
    """Each neighbour keeps its report, so that a broken way to a machine is still shown."""
    kept: list[MachineReport] = []
    reported: set[str] = set()
    for report in sorted(reports, key=lambda r: (r.status != OK, len(r.route))):
        is_repeat = (report.machine or report.host) in reported
        if is_repeat and report.status == OK:
            report = structs.replace(report, status=DUPLICATE)
        if report.status == DUPLICATE:
            report.problem = "it is this machine, or is reached by another route"
        else:
            reported.add(report.machine or report.host)
        is_neighbour = len(report.route) == 1 and all(report.route != k.route for k in kept)
        if is_neighbour or not (is_repeat or report.status == DUPLICATE):
            kept.append(report)
    return sorted(kept, key=lambda report: (len(report.route), report.route))
