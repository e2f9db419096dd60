"""Every projection follows the protocol here, and one runner keeps them all current."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from ..ledger.files import remove_folder, sync
from ..ledger.lock import Lock, about_to_wait
from ..ledger.log import Head, Log
from ..ledger.read_only import ReadOnly, raising_read_only
from ..ledger.record import GENESIS, Record

BATCH_EVENTS = 12_000
"""Events applied under one hold of a lock, rounded up to a whole commit."""

REBUILD_WAIT_SECONDS_MAX = 3_600.0

RETIRE_AFTER_SECONDS = 24 * 3_600
"""An older version's folder goes once nothing has written to it for this long."""

_UNFINISHED = ".new"

Progress = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and how much there is."""


def no_progress(label: str, done: int, total: int) -> None:
    """For callers that do not want to know."""


class Checkpoint(Struct, frozen=True, array_like=True):
    """A checkpoint is the last event that a projection applied. Its hash ties it to one ledger."""

    seq: int = 0
    hash: bytes = GENESIS

    @classmethod
    def at(cls, last: Head | Record) -> "Checkpoint":
        return cls(last.seq, last.hash)


class Unusable(Exception):
    """A projection is missing, damaged or of another ledger. The cure is always a rebuild."""

    def __init__(self, name: str, cause: object) -> None:
        super().__init__(f"the {name} projection is unusable: {cause}")
        self.name = name
        self.cause = str(cause)


class Projection(Protocol):
    """A projection's methods take its folder, so that a rebuild can run beside the live copy."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> int:
        """Raise it whenever the stored shape or its meaning changes."""
        ...

    @property
    def lock(self) -> Lock:
        """Guards the live folder."""
        ...

    def create(self, folder: Path) -> None: ...

    def checkpoint(self, folder: Path) -> Checkpoint:
        """Raises `Unusable` if the folder cannot be trusted."""
        ...

    def apply(self, folder: Path, records: Sequence[Record]) -> None:
        """Store the effect of whole commits and the new checkpoint, all or nothing."""
        ...


def is_unfinished(folder: Path) -> bool:
    """Whether it is a rebuild's, which nobody reads and a crash throws away."""
    return folder.name.endswith(_UNFINISHED)


class Runner:
    def __init__(
        self, dataset: Path, read_log: Callable[[], AbstractContextManager[Log]], progress: Progress
    ) -> None:
        self._dataset, self._projections = dataset, dataset / "projections"
        self._read_log = read_log
        self._progress = progress

    def folder(self, projection: Projection) -> Path:
        # With the version in the name, processes of two releases do not undo each other's work.
        return self._projections / f"{projection.name}.v{projection.version}"

    @raising_read_only()
    def catch_up(self, projection: Projection) -> None:
        """Apply every event that is in the log now, from scratch if need be. Raises `ReadOnly`."""
        about_to_wait()
        try:
            self._advance(projection, self.folder(projection), projection.lock.exclusive)
        except Unusable as error:
            if error.name != projection.name:
                raise
            with self._rebuilding(projection):
                try:  # whoever we waited for may have done the work
                    self._advance(projection, self.folder(projection), projection.lock.exclusive)
                except Unusable:
                    self._rebuild(projection)
        self.retire(projection)

    def advance(self, projection: Projection) -> None:
        """Like `catch_up`, but it never rebuilds, so the caller may hold the projection's lock."""
        self._advance(projection, self.folder(projection), projection.lock.exclusive)

    def advance_copy(self, projection: Projection, folder: Path) -> None:
        """Catch up a copy that is the caller's alone."""
        self._advance(projection, folder, nullcontext)

    @raising_read_only()
    def rebuild(self, projection: Projection) -> None:
        about_to_wait()
        with self._rebuilding(projection):
            self._rebuild(projection)
            self.retire(projection, idle_seconds=0)

    def retire(self, projection: Projection, idle_seconds: float = RETIRE_AFTER_SECONDS) -> None:
        """Remove older versions that are out of use. A process that needs one builds it again."""
        for version in range(1, projection.version):
            for suffix in ("", _UNFINISHED, ".old"):
                path = self.folder(projection).with_name(f"{projection.name}.v{version}{suffix}")
                with suppress(FileNotFoundError, ReadOnly), raising_read_only():
                    written = max(each.stat().st_mtime for each in (path, *path.iterdir()))
                    if abs(time.time() - written) >= idle_seconds:
                        with projection.lock.exclusive():
                            _remove(path)

    def scratch(self, name: str) -> Path:
        """For a replay that is only compared. `discard` removes it with the projection."""
        return self._projections / f"{name}.replay{_UNFINISHED}"

    def discard(self, name: str, lock: str) -> None:
        """Remove every version of a projection, once nobody is building or writing one."""
        locks, folder = self._dataset / "locks", self._projections
        rebuilding, live = (
            Lock(locks / each, REBUILD_WAIT_SECONDS_MAX) for each in (f"rebuild-{name}", lock)
        )
        with rebuilding.exclusive(), live.exclusive():
            for path in [*folder.glob(f"{name}.*")]:
                _remove(path)
                sync(folder)

    @contextmanager
    def _rebuilding(self, projection: Projection) -> Generator[None]:
        path = self._dataset / "locks" / f"rebuild-{projection.name}"
        with Lock(path, REBUILD_WAIT_SECONDS_MAX).exclusive():
            yield

    def _rebuild(self, projection: Projection) -> None:
        live = self.folder(projection)
        new, old = live.with_name(live.name + _UNFINISHED), live.with_name(live.name + ".old")
        for leftover in (new, old):
            _remove(leftover)
        try:
            projection.create(new)
            self._advance(projection, new, nullcontext)
        except Exception:  # it may be the disk that is full
            remove_folder(new, ignore_errors=True)
            raise
        _sync_files(new)  # most of it, before anybody has to wait
        with projection.lock.exclusive():
            # Again, or we could swap in less than a reader has just caught the live copy up to.
            self._advance(projection, new, nullcontext)
            _sync_files(new)
            if live.exists():
                live.rename(old)
            new.rename(live)
        _remove(old)

    def _advance(
        self, projection: Projection, folder: Path, hold: Callable[[], AbstractContextManager[None]]
    ) -> None:
        goal: int | None = None  # fixed at the start, so that busy writers cannot keep us here
        while True:
            with hold():
                checkpoint = projection.checkpoint(folder)
                with self._read_log() as log:
                    if checkpoint != Checkpoint.at(log.head(min(checkpoint.seq, log.length))):
                        raise Unusable(projection.name, "it was built from another ledger")
                    goal = goal or log.length
                    records = log.commits(checkpoint.seq, BATCH_EVENTS)
                if not records:
                    return
                projection.apply(folder, records)
            self._progress(f"Building {projection.name}", min(records[-1].seq, goal), goal)
            if records[-1].seq >= goal:
                return


def _sync_files(folder: Path) -> None:
    for path in folder.iterdir():
        sync(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        remove_folder(path)
    else:
        path.unlink(missing_ok=True)
