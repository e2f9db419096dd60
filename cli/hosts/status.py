"""This module finds out which hosts are here, which have us installed, and what is wrong."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from ...commands.runtime.workspace import Workspace
from ...ledger.errors import MnemologError
from .catalog import HOSTS
from .content import as_text, author, program_in
from .entries import NAME, Entries, check_syntax
from .layouts import HostLayout, layout_of
from .plan import InstallPlan, real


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
    project: str | None = None
    """For an install with `--project`."""


def host_statuses(project: Path | None = None) -> list[HostStatus]:
    return [_status(layout_of(name, project)) for name in HOSTS]


def statuses_here(workspace: Workspace) -> list[HostStatus]:
    """The user's own, then those of what is installed in the project."""
    own = [_status(layout_of(name, None), _folders(workspace)) for name in HOSTS]
    return own + [_status(host) for host in installed_here(workspace)]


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


def holding_ours(plan: InstallPlan, candidates: Iterable[Entries | None]) -> list[Entries]:
    """A file that never names us is not parsed, so a fault in it is none of our business."""
    holding: list[Entries] = []
    for entries in candidates:
        if entries and entries not in holding and NAME.encode() in (plan.read(entries.path) or b""):
            with plan.document(entries.path) as document:
                if entries.found(document):
                    holding.append(entries)
    return holding


def is_hooked(plan: InstallPlan, host: HostLayout) -> bool:
    try:
        script = plan.read(host.script) if host.script else None
        return author(script) != "user" if script else bool(holding_ours(plan, [host.hooks]))
    except MnemologError:  # the hooks cannot be read, so go by the keeper
        return any(path.exists() for path in host.keeper)


def plugin_warnings(plan: InstallPlan, host: HostLayout) -> list[str]:
    if not _has_plugin(plan, host):
        return []
    return [
        f"the {NAME} plugin is enabled too, so each hook runs twice; "
        f"disable it in /plugin, or run `{host.command('uninstall')}`"
    ]


def silence_warnings(
    plan: InstallPlan, host: HostLayout, projects: Sequence[Path] = ()
) -> list[str]:
    settings = _claude_settings(plan, host, "disableAllHooks", projects)
    return [
        f"{path} sets disableAllHooks, so no hook runs; remove that setting to get hints"
        for path, value in settings[-1:]
        if value is True
    ]


def _claude_settings(
    plan: InstallPlan, host: HostLayout, key: str, projects: Sequence[Path] = ()
) -> list[tuple[Path, Any]]:
    """Each file that sets the key, and its value. A later one overrides an earlier."""
    if host.name != "claude":
        return []
    folders = (host.folder, *(layout_of("claude", each).folder for each in projects))
    paths = [each / name for each in folders for name in ("settings.json", "settings.local.json")]
    found: list[tuple[Path, Any]] = []
    for path in (layout_of("claude", None).folder / "settings.json", *paths):
        with suppress(MnemologError, KeyError), plan.document(path) as document:
            found.append((path, document.value[key]))
    return found


def _has_plugin(plan: InstallPlan, host: HostLayout) -> bool:
    enabled: dict[str, object] = {}
    for _, plugins in _claude_settings(plan, host, "enabledPlugins"):
        with suppress(TypeError, ValueError):
            enabled.update(plugins)
    return any(on for name, on in enabled.items() if str(name).startswith(f"{NAME}@"))


def _status(host: HostLayout, projects: Sequence[Path] = ()) -> HostStatus:
    plan = InstallPlan()
    status = HostStatus(host.name, is_found(host), is_hooked(plan, host), folder=str(host.folder))
    status.plugin = _has_plugin(plan, host)
    status.project = str(host.project) if host.project else None
    if status.installed or status.plugin:
        status.warnings = silence_warnings(plan, host, projects)
    fix = f"run `{host.command('install')}`"
    try:
        if host.hooks:
            with plan.document(host.hooks.path) as document:
                host.hooks.containers(document)
                check_syntax(host.hooks, document)
        status.mcp = bool(holding_ours(plan, host.servers))
        if status.installed:
            status.problems += [f"{fault}; {fix}" for fault in _faults(plan, host)]
            status.problems += plugin_warnings(plan, host)
    except MnemologError as error:
        status.problems.append(str(error))
    return status


def _faults(plan: InstallPlan, host: HostLayout) -> Iterator[str]:
    scripted = program_in(plan.read(host.script) or b"") if host.script else None
    programs = {scripted} if scripted else set[str]()
    for entries in holding_ours(plan, [host.hooks, *host.servers]):
        with plan.document(entries.path) as document:
            programs |= {found.program for found in entries.found(document)}
    yield from (f"the command {each} is gone" for each in sorted(programs) if not runnable(each))
    if host.hooks:
        with plan.document(host.hooks.path) as document:
            yield from (f"the {hook} hook is missing" for hook in host.hooks.missing(document))
    for path, text in host.files(scripted or "").items():
        present = plan.read(path)
        if present is None:
            yield f"{path} is missing"
        elif author(present) == "us" and as_text(present) != text:
            yield f"{path} is outdated"
