"""A workspace for a caller with a deadline. It starts no work that it could not finish.

A rebuild that is cut off begins again from nothing, so it would use up every later deadline too.
"""

from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from typing import TypeVar

import lmdb

from ..ledger.errors import MnemologError
from ..projections.runner import Projection, Runner, Unusable, no_progress
from ..projections.store import Store
from .call import Call
from .workspace import TRANSCRIPTS_DATASET, Dataset, Workspace

T = TypeVar("T")

TRANSCRIPT_EVENT_COST = 40
"""In ordinary events, since one holds a whole run of messages."""


class Postponed(MnemologError):
    code = "postponed"


class HurriedWorkspace(Workspace):
    """Loads no model, and leaves a backlog of over `events_max` to the next ordinary command."""

    def __init__(self, project_dir: str | None, dataset: str | None, events_max: int) -> None:
        super().__init__(None, project_dir, "none", default_dataset=dataset, channel="cli")
        self._events_max = events_max

    def dataset(self, name: str) -> Dataset:
        dataset = super().dataset(name)
        if not isinstance(dataset.store.runner, _HurriedRunner):
            cost = TRANSCRIPT_EVENT_COST if dataset.name == TRANSCRIPTS_DATASET else 1
            dataset.store.runner = _HurriedRunner(dataset.store, self._events_max // cost)
        return dataset

    def refresh(self, dataset: Dataset) -> None:
        """It never waits for the network."""

    def settle(self, dataset: Dataset) -> None:
        if dataset.store.erasing.exists():
            name = dataset.name
            raise Postponed(f"an erasure in {name} is unfinished; run `mnemolog -d {name} verify`")


class _HurriedRunner(Runner):
    def __init__(self, store: Store, events_max: int) -> None:
        super().__init__(store.folder, store.read_log, no_progress)
        self._store = store
        self._events_max = events_max

    @contextmanager
    def _rebuilding(self, projection: Projection) -> Generator[None]:
        self._check(projection, self._store.head().seq)
        with super()._rebuilding(projection):
            yield

    def catch_up(self, projection: Projection) -> None:
        length = self._store.head().seq
        if length > self._events_max:
            with suppress(Unusable), projection.lock.shared():
                self._check(projection, length - projection.checkpoint(self.folder(projection)).seq)
        super().catch_up(projection)

    def _check(self, projection: Projection, events: int) -> None:
        if events > self._events_max:
            name = self._store.folder.name
            raise Postponed(
                f"the {projection.name} projection of {name} has {events:,} events to take in, "
                f"too many for a hook; run `mnemolog -d {name} rebuild {projection.name}`"
            )


def mending(call: Call, work: Callable[[], T]) -> T:
    """`repairing`, which is imported only once there is something to repair or to explain."""
    try:
        return work()
    except (Unusable, OSError, lmdb.Error):
        from .execution import repairing

        return repairing(call, work)
