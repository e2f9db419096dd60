"""A replay builds projections from the log alone, in folders that no other process reads."""

from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

from ...ledger.files import remove_folder
from ...ledger.lock import Lock
from .. import runner
from ..runner import REBUILD_WAIT_SECONDS_MAX, Checkpoint, Progress, Projection, Unusable
from ..state import State
from ..store import Store
from ..table_projection import KEYS_PER_OPEN
from ..tables.table import LmdbTable


@contextmanager
def replaying(store: Store, progress: Progress) -> Generator["Replay"]:
    """No erasure may run meanwhile."""
    replay = Replay(store, progress)
    with Lock(store.folder / "locks" / "replay", REBUILD_WAIT_SECONDS_MAX).exclusive():
        replay.clear()
        try:
            yield replay
        finally:
            replay.clear()


class Replay:
    def __init__(self, store: Store, progress: Progress) -> None:
        self.store = store
        self._progress = progress
        self._reached: dict[str, int] = {}

    def clear(self) -> None:
        """Remove its folders, and those that a killed replay left."""
        every = self.store.runner.scratch("*")
        for folder in [*every.parent.glob(every.name)]:
            with suppress(FileNotFoundError):
                remove_folder(folder)

    def of(self, projection: Projection, live: Checkpoint) -> Path:
        """The folder of a copy that has got at least as far as `live`."""
        with self.store.read_log() as log:
            if live != Checkpoint.at(log.head(min(live.seq, log.length))):
                raise Unusable(projection.name, "it was built from another ledger")
        if projection not in self.store.projections:  # an index is read off the tables
            for table in self.store.projections:
                self._advance(table, live.seq)
        return self._advance(projection, live.seq)

    def _advance(self, projection: Projection, until: int) -> Path:
        name, folder = projection.name, self.store.runner.scratch(projection.name)
        if name not in self._reached:
            projection.create(folder)
        while (done := self._reached.setdefault(name, 0)) < until:
            with self.store.read_log() as log:
                records = log.commits(done, runner.BATCH_EVENTS, until)
            projection.apply(folder, records)
            self._reached[name] = records[-1].seq
            self._progress(f"Replaying {name}", records[-1].seq, until)
        return folder

    @contextmanager
    def state(self) -> Generator[State]:
        with ExitStack() as held:
            reads = count(1)

            def reopen(*, now: bool) -> None:
                if now or next(reads) % KEYS_PER_OPEN == 0:
                    held.close()
                    for each, table in zip(self.store.projections, tables, strict=True):
                        folder = self.store.runner.scratch(each.name)
                        table.attach(held.enter_context(each.transaction(folder, "read")))

            tables = LmdbTable(partial(reopen, now=False)), LmdbTable(partial(reopen, now=False))
            reopen(now=True)
            yield State(*tables, min(self._reached[each.name] for each in self.store.projections))
