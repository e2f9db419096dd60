"""These verbs connect the agents to Mnemolog, and show which are connected."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...commands.bootstrap import open_workspace
from ...commands.execution.catalog import PEER_PROFILES, PROFILES
from ...ledger.errors import MnemologError
from ...projections.embedding.model_name import is_endpoint
from ...projections.embedding.models import DEFAULT_MODEL, NO_MODEL
from ..hosts.catalog import HOSTS
from ..invocation import Verb, invocation, show
from ..terminal import print_lines

if TYPE_CHECKING:  # the installers are imported by the verbs that run them
    from ..hosts.installer import InstallReport
    from ..hosts.status import HostStatus

_IN_A_CACHE = (
    "this copy of mnemolog lies in a cache, and the hooks stop when that is cleaned; install it "
    "with `uv tool install` or `pipx install`, and run `mnemolog setup` again"
)

_host = click.argument("host", type=click.Choice(HOSTS, case_sensitive=False))
_project = click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    metavar="DIR",
    help="In this project's folder, not in your own settings.",
)
_mcp = click.option("--mcp", is_flag=True, help="Register the MCP server too.")
_profile = click.option(
    "--profile",
    type=click.Choice([*PROFILES, *PEER_PROFILES]),
    help="The server's tools; it implies --mcp. Default: core, or as it is registered.",
)
_permissions = click.option(
    "--permissions/--no-permissions",
    default=None,
    help="Let its sandbox write the data folder, and allow the everyday verbs. Default: yes, or "
    "as you last chose.",
)
_dry_run = click.option("--dry-run", is_flag=True, help="Only list what would change.")


@click.command(cls=Verb)
@_project
@_mcp
@_profile
@_permissions
@_dry_run
def setup(
    project: Path | None, mcp: bool, profile: str | None, permissions: bool | None, dry_run: bool
) -> int:
    """Connect every agent on this machine, and learn this repository."""
    from ..hosts import installer
    from ..hosts.status import host_statuses
    from ..hosts.trial import hook_trial
    from .learn import learn_in_setup

    found = [each for each in host_statuses(open_workspace()) if each.found]
    served = tuple(each.host for each in found if each.plugin and not each.installed)
    options = installer.Options(
        project=project,
        mcp=mcp or bool(profile),
        profile=profile,
        permissions=permissions,
        dry_run=dry_run,
        served=served,
    )
    report = installer.install_where_possible([each.host for each in found], options)
    if not (_finish(report) or dry_run):
        print_lines((f"warning: {each}" for each in _fetch_model()), error=True)
    lines = [*_installed_lines(report)]
    if not dry_run:
        lines += (
            *learn_in_setup(project),
            hook_trial(installer.this_program(), project or Path.cwd()),
        )
    _show(report, lines)
    errors = [f"error: {host.error}" for host in report.hosts if host.error]
    print_lines(errors, error=True)
    return 1 if errors else 0


def _fetch_model() -> list[str]:
    """Neither a hook nor a command in a sandbox can download it. Returns any warning."""
    workspace = open_workspace()
    model = workspace.model or DEFAULT_MODEL
    if model != NO_MODEL and not is_endpoint(model) and not workspace.models.is_at_hand(model):
        try:
            workspace.models.load(model, insist=True)
        except MnemologError as error:
            return [f"{error}; `mnemolog index --download` tries again"]
    return []


def _finish(report: "InstallReport") -> bool:
    """Returns whether anything was installed."""
    from ..hosts.installer import this_program

    changed = [host for host in report.hosts if host.changes and not report.dry_run]
    for host in changed[:1]:
        host.warnings.extend(_fetch_model())
        if re.search(
            r"/(?:archive|environments)-v\d+/|/pipx/\.cache/|/\.cache/pipx/", this_program()
        ):
            host.warnings.append(_IN_A_CACHE)
    return bool(changed)


def _installed_lines(report: "InstallReport") -> Iterator[str]:
    if not report.hosts:
        yield "No agent was found here. Name yours: mnemolog install HOST"
    yield from _changes(report, "installed", "nothing to change")
    if any(host.permissions for host in report.hosts):
        yield "--no-permissions declines or takes back what is allowed above."
    if not report.dry_run and any(host.changes for host in report.hosts):
        yield "It takes effect in the agent's next session."
    yield from _model_advice()


def _model_advice() -> Iterator[str]:
    from ...commands.admin.other_languages import language_findings

    for finding in language_findings(open_workspace()):
        yield f"advice: {finding.message}"
        if finding.fix:
            yield f"  {finding.fix}"


@click.command(cls=Verb)
@_host
@_project
@_mcp
@_profile
@_permissions
@_dry_run
def install(
    host: str,
    project: Path | None,
    mcp: bool,
    profile: str | None,
    permissions: bool | None,
    dry_run: bool,
) -> None:
    """Give an agent the skills, the hooks and the keeper."""
    from ..hosts import installer

    options = installer.Options(
        project=project,
        mcp=mcp or bool(profile),
        profile=profile,
        permissions=permissions,
        dry_run=dry_run,
    )
    report = installer.install([host], options)
    _finish(report)
    _show(report, _installed_lines(report))


@click.command(cls=Verb)
@_host
@_project
@_dry_run
def uninstall(host: str, project: Path | None, dry_run: bool) -> None:
    """Take out of an agent what install put in. Memories stay."""
    from ..hosts import installer

    report = installer.uninstall(host, project, dry_run=dry_run)
    _show(report, _changes(report, "uninstalled", "nothing to remove"))


@click.command(cls=Verb)
@_project
def status(project: Path | None) -> None:
    """Show which agents are here, and which are connected."""
    from ..hosts.status import host_statuses, statuses_here

    workspace = open_workspace()
    statuses = host_statuses(workspace, project) if project else statuses_here(workspace)
    data_dir = str(workspace.data_dir)
    show({"hosts": statuses, "data_dir": data_dir}, _status_lines(statuses, data_dir))


def _status_lines(hosts: "list[HostStatus]", data_dir: str) -> Iterator[str]:
    for host in hosts:
        folder = _short(host.folder) if host.found else ""
        if host.project and host.installed:
            folder += f"  (--project {shlex.quote(host.project)})"
        yield f"{host.host:10}{_state(host):21}{folder}".rstrip()
        yield from (f"  problem: {problem}" for problem in host.problems)
        yield from (f"  warning: {warning}" for warning in (*host.warnings, *host.obstacles))
    yield f"Memories are kept in {_short(data_dir)}"


def _show(report: "InstallReport", lines: Iterable[str]) -> None:
    show(report, lines)
    if not invocation().json:
        warnings = dict.fromkeys(warning for host in report.hosts for warning in host.warnings)
        print_lines((f"warning: {warning}" for warning in warnings), error=True)


def _changes(report: "InstallReport", done: str, idle: str) -> Iterator[str]:
    for host in report.hosts:
        outcome = f"would be {done}" if report.dry_run else done
        unchanged = "left as it was" if host.error else idle
        yield f"{host.host}: {outcome if host.changes else unchanged}"
        yield from (f"  {change.action}  {_short(change.path)}" for change in host.changes)
        yield from (f"  {line}" for line in (*host.permissions, host.next_step) if line)
    if report.dry_run:
        yield "This was a dry run: nothing was written."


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
