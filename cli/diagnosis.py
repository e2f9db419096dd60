"""This module checks the store's health, and that of the command, the hosts and the hooks."""

import os
import re
import shlex
import shutil
import sysconfig
from collections.abc import Iterator
from contextlib import suppress

from msgspec import structs

from ..commands.admin.health import Health, HealthReport
from ..commands.execution.execute import execute
from ..commands.runtime.health_findings import Finding, advice, problem
from ..commands.runtime.workspace import Workspace
from ..ledger.clock import iso_of
from .hooks.failures import Failure, last_failure
from .hooks.request import EVENTS
from .hooks.supervisor import SWITCH, all_off
from .hooks.switches import switched_off
from .hosts.status import HostStatus, statuses_here

FAILURE_MICROS_RECENT = 24 * 3600 * 1_000_000
"""A hook that still fails does so with each prompt, so an older failure is only advice."""

_ENDING_IN_A_FIX = re.compile(r"(?:;|, or) run `(mnemolog .+)`$", re.DOTALL)


class Diagnosis(HealthReport, kw_only=True):
    command: str | None
    """Where PATH leads to `mnemolog`."""
    hosts: list[HostStatus]
    hooks_off: list[str]
    hook_failure: Failure | None


def diagnose(workspace: Workspace) -> Diagnosis:
    health, off = execute(workspace, Health, {}), list[str]()
    with suppress(OSError):  # which the store's findings report
        off = switched_off(workspace)
    result = Diagnosis(
        **structs.asdict(health),
        command=shutil.which("mnemolog"),
        hosts=statuses_here(workspace),
        hooks_off=list(EVENTS) if all_off() else off,
        hook_failure=last_failure(workspace.data_dir),
    )
    found = [*health.findings, *_of_command(result), *_of_hosts(result)]
    found += _of_hooks(workspace, off, result.hook_failure)
    result.findings = sorted(found, key=lambda finding: not finding.serious)
    result.ok = not any(finding.serious for finding in found)
    return result


def _of_command(result: Diagnosis) -> Iterator[Finding]:
    if result.command is None:
        schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
        folders = (sysconfig.get_path("scripts", scheme) for scheme in schemes)
        folder = next((each for each in folders if shutil.which("mnemolog", path=each)), None)
        yield Finding(
            code="not_on_path",
            serious=True,
            message="mnemolog is not on PATH, where the skills need it; add its folder to PATH in "
            "your shell's profile",
            fix=folder and f'export PATH="$PATH"{os.pathsep}{shlex.quote(folder)}',
        )


def _of_hosts(result: Diagnosis) -> Iterator[Finding]:
    connected = {each.host for each in result.hosts if each.installed or each.plugin}
    for each in result.hosts:
        causes: dict[str | None, list[str]] = {}
        for told in each.problems:
            fix = _ENDING_IN_A_FIX.search(told)
            cause = told[: fix.start()] if fix else told
            causes.setdefault(fix[1] if fix else None, []).append(cause)
        for line, same in causes.items():
            message = f"{each.host}: {'; '.join(same)}"
            yield Finding(
                code="host_broken", serious=each.host in connected, message=message, fix=line
            )
        if each.found and each.host not in connected and not each.problems:
            message = f"{each.host} is here, but not connected"
            yield advice("host_not_connected", message, "mnemolog", "install", each.host)
    for told in dict.fromkeys(f"{h.host}: {each}" for h in result.hosts for each in h.warnings):
        yield advice("host_hooks_disabled", told)
    for told in dict.fromkeys(f"{h.host}: {each}" for h in result.hosts for each in h.obstacles):
        yield advice("host_stops_commands", told)


def _of_hooks(workspace: Workspace, off: list[str], failure: Failure | None) -> Iterator[Finding]:
    if all_off():
        yield advice("hooks_all_off", f"{SWITCH} switches every hook off", "unset", SWITCH)
    if off:
        message = f"hooks are off for this project: {', '.join(off)}"
        yield advice("hooks_off", message, "mnemolog", "hook", "on", *off)
    if failure:
        message = f"{failure.hook} failed at {failure.at}: {failure.cause}"
        recent = failure.at > iso_of(workspace.clock() - FAILURE_MICROS_RECENT)
        finding = problem if recent else advice
        message += ". Once that is mended, clear it"
        yield finding("hook_failed", message, "mnemolog", "hook", "clear")
