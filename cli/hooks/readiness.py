"""This module knows which datasets a hook cannot use yet, and waits for them."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from ...commands.runtime.workspace import Dataset, Workspace
from ...ledger.clock import SECOND, system_clock
from ...ledger.events import Micros
from ...ledger.files import write_atomically
from . import catch_up

if TYPE_CHECKING:
    from subprocess import Popen

PAUSE_SECONDS = 0.05
REFRESH_AGE_MAX = 600 * SECOND
"""A prompt waits for a replica that has not asked its stream for this long."""


class Readiness:
    def __init__(self, workspace: Workspace, event: str, wait_seconds: float) -> None:
        self._workspace, self._event = workspace, event
        self._until = time.monotonic() + wait_seconds
        self._started: dict[str, Popen[bytes]] = {}
        self.behind: set[str] = set()
        """The datasets that this round has had to do without."""

    def rounds(self) -> Iterator[None]:
        """Once, and then again while a dataset is behind, being caught up, and there is time."""
        while True:
            self.behind.clear()
            finished = {name for name in self._started if self._has_exited(name)}
            yield
            if self.behind <= finished or time.monotonic() >= self._until:
                return
            time.sleep(PAUSE_SECONDS)

    def await_catch_up(self, name: str) -> None:
        self.behind.add(name)
        self.start_catch_up(name)

    def start_catch_up(self, name: str) -> None:
        dataset = self._workspace.dataset(name)
        if name not in self._started and not catch_up.is_running(dataset):
            self._started[name] = catch_up.start(self._workspace, dataset, self._event)

    def usable(self, names: Iterable[str], since: Callable[[Dataset], Micros]) -> list[str]:
        """Without the replicas that have not asked their streams `since` the time given."""
        return [name for name in names if self._is_fresh(self._workspace.dataset(name), since)]

    def _is_fresh(self, dataset: Dataset, since: Callable[[Dataset], Micros]) -> bool:
        if not dataset.store.share.exists() or self._has_exited(dataset.name):
            return True
        if max(_reached_at(dataset), catch_up.last_refresh(dataset).began_at) >= since(dataset):
            return True
        self.await_catch_up(dataset.name)
        return False

    def _has_exited(self, name: str) -> bool:
        """Whether this hook's process has done what it could, and no other has taken over."""
        exited = name in self._started and self._started[name].poll() is not None
        return exited and not catch_up.is_running(self._workspace.dataset(name))


def is_offline(dataset: Dataset) -> bool:
    """Whether the latest attempt to reach a shared dataset's stream failed."""
    if not dataset.store.share.exists():
        return False
    refresh = catch_up.last_refresh(dataset)
    return refresh.offline and refresh.began_at > _reached_at(dataset)


def _reached_at(dataset: Dataset) -> Micros:
    from ...commands.sharing.share_file import place_of

    at = place_of(dataset.store).reached_at or 0
    return at if at <= system_clock() else 0


class OwedBriefings:
    """The datasets whose briefing a conversation has yet to get. Its next prompt brings them."""

    def __init__(self, workspace: Workspace, conversation: str | None) -> None:
        self._workspace = workspace
        self._key = sha256((conversation or "").encode()).hexdigest()[:16]

    def since(self, name: str) -> Micros | None:
        """When the conversation began, if it is owed this dataset's briefing."""
        with suppress(OSError):
            return min(int.from_bytes(self._file(name).read_bytes()), system_clock())
        return None

    def add(self, name: str, began_at: Micros) -> None:
        if self.since(name) != began_at:
            write_atomically(self._file(name), began_at.to_bytes(8))

    def remove(self, name: str) -> None:
        with suppress(OSError):
            self._file(name).unlink()

    def _file(self, name: str) -> Path:
        return self._workspace.datasets_dir / name / "briefings-owed" / self._key
