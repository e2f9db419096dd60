"""What an erasure has to do beyond the ledger, in a dataset that is shared."""

from collections.abc import Iterator
from pathlib import Path

from ...ledger.errors import MnemologError, Offline
from ..call import Call
from ..sharing.outbox import Outbox
from ..workspace import Dataset
from .targets import Target


def check_online(call: Call, datasets: list[Dataset]) -> None:
    """An erasure is never queued: the outbox would have to keep the very text."""
    for name in call.offline.keys() & {dataset.name for dataset in datasets}:
        raise Offline(
            f"{name} is shared, and erasing needs its stream: {call.offline[name]}. Nothing has "
            "been erased; run `mnemolog sync` and try again, or name another dataset with -d"
        )


def preview(dataset: Dataset, target: Target) -> Iterator[str]:
    if found := waiting(dataset, target):
        yield f"writes that are waiting or refused in {dataset.name} would go too: {len(found)}"


def see_through(call: Call, dataset: Dataset, target: Target) -> Iterator[str]:
    """Yields what the caller must know."""
    dropped = waiting(dataset, target)
    for path in dropped:
        path.unlink(missing_ok=True)
    if dropped:
        yield f"writes that were waiting or refused in {dataset.name} went too: {len(dropped)}"
    if dataset.store.share.exists() and dataset.name not in call.offline:
        from ..sharing.exchange import exchange, replica_of

        try:
            with (replica := replica_of(call.workspace, dataset)).exchanging(None):
                exchange(call.workspace, dataset, replica)
        except MnemologError as error:
            yield f"the stream may still hold the text ({error}); `mnemolog sync` finishes that"


def waiting(dataset: Dataset, target: Target) -> list[Path]:
    def holds(text: str) -> bool:
        of_session = target.session and (text == target.session or f'"{target.session}"' in text)
        return target.everything or target.is_in(text) or bool(of_session)

    return Outbox(dataset.store).holding(holds)
