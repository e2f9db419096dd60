"""A replica that was set aside loses whatever is erased in the one that has taken its place."""

from collections.abc import Iterator
from contextlib import suppress

from ...ledger.erasure import Receipts
from ...ledger.errors import Damaged, NewerFormat
from ...ledger.events import Id
from ...projections.store import Store
from ..graph.erased_subjects import hide_erased
from ..project.identity import is_set_aside
from ..runtime.draft import Draft
from ..runtime.results import Result
from ..runtime.workspace import Dataset, Workspace
from ..sharing.forks import commits_after, fork_of
from ..sharing.outbox import Outbox
from .fields import Field, emit_receipts, texts_of


def left_in_copies(workspace: Workspace, replica: Store) -> Iterator[tuple[Dataset, list[Field]]]:
    """Each set-aside copy of the replica's ledger, with the fields that the replica has lost."""
    names = workspace.existing() if replica.share.exists() else ()
    for old in (workspace.dataset(n) for n in names if is_set_aside(workspace.datasets_dir / n)):
        fields = list[Field]()
        with suppress(Damaged, NewerFormat):  # which must not hold up the replica's own erasure
            if not old.store.share.exists() and (fork := fork_of(old.store, replica)):
                fields = [*_before(fork, old.store, replica), *_after(fork, old.store, replica)]
        if fields:
            yield old, fields


def erase_in_copy(fields: list[Field], draft: Draft) -> Result:
    assert draft.log is not None
    going = {(each.subject, texts_of(draft.log, each.seq).get(each.slot)) for each in fields}
    emit_receipts(draft, "text", fields)

    def lost(id: Id, field: str, text: str) -> bool:
        return (id, text) in going

    hide_erased(draft, dict.fromkeys(each.subject for each in fields), lost)
    return Result(seq=draft.seq)


def _before(fork: int, old: Store, replica: Store) -> Iterator[Field]:
    receipts = Receipts.read(replica.read_log, replica.head().seq)
    for seq in filter(receipts.touch, range(1, fork + 1)):
        yield from (each for each, _ in _fields(old, seq) if receipts.name(seq, each.slot))


def _after(fork: int, old: Store, replica: Store) -> Iterator[Field]:
    """A commit that was decided again has other events, so it keeps the texts that those keep."""
    again = commits_after(replica, fork)
    again |= {each.id: range(0) for each in Outbox(replica).all() if not each.arguments}
    for id, seqs in commits_after(old, fork).items():
        if id in again:
            kept = {text for seq in again[id] for _, text in _fields(replica, seq)}
            yield from (each for n in seqs for each, text in _fields(old, n) if text not in kept)


def _fields(store: Store, seq: int) -> list[tuple[Field, str]]:
    with store.read_log() as log:
        subject = log.envelope(seq).body["id"]
        return [(Field(seq, slot, subject), text) for slot, text in texts_of(log, seq).items()]
