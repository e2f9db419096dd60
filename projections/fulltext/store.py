"""The Tantivy projections share this code for the index, its checkpoint and its errors."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import tantivy
from tantivy import Query, Schema, Searcher

from ...ledger.errors import StorageFailed
from ...ledger.files import make_private_folder, remove_folder
from ...ledger.lock import Lock
from ...ledger.read_only import ReadOnly, is_refusal
from ...ledger.record import Record
from .. import headroom
from ..documents import states_of
from ..file_checks import Watch
from ..runner import Checkpoint, Unusable
from ..store import Store
from . import segments
from .schema import TAGS, open_index

WRITER_HEAP_BYTES = 48_000_000

# Tantivy's commits carry no payload in Python, so the checkpoint is a document that each replaces.
_THREADS_BYTES = 24 << 20
_SHORTAGES = ("allocate memory", "temporarily unavailable", "spawn", "Too many open files")
_MARKER = "checkpoint"


class TantivyProjection:
    """A subclass's schema needs the raw field `tags` and the stored bytes field `checkpoint`."""

    name: str
    version: int
    columns: tuple[str, ...]
    """Its fast fields. The first grows with `seq`."""

    def __init__(self, store: Store, schema: Schema) -> None:
        self._store = store
        self.states = states_of(store)
        """The tables that documents are read from. A replay puts its own here."""
        self.schema = schema
        self.watch = Watch(())
        """The files behind the searcher that was opened last."""
        self._marker = Query.term_query(schema, TAGS, _MARKER, "basic")
        self.lock = Lock(store.folder / "locks" / self.name)

    def create(self, folder: Path) -> None:
        make_private_folder(folder)
        with tantivy_errors(self.name):
            tantivy.Index(self.schema, str(folder))

    def checkpoint(self, folder: Path) -> Checkpoint:
        return self.open(folder)[0]

    def open(self, folder: Path) -> tuple[Checkpoint, Searcher]:
        """The searcher stays good without the lock: it maps files that are never rewritten."""
        headroom.require(_THREADS_BYTES)
        with tantivy_errors(self.name):
            self.watch = segments.check(folder)
            searcher = open_searcher(folder, self.name)
            for _, marker in searcher.search(self._marker, 1).hits:
                stored = searcher.doc(marker)["checkpoint"][0]
                return msgspec.msgpack.decode(stored, type=Checkpoint), searcher
            if searcher.num_docs:
                raise Unusable(self.name, "it has no checkpoint")
            return Checkpoint(), searcher

    def current(self) -> tuple[Checkpoint, Searcher]:
        """Caught up with the log."""
        try:
            self._store.runner.catch_up(self)
        except ReadOnly:
            return self._caught_up_copy()
        for table in self._store.projections:  # writes keep them current, so they never catch up
            self._store.runner.retire(table)
        with self.lock.shared():
            return self.open(self._store.runner.folder(self))

    def _caught_up_copy(self) -> tuple[Checkpoint, Searcher]:
        """For a read-only folder. The copy's files are mapped, and gone from the disk on return."""
        runner = self._store.runner
        with suppress(Unusable), self.lock.shared(), _temporary_folder() as copy:
            with tantivy_errors(self.name):
                watch = segments.check(runner.folder(self))
                segments.mirror(runner.folder(self), copy)
            return self._catch_up_copy(copy, watch)
        with _temporary_folder() as copy:
            self.create(copy)
            return self._catch_up_copy(copy, Watch(()))

    def _catch_up_copy(self, copy: Path, originals: Watch) -> tuple[Checkpoint, Searcher]:
        self._store.runner.advance_copy(self, copy)
        opened = self.open(copy)
        self.watch = originals
        return opened

    def apply(self, folder: Path, records: Sequence[Record]) -> None:
        raise NotImplementedError

    @contextmanager
    def writing(self, folder: Path, checkpoint: Checkpoint) -> Generator[tantivy.IndexWriter]:
        with index_writer(folder, self.name) as writer:
            writer.delete_documents_by_query(self._marker)
            yield writer
            marker = tantivy.Document()
            marker.add_text(TAGS, _MARKER)
            marker.add_bytes("checkpoint", msgspec.msgpack.encode(checkpoint))
            writer.add_document(marker)


def open_searcher(folder: Path, name: str) -> Searcher:
    with suppress(ReadOnly), tantivy_errors(name):
        return open_index(folder).searcher()
    with _temporary_folder() as copy:  # even to read, Tantivy writes to a lock file
        segments.mirror(folder, copy)
        return open_index(copy).searcher()


@contextmanager
def index_writer(folder: Path, name: str) -> Generator[tantivy.IndexWriter]:
    headroom.require(WRITER_HEAP_BYTES + _THREADS_BYTES)
    with tantivy_errors(name):
        # Not `with index.writer()`, which commits even when its block raises.
        writer = open_index(folder).writer(WRITER_HEAP_BYTES, 1)
        try:
            yield writer
            writer.commit()
        finally:
            writer.wait_merging_threads()  # or short-lived writers pile up segments
        segments.check(folder)  # which seals the new files, so that no reader has to


@contextmanager
def _temporary_folder() -> Generator[Path]:
    from tempfile import mkdtemp

    try:
        folder = Path(mkdtemp(prefix="mnemolog-index-"))
    except OSError as error:
        raise StorageFailed(
            "searching a read-only data folder takes a temporary folder, and there is none; set "
            "TMPDIR to one that can be written"
        ) from error
    try:
        yield folder
    finally:
        remove_folder(folder)


@contextmanager
def tantivy_errors(projection: str) -> Generator[None]:
    """Tantivy reports every failure as a `ValueError`, or as a Rust panic."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        if is_refusal(error):
            raise ReadOnly(f"the {projection} index cannot be written") from error
        if any(cause in str(error) for cause in ("No space left", "too large", "quota")):
            raise StorageFailed(f"cannot write the text index: {error}; free some space") from error
        if any(cause in str(error) for cause in _SHORTAGES):  # which a rebuild would not mend
            raise StorageFailed(f"cannot use the text index: {error}; raise `ulimit`") from error
        raise Unusable(projection, error) from error
