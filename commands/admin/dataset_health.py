"""A health check looks at a dataset as it lies on disk, where a read would mend what it met."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from pathlib import Path
from typing import Literal

import lmdb

from ...ledger.erasure import BATCH_EVENTS
from ...ledger.errors import Busy, Damaged, NewerFormat
from ...ledger.lock import Lock
from ...ledger.log import Log
from ...ledger.secrets import holds_secret
from ...projections.indexes import Indexes
from ...projections.registry import PROJECTIONS
from ...projections.runner import Checkpoint, Projection, Unusable
from ...projections.store import UNSAVED_EVENTS_MAX, Store
from ...projections.table_projection import vouches
from ..runtime.health_findings import Finding, advice, problem
from ..runtime.results import Item
from ..runtime.workspace import Dataset, Workspace
from ..sharing.health import SharingHealth, sharing_findings, sharing_health

LOCK_WAIT_SECONDS = 2.0

LedgerState = Literal["ok", "damaged", "newer_format", "busy", "inaccessible"]


class ProjectionHealth(Item, kw_only=True):
    name: str
    state: Literal["current", "behind", "missing", "damaged", "busy"]
    lag: int | None
    """Events that it has yet to apply, if that can be told."""


class DatasetHealth(Item, kw_only=True):
    name: str
    ledger: LedgerState
    problem: str | None = None
    seq: int | None = None
    model: str | None = None
    """The one that it is pinned to."""
    pending_embeddings: int | None = None
    """Among the events that its vectors have reached."""
    secrets: int = 0
    """Fields that hold an unmasked secret."""
    projections: list[ProjectionHealth]
    shared: SharingHealth | None = None


class _Glance(Lock):
    """This lock waits only briefly and makes no file, since nobody holds one that is not there."""

    def __init__(self, dataset: Path, name: str) -> None:
        self._file = dataset / "locks" / name
        super().__init__(self._file, LOCK_WAIT_SECONDS)

    def shared(self) -> AbstractContextManager[None]:
        return super().shared() if self._file.exists() else nullcontext()


def untouched_store(workspace: Workspace, name: str) -> Store:
    """For `read_log` alone."""
    store = Store(workspace.datasets_dir / name)
    store.lock = _Glance(store.folder, "ledger")
    return store


def dataset_health(workspace: Workspace, name: str) -> DatasetHealth:
    store = untouched_store(workspace, name)
    indexes = Indexes(store, workspace.models, None)
    row = DatasetHealth(name=name, ledger="ok", projections=[])
    try:
        row.shared = sharing_health(store) if store.share.exists() else None
        row.model = indexes.model() if indexes.has_vectors() else None
        with store.read_log() as log:
            row.seq = log.head().seq
            row.projections = list(_tables(store, log))
        if not os.access(file := store.ledger / "data.mdb", os.W_OK):
            raise PermissionError(f"cannot write {file}")
        for each in Dataset(workspace, name).registered("index"):
            row.projections.append(_index(store, each.open(store), each.lock))
        row.secrets = _fields_with_secrets(store, row.seq)
        if row.model:
            vectors, row.pending_embeddings = _vectors(store)
            row.projections.append(vectors)
    except (Damaged, NewerFormat, Busy, OSError, lmdb.Error) as error:
        row.ledger, row.problem = _ledger_state(error), str(error)
    return row


def _fields_with_secrets(store: Store, length: int) -> int:
    """Only a ledger that began in format 1 is read: its release masked less."""
    found = 0
    for start in range(1, length + 1, BATCH_EVENTS):
        with store.read_log() as log:
            if log.envelope(1).body["format"] != 1:
                break
            for seq in range(start, min(start + BATCH_EVENTS, length + 1)):
                texts = (each[1] for each in log.stored(seq).texts if not isinstance(each, bytes))
                found += sum(map(holds_secret, texts))
    return found


def _ledger_state(error: Exception) -> LedgerState:
    if isinstance(error, Damaged):
        return "damaged"
    if isinstance(error, NewerFormat):
        return "newer_format"
    return "busy" if isinstance(error, Busy) else "inaccessible"


def _tables(store: Store, log: Log) -> Iterator[ProjectionHealth]:
    graph, sessions = store.projections
    of_graph, of_sessions = _checkpoint(store, graph), _checkpoint(store, sessions)
    if isinstance(of_graph, Checkpoint) and isinstance(of_sessions, Checkpoint):
        with graph.transaction(store.runner.folder(graph), "read") as txn:
            of_sessions = of_graph if vouches(txn, of_sessions, of_graph) else of_sessions
    for row in (_against(log, graph.name, of_graph), _against(log, sessions.name, of_sessions)):
        is_near = of_graph == of_sessions and (row.lag or 0) <= UNSAVED_EVENTS_MAX
        if row.state == "behind" and is_near:  # nobody waits for what a server has left unsaved
            row.state = "current"
        yield row


def _index(store: Store, projection: Projection, lock: str) -> ProjectionHealth:
    try:
        with _Glance(store.folder, lock).shared():
            reached = _checkpoint(store, projection)
    except Busy:
        return ProjectionHealth(name=projection.name, state="busy", lag=None)
    with store.read_log() as log:
        return _against(log, projection.name, reached)


def _vectors(store: Store) -> tuple[ProjectionHealth, int | None]:
    from ...projections.vectors.projector import VectorRows  # which imports numpy

    vectors = VectorRows(store)
    vectors.lock = _Glance(store.folder, vectors.name)
    row = _index(store, vectors, vectors.name)
    if row.state not in ("current", "behind"):
        return row, None
    try:
        return row, vectors.pending(store.runner.folder(vectors))
    except Unusable:
        return ProjectionHealth(name=row.name, state="damaged", lag=None), None
    except Busy:
        return row, None


_Reached = Checkpoint | Literal["missing", "damaged"]


def _checkpoint(store: Store, projection: Projection) -> _Reached:
    folder = store.runner.folder(projection)
    try:
        return projection.checkpoint(folder) if folder.exists() else "missing"
    except Unusable:
        return "damaged"


def _against(log: Log, name: str, reached: _Reached) -> ProjectionHealth:
    if reached == "missing":
        return ProjectionHealth(name=name, state="missing", lag=log.length)
    if reached == "damaged" or reached != Checkpoint.at(log.head(min(reached.seq, log.length))):
        return ProjectionHealth(name=name, state="damaged", lag=None)
    lag = log.length - reached.seq
    return ProjectionHealth(name=name, state="behind" if lag else "current", lag=lag)


def dataset_findings(workspace: Workspace, row: DatasetHealth, embeds: bool) -> Iterator[Finding]:
    """Vectors are left out unless it `embeds`: without the model, no command could mend them."""
    if row.ledger != "ok":
        yield _ledger_finding(workspace, row)
        return
    command = ("mnemolog", "-d", row.name)
    if untouched_store(workspace, row.name).erasing.exists():
        message = f"an erasure in {row.name} is unfinished, so its text may still be on disk"
        yield problem("erasure_unfinished", message, *command, "verify")
        return
    if row.secrets:
        fields = f"{row.secrets:,} field{'s' * (row.secrets != 1)}"
        message = f"{row.name} holds unmasked secrets in {fields}; add --yes to destroy them"
        yield problem("secrets_stored", message, *command, "erase", "--secrets")
    if row.shared:
        yield from sharing_findings(row.name, row.shared)
    states = {each.name: each.state for each in row.projections if embeds or each.name != "vectors"}
    if damaged := [name for name, state in states.items() if state == "damaged"]:
        message = f"{row.name} has damaged projections ({', '.join(damaged)}); nothing is lost"
        yield problem("projection_damaged", message, *command, "rebuild", *damaged)
        return
    behind = {each.kind for each in PROJECTIONS if states.get(each.name) in ("behind", "missing")}
    if "table" in behind:
        message = f"{row.name} has tables to build, which the next command would wait for"
        yield advice("tables_behind", message, *command, "log", "-n", 1)
    if behind - {"table"} or (embeds and row.pending_embeddings):
        message = f"{row.name} has text to index, which searches would do as they go"
        yield advice("index_behind", message, *command, "index")


def _ledger_finding(workspace: Workspace, row: DatasetHealth) -> Finding:
    folder, code = workspace.datasets_dir / row.name, f"ledger_{row.ledger}"
    message = f"{row.name}: {row.problem}"
    if row.ledger == "damaged":
        places = (workspace.data_dir / f"{row.name}.damaged-{number}" for number in count(1))
        aside = next(place for place in places if not place.exists())
        return problem(code, f"{message}, or set it aside and start empty", "mv", folder, aside)
    if row.ledger == "inaccessible":
        return problem(code, message, "chmod", "-R", "u+rwX", folder)
    return (advice if row.ledger == "busy" else problem)(code, message)
