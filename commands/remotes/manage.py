"""This module adds and removes remotes.

These functions are not operations, because only a person may say whom ssh calls.
"""

import re
from threading import Event

from msgspec import structs

from ...ledger.errors import Conflict, InvalidInput, NotFound, Offline, quoted
from ..runtime.arguments import nearest
from ..runtime.workspace import Workspace
from ..transcripts.rows import LOCAL
from . import settings
from .client import ask
from .fan_out import Network
from .protocol import ALL, OK, PING, MachineReport
from .settings import DESTINATION, NAME, REMOTES_MAX, Remote, RemoteSettings
from .ssh import NoAnswer


def add(workspace: Workspace, remote: Remote, *, install: bool) -> tuple[MachineReport, bool]:
    """Only a machine that answers is added. Also returns whether it was known, and is updated."""
    _check(remote, install)
    network = Network(workspace)
    _check_name_is_free(remote, network.settings)
    if len({remote.name, *(each.name for each in network.settings.remotes)}) > REMOTES_MAX:
        raise Conflict(f"there are {REMOTES_MAX} remotes already; remove one, or use a relay")
    if install:
        from .install import install as install_on

        try:
            remote = structs.replace(remote, command=install_on(remote.destination))
        except NoAnswer as silence:
            raise _refusal(remote, silence.report) from None
    reports = ask(remote, network.request(PING, {}, [LOCAL]), Event())
    report = next(iter(reports), MachineReport(status="failed", problem="its reply is empty"))
    if report.status != OK:
        raise _refusal(remote, report)
    with settings.changing(workspace.data_dir) as kept:
        _check_name_is_free(remote, kept)
        others = [each for each in kept.remotes if each.name != remote.name]
        known = len(others) < len(kept.remotes)
        kept.remotes = [*others, structs.replace(remote, machine=report.machine)]
    if report.machine == network.machine:
        report.problem = "it has this machine's id, so searches pass over it"
    return report, known


def remove(workspace: Workspace, name: str) -> None:
    with settings.changing(workspace.data_dir) as kept:
        if name not in (names := [each.name for each in kept.remotes]):
            raise NotFound(
                f"there is no remote {quoted(name)}; {nearest(name, names)}"
                "`mnemolog remote list` shows them"
            )
        del kept.remotes[names.index(name)]


def set_relay(workspace: Workspace, on: bool) -> None:
    with settings.changing(workspace.data_dir) as kept:
        kept.relay = on


def _check(remote: Remote, install: bool) -> None:
    if not re.fullmatch(NAME, remote.name) or remote.name.lower() in (LOCAL, ALL):
        raise InvalidInput(
            f"{quoted(remote.name)} cannot name a remote; use letters, digits, '.', '-' and '_', "
            "neither `local` nor `all`, and give USER@HOST after the name"
        )
    if not re.fullmatch(DESTINATION, remote.destination):
        raise InvalidInput(
            f"{quoted(remote.destination)} is no ssh destination; give [USER@]HOST, "
            "ssh://HOST:PORT or a Host of your ssh config, and put options in that config"
        )
    if remote.command is not None and not (remote.command and remote.command.isprintable()):
        raise InvalidInput(f"{quoted(remote.command)} is no path; say where mnemolog is there")
    if install and remote.command:
        raise InvalidInput("--install chooses its own path; leave out --command")


def _check_name_is_free(remote: Remote, kept: RemoteSettings) -> None:
    for each in kept.remotes:
        if each.name == remote.name and each.destination != remote.destination:
            raise Conflict(
                f"{each.name} stands for {each.destination} already; give that destination, "
                f"choose another name, or first run `mnemolog remote remove {each.name}`"
            )


def _refusal(remote: Remote, report: MachineReport) -> Offline | Conflict:
    cause = f"{remote.name} was not added: {report.problem}"
    if report.status in ("unreachable", "timeout"):
        return Offline(f"{cause}; `ssh {remote.destination}` must work without a prompt")
    return Conflict(cause)
