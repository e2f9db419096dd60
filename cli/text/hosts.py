"""Installs, and the state of the hosts."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..hosts.installer import Report
    from ..hosts.status import HostStatus


def installed(report: "Report") -> Iterator[str]:
    if not report.hosts:
        yield "No agent was found here. Name yours: mnemolog install HOST"
    yield from _changes(report, "installed", "nothing to change")
    if not report.dry_run and any(host.changes for host in report.hosts):
        yield "It takes effect in the agent's next session."


def uninstalled(report: "Report") -> Iterator[str]:
    yield from _changes(report, "uninstalled", "nothing to remove")


def _changes(report: "Report", done: str, idle: str) -> Iterator[str]:
    for host in report.hosts:
        outcome = f"would be {done}" if report.dry_run else done
        unchanged = "left as it was" if host.error else idle
        yield f"{host.host}: {outcome if host.changes else unchanged}"
        yield from (f"  {change.action}  {_short(change.path)}" for change in host.changes)
        if host.next_step:
            yield f"  {host.next_step}"
    if report.dry_run:
        yield "This was a dry run: nothing was written."


def statuses(hosts: "list[HostStatus]", data_dir: Path) -> Iterator[str]:
    for host in hosts:
        folder = _short(host.folder) if host.found else ""
        if host.project and host.installed:
            folder += f"  (--project {shlex.quote(host.project)})"
        yield f"{host.host:10}{_state(host):21}{folder}".rstrip()
        yield from (f"  problem: {problem}" for problem in host.problems)
        yield from (f"  warning: {warning}" for warning in host.warnings)
    yield f"Memories are kept in {_short(str(data_dir))}"


def _state(host: "HostStatus") -> str:
    if host.installed:
        return "installed, with MCP" if host.mcp else "installed"
    if host.plugin:
        return "plugin enabled"
    if host.mcp:
        return "MCP only"
    return "not installed" if host.found else "not found"


def _short(path: str) -> str:
    home = f"{Path.home()}/"
    return f"~/{path.removeprefix(home)}" if path.startswith(home) else path
