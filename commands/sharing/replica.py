"""A replica keeps a ledger level with its stream, and holds no lock over the network."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from shlex import quote
from typing import TYPE_CHECKING

import lmdb
import msgspec

from ...ledger.clock import SECOND
from ...ledger.erasure import Receipts, is_receipt
from ...ledger.errors import Busy, Damaged, MnemologError, Offline, TimedOut
from ...ledger.events import FieldsErased
from ...ledger.lock import about_to_wait
from ...ledger.log import DamagedRecord
from ...ledger.record import Record, Stored, envelope_of, unseal
from ...ledger.sharing.address import Address
from ...ledger.sharing.messages import Parcel, SharedLog
from ...ledger.sharing.stream import Stream
from ...projections.runner import BATCH_EVENTS
from ...projections.store import ErasureUnfinished
from ..project.identity import belongs_to_a_project
from ..runtime.workspace import Dataset, Workspace
from .outbox import Outbox
from .share_file import Diverged, Place, keep_place, keep_secret, place_of, secret_of, share_lock

if TYPE_CHECKING:
    from .redaction import Notice

REQUEST_SECONDS = 2.0
PATIENT_REQUEST_SECONDS = 10.0
QUIET_SECONDS = 10
"""After a time-out, ordinary commands do not try for this long, or each would wait in turn."""

BATCH_BYTES = 8 << 20


class Replica:
    def __init__(self, workspace: Workspace, dataset: Dataset, address: Address) -> None:
        self.address = address
        self.stream = Stream(address)
        self._log = SharedLog(self.stream)
        self._mail = Stream(address, "mail")
        self._workspace = workspace
        self._dataset = dataset
        self._store = dataset.store
        self._place = Place()
        self._deadline: float | None = None
        self._depth = self._erasures = 0
        self.pulled = self.pushed = 0
        """Events, since the outermost `exchanging` began."""

    @contextmanager
    def exchanging(self, seconds: float | None) -> Generator[None]:
        """This machine's processes take turns. With no `seconds`, it waits and tries again."""
        about_to_wait()
        try:
            with share_lock(self._store, seconds).exclusive(), self._turn(seconds):
                yield
        except Busy as error:
            raise Offline(f"another process is busy with {self.address.url}") from error

    @contextmanager
    def _turn(self, seconds: float | None) -> Generator[None]:
        if not self._depth:
            self._begin(seconds)
        self._depth += 1
        try:
            yield
        except TimedOut:
            self._place.timed_out_at = self._workspace.clock()
            raise
        finally:
            self._depth -= 1
            keep_place(self._store, self._place)

    def _begin(self, seconds: float | None) -> None:
        self._place, self.pulled, self.pushed = place_of(self._store), 0, 0
        self._deadline = seconds and time.monotonic() + seconds
        self.stream.patient = seconds is None
        self.stream.seconds = REQUEST_SECONDS if seconds else PATIENT_REQUEST_SECONDS
        self._mail.seconds = self.stream.seconds
        since = self._workspace.clock() - (self._place.timed_out_at or 0)
        if seconds and 0 <= since < QUIET_SECONDS * SECOND:
            raise Offline(f"{self.address.url} did not answer a moment ago")

    def check_time(self) -> None:
        if self._deadline and time.monotonic() > self._deadline:
            raise Offline(f"there is much to exchange with {self.address.url}")

    def meet(self) -> int:
        """Read a stream from its start, as it may not be the one that was known. Returns the `seq`
        at which its ledger ends."""
        self._place = Place(scrub_from=self._place.scrub_from)
        self._pull()
        return self._place.seq

    def catch_up(self) -> None:
        """Take in what the stream has, and give it what it lacks: all, when it is first shared."""
        self._pull()
        while self._place.seq < self._length():
            self.check_time()
            self._push()
        self._place.reached_at, self._place.timed_out_at = self._workspace.clock(), None
        if self._place.uploading or not self._place.seq:
            raise Offline(f"{self.address.url} is still being uploaded by whoever shared it")

    def append(self, commit: Sequence[Stored]) -> bool:
        """False if another commit took its place. The ledger has then caught up with that."""
        envelope = envelope_of(commit[0])
        if self._place.seq != self._length():
            self.catch_up()
        while self._length() < envelope.seq:
            if (number := self._log.publish(commit, self._place.number)) is not None:
                with suppress(OSError, lmdb.Error):  # it is safe in the stream, and will be pulled
                    self._take(commit)
                    self._place.number, self._place.seq = number, envelope.last
                return True
            self.catch_up()
            self.check_time()
        with self._store.read_log() as log:  # it may be our own, whose acknowledgement was lost
            return log.envelope(envelope.seq).commit == envelope.commit

    def _pull(self) -> None:
        end = self.stream.end()
        # The stream has been made again, or the ledger restored.
        if end < self._place.number or self._length() < self._place.seq:
            self._place = Place(scrub_from=self._place.scrub_from)
        place = self._place
        if not place.number and self._has_erased():  # this stream may never have had them
            place.scrub_from = 1
        # The last message is read again, to see that the stream is still the one that we knew.
        for number, parcels in self._log.windows(max(1, place.number), end):
            length = self._length()
            for parcel in parcels:  # first, since only the same ledger has commits to go on with
                if parcel.first <= length:
                    self._check_held(parcel)
            for batch in self._batches(parcels, length):
                if receipts := [*map(unseal, filter(is_receipt, batch))]:
                    self._redact_outbox(receipts)
                self._take(batch)
                self.pulled += len(batch)
            for parcel in parcels:
                if parcel.first > length:
                    self._check_held(parcel)
                if parcel.last > place.seq:
                    place.seq, place.uploading = parcel.last, parcel.more
            place.number = number
            self._workspace.progress("Receiving", number, end)
            if number < end:
                self.check_time()

    def _batches(self, parcels: list[Parcel], length: int) -> Iterator[list[Stored]]:
        batch, size = list[Stored](), 0
        for parcel in parcels:
            while length < parcel.first:
                # An erasure deletes a commit's message, and sends it again further on.
                due = parcel if parcel.first == length + 1 else self._sent_again(length + 1)
                batch += self._log.records(due)
                length, size = due.last, size + len(due.body) + BATCH_BYTES * len(due.parts)
                if len(batch) >= BATCH_EVENTS or size >= BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
                    self.check_time()
        if batch:
            yield batch

    def _sent_again(self, first: int) -> Parcel:
        try:
            return self._log.current(first)[1]
        except Damaged:  # or it is another ledger, and the commits that show it were sent again too
            seq = 1
            while seq <= self._length():
                self.check_time()
                self._check_held(parcel := self._log.current(seq)[1])
                seq = parcel.last + 1
            raise

    def _take(self, records: Sequence[Stored]) -> None:
        if any(map(is_receipt, records)):
            self._place.scrub_from, self._erasures = 1, self._erasures + 1
            keep_place(self._store, self._place)
        while True:
            try:
                with self._store.erasure_lock().exclusive():
                    self._store.append_sealed(records, replica=True)
                break
            except ErasureUnfinished:
                self._workspace.settle(self._dataset)
            except DamagedRecord as error:
                raise self._diverged(error.seq) from error
        self._workspace.settle(self._dataset)

    def _redact_outbox(self, receipts: list[Record]) -> None:
        """Before the ledger loses the text, which is the only clue if no notice has come."""
        from .redaction import heed, inferred_notice

        if (outbox := Outbox(self._store)).all() and self._store.exists():
            self.heed_notices()
            for receipt in (each for each in receipts if isinstance(each.event, FieldsErased)):
                with self._store.read_log() as log:
                    notice = inferred_notice(log, receipt)
                heed(self._workspace, outbox, notice)

    def _check_held(self, parcel: Parcel) -> None:
        with self._store.read_log() as log:
            if parcel.last > log.length or log.stored(parcel.last).hash != parcel.hash:
                raise self._diverged(parcel.first)

    def _push(self) -> None:
        place, length = self._place, self._length()
        commit = self._commit_at(place.seq + 1)
        last = place.seq + len(commit)
        if (number := self._log.publish(commit, place.number, more=last < length)) is None:
            self._pull()
        else:
            place.number, place.seq, place.uploading = number, last, last < length
            self.pushed += len(commit)
            self._workspace.progress("Sending", last, length)

    def offer_key(self) -> None:
        """Once, and in each patient exchange, since the stream may have been made again. A server
        may refuse it: then no notice comes, and writes that an erasure overtakes are held."""
        if self.stream.patient or not self._place.key_offered:
            from ...ledger.sharing.mailbox import Mailbox, new_secret

            self._place.key_offered, known = True, secret_of(self._store)
            with suppress(MnemologError):
                Mailbox(self._mail).register(secret := known or new_secret())
                if not known:
                    keep_secret(self._store, secret)

    def announce(self, notice: "Notice") -> None:
        from ...ledger.sharing.mailbox import Mailbox

        Mailbox(self._mail).send(msgspec.json.encode(notice))

    def heed_notices(self) -> None:
        """Take out of the outbox what the erasures so far were about."""
        from ...ledger.sharing.mailbox import Mailbox
        from .redaction import Notice, heed

        if secret := secret_of(self._store):
            for content in Mailbox(self._mail).take(secret):
                with suppress(msgspec.DecodeError):
                    heed(
                        self._workspace,
                        Outbox(self._store),
                        msgspec.json.decode(content, type=Notice),
                    )

    def scrub(self) -> None:
        """Take erased text out of the stream. Every replica checks, in case the eraser has died."""
        while self._place.scrub_from is not None:
            self.heed_notices()
            length, seen = self._length(), self._erasures
            receipts = Receipts.read(self._store.read_log, length)
            for seq in filter(receipts.touch, range(self._place.scrub_from, length + 1)):
                if seen == self._erasures and seq >= (self._place.scrub_from or 1):
                    commit = self._commit_holding(seq)
                    self._replace(commit.start, receipts)
                    self._place.scrub_from = commit.stop if seen == self._erasures else 1
                    self._workspace.progress("Erasing in the stream", commit.stop - 1, length)
            self._log.drop_stray_parts(self._log.current(self._commit_holding(length).start)[0])
            self._place.scrub_from = None if seen == self._erasures else 1

    def _replace(self, first: int, receipts: Receipts) -> None:
        while True:
            self.check_time()
            number, parcel = self._log.current(first)
            records = self._log.records(parcel)
            clean = [receipts.honoured(seq, each) for seq, each in enumerate(records, first)]
            if clean == records:
                self._log.drop_replaced(first, number)
                return
            # Being at the stream's end, we cannot be putting back what a later erasure took out.
            if number > self._place.number or not (
                end := self._log.publish(clean, self._place.number)
            ):
                self._pull()
            else:
                self._place.number = end

    def _has_erased(self) -> bool:
        length = self._length()
        return any(map(Receipts.read(self._store.read_log, length).touch, range(1, length + 1)))

    def _commit_holding(self, seq: int) -> range:
        with self._store.read_log() as log:
            return log.commit_holding(seq)

    def _commit_at(self, first: int) -> list[Stored]:
        with self._store.read_log() as log:
            return [log.stored(seq) for seq in range(first, log.envelope(first).last + 1)]

    def _length(self) -> int:
        return self._store.head().seq if self._store.exists() else 0

    def _diverged(self, seq: int) -> Diverged:
        url, name = self.address.url, self._dataset.name
        fix = "join it as a new dataset, with -d NAME"
        if belongs_to_a_project(self._store.folder):
            fix = (
                f"`mnemolog join {quote(url)} --set-aside` makes it this project's memory, and "
                f"keeps {name} apart"
            )
        return Diverged(f"{url} holds another ledger than {name} does, from event {seq} on; {fix}")
