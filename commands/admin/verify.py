"""The `verify` operation checks the hash chain, and compares the projections with a replay."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from ...ledger.audit import audit
from ...ledger.erasure import Receipts
from ...ledger.errors import InvalidInput
from ...ledger.log import DamagedRecord, Head
from ...projections.registry import PROJECTIONS
from ...projections.runner import BATCH_EVENTS, Progress, Unusable
from ...projections.store import Store
from ...projections.verify.replay import replaying
from ..erasure.purge import undisturbed
from ..runtime.call import Call, existing_dataset
from ..runtime.operation import Name, Read
from ..runtime.results import DatasetResult, Item
from ..runtime.workspace import Dataset


class Compared(Item, kw_only=True):
    name: str
    ok: bool
    problem: str | None = None


class Verified(DatasetResult, kw_only=True):
    """`seq` and `head` are those of the last event that is sound."""

    ok: bool
    head: str
    first_bad_seq: int | None = None
    problem: str | None = None
    projections: Sequence[Compared] = ()
    """Those that were compared: all that have been built, if the ledger is sound."""
    fix: str | None = None
    """The command that mends those that differ."""


class Verify(Read[Verified], frozen=True, kw_only=True):
    """Check the hash chain from the first event to the last. Given a `head` noted earlier, also
    check that the ledger still holds it, which shows that nothing was cut off or rewritten.
    `projections` also compares each projection with a replay of the ledger, and mends none."""

    tool = "verify"
    over_mcp = False

    head: Name | None = None
    projections: bool = False
    dataset: str | None = None

    def run(self, call: Call) -> Verified:
        dataset, wanted = existing_dataset(call, self.dataset), self._wanted()
        with ExitStack() as held:
            # No erasure gets past a damaged last event, and an earlier one may be the first bad.
            with suppress(DamagedRecord):
                held.enter_context(undisturbed(call.workspace, dataset))
            result = _audited(dataset, wanted, call.workspace.progress)
            if self.projections and result.ok:
                _compare(dataset, result, call.workspace.progress)
        return result

    def _wanted(self) -> bytes | None:
        if self.head is None:
            return None
        if not re.fullmatch("[0-9a-fA-F]{64}", self.head):
            raise InvalidInput(
                "head is not a chain hash; give the 64 hex digits that verify printed"
            )
        return bytes.fromhex(self.head)


def _audited(dataset: Dataset, wanted: bytes | None, progress: Progress) -> Verified:
    sound, found, bad_seq, problem = Head(), wanted is None, None, None
    try:
        with dataset.store.read_log() as log:
            length = log.length
        receipts = Receipts.read(dataset.store.read_log, length)
        while sound.seq < length:
            with dataset.store.read_log() as log:
                for _ in range(min(BATCH_EVENTS, length - sound.seq)):
                    sound = audit(log, sound, receipts)
                    found = found or sound.hash == wanted
            progress("Verifying", sound.seq, length)
    except DamagedRecord as error:
        bad_seq, problem = error.seq, str(error)
    if not found and problem is None:
        bad_seq = sound.seq + 1
        problem = "no event has that hash: the ledger was cut short or rewritten since"
    return Verified(
        dataset=dataset.name,
        seq=sound.seq,
        ok=problem is None,
        head=sound.hash.hex(),
        first_bad_seq=bad_seq,
        problem=problem,
    )


def _compare(dataset: Dataset, result: Verified, progress: Progress) -> None:
    result.projections = [*_compared(dataset.store, progress)]
    if differing := [each.name for each in result.projections if not each.ok]:
        result.ok = False
        result.problem = f"projections differ from the ledger: {', '.join(differing)}"
        result.fix = f"mnemolog -d {dataset.name} rebuild {' '.join(differing)}"


def _compared(store: Store, progress: Progress) -> Iterator[Compared]:
    """Compares each projection that has been built, as far as it has got."""
    with replaying(store, progress) as replay:
        for each in PROJECTIONS:
            projection, problem = each.open(store), None
            with projection.lock.shared():  # or it could be in the middle of being swapped
                if not store.runner.folder(projection).exists():
                    continue
            try:
                each.compare(replay, projection)
            except Unusable as error:
                problem = error.cause
            yield Compared(name=each.name, ok=problem is None, problem=problem)
