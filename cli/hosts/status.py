"""This module finds out which hosts are here, which have us installed, and what is wrong."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from ...commands.runtime.workspace import Workspace
from ...ledger.errors import MnemologError
from ...ledger.settings import Settings
from .catalog import HOSTS
from .content import as_text, author, program_in
from .entries import NAME, Entries, check_syntax
from .layouts import HostLayout, layout_of
from .obstacles import HostSettings
from .permissions import Permission, unsafe_to_open
from .plan import InstallPlan, real
from .receipts import Receipt, receipt_of

E = TypeVar("E", bound=Entries)


class HostStatus(Struct):
    host: str
    found: bool
    """The host's folder or program is here."""
    installed: bool
    problems: list[str] = []
    """Each gives the cause, then the fix."""
    folder: str = ""
    mcp: bool = False
    plugin: bool = False
    """Claude Code has our plugin enabled, which needs no install."""
    warnings: list[str] = []
    """Settings of the host that stop our hooks."""
    obstacles: list[str] = []
    """Settings of the host that stop our commands."""
    project: str | None = None
    """For an install with `--project`."""


def host_statuses(workspace: Workspace, project: Path | None = None) -> list[HostStatus]:
    return [_status(layout_of(name, project), workspace.settings) for name in HOSTS]


def statuses_here(workspace: Workspace) -> list[HostStatus]:
    """The user's own, then those of what is installed in the project."""
    hosts = [*(layout_of(name, None) for name in HOSTS), *installed_here(workspace)]
    return [_status(host, workspace.settings, _folders(workspace)) for host in hosts]


def installed_here(workspace: Workspace, names: Iterable[str] = HOSTS) -> list[HostLayout]:
    """In the home folder, a project's places are the user's own, and do not count again."""
    hosts = (layout_of(name, folder) for name in names for folder in _folders(workspace))
    apart = (host for host in hosts if real(host.folder) != real(layout_of(host.name, None).folder))
    return [host for host in apart if is_hooked(InstallPlan(), host)]


def _folders(workspace: Workspace) -> list[Path]:
    """From the top of the checkout down to the working folder."""
    way = (*reversed(workspace.project_dir.parents), workspace.project_dir)
    return [folder for folder in way if folder.is_relative_to(workspace.working_tree)]


def runnable(program: str) -> bool:
    return Path(program).is_file() and os.access(program, os.X_OK)


def is_found(host: HostLayout) -> bool:
    return host.folder.is_dir() or any(map(shutil.which, host.programs))


def holding_ours(plan: InstallPlan, candidates: Iterable[E | None]) -> list[E]:
    """A file that never names us is not parsed, so a fault in it is none of our business."""
    holding: list[E] = []
    for entries in candidates:
        if entries is None or entries in holding:
            continue
        if isinstance(entries, Permission) or NAME.encode() in (plan.read(entries.path) or b""):
            with plan.document(entries.path) as document:
                if entries.places(document):
                    holding.append(entries)
    return holding


def is_hooked(plan: InstallPlan, host: HostLayout) -> bool:
    try:
        script = plan.read(host.script) if host.script else None
        return author(script) != "user" if script else bool(holding_ours(plan, [host.hooks]))
    except MnemologError:  # the hooks cannot be read, so go by the keeper
        return any(path.exists() for path in host.keeper)


def twice_warning(host: HostLayout) -> str:
    return (
        f"the {NAME} plugin is enabled too, so each hook runs twice; "
        f"disable it in /plugin, or run `{host.command('uninstall')}`"
    )


def _status(host: HostLayout, ours: Settings, projects: Sequence[Path] = ()) -> HostStatus:
    plan = InstallPlan()
    status = HostStatus(host.name, is_found(host), is_hooked(plan, host), folder=str(host.folder))
    status.plugin = HostSettings(plan, host).has_plugin
    status.project = str(host.project) if host.project else None
    fix = f"run `{host.command('install')}`"
    try:
        if host.hooks:
            with plan.document(host.hooks.path) as document:
                host.hooks.containers(document)
                check_syntax(host.hooks, document)
        status.mcp = bool(holding_ours(plan, host.servers))
        receipt = receipt_of(plan, host, ours) or Receipt()
        if status.installed or status.plugin:
            _add_obstacles(status, host, HostSettings(plan, host, projects), receipt, ours.data_dir)
        if status.installed:
            status.problems += [f"{fault}; {fix}" for fault in _faults(plan, host, receipt)]
            status.problems += [twice_warning(host)] * status.plugin
    except MnemologError as error:
        status.problems.append(str(error))
    return status


def _add_obstacles(
    status: HostStatus, host: HostLayout, theirs: HostSettings, receipt: Receipt, data_dir: Path
) -> None:
    status.warnings = [*theirs.hook_obstacles()]
    status.obstacles = [*theirs.command_obstacles(data_dir)]
    install = host.command("install") if status.installed else f"{NAME} setup"
    if host.sandbox and theirs.confines(data_dir):
        cause, name = "its sandbox cannot write the data folder", host.sandbox.name
        if risk := unsafe_to_open(data_dir, host.folder):
            status.obstacles.append(f"{cause}, and must not while {risk}")
        elif receipt.declined:
            status.obstacles.append(f"{cause}; `{install} --permissions` would let it")
        elif (last := theirs.values(name)[-1:]) and last[0][0] != host.sandbox.path:
            status.obstacles.append(f"{cause}; add {data_dir} to {name} in {last[0][0]}")
        else:
            status.problems.append(f"{cause}; run `{install}`")
    if host.verbs and not receipt.declined:
        allowed = {rule for _, rule in theirs.items(host.verbs.name)}
        if not allowed.issuperset(host.verbs.items):
            status.obstacles.append(f"it may ask before memory commands; `{install}` allows them")


def _faults(plan: InstallPlan, host: HostLayout, receipt: Receipt) -> Iterator[str]:
    scripted = program_in(plan.read(host.script) or b"") if host.script else None
    programs = {scripted} if scripted else set[str]()
    for entries in holding_ours(plan, [host.hooks, *host.servers]):
        with plan.document(entries.path) as document:
            programs |= {found.program for found in entries.found(document)}
    yield from (f"the command {each} is gone" for each in sorted(programs) if not runnable(each))
    if host.hooks:
        with plan.document(host.hooks.path) as document:
            yield from (f"the {hook} hook is missing" for hook in host.hooks.missing(document))
    for server in holding_ours(plan, host.servers):
        with plan.document(server.path) as document:
            absent = () if str(server.path) in receipt.own_servers else server.missing(document)
            yield from (f"the server's entry lacks {name}" for name in absent)
    for path, text in host.files(scripted or "", permissions=not receipt.declined).items():
        present = plan.read(path)
        if present is None:
            yield f"{path} is missing"
        elif author(present) == "us" and as_text(present) != text:
            yield f"{path} is outdated"
