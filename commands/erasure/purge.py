"""The purge takes the bytes out of every file, once a receipt names them.

Each step follows from the ledger alone and can be done twice, so whoever finds the mark of an
unfinished erasure simply starts again. Other processes may be in mid-call meanwhile. Each file is
therefore replaced after those that it is made from, and under the lock of whoever writes it.
"""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import lmdb

from ...ledger.disposable import discard_disposable
from ...ledger.erasure import copy_without_erased
from ...ledger.errors import Damaged, StorageFailed
from ...ledger.events import FieldsErased
from ...ledger.files import file_holds, remove_folder, sync
from ...ledger.lock import about_to_wait
from ...projections.documents import Document, changes, message_changes
from ...projections.registry import PROJECTIONS
from ...projections.runner import BATCH_EVENTS, Progress
from ...projections.store import Store
from ..runtime.call import Call
from ..runtime.workspace import Dataset, Workspace
from ..sharing.sent_writes import discard_sent
from ..transcripts import bookmarks
from .set_aside import erase_in_copy, left_in_copies
from .suppressions import keep_suppressions


@contextmanager
def undisturbed(workspace: Workspace, dataset: Dataset) -> Generator[None]:
    """For a long pass over the log, in which every blank must have its receipt, and no more."""
    while True:
        workspace.settle(dataset)
        dataset.store.head()  # a ledger that is refused gets no lock files
        with dataset.store.erasure_lock().shared():
            if not dataset.store.erasing.exists():
                yield
                return


@contextmanager
def recording(workspace: Workspace, dataset: Dataset) -> Generator[None]:
    """Around the append of a receipt. If there is no room for it, the mark must not stay: it would
    close the dataset for the sake of an erasure that is not going to happen."""
    store = dataset.store
    if store.share.exists():  # a replica takes the lock itself, and its receipt is in the stream
        yield
        return
    with store.erasure_lock().exclusive():
        workspace.settle(dataset)
        try:
            yield
        except (OSError, lmdb.Error):
            with store.read_log() as log:
                latest = log.record(log.commit_holding(log.length).start)
                if not isinstance(latest.event, FieldsErased):
                    store.erasing.unlink(missing_ok=True)
            raise


def finish(workspace: Workspace, dataset: Dataset, wait_seconds: float) -> None:
    about_to_wait()
    store = dataset.store
    with store.erasure_lock(wait_seconds).exclusive():
        if not store.erasing.exists():  # whoever we waited for has done it
            return
        try:
            _purge(workspace, dataset)
        except (OSError, lmdb.Error) as error:
            raise StorageFailed(
                f"an erasure in {dataset.name} has begun and cannot finish ({error}); free some "
                f"space in {workspace.data_dir}, and the next command will finish it"
            ) from error


def purge_remains(workspace: Workspace, dataset: Dataset, text: str) -> None:
    """A write that was killed or ran out of room is in no event, but may be in free pages."""
    store = dataset.store
    if file_holds(store.ledger / "data.mdb", text):
        with store.erasure_lock().exclusive(), store.lock.exclusive():
            store.mark_erasing()
        workspace.settle(dataset)


def discard_unborn_ledgers(workspace: Workspace) -> None:
    """What a killed import leaves belongs to no dataset, so no search would find it."""
    for folder in [*workspace.datasets_dir.glob("*/ledger.new")]:
        store = Store(folder.parent)
        with store.erasure_lock().exclusive(), store.lock.exclusive():
            remove_folder(folder, ignore_errors=True)


def views_folder(workspace: Workspace) -> Path:
    return workspace.data_dir / "views"


def _purge(workspace: Workspace, dataset: Dataset) -> None:
    store = dataset.store
    _replace_log(store, workspace.progress)
    dataset.indexes.close()
    for each in PROJECTIONS:
        store.runner.discard(each.name, each.lock)
    bookmarks.discard(store)
    discard_sent(store)
    discard_disposable(workspace.data_dir)
    remove_folder(views_folder(workspace), ignore_errors=True)
    _sift_vectors(store, workspace.progress)
    for old, fields in left_in_copies(workspace, store):
        with recording(workspace, old):
            Call(workspace).write(old.name, partial(erase_in_copy, fields))
        workspace.settle(old)
    for folder in (store.folder, workspace.data_dir):
        sync(folder)
    store.erasing.unlink()
    sync(store.ledger)


def _replace_log(store: Store, progress: Progress) -> None:
    """Reads go on while it is copied. Writes see the mark, and wait."""
    new, length = store.ledger.with_suffix(".new"), store.head().seq
    try:
        receipts = copy_without_erased(store.read_log, length, new, partial(progress, "Erasing"))
        keep_suppressions(store, receipts)
        with store.lock.exclusive():
            assert store.head().seq == length
            (new / "data.mdb").replace(store.ledger / "data.mdb")
            sync(store.ledger)
    finally:
        remove_folder(new, ignore_errors=True)


def _sift_vectors(store: Store, progress: Progress) -> None:
    """A vector gives its text away in part, and the rest would take hours to make again."""
    if any(path.is_dir() for path in store.folder.glob("embeddings/*")):
        from ...projections.vectors.purge import sift

        try:
            sift(store.folder, _documents(store, progress))
        except Damaged:
            sift(store.folder, [])


def _documents(store: Store, progress: Progress) -> Iterator[Document]:
    """Every version of every document, since a question about the past needs the old ones."""
    done, length = 0, store.head().seq
    while done < length:
        with store.read_log() as log:
            records = log.commits(done, BATCH_EVENTS)
        found = (*changes(store, records), *message_changes(records))
        yield from (change.document for change in found if change.current)
        done = records[-1].seq
        progress("Sifting vectors", done, length)
