"""A detached process does what a hook has no time for, one at a time for each dataset.

It takes in a shared dataset's commits, finishes an erasure, brings the projections up to date, and
exits. Nothing is lost if it is killed: the next hook starts another.
"""

import os
import signal
import sys
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from ...commands.bootstrap import open_workspace
from ...commands.runtime.call import Call
from ...commands.runtime.workspace import Dataset, Workspace
from ...ledger.clock import system_clock
from ...ledger.errors import Busy
from ...ledger.events import Micros
from ...ledger.files import write_atomically
from ...ledger.lock import Lock

if TYPE_CHECKING:
    from subprocess import Popen

LIFE_SECONDS_MAX = 3_600

_LOCK = "locks/catch-up"
_LOCK_WAIT_SECONDS = 0.5
"""A hook holds the lock for a moment when it looks whether a process is running."""
_REFRESH = "hook-refresh"


class Refresh(Struct, frozen=True):
    """The latest attempt to take in a shared dataset's commits."""

    began_at: Micros = 0
    offline: bool = False


def last_refresh(dataset: Dataset) -> Refresh:
    with suppress(OSError, msgspec.DecodeError):
        found = msgspec.json.decode((dataset.store.folder / _REFRESH).read_bytes(), type=Refresh)
        if found.began_at <= system_clock():  # or the clock was wrong
            return found
    return Refresh()


def is_running(dataset: Dataset) -> bool:
    path = dataset.store.folder / _LOCK
    if not path.exists():
        return False
    with suppress(Busy), Lock(path, 0).exclusive():
        return False
    return True


def start(workspace: Workspace, dataset: Dataset, event: str) -> "Popen[bytes]":
    """In a session of its own and with none of the hook's pipes, so that no host waits for it."""
    from subprocess import DEVNULL, Popen

    # -P keeps the working folder, which may be anybody's project, off the module path.
    command = [sys.executable, "-P", "-m", __name__, workspace.data_dir, dataset.name, event]
    return Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def _catch_up(data_dir: str, name: str) -> None:
    from ...commands.runtime.repair import repairing

    workspace = open_workspace(data_dir, "/", "none", default_dataset=name, channel="cli")
    dataset, call = workspace.dataset(name), Call(workspace, current=[name])
    with ExitStack() as held:
        try:
            held.enter_context(Lock(dataset.store.folder / _LOCK, _LOCK_WAIT_SECONDS).exclusive())
        except Busy:  # another process is at it
            return
        if dataset.store.share.exists():
            _refresh(workspace, dataset)
        repairing(call, lambda: _project(call))


def _refresh(workspace: Workspace, dataset: Dataset) -> None:
    began_at, offline, seq = system_clock(), True, -1
    try:
        workspace.settle(dataset)
        while offline and seq != (seq := dataset.store.head().seq):  # each attempt has a time limit
            offline = workspace.refresh(dataset) is not None
    finally:
        stamp = msgspec.json.encode(Refresh(began_at, offline))
        write_atomically(dataset.store.folder / _REFRESH, stamp)


def _project(call: Call) -> None:
    """The graph and the sessions first, since a briefing needs nothing else."""
    dataset = call.dataset()
    call.workspace.settle(dataset)
    with call.reading(None):
        pass
    dataset.catch_up("index")


if __name__ == "__main__":
    signal.alarm(LIFE_SECONDS_MAX)
    try:
        _catch_up(*sys.argv[1:3])
    except BaseException as error:  # a panic in Rust is no `Exception`
        from .failures import note_failure

        note_failure(sys.argv[3], error)
    os._exit(0)
