"""An export is restored into a dataset that does not exist, or onto one that it continues."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice

import msgspec

from ...ledger.append_sealed import APPEND_BYTES_MAX
from ...ledger.errors import Busy, Conflict, Damaged, InvalidInput
from ...ledger.files import make_private_folder
from ...ledger.log import DamagedRecord, Head
from ...ledger.record import Stored
from ...projections.store import ErasureUnfinished
from ..admin.verify import Verify
from ..imports.report import Imported
from ..imports.source import Source
from ..runtime.call import Call
from ..runtime.workspace import Dataset, Workspace
from ..transcripts import bookmarks
from .read_export import ExportReader
from .temp_files import Spool

ATTEMPTS_MAX = 5
_EVENTS_PER_BATCH = 2_000


def restore(workspace: Workspace, dataset: Dataset, source: Source, *, dry_run: bool) -> Imported:
    store = dataset.store
    if store.share.exists():
        raise Conflict(
            f"{dataset.name} is shared, and takes its events from its stream; import under another "
            "name with `-d`, or run `mnemolog unshare` first"
        )
    with closing(Spool(workspace.data_dir)) as spool:
        end = ExportReader(workspace, source, dataset.name, spool).read()
        if store.exists():
            _require_sound(workspace, dataset)
        restoring = _Restoring(workspace, dataset, spool, end)
        present = restoring.compare()
        if present < end.seq and not dry_run:
            present = restoring.append(present)
    if not dry_run:
        workspace.note_write(dataset)
        workspace.settle(dataset)
        # Now, with progress, and not in the first recall or in a hook that has no time for it.
        dataset.catch_up("table", "index")
    return Imported(
        dataset=dataset.name,
        seq=store.head().seq if store.exists() else 0,
        kind="ledger",
        dry_run=dry_run,
        added={"events": end.seq - present},
        present={"events": present},
        head=end.hash.hex(),
    )


def _require_sound(workspace: Workspace, dataset: Dataset) -> None:
    """Damage can leave the stored hashes as they were, and an import mends no event."""
    try:
        verified = Verify(dataset=dataset.name).run(Call(workspace))
        if verified.ok:
            return
        cause = f"is damaged at event {verified.first_bad_seq}"
    except Damaged:
        cause = "cannot be read"
    raise Damaged(
        f"the ledger of dataset {dataset.name} {cause}; to restore it, move "
        f"{dataset.store.folder} away and import its backup again. Nothing was imported"
    )


class _Restoring:
    def __init__(self, workspace: Workspace, dataset: Dataset, spool: Spool, end: Head) -> None:
        self._workspace, self._dataset, self._store = workspace, dataset, dataset.store
        self._spool, self._end = spool, end

    def compare(self) -> int:
        """How many of the file's events the dataset has. Refuses unless one continues the other."""
        if not self._store.exists():
            return 0
        shared, rows = min(self._store.head().seq, self._end.seq), iter(self._spool)
        for start in range(1, shared + 1, _EVENTS_PER_BATCH):
            seqs = range(start, min(start + _EVENTS_PER_BATCH, shared + 1))
            with self._store.read_log() as log:
                for seq, (line, stored) in zip(seqs, rows, strict=False):
                    if log.stored(seq).hash != stored.hash:
                        raise self._divergence(seq, line)
        if sum(len(msgspec.msgpack.encode(stored)) for _, stored in rows) > APPEND_BYTES_MAX:
            raise InvalidInput(
                f"an import may add {APPEND_BYTES_MAX >> 20} MiB at most to a dataset that exists; "
                f"move {self._store.folder} away, and import the file whole"
            )
        return shared

    def append(self, present: int) -> int:
        """Returns how many events the dataset had by then: others may be writing too."""
        store = self._store
        if not present:
            make_private_folder(store.folder)
            bookmarks.discard(store)  # those of a lost ledger may be ahead of this one
        for _ in range(ATTEMPTS_MAX):
            self._workspace.settle(self._dataset)
            # The lock keeps a receipt from arriving in the middle of a `verify` or an export.
            with suppress(ErasureUnfinished), store.erasure_lock().exclusive():
                try:
                    store.append_sealed(self._records(present))
                    return present
                except DamagedRecord:  # the file is sound, so the dataset has moved on
                    before, present = present, self.compare()
                    if present == before:
                        raise
                    if present == self._end.seq:
                        return present
        raise Busy(f"dataset {self._dataset.name} keeps changing; try again")

    def _records(self, after: int) -> Iterator[Stored]:
        for seq, (_, stored) in islice(enumerate(self._spool, 1), after, None):
            if seq % _EVENTS_PER_BATCH == 0 or seq == self._end.seq:
                self._workspace.progress("Importing", seq, self._end.seq)
            yield stored

    def _divergence(self, seq: int, line: int) -> Conflict:
        name = self._dataset.name
        cause = f"the file and dataset {name} have diverged at event {seq}"
        if seq == 1:
            cause = f"the file is of another ledger than dataset {name}"
        return Conflict(
            f"line {line}: {cause}; import it under a new name with `-d`, or move "
            f"{self._store.folder} away first. Nothing was imported"
        )
