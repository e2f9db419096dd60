"""Whether each host is here, whether we are installed in it, and what is wrong. Only reads."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from ...ledger.errors import MnemologError
from .catalog import HOSTS, Host
from .content import as_text, author, program_in
from .document import lookup
from .entries import NAME, Entries
from .launch import runnable
from .plan import Plan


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


def host_statuses(project: Path | None = None) -> list[HostStatus]:
    return [_status(declare(project), project) for declare in HOSTS.values()]


def is_found(host: Host) -> bool:
    return host.folder.is_dir() or any(map(shutil.which, host.programs))


def holding_ours(plan: Plan, candidates: Iterable[Entries | None]) -> list[Entries]:
    """A file that never names us is not parsed, so a fault in it is none of our business."""
    holding: list[Entries] = []
    for entries in candidates:
        if entries and entries not in holding and NAME.encode() in (plan.read(entries.path) or b""):
            with plan.document(entries.path) as document:
                if entries.found(document):
                    holding.append(entries)
    return holding


def is_hooked(plan: Plan, host: Host) -> bool:
    try:
        script = plan.read(host.script) if host.script else None
        return author(script) != "user" if script else bool(holding_ours(plan, [host.hooks]))
    except MnemologError:  # the hooks cannot be read, so go by the keeper
        return any(path.exists() for path in host.keeper)


def plugin_warnings(plan: Plan, host: Host) -> list[str]:
    if not _has_plugin(plan, host):
        return []
    return [
        f"the {NAME} plugin is enabled too, so each hook runs twice; "
        f"disable it in /plugin, or run `{NAME} uninstall claude`"
    ]


def _has_plugin(plan: Plan, host: Host) -> bool:
    if host.name != "claude":
        return False
    enabled: dict[str, object] = {}
    folders = (HOSTS["claude"](None).folder, host.folder)
    for path in (*(each / "settings.json" for each in folders), folders[1] / "settings.local.json"):
        with suppress(MnemologError, TypeError, ValueError), plan.document(path) as document:
            enabled.update(lookup(document.value, ("enabledPlugins",)))
    return any(on for name, on in enabled.items() if str(name).startswith(f"{NAME}@"))


def _status(host: Host, project: Path | None) -> HostStatus:
    plan = Plan()
    status = HostStatus(host.name, is_found(host), is_hooked(plan, host), folder=str(host.folder))
    status.plugin = _has_plugin(plan, host)
    fix = f"run `{NAME} install {host.name}{f' --project {project}' if project else ''}`"
    try:
        if host.hooks:
            with plan.document(host.hooks.path) as document:
                host.hooks.containers(document)
        status.mcp = bool(holding_ours(plan, host.servers))
        if status.installed:
            status.problems += [f"{fault}; {fix}" for fault in _faults(plan, host)]
            status.problems += plugin_warnings(plan, host)
    except MnemologError as error:
        status.problems.append(str(error))
    return status


def _faults(plan: Plan, host: Host) -> Iterator[str]:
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
