"""The `export` operation writes the ledger as JSON Lines, or the memory as Markdown."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal

from ...ledger.append_sealed import Chain
from ...ledger.errors import InvalidInput, NotFound, StorageFailed, quoted
from ...ledger.files import atomic_file, sync
from ...ledger.jsonl import LINE_CHARS_MAX, header_line, record_line
from ...ledger.log import READ_CHARS_MAX, Head
from ...ledger.record import Stored
from ...projections.store import Store
from ..erasure.purge import undisturbed
from ..runtime.call import Call
from ..runtime.operation import AsOf, Operation
from ..runtime.repair import repairing
from ..runtime.results import DatasetResult
from ..runtime.workspace import TRANSCRIPTS_DATASET, Dataset, Workspace
from .markdown import markdown
from .temp_files import nameless_file

Format = Literal["jsonl", "markdown"]

EVENTS_PER_HOLD = 2_000


class Exported(DatasetResult, kw_only=True):
    format: Format
    path: str
    head: str


class Export(Operation[Exported], frozen=True):
    """Write a dataset to a file, which appears whole or not at all: its ledger as `jsonl`, for
    `import`, or its memory as `markdown`, for people, now or `as_of` another point."""

    tool = "export"
    over_mcp = False

    path: str
    format: Format = "jsonl"
    dataset: str | None = None
    as_of: AsOf | None = None

    def run(self, call: Call) -> Exported:
        dataset, path = _existing(call, self.dataset), self._target(call.workspace)
        try:
            with atomic_file(path) as file:
                head = _write(call, dataset, self.format, self.as_of, file)
            sync(path.parent)
        except OSError as error:
            raise StorageFailed(
                f"cannot export to {path} ({error.strerror}); check its folder, free space and "
                "permissions"
            ) from error
        return Exported(
            dataset=dataset.name,
            seq=head.seq,
            format=self.format,
            path=str(path),
            head=head.hash.hex(),
        )

    def _target(self, workspace: Workspace) -> Path:
        try:
            path = Path(self.path).expanduser().resolve()
            special = path.exists() and not path.is_file()
        except (OSError, ValueError, RuntimeError):
            path, special = Path(), True
        if special or path.is_relative_to(workspace.data_dir):
            raise InvalidInput(
                f"cannot export to {quoted(self.path)}; name a plain file outside the data folder"
            )
        return path


@contextmanager
def exported(
    workspace: Workspace, name: str | None, format: Format, as_of: str | None = None
) -> Generator[IO[bytes]]:
    """A finished export to read from. No lock is held by then, so a slow reader delays nobody."""
    call = Call(workspace)

    def write() -> IO[bytes]:
        dataset, file = _existing(call, name), nameless_file(workspace.data_dir)
        try:
            _write(call, dataset, format, as_of, file)
            file.seek(0)
        except BaseException:
            file.close()
            raise
        return file

    with repairing(call, write) as file:
        yield file


def _existing(call: Call, name: str | None) -> Dataset:
    dataset = call.dataset(name)
    if not dataset.store.exists():
        raise NotFound(f"dataset {dataset.name} has nothing to export; see `mnemolog datasets`")
    return dataset


def _write(
    call: Call, dataset: Dataset, format: Format, as_of: str | None, file: IO[bytes]
) -> Head:
    if as_of and format == "jsonl":  # an earlier part would lack the receipts of later erasures
        raise InvalidInput("a backup is always the whole ledger; as_of needs the format markdown")
    with undisturbed(call.workspace, dataset):
        if format == "jsonl":
            return _write_ledger(call.workspace, dataset.store, file)
        if dataset.name == TRANSCRIPTS_DATASET:
            raise InvalidInput("`transcripts` holds no memory to show; export it as jsonl")
        with call.reading(dataset.name, call.clocks(as_of)) as reading:
            lines, head = [*markdown(reading)], reading.log.head(reading.seq)
    file.writelines(f"{line}\n".encode() for line in lines)
    return head


def _write_ledger(workspace: Workspace, store: Store, file: IO[bytes]) -> Head:
    """It passes the checks of an import: a backup that cannot be restored is worse than none."""
    with store.read_log() as log:
        head, chain = log.head(), Chain(Head())
        file.write(header_line(log.envelope(1).body["format"], head))
    while chain.head.seq < head.seq:
        for stored in [*_batch(store, chain.head.seq, head.seq)]:
            seq, line = chain.add(stored).seq, record_line(stored)
            if len(line) > LINE_CHARS_MAX:
                raise InvalidInput(f"event {seq} is too long for a line; copy {store.ledger}")
            file.write(line)
        workspace.progress("Exporting", chain.head.seq, head.seq)
    return chain.close()


def _batch(store: Store, after: int, until: int) -> Iterator[Stored]:
    size = 0
    with store.read_log() as log:
        for seq in range(after + 1, min(after + EVENTS_PER_HOLD, until) + 1):
            yield (stored := log.stored(seq))
            size += len(stored.envelope)
            size += sum(len(field[1]) for field in stored.texts if isinstance(field, tuple))
            if size > READ_CHARS_MAX:
                return
