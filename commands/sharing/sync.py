"""A call on a shared dataset catches up first, and then publishes its commit or queues it."""

import random
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import lmdb
import msgspec
from msgspec import structs

from ...ledger.errors import MnemologError, Offline
from ...ledger.record import Stored, envelope_of
from ...ledger.sharing.address import Address
from ..runtime.call import Authorship, Call
from ..runtime.operation import Write
from ..runtime.results import DatasetResult, Result
from ..runtime.workspace import Dataset, Workspace
from ..times.zones import local_zone
from .outbox import Outbox, Waiting
from .sent_writes import keep_sent
from .share_file import address_of

if TYPE_CHECKING:
    from .replica import Replica

CATCH_UP_SECONDS = 2.0
PUBLISH_SECONDS = 5.0
RACES_MAX = 40
BACKOFF_SECONDS = 0.002


def replica_of(workspace: Workspace, dataset: Dataset, address: Address | None = None) -> "Replica":
    """The same one, and so the same connection, for as long as the address stays."""
    try:
        from .replica import Replica
    except ModuleNotFoundError as error:
        raise Offline(
            f"sharing needs {error.name}; install mnemolog with the extra `nats`"
        ) from None
    address = address or address_of(dataset.store)
    if not isinstance(dataset.replica, Replica) or dataset.replica.address != address:
        dataset.replica = Replica(workspace, dataset, address)
    return dataset.replica


def exchange(workspace: Workspace, dataset: Dataset, replica: "Replica") -> int:
    """Within `replica.exchanging`. Returns how many waiting writes were decided."""
    replica.catch_up()
    replica.offer_key()
    replica.heed_notices()
    decided = _send_waiting(workspace, dataset, replica)
    replica.scrub()
    return decided


def refresh(workspace: Workspace, dataset: Dataset) -> Offline | None:
    """Before any call. Whatever goes wrong, reads go on, and writes wait."""
    try:
        replica = replica_of(workspace, dataset)
        with replica.exchanging(CATCH_UP_SECONDS):
            replica.catch_up()
            _send_waiting(workspace, dataset, replica)
            with suppress(Offline):  # it goes on next time, and need not hold a write up
                replica.scrub()
            replica.offer_key()
    except (MnemologError, OSError, lmdb.Error) as error:
        return error if isinstance(error, Offline) else Offline(str(error))
    return None


def publish(workspace: Workspace, dataset: Dataset, commit: Sequence[Stored], races: int) -> bool:
    """False if it must be decided again. Raises `Offline`, even if it may have got through."""
    if races >= RACES_MAX:
        raise Offline(f"other machines wrote to {dataset.name} first {races} times in a row")
    replica = replica_of(workspace, dataset)
    try:
        with replica.exchanging(PUBLISH_SECONDS):
            appended = replica.append(commit)
    except MnemologError as error:
        raise error if isinstance(error, Offline) else Offline(str(error)) from None
    if not appended:
        time.sleep(random.uniform(0, BACKOFF_SECONDS * races))
    return appended


def queue(call: Call, operation: Write[Result], cause: Offline) -> Result:
    dataset = call.dataset(operation.dataset)
    if not call.in_doubt:  # or it has been decided already
        operation.validate(call.now)
    operation, result = structs.replace(operation, dataset=dataset.name).postponed(call)
    checkout = call.checkout(dataset.name)
    digests = checkout.digests(operation.evidence_pointers())[0] if checkout else {}
    seq = dataset.store.head().seq
    after = envelope_of(call.in_doubt).seq - 1 if call.in_doubt else seq
    waiting = _as_waiting(call, operation, call.authorship.commit, digests, after)
    Outbox(dataset.store).add(waiting)
    result = result or DatasetResult(dataset=dataset.name, seq=seq)
    result.queued = True
    result.warnings += call.masker.warnings()
    result.warnings.append(
        f"{cause}; the write waits as {waiting.id}, and is decided on reconnecting or by "
        "`mnemolog sync`"
    )
    return result


def note_sent(call: Call, operation: Write[Result]) -> None:
    assert call.published
    dataset, first, digests = call.published
    envelope = envelope_of(first)
    keep_sent(
        dataset.store, _as_waiting(call, operation, envelope.commit, digests, envelope.seq - 1)
    )


def _as_waiting(
    call: Call, operation: Write[Result], commit: str, digests: dict[str, str], after: int
) -> Waiting:
    origin = call.origin(call.dataset(operation.dataset).name)
    authorship = Authorship(commit, origin, call.now, digests, local_zone())
    arguments = msgspec.to_builtins(operation)
    return Waiting(tool=operation.tool, arguments=arguments, authorship=authorship, after=after)


def _send_waiting(workspace: Workspace, dataset: Dataset, replica: "Replica") -> int:
    if not Outbox(dataset.store).due():
        return 0
    from .late_writes import send_waiting  # which most calls need not load

    return send_waiting(workspace, dataset, replica)
