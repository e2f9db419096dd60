"""A server saves, indexes and embeds in a thread, so that no call has to wait for that."""

import threading
import time
from contextlib import suppress

from ...ledger.database import spares
from ...ledger.errors import MnemologError
from ...ledger.lock import Lock
from ...ledger.log import Head
from ...projections import headroom
from ...projections.embedding.pace import in_background
from ..learning.switch import is_on
from ..runtime.call import Call
from ..runtime.repair import repairing
from ..runtime.workspace import EMBEDDING_LOCK, TRANSCRIPTS_DATASET, Dataset, Workspace

QUIET_SECONDS = 0.3
"""Work starts once calls have paused for this long, so that a burst of them has the CPU."""

WAIT_SECONDS_MAX = 2.0
RETRY_SECONDS = 5.0
STOP_SECONDS_MAX = 2.0


class _Interrupted(Exception):
    pass


class Backlog:
    """The work starts with the first call, since `initialize` must not wait for a model."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._called = threading.Event()
        self._last_call = 0.0
        self._archive_done: Head | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="backlog", daemon=True)
        self._thread.start()

    def nudge(self) -> None:
        self._last_call = time.monotonic()
        spares.wanted = not headroom.is_limited()
        self._called.set()

    def stop(self) -> None:
        self._stopping.set()
        self._called.set()
        self._thread.join(STOP_SECONDS_MAX)
        spares.close()

    def _work(self) -> None:
        finished = True
        while True:
            self._called.wait(None if finished else RETRY_SECONDS)
            latest = time.monotonic() + WAIT_SECONDS_MAX
            while (pause := min(self._last_call + QUIET_SECONDS, latest) - time.monotonic()) > 0:
                if self._stopping.wait(pause):
                    return
            self._called.clear()
            spares.close()  # an idle server must not hold on to a ledger that an erasure replaces
            if self._stopping.is_set():
                return
            names = sorted(self._workspace.opened, key=lambda name: name == TRANSCRIPTS_DATASET)
            finished = all([self._drain(name) for name in names])  # noqa: C419

    def _drain(self, name: str) -> bool:
        """Whether nothing is left to do. A failure here is for the next recall to report."""
        call = Call(self._workspace)

        def drain() -> None:
            dataset = call.dataset(name)
            if dataset.store.exists():
                dataset.catch_up("table")
            if is_on(dataset):
                from ..learning.store import LearnedStore

                if learned := LearnedStore.of_project(self._workspace, name):
                    learned.embed(self._check_stopping)
            if not (dataset.store.exists() and dataset.wants_vectors()):
                return
            if name == TRANSCRIPTS_DATASET:
                self._drain_gently(dataset)
                return
            dataset.indexes.text(dataset.store.head())
            if vectors := dataset.indexes.vectors():
                vectors.drain(self._check_stopping)

        with suppress(MnemologError, _Interrupted), in_background():
            repairing(call, drain)
            return True
        return False

    def _drain_gently(self, dataset: Dataset) -> None:
        """An archive can take half an hour. So one process at a time works on it, rests for as long
        as it has worked, and gives way to each call."""
        began = time.process_time()

        def rest(label: str, done: int, total: int) -> None:
            nonlocal began
            if done < total and self._called.wait(time.process_time() - began):
                raise _Interrupted
            self._check_stopping(label, done, total)
            began = time.process_time()

        head = dataset.store.head()
        if head != self._archive_done and dataset.indexes.can_embed_more():
            with Lock(self._workspace.data_dir / EMBEDDING_LOCK, 0).exclusive():
                if vectors := dataset.indexes.vectors():
                    vectors.drain(rest)
        self._archive_done = head

    def _check_stopping(self, label: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise _Interrupted
