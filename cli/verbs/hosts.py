"""Verbs that connect the agents to Mnemolog."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...commands.bootstrap import open_workspace
from ..invocation import Invocation, Verb
from ..terminal import print_json, print_lines
from ..text import hosts as text

if TYPE_CHECKING:  # the installers are imported by the verbs that run them
    from ..hosts.installer import Report

HOST_NAMES = ("claude", "codex", "opencode", "cursor", "pi")

_host = click.argument("host", type=click.Choice(HOST_NAMES, case_sensitive=False))
_project = click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    metavar="DIR",
    help="In this project's folder, not in your own settings.",
)
_mcp = click.option("--mcp", is_flag=True, help="Register the MCP server too.")
_dry_run = click.option("--dry-run", is_flag=True, help="Only list what would change.")


@click.command(cls=Verb)
@_project
@_mcp
@_dry_run
def setup(project: Path | None, mcp: bool, dry_run: bool) -> int:
    """Install into every agent found on this machine."""
    from ..hosts import installer
    from ..hosts.status import host_statuses

    found = [each for each in host_statuses() if each.found]
    names = [each.host for each in found if each.installed or not each.plugin]
    report = installer.install_where_possible(names, project, mcp=mcp, dry_run=dry_run)
    served = "Its plugin is enabled, which needs no install."
    report.hosts.extend(
        installer.HostReport(each.host, next_step=served)
        for each in found
        if each.host not in names
    )
    _show(report, text.installed(report))
    errors = [f"error: {host.error}" for host in report.hosts if host.error]
    print_lines(errors, error=True)
    return 1 if errors else 0


@click.command(cls=Verb)
@_host
@_project
@_mcp
@_dry_run
def install(host: str, project: Path | None, mcp: bool, dry_run: bool) -> None:
    """Give an agent the skills, the hooks and the keeper."""
    from ..hosts import installer

    report = installer.install([host], project, mcp=mcp, dry_run=dry_run)
    _show(report, text.installed(report))


@click.command(cls=Verb)
@_host
@_project
@_dry_run
def uninstall(host: str, project: Path | None, dry_run: bool) -> None:
    """Take out of an agent what install put in. Memories stay."""
    from ..hosts import installer

    report = installer.uninstall(host, project, dry_run=dry_run)
    _show(report, text.uninstalled(report))


@click.command(cls=Verb)
@_project
@click.pass_obj
def status(invocation: Invocation, project: Path | None) -> None:
    """Show which agents are here, and which are connected."""
    from ..hosts.status import host_statuses, statuses_here

    workspace = open_workspace()
    statuses = host_statuses(project) if project else statuses_here(workspace)
    data_dir = workspace.data_dir
    if invocation.json:
        print_json({"hosts": statuses, "data_dir": str(data_dir)})
    else:
        print_lines(text.statuses(statuses, data_dir))


def _show(report: "Report", lines: Iterable[str]) -> None:
    if click.get_current_context().ensure_object(Invocation).json:
        print_json(report)
    else:
        print_lines(lines)
        warnings = dict.fromkeys(warning for host in report.hosts for warning in host.warnings)
        print_lines((f"warning: {warning}" for warning in warnings), error=True)


VERBS = (setup, install, uninstall, status)
