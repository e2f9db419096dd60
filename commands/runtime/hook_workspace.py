"""A hook has a deadline, so its workspace starts no work that it could not finish.

A rebuild that is cut off begins again from nothing, so it would use up every later deadline too.
"""

from collections.abc import Generator
from contextlib import contextmanager, suppress

from ...ledger.errors import MnemologError
from ...ledger.log import Log
from ...projections.runner import Projection, Runner, Unusable, no_progress
from ...projections.store import Store
from .followed_checkout import FollowedCheckout
from .workspace import Dataset, Services, Workspace

EVENTS_PER_FILE = 5
CHARS_PER_EVENT = 200
"""An event counts once more for each run of this much text, which takes as long to index."""


class Postponed(MnemologError):
    """The dataset needs work that would take too long."""

    code = "postponed"

    def __init__(self, dataset: str) -> None:
        super().__init__(f"{dataset} has to be caught up first")
        self.dataset = dataset


class HookWorkspace(Workspace):
    """This workspace uses no network, and takes in no backlog of over `events_max`."""

    def __init__(
        self, services: Services, project_dir: str | None, dataset: str | None, events_max: int
    ) -> None:
        super().__init__(services, None, project_dir, None, default_dataset=dataset, channel="cli")
        self._events_max = events_max
        self._followed: dict[str, FollowedCheckout | None] = {}

    def dataset(self, name: str) -> Dataset:
        dataset = super().dataset(name)
        if not isinstance(dataset.store.runner, _BoundedRunner):
            dataset.store.runner = _BoundedRunner(dataset.store, self._events_max)
        return dataset

    def refresh(self, dataset: Dataset) -> None:
        """It never waits for the network."""

    def follow_checkout(self, dataset: Dataset) -> FollowedCheckout | None:
        """A hook makes many calls, and looks at the files once."""
        if dataset.name not in self._followed:
            files_max = self._events_max // EVENTS_PER_FILE
            self._followed[dataset.name] = (
                self.services.follow_checkout(self, dataset, files_max)
                if self.has_published_files(dataset)
                else None
            )
        return self._followed[dataset.name]

    def settle(self, dataset: Dataset) -> None:
        if dataset.store.erasing.exists():
            raise Postponed(dataset.name)


class _BoundedRunner(Runner):
    def __init__(self, store: Store, events_max: int) -> None:
        super().__init__(store.folder, store.read_log, no_progress)
        self._store = store
        self._events_max = events_max

    @contextmanager
    def _rebuilding(self, projection: Projection) -> Generator[None]:
        self._check_backlog(after=0)
        with super()._rebuilding(projection):
            yield

    def catch_up(self, projection: Projection) -> None:
        with suppress(Unusable):  # which leads to a rebuild, and that has its own check
            with projection.lock.shared():
                reached = projection.checkpoint(self.folder(projection)).seq
            self._check_backlog(after=reached)
        super().catch_up(projection)

    def _check_backlog(self, after: int) -> None:
        with self._store.read_log() as log:
            if not is_short(log, after, self._events_max):
                raise Postponed(self._store.folder.name)


def is_short(log: Log, after: int, events_max: int) -> bool:
    """Whether the events after a `seq` take no longer to index than so many short ones."""
    room = (events_max - (log.length - after)) * CHARS_PER_EVENT
    for seq in range(after + 1, log.length + 1):
        if room < 0:
            break
        room -= sum(len(text[1]) for text in log.stored(seq).texts if isinstance(text, tuple))
    return room >= 0
