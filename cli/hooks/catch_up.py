"""A detached process does what a hook has no time for, and exits.

One kind, one at a time for each dataset, takes in a shared dataset's commits, finishes an erasure,
reads published files and brings the projections up to date. The other embeds new texts, which no
hook waits for.
Nothing is lost if either is killed: a later hook starts another.
"""

import os
import signal
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from ...commands.bootstrap import open_workspace
from ...commands.learning.switch import is_on
from ...commands.project.git import GitFailed
from ...commands.runtime.call import Call
from ...commands.runtime.repair import repairing
from ...commands.runtime.workspace import EMBEDDING_LOCK, Dataset, Workspace
from ...ledger.clock import system_clock
from ...ledger.errors import Busy, MnemologError
from ...ledger.events import Micros
from ...ledger.files import write_atomically
from ...ledger.lock import Lock
from ...projections.embedding.pace import in_background
from ...projections.runner import Unusable, no_progress

if TYPE_CHECKING:
    from subprocess import Popen

LIFE_SECONDS_MAX = 3_600

_LOCK = "locks/catch-up"
_LOCK_WAIT_SECONDS = 0.5
"""A hook holds the lock for a moment when it looks whether a process is running."""
_REFRESH = "hook-refresh"
_EMBEDDING_NICENESS = 10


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
    return _is_held(dataset.store.folder / _LOCK)


def start(workspace: Workspace, dataset: Dataset, event: str) -> "Popen[bytes]":
    top = workspace.working_tree if workspace.has_published_files(dataset) else "/"
    return _detach("catch-up", event, workspace.data_dir, dataset.name, str(top))


def start_embedding(workspace: Workspace, names: Iterable[str]) -> None:
    """Only with a model that is on this machine, and only one process for the data folder."""
    if not _is_held(workspace.data_dir / EMBEDDING_LOCK):
        with suppress(MnemologError, OSError):  # the next recall says what is wrong
            if wanting := [name for name in names if _has_work(workspace.dataset(name))]:
                _detach("embed", "stop", workspace.data_dir, *_checkout(workspace), *wanting)


def start_learning(workspace: Workspace) -> None:
    """Somebody has asked, so it may fetch the model, and waits for no other embedding."""
    _detach("learn", "stop", workspace.data_dir, *_checkout(workspace))


def _checkout(workspace: Workspace) -> tuple[str, str]:
    return str(workspace.working_tree), workspace.project_dataset


def _has_work(dataset: Dataset) -> bool:
    return is_on(dataset) or _wants_embedding(dataset)


def _wants_embedding(dataset: Dataset) -> bool:
    return dataset.store.exists() and dataset.wants_vectors() and dataset.indexes.can_embed_more()


def _is_held(lock: Path) -> bool:
    if not lock.exists():
        return False
    with suppress(Busy), Lock(lock, 0).exclusive():
        return False
    return True


def _detach(job: str, event: str, data_dir: Path, *names: str) -> "Popen[bytes]":
    """In a session of its own and with none of the hook's pipes, so that no host waits for it."""
    from subprocess import DEVNULL, Popen

    # -P keeps the working folder, which may be anybody's project, off the module path.
    command = [sys.executable, "-P", "-m", __name__, job, event, data_dir, *names]
    return Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def _embed(data_dir: str, top: str, project: str, *names: str) -> None:
    os.nice(_EMBEDDING_NICENESS)
    workspace = open_workspace(data_dir, "/", channel="cli")
    call = Call(workspace, current=[*names])

    def drain(name: str) -> None:
        dataset = call.dataset(name)
        if name == project and is_on(dataset):
            _follow_checkout(dataset, top, fetch=False)
        if _wants_embedding(dataset) and (vectors := dataset.indexes.vectors()):
            vectors.drain(workspace.progress)

    alone = Lock(workspace.data_dir / EMBEDDING_LOCK, _LOCK_WAIT_SECONDS)
    with suppress(Busy), alone.exclusive():
        for name in names:
            with suppress(Busy), in_background():  # another process is at this one
                repairing(call, partial(drain, name))


def _learn(data_dir: str, top: str, name: str) -> None:
    os.nice(_EMBEDDING_NICENESS)
    _follow_checkout(open_workspace(data_dir, "/", channel="cli").dataset(name), top, fetch=True)


def _follow_checkout(dataset: Dataset, top: str, *, fetch: bool) -> None:
    from ...commands.learning.store import LearnedStore

    store = LearnedStore(dataset, Path(top))
    with suppress(MnemologError, GitFailed, Unusable):  # the next recall says what is wrong
        if store.current() and (fetch or dataset.indexes.is_model_at_hand()):
            store.embed(no_progress, insist=fetch)


def _catch_up(data_dir: str, name: str, top: str = "/") -> None:
    workspace = open_workspace(data_dir, top, "none", default_dataset=name, channel="cli")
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
    if dataset.store.exists():  # every published file may be malformed
        dataset.catch_up("index")


if __name__ == "__main__":
    signal.alarm(LIFE_SECONDS_MAX)
    try:
        {"catch-up": _catch_up, "embed": _embed, "learn": _learn}[sys.argv[1]](*sys.argv[3:])
    except BaseException as error:  # a panic in Rust is no `Exception`
        from .failures import note_failure

        note_failure(sys.argv[2], error)
    os._exit(0)
