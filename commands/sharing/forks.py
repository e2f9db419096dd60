"""Two copies of one ledger are the same up to their fork, and have their own commits after it."""

from bisect import bisect_left

from ...projections.store import Store


def fork_of(one: Store, other: Store) -> int:
    """How many events the two have in common, which is none unless they are of one ledger."""
    with one.read_log() as ours, other.read_log() as theirs:
        seqs = range(1, min(ours.length, theirs.length) + 1)
        return bisect_left(seqs, True, key=lambda seq: ours.head(seq) != theirs.head(seq))


def commits_after(store: Store, seq: int) -> dict[str, range]:
    """The events of each later commit, by its id."""
    found: dict[str, range] = {}
    with store.read_log() as log:
        while seq < log.length:
            envelope = log.envelope(seq + 1)
            found[envelope.commit], seq = range(seq + 1, envelope.last + 1), envelope.last
    return found
