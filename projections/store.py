"""A store is one dataset on disk. It opens the log, the graph and the sessions under one lock."""

import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import lmdb

from ..ledger.errors import Busy
from ..ledger.events import FieldsErased, Micros
from ..ledger.files import make_private_folder, sync, write_atomically
from ..ledger.lock import Lock, is_impatient
from ..ledger.log import Head, Log, create_log, open_log
from ..ledger.read_only import ReadOnly, raising_read_only
from ..ledger.record import Entry, Origin, Record, Stored
from ..ledger.settings import Settings
from .graph.reads import Graph
from .runner import (
    BATCH_EVENTS,
    REBUILD_WAIT_SECONDS_MAX,
    Checkpoint,
    Progress,
    Runner,
    Unusable,
    no_progress,
)
from .sessions import Sessions
from .state import State
from .table_projection import ViewProjection, vouch, vouches
from .tables.table import LmdbTable

READ_HOLD_SECONDS = 0.1
"""How long a reader keeps the lock before it lets waiting writers go first."""

CATCH_UP_ATTEMPTS_MAX = 20
UNSAVED_EVENTS_MAX = 3
"""The tables may lack so many events, which each snapshot then applies in memory."""

VOUCHED_EVENTS_MAX = 1_000
_READS_PER_LOOK_AT_CLOCK = 256


class ErasureUnfinished(Exception):
    """Nothing is appended until an erasure ends, or a write could copy the text from a table."""


class Store:
    def __init__(self, folder: Path, progress: Progress = no_progress) -> None:
        self.folder = folder
        self.settings = Settings(folder.parent.parent)
        self.lock = Lock(folder / "locks" / "ledger")
        self.runner = Runner(folder, self.read_log, progress)
        self.projections = ViewProjection(Graph, self.lock), ViewProjection(Sessions, self.lock)
        self.ledger = folder / "ledger"
        self.erasing = self.ledger / "erasing"
        """Exists from before a receipt is appended until the text is out of every file."""
        self.share = folder / "share.json"
        """Exists if a stream keeps the ledger's order. Commits then come by `append_sealed`."""
        self._replayed = Head(), State.empty()

    def exists(self) -> bool:
        return self.ledger.exists()

    @raising_read_only()
    def create(self, now: Micros, origin: Origin) -> None:
        make_private_folder(self.folder)
        with self.lock.exclusive():
            if not self.exists():
                create_log(self.ledger, now, origin)

    def append_sealed(self, records: Iterable[Stored], *, replica: bool = False) -> Head:
        """Verify and append whole commits that were sealed elsewhere, all or none. They follow
        the head, or start the ledger. A receipt among them leaves an erasure to be finished."""
        from ..ledger.append_sealed import Chain, extend_log, restore_log

        make_private_folder(self.folder)
        with self.lock.exclusive():
            if not self.exists():
                # What was derived from a lost ledger may hold text that this one has erased.
                derived = any((self.folder / n).exists() for n in ("projections", "embeddings"))
                mark = self.erasing.name if derived or replica else None
                return restore_log(self.ledger, Chain(Head(), replica=replica), records, mark)
            if self.erasing.exists():
                raise ErasureUnfinished
            with open_log(self.ledger, write=True) as log:
                return extend_log(
                    log, Chain(log.head(), replica=replica), records, self.mark_erasing
                )

    def erasure_lock(self, wait_seconds: float = REBUILD_WAIT_SECONDS_MAX) -> Lock:
        return Lock(self.folder / "locks" / "erasure", wait_seconds)

    def mark_erasing(self) -> None:
        """With the lock held exclusively, before a receipt is appended."""
        write_atomically(self.erasing, b"")
        sync(self.ledger)

    @contextmanager
    def read_log(self) -> Generator[Log]:
        """The log alone. Hold it briefly, and not inside `reading`, which has its own."""
        with self.lock.shared(), open_log(self.ledger) as log:
            yield log

    def head(self) -> Head:
        with self.read_log() as log:
            return log.head()

    def replayed(self, log: Log) -> State:
        """The state in memory, for a read-only folder whose tables are missing or behind."""
        head, state = self._replayed
        if head != log.head():  # not carried on from there, as an erasure changes the past
            state = State.empty()
            while records := log.commits(state.seq, BATCH_EVENTS):
                for record in records:
                    state.apply(record)
            self._replayed = log.head(), state
        return state

    @contextmanager
    def reading(self, *, hold_seconds: float = READ_HOLD_SECONDS) -> Generator["Snapshot"]:
        with ExitStack() as held:
            yield Snapshot(self, held, write=False, hold_seconds=hold_seconds)

    @contextmanager
    def writing(self) -> Generator["Snapshot"]:
        """Events applied to the snapshot's state are dropped unless it is committed."""
        with ExitStack() as held:
            with raising_read_only():
                snapshot = Snapshot(self, held, write=True)
            yield snapshot


class Snapshot:
    """A snapshot holds the log and the state at one head.

    During a long read the lock is given up and taken again many times. That is safe because
    neither the log nor a table ever changes what it holds up to a given `seq`.
    """

    def __init__(
        self, store: Store, held: ExitStack, *, write: bool, hold_seconds: float = 0
    ) -> None:
        self._hold_seconds = hold_seconds
        self._store = store
        self._held = held
        self._write = write
        self._reads = 0
        self._tables = LmdbTable(self._count_read), LmdbTable(self._count_read)
        self._in_memory = False
        self._unsaved: list[Record] = []
        try:
            self.head = self._open()
            self.state = State(*self._tables, self.head.seq - len(self._unsaved))
            if self._unsaved and not write:
                self.state = self.state.scratch()
            for record in self._unsaved:
                self.state.apply(record)
        except ReadOnly:
            if write:
                raise
            self._in_memory = True
            self.head = self._open()
            self.state = store.replayed(self._log).at(self.head.seq)

    @property
    def log(self) -> Log:
        """Valid until the next read of the state: ask for it each time."""
        self._count_read()
        return self._log

    def commit(self, entries: Sequence[Entry], origin: Origin) -> Head:
        """Append entries that have been applied to `state`. They are on disk on return.

        Only the log has to be, so an impatient caller leaves a few for others to save.
        """
        if any(isinstance(entry.event, FieldsErased) for entry in entries):
            self._store.mark_erasing()
        head = self._log.append(entries, origin)
        if is_impatient() and len(self._unsaved) + len(entries) <= UNSAVED_EVENTS_MAX:
            return head
        # The write has happened. A projection that fails now is behind, and will catch up.
        with suppress(lmdb.Error, Unusable):
            (graph, sessions), reached = self._store.projections, Checkpoint.at(head)
            graph_table, sessions_table = self._tables
            behind = sessions.checkpoint_in(sessions_table.txn)
            if sessions_table.written or head.seq - behind.seq > VOUCHED_EVENTS_MAX:
                sessions.commit(sessions_table.txn, reached)
            else:  # which saves most writes one of their four syncs
                vouch(graph_table.txn, behind, reached)
            graph.commit(graph_table.txn, reached)
        return head

    def _open(self) -> Head:
        for attempt in range(CATCH_UP_ATTEMPTS_MAX):
            with suppress(Unusable):
                if attempt > 1:  # another release keeps writing, and not to these tables
                    self._held.enter_context(self._store.lock.exclusive())
                    for projection in self._store.projections:
                        self._store.runner.advance(projection)
                if head := self._open_if_current():
                    self._since = time.monotonic()
                    return head
            self._held.close()
            for projection in self._store.projections:
                self._store.runner.catch_up(projection)
        raise Busy(f"the projections in {self._store.folder} keep falling behind; try again")

    def _open_if_current(self) -> Head | None:
        store, hold = self._store, self._held.enter_context
        hold(store.lock.exclusive() if self._write else store.lock.shared())
        if self._write and store.erasing.exists():
            raise ErasureUnfinished
        self._log = hold(open_log(store.ledger, write=self._write))
        head = self._log.head()
        if self._in_memory:
            return head
        for projection, table in zip(store.projections, self._tables, strict=True):
            folder = store.runner.folder(projection)
            access = "write derived" if self._write else "read"
            table.attach(hold(projection.transaction(folder, access)))
        (graph, sessions), (graph_table, sessions_table) = store.projections, self._tables
        saved = graph.checkpoint_in(graph_table.txn)
        behind = sessions.checkpoint_in(sessions_table.txn)
        if not (
            (behind == saved or vouches(graph_table.txn, behind, saved))
            and 0 <= head.seq - saved.seq <= UNSAVED_EVENTS_MAX
            and saved == Checkpoint.at(self._log.head(saved.seq))
        ):
            return None
        self._unsaved = [self._log.record(seq + 1) for seq in range(saved.seq, head.seq)]
        return head

    def _count_read(self) -> None:
        self._reads += 1
        if self._write or self._reads % _READS_PER_LOOK_AT_CLOCK:
            return
        if time.monotonic() - self._since > self._hold_seconds:
            self._held.close()
            self._open()
