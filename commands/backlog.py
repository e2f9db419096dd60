"""Embeds a server's backlog in a thread, so that no call has to wait for it."""

import threading
from contextlib import suppress

from ..ledger.errors import MnemologError
from .call import Call
from .execution import repairing
from .workspace import Workspace

QUIET_SECONDS = 0.3
"""Work starts once calls have paused for this long, so that a burst of them has the CPU."""

RETRY_SECONDS = 5.0
STOP_SECONDS_MAX = 2.0


class _Interrupted(Exception):
    pass


class Backlog:
    """Starts with the first call, never before: `initialize` must not wait for a model."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._called = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._work, name="backlog", daemon=True)
        self._thread.start()

    def nudge(self) -> None:
        self._called.set()

    def stop(self) -> None:
        self._stopping = True
        self._called.set()
        self._thread.join(STOP_SECONDS_MAX)

    def _work(self) -> None:
        finished = True
        while True:
            self._called.wait(None if finished else RETRY_SECONDS)
            while self._called.is_set() and not self._stopping:
                self._called.clear()
                self._called.wait(QUIET_SECONDS)
            if self._stopping:
                return
            finished = all([self._drain(name) for name in list(self._workspace.opened)])  # noqa: C419

    def _drain(self, name: str) -> bool:
        """Whether nothing is left to do. A failure here is for the next recall to report."""
        call = Call(self._workspace)
        dataset = call.dataset(name)

        def drain() -> None:
            dataset.indexes.text(dataset.store.head())
            if vectors := dataset.indexes.vectors():
                vectors.drain(self._check_stopping)

        with suppress(MnemologError, _Interrupted):
            if dataset.store.exists():
                repairing(call, drain)
            return True
        return False

    def _check_stopping(self, label: str, done: int, total: int) -> None:
        if self._stopping:
            raise _Interrupted
