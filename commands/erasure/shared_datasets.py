"""In a shared dataset, an erasure has to reach beyond the local ledger."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from ...ledger.errors import MnemologError, Offline
from ...ledger.events import ERASED
from ...projections.graph.rows import Note
from ..runtime.call import Call
from ..runtime.erasure_target import Target
from ..runtime.workspace import Dataset
from ..sharing.outbox import Outbox, Waiting
from ..sharing.redaction import Notice, redacted, scraps_holding
from ..sharing.sent_writes import discard_sent

_WRITES = "all or part of the writes that are waiting or refused in"


def check_online(call: Call, datasets: list[Dataset]) -> None:
    """An erasure is never queued: the outbox would have to keep the very text."""
    for name in call.offline.keys() & {dataset.name for dataset in datasets}:
        raise Offline(
            f"{name} is shared, and erasing needs its stream: {call.offline[name]}. Nothing has "
            "been erased; run `mnemolog sync` and try again, or name another dataset with -d"
        )


def announce(call: Call, dataset: Dataset, target: Target) -> None:
    """Tell each replica what to take out of its outbox. This comes before the receipt, so a replica
    that finds a receipt and no notice knows that none is coming. It is only for a dataset whose
    ledger holds the target, or it would give a secret to machines that never had it."""
    if not dataset.store.share.exists():
        return
    from ..sharing.sync import replica_of

    with call.reading(dataset.name) as reading:
        notes = (reading.graph.row(id, Note) for id in target.subjects)
        keys = frozenset(note.key for note in notes if note and note.key) - {ERASED}
    target = structs.replace(target, subjects=frozenset())
    at = call.workspace.clock()
    notice = Notice(commit=call.authorship.commit, at=at, target=target, note_keys=keys)
    with suppress(MnemologError), (replica := replica_of(call.workspace, dataset)).exchanging(None):
        replica.announce(notice)


def preview(call: Call, dataset: Dataset, target: Target) -> Iterator[str]:
    if found := waiting(call, dataset, target):
        yield f"{_WRITES} {dataset.name} would go too: {len(found)}"


def see_through(call: Call, dataset: Dataset, target: Target) -> Iterator[str]:
    """Yields what the caller must know."""
    outbox, found = Outbox(dataset.store), waiting(call, dataset, target)
    discard_sent(dataset.store)  # a call may hold a text that none of its events has
    for each in found:
        if isinstance(each, Path):
            each.unlink(missing_ok=True)
        elif rest := redacted(call.workspace, each, _notice(target)):
            outbox.update(rest)
        else:
            outbox.remove(each.id)
    if found:
        yield f"{_WRITES} {dataset.name} went too: {len(found)}"
    if dataset.store.share.exists() and dataset.name not in call.offline:
        from ..sharing.sync import exchange, replica_of

        try:
            with (replica := replica_of(call.workspace, dataset)).exchanging(None):
                exchange(call.workspace, dataset, replica)
        except MnemologError as error:
            yield f"the stream may still hold the text ({error}); `mnemolog sync` finishes that"


def waiting(call: Call, dataset: Dataset, target: Target) -> list[Waiting | Path]:
    """What holds the target in the outbox: writes, and files that cannot be read as one."""
    outbox, notice = Outbox(dataset.store), _notice(target)
    writes = (each for each in outbox.all() if redacted(call.workspace, each, notice) != each)
    return [*writes, *scraps_holding(outbox, notice)]


def _notice(target: Target) -> Notice:
    return Notice(commit="", at=0, target=target)
