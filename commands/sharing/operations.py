"""People share, join, sync and unshare a dataset with these. MCP does not offer them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import Annotated

from msgspec import Meta, structs

from ...ledger.erasure import Receipts
from ...ledger.errors import Conflict, InvalidInput, MnemologError, NotFound, Offline, quoted
from ...ledger.events import FieldsErased
from ...ledger.files import make_private_folder, remove_folder
from ...ledger.record import Record
from ...ledger.sharing.address import Address, parse_url
from ..project.identity import belongs_to_a_project, hand_over, is_set_aside, unclaimed_name
from ..runtime.call import Call
from ..runtime.operation import Name, Operation
from ..runtime.results import DatasetResult
from ..runtime.workspace import TRANSCRIPTS_DATASET, USER_DATASET, Dataset
from .forks import commits_after, fork_of
from .health import WaitingRow, waiting_row
from .outbox import Outbox
from .sent_writes import sent_writes
from .share_file import Diverged, address_of, enrol, share_lock, withdraw
from .sync import exchange, replica_of

Url = Annotated[str, Meta(max_length=4_000)]


class Exchanged(DatasetResult, kw_only=True):
    url: str
    """For `join`, less any password."""
    head: str
    received: int
    sent: int
    """Events that the stream lacked."""
    decided: int
    """Writes that were waiting."""
    refused: list[WaitingRow]
    set_aside: str | None = None
    """The dataset that was the project's until this `join`."""
    discarded: int = 0
    problem: str | None = None
    """Why it is not level with the stream, after a `sync` that was to discard."""


class _Enrolling(Operation[Exchanged], frozen=True, kw_only=True):
    over_mcp = False

    url: Url
    credentials: Annotated[str, Meta(description="A .creds file or NKey seed")] | None = None
    ca: Annotated[str, Meta(description="The authority of the servers' certificates")] | None = None
    cert: Annotated[str, Meta(description="A client certificate")] | None = None
    key: str | None = None
    dataset: str | None = None

    def address(self, dataset: Dataset) -> Address:
        if dataset.name == TRANSCRIPTS_DATASET:
            raise InvalidInput(
                "transcripts stay on their machine; `mnemolog remote add` finds them"
            )
        servers, name = parse_url(self.url)
        known = address_of(dataset.store) if _is_readable(dataset) else None
        if known and name not in (None, known.name):
            raise Conflict(f"{dataset.name} is shared at {known.url}; run `mnemolog unshare` first")
        return Address(
            servers=servers,
            name=name or (known.name if known else dataset.name),
            **{
                each: _file(each, getattr(self, each))
                for each in ("credentials", "ca", "cert", "key")
            },
        )

    def enrolled(self, call: Call, dataset: Dataset, address: Address) -> Exchanged:
        """Only once the ledger is known to be the stream's, so that a refusal changes nothing."""
        replica = replica_of(call.workspace, dataset, address)
        with replica.exchanging(None):
            if not dataset.store.exists():  # or a kill would leave a part that takes local writes
                enrol(dataset.store, address)
            known = replica.meet()
            with dataset.store.lock.exclusive():  # so that no write slips in after the check
                if known and not _is_member(dataset, address):
                    self.check_private(dataset, address, _openings_after(dataset, known))
                enrol(dataset.store, address)
            result = _exchanged(call, dataset)
        call.workspace.note_write(dataset)
        return result

    def check_private(self, dataset: Dataset, address: Address, private: list[Record]) -> None:
        """`private` has the first event of each commit that was made apart from the stream."""
        if private:
            url = quote(address.url)
            apart = "--set-aside" if belongs_to_a_project(dataset.store.folder) else "-d NAME"
            raise Diverged(
                f"{dataset.name} has writes that {address.url} lacks, from @{private[0].seq} on, "
                f"and nothing has been sent; `mnemolog join {url} {apart}` keeps them private, "
                f"and `mnemolog share {url} --publish` publishes them"
            )


class Share(_Enrolling, frozen=True, kw_only=True):
    """Publish a dataset to a NATS JetStream stream, for other machines to join. A name may follow
    the servers in `url`; by default it is the dataset's. A stream that exists gets the writes made
    since `unshare` only with `publish`. `stream_mib` limits a new stream's size."""

    tool = "share"

    replicas: Annotated[int, Meta(ge=1, le=5)] | None = None
    stream_mib: Annotated[int, Meta(ge=1, le=1 << 30)] | None = None
    publish: bool = False

    def check_private(self, dataset: Dataset, address: Address, private: list[Record]) -> None:
        if not (self.publish or all(map(_erases_a_part, private))):
            super().check_private(dataset, address, private)

    def run(self, call: Call) -> Exchanged:
        dataset = _dataset(call, self.dataset)
        address = self.address(dataset)
        _refuse_published(dataset)
        replica = replica_of(call.workspace, dataset, address)
        replica.stream.patient = True
        replica.stream.create(self.replicas, self.stream_mib and self.stream_mib << 20)
        if not dataset.store.exists():
            if replica.stream.end():
                raise Conflict(f"{address.url} is shared already; use `mnemolog join`")
            dataset.store.create(call.now, call.workspace.origin)
        return self.enrolled(call, dataset, address)


def _refuse_published(dataset: Dataset) -> None:
    """The stream would get the whole ledger, with the files of every branch that was read."""
    if dataset.store.exists() and not dataset.store.share.exists():
        with dataset.store.reading() as snapshot:
            if snapshot.state.graph.epoch():
                raise Conflict(
                    f"{dataset.name} holds memories from .mnemolog/, which travel with git; "
                    "share another dataset (-d)"
                )


class Join(_Enrolling, frozen=True, kw_only=True):
    """Clone a shared dataset, and write to it from now on. With `set_aside` it becomes the
    project's, and the memory that the project had stays as a dataset apart. If that was a replica
    of this stream, it is shared no longer, and its waiting and lost writes are decided here."""

    tool = "join"

    set_aside: bool = False

    def run(self, call: Call) -> Exchanged:
        workspace, dataset = call.workspace, _dataset(call, self.dataset)
        address = self.address(dataset)
        if not self.set_aside:
            return self._joined(call, dataset, address)
        old = _dataset(call, None)
        if dataset is old:
            try:
                return self._joined(call, old, address)
            except Diverged:
                name = unclaimed_name(workspace.project, workspace.datasets_dir, old.name)
                dataset = _dataset(call, name)
        elif (
            dataset.name == USER_DATASET
            or workspace.of_another_project(dataset.name)
            or is_set_aside(dataset.store.folder)
        ):
            raise InvalidInput(f"{dataset.name} cannot be this project's dataset; leave out -d")
        result = self._joined(call, dataset, address)
        was_shared = old.store.share.exists()
        moved = _retire(call, old, dataset, address)
        hand_over(workspace.dataset_owner, old.store.folder, dataset.store.folder)
        if moved:
            try:
                with replica_of(workspace, dataset).exchanging(None):
                    later = _exchanged(call, dataset)
                result = structs.replace(later, received=result.received + later.received)
            except Offline as error:
                result.warnings.append(f"{error}; the waiting writes are in {dataset.name} now")
        result.set_aside = old.name if old.store.exists() else None
        if result.set_aside and not old.store.share.exists() and fork_of(old.store, dataset.store):
            _pass_erasures_on(call, dataset)
            if was_shared and (lost := _only_in(old, dataset)):
                first = min(seqs.start for seqs in lost.values())
                result.warnings.append(
                    f"the stream has lost commits that cannot be sent again from here: {len(lost)},"
                    f" from @{first} on; `mnemolog -d {old.name} log` shows them, so repeat those "
                    "that matter, and any erasure"
                )
        return result

    def _joined(self, call: Call, dataset: Dataset, address: Address) -> Exchanged:
        folder = dataset.store.folder
        replica, new = replica_of(call.workspace, dataset, address), not folder.exists()
        replica.stream.patient, end = True, 0
        with suppress(NotFound):  # whose advice, to share, would start a second stream
            end = replica.stream.end()
        if not end:
            raise NotFound(
                f"there is no shared dataset at {address.url}; end the URL with the /NAME that "
                "`mnemolog share` printed, which `mnemolog sync` on that machine shows again"
            )
        make_private_folder(folder)
        try:
            return self.enrolled(call, dataset, address)
        finally:
            if not dataset.store.exists():
                withdraw(dataset.store)
                if new:
                    remove_folder(folder, ignore_errors=True)


class SyncShared(Operation[Exchanged], frozen=True, kw_only=True):
    """Catch a shared dataset up now, decide the writes that are waiting, and list those that were
    refused. `retry` and `discard` take their ids."""

    tool = "sync"
    over_mcp = False

    retry: Sequence[Name] = ()
    discard: Sequence[Name] = ()
    dataset: str | None = None

    def run(self, call: Call) -> Exchanged:
        dataset = _shared(call, self.dataset)
        outbox = Outbox(dataset.store)
        waiting = {each.id: each for each in outbox.all()}
        if unknown := [id for id in (*self.retry, *self.discard) if id not in waiting]:
            raise NotFound(
                f"no write {quoted(unknown[0])} is waiting; `mnemolog doctor` lists them"
            )
        if emptied := [id for id in self.retry if not waiting[id].arguments]:
            raise Conflict(f"an erasure has left nothing of {emptied[0]}; discard it")
        replica = replica_of(call.workspace, dataset)
        with replica.exchanging(None):
            # Read again, since another process may have redacted or sent them meanwhile.
            for each in (each for each in outbox.all() if each.id in self.retry):
                if each.overruled and each.id not in self.discard:
                    outbox.add(each.renewed(call.now, dataset.store.head().seq))
                    outbox.remove(each.id)
                else:
                    outbox.update(structs.replace(each, refusal=None))
            for id in self.discard:
                outbox.remove(id)
            try:
                result = _exchanged(call, dataset)
            except MnemologError as error:
                if self.retry and isinstance(error, Offline):
                    raise Offline(f"the outbox has been changed, but {error}") from None
                if self.retry or not self.discard:
                    raise
                result = _standing(call, dataset)  # discarding needs no stream
                result.problem = str(error)
        result.discarded = len(set(self.discard))
        return result


class Unshare(Operation[DatasetResult], frozen=True, kw_only=True):
    """Stop sharing a dataset on this machine. The ledger stays here, and the stream stays there."""

    tool = "unshare"
    over_mcp = False

    dataset: str | None = None

    def run(self, call: Call) -> DatasetResult:
        dataset = _shared(call, self.dataset)
        if waiting := Outbox(dataset.store).all():
            raise Conflict(
                f"writes are waiting or refused ({len(waiting)}); `mnemolog sync` sends them, and "
                f"`mnemolog -d {dataset.name} sync --discard {waiting[0].id}` drops the first"
            )
        withdraw(dataset.store)
        return DatasetResult(dataset=dataset.name, seq=dataset.store.head().seq)


def _retire(call: Call, old: Dataset, new: Dataset, address: Address) -> int:
    """Stop sharing `old`, and give `new` its waiting and lost writes. Returns their number."""
    if not old.store.exists() or not _of_one_stream(old, new, address):
        return 0  # what waits for another stream is not for this one's readers
    refusal = f"it names an event of {old.name} by its number, which may be another's here"
    with share_lock(old.store).exclusive():
        lost = _only_in(old, new)
        for each in (each for each in sent_writes(old.store) if each.id in lost):
            Outbox(old.store).add(each)
        with suppress(Offline):  # its mail, which only its key opens
            replica_of(call.workspace, old, address).heed_notices()
        withdraw(old.store)
        return Outbox(old.store).move_to(Outbox(new.store), refusal)


def _pass_erasures_on(call: Call, new: Dataset) -> None:
    """Purging a replica also takes from the copies that were set aside what it has lost."""
    receipts = Receipts.read(new.store.read_log, new.store.head().seq)
    if receipts.all_before or receipts.seqs():
        with new.store.erasure_lock().exclusive(), new.store.lock.exclusive():
            new.store.mark_erasing()
        call.workspace.settle(new)
        new.catch_up("table", "index")


def _of_one_stream(old: Dataset, new: Dataset, address: Address) -> bool:
    """A name alone does not say, since another server may have a stream of that name too."""
    if _is_readable(old) and address_of(old.store).name != address.name:
        return False
    return fork_of(old.store, new.store) > 0


def _only_in(old: Dataset, new: Dataset) -> dict[str, range]:
    """The commits of `old` that `new` lacks, and that wait in no outbox."""
    fork = fork_of(old.store, new.store)
    waiting = (each.id for dataset in (old, new) for each in Outbox(dataset.store).all())
    known = {*commits_after(new.store, fork), *waiting}
    return {id: seqs for id, seqs in commits_after(old.store, fork).items() if id not in known}


def _is_member(dataset: Dataset, address: Address) -> bool:
    """Whether the dataset is shared on those servers now, so that all of it is meant for them."""
    if not _is_readable(dataset):
        return False
    return not set(address_of(dataset.store).public_servers).isdisjoint(address.public_servers)


def _openings_after(dataset: Dataset, seq: int) -> list[Record]:
    """The first event of each."""
    later = commits_after(dataset.store, seq)
    with dataset.store.read_log() as log:
        return [log.record(seqs.start) for seqs in later.values()]


def _erases_a_part(record: Record) -> bool:
    """Such a commit holds no text, and should reach every copy. `erase --all` may have been meant
    to clear one machine."""
    return isinstance(record.event, FieldsErased) and record.event.chosen_by != "all"


def _exchanged(call: Call, dataset: Dataset) -> Exchanged:
    decided = exchange(call.workspace, dataset, replica_of(call.workspace, dataset))
    # Now, with progress, and not in the next recall or in a hook that has no time for it.
    dataset.catch_up("table", "index")
    return _standing(call, dataset, decided)


def _standing(call: Call, dataset: Dataset, decided: int = 0) -> Exchanged:
    replica, outbox = replica_of(call.workspace, dataset), Outbox(dataset.store)
    head = dataset.store.head()
    return Exchanged(
        dataset=dataset.name,
        seq=head.seq,
        url=replica.address.url,
        head=head.hash.hex(),
        received=replica.pulled,
        sent=replica.pushed,
        decided=decided,
        refused=[waiting_row(each) for each in outbox.all() if each.refusal],
        warnings=[f"{path} is damaged, and cannot be sent" for path in outbox.unreadable()],
    )


def _dataset(call: Call, name: str | None) -> Dataset:
    """Without the brief catching up that `call.dataset` does."""
    dataset = call.workspace.dataset(name or call.workspace.default_dataset)
    call.workspace.settle(dataset)
    call.last_used = dataset
    return dataset


def _shared(call: Call, name: str | None) -> Dataset:
    dataset = _dataset(call, name)
    if not dataset.store.share.exists():
        raise NotFound(
            f"{dataset.name} is not shared; see `mnemolog share` and `mnemolog join`, or, for the "
            "agents' logs, `mnemolog transcripts sync`"
        )
    return dataset


def _is_readable(dataset: Dataset) -> bool:
    try:
        return bool(address_of(dataset.store))
    except (OSError, MnemologError):
        return False


def _file(argument: str, path: str | None) -> str | None:
    if path is None:
        return None
    if not (whole := Path(path).expanduser().absolute()).is_file():
        raise InvalidInput(f"{argument} names {quoted(path, 200)}, which is not a file")
    return str(whole)
