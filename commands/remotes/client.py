"""The client puts a request to one neighbour, and checks the shape of the reply."""

import shlex
import time
from threading import Event

import msgspec
from msgspec import structs

from . import ssh
from .install_script import VENV
from .protocol import PROTOCOL, MachineReport, RemoteReply, RemoteRequest, Versioned, marked_line
from .settings import Remote

ONWARD_SHARE = 2 / 3
"""Of its time-out, what a relay may spend. The rest is for reaching it, and for its reply."""

# A shell that is not interactive has read no profile, so its PATH lacks these.
_USUAL_PLACES = (
    "$HOME/.local/bin",
    "/usr/local/bin",
    "/opt/homebrew/bin",
    f"$HOME/{VENV}/bin",
)
_FORMER_VENVS = ("/share/mnemolog/venv/", "/Application Support/mnemolog/venv/")
"""0.1.0 installed into the data folder. A newer install there takes that one's place."""
_NO_PROGRAM = (126, 127)
_NO_VERB = 2
_UPGRADE = "`mnemolog remote add --install` puts this release there"


def command_for(remote: Remote) -> str:
    """The same for every request. Any login shell can pass it on to `sh`."""
    if remote.command is None:
        script = f'PATH="$PATH:{":".join(_USUAL_PLACES)}"; exec mnemolog remote answer'
        return f"sh -c {shlex.quote(script)}"
    if remote.command[:1] == "/" and any(each in remote.command for each in _FORMER_VENVS):
        choice = f'p="$HOME/{VENV}/bin/mnemolog"; [ -x "$p" ] || p={shlex.quote(remote.command)}'
        return "sh -c " + shlex.quote(f'{choice}; exec "$p" remote answer')
    home, path = ("~/", remote.command[2:]) if remote.command[:2] == "~/" else ("", remote.command)
    return f"{home}{shlex.quote(path)} remote answer"


def ask(remote: Remote, request: RemoteRequest, stop: Event) -> list[MachineReport]:
    """Its report and those of the machines behind it, with routes and latencies from here."""
    started = time.monotonic()
    sent = msgspec.json.encode(structs.replace(request, seconds=request.seconds * ONWARD_SHARE))
    try:
        finished = ssh.run(remote.destination, command_for(remote), sent, request.seconds, stop)
        reply = _reply_in(finished)
    except ssh.NoAnswer as silence:
        return [structs.replace(silence.report, route=[remote.name], machine=remote.machine)]
    latency = max(0, round((time.monotonic() - started) * 1000) - reply.spent_ms)
    for report in reply.reports:
        if not report.route or report.latency_ms is not None:
            report.latency_ms = latency + (report.latency_ms or 0)
        report.route = [remote.name, *report.route]
    return reply.reports


def _reply_in(finished: ssh.FinishedCommand) -> RemoteReply:
    line = marked_line(finished.output)
    if line is None and finished.code in _NO_PROGRAM:
        raise ssh.NoAnswer(
            "missing",
            f"mnemolog is not there ({finished.last_words}); add it with --install or --command",
        )
    if line is None and finished.code == _NO_VERB:
        raise ssh.NoAnswer("outdated", f"its mnemolog cannot answer other machines; {_UPGRADE}")
    if line is None:
        raise ssh.NoAnswer("failed", finished.last_words)
    try:
        if (theirs := msgspec.json.decode(line, type=Versioned).protocol) != PROTOCOL:
            raise ssh.NoAnswer(
                "outdated", f"it speaks protocol {theirs}, and this one {PROTOCOL}; {_UPGRADE}"
            )
        return msgspec.json.decode(line, type=RemoteReply)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise ssh.NoAnswer("failed", f"its reply cannot be read: {error}") from None
