"""A mark says which commits have been reviewed. It is no part of the ledger, so on a shared dataset
each person has a list of their own."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import takewhile

import msgspec
from msgspec import Struct

from ...ledger import events
from ...ledger.files import write_atomically
from ...ledger.lock import Lock
from ...ledger.read_only import raising_read_only
from ..graph.conversation_writes import events_of, is_remembered, statements
from ..history.commit_summary import is_bare_mention
from ..history.undo_conflicts import stands
from ..runtime.as_of import commit_end
from ..runtime.call import Call, Reading, existing_dataset

MARK_FILE = "reviewed"
_BOOKKEEPING = (
    events.LedgerCreated,
    events.SessionStarted,
    events.SessionEnded,
    events.SessionDistilled,
    events.TurnAdded,
)
_ACCOMPANYING = (
    events.EntityCreated,
    events.CueAdded,
    events.EvidenceAdded,
    events.LessonPublished,
)
"""Once all that a commit stated has been forgotten, these do not keep it on the list."""


class _Mark(Struct, frozen=True):
    through: int = 0
    """No commit up to this `seq` is waiting."""
    hash: bytes = b""
    """The chain's head there. A ledger that has another is not the one that was reviewed."""
    later: frozenset[str] = frozenset()
    """The ids of the later commits that have been reviewed."""


def unreviewed(call: Call, reading: Reading) -> Iterator[range]:
    """Yields the agents' commits that wait, oldest first."""
    mark = _read(call, reading)

    def is_unseen(last: int) -> bool:
        return (
            last > mark.through
            and reading.log.author(last).by == "agent"
            and reading.log.envelope(last).commit not in mark.later
        )

    def cancels_unseen(first: int) -> bool:
        opening = reading.log.record(first).event
        return isinstance(opening, events.CommitUndone) and is_unseen(opening.commit)

    for seqs in reading.commits(mark.through):
        if (
            seqs[-1] >= reading.graph.floor
            and is_unseen(seqs[-1])
            and stands(reading.state, seqs[-1])
            and not cancels_unseen(seqs[0])
            and _changes_memory(reading, seqs)
        ):
            yield seqs


def mark_reviewed(call: Call, dataset: str, ends: Collection[int] | None) -> int:
    """Marks the commits that end there, or all. Returns how many of them were waiting."""
    store = call.dataset(dataset).store
    if not store.exists():
        return 0
    lock = Lock(store.folder / "locks" / MARK_FILE)
    with raising_read_only(), lock.exclusive(), call.reading(dataset) as reading:
        waiting = [*unreviewed(call, reading)]
        left = [seqs for seqs in waiting if ends is not None and seqs[-1] not in ends]
        through = left[0][0] - 1 if left else reading.seq
        marked = {reading.log.envelope(end).commit for end in ends or () if end > through}
        later = _read(call, reading).later | marked if left else frozenset[str]()
        mark = _Mark(through, reading.log.head(through).hash, later)
        write_atomically(store.folder / MARK_FILE, msgspec.json.encode(mark))
    return len(waiting) - len(left)


def mark_waiting(call: Call, dataset: str, ends: Collection[int]) -> None:
    """Puts the commits that end there back on the list."""
    store = existing_dataset(call, dataset).store
    lock = Lock(store.folder / "locks" / MARK_FILE)
    with raising_read_only(), lock.exclusive(), call.reading(dataset) as reading:
        log, mark = reading.log, _read(call, reading)
        reopened = [log.commit_holding(commit_end(log, reading.seq, end)) for end in ends]
        through = min(mark.through, *(seqs[0] - 1 for seqs in reopened))
        between = takewhile(lambda seqs: seqs[-1] <= mark.through, reading.commits(through))
        later = mark.later | {log.envelope(seqs[-1]).commit for seqs in between}
        later -= {log.envelope(seqs[-1]).commit for seqs in reopened}
        mark = _Mark(through, log.head(through).hash, later)
        write_atomically(store.folder / MARK_FILE, msgspec.json.encode(mark))


def _read(call: Call, reading: Reading) -> _Mark:
    with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeError):
        path = call.dataset(reading.dataset).store.folder / MARK_FILE
        mark = msgspec.json.decode(path.read_bytes(), type=_Mark)
        if 0 < mark.through <= reading.seq and reading.log.head(mark.through).hash == mark.hash:
            return mark
    return _Mark()


def _changes_memory(reading: Reading, seqs: range) -> bool:
    done = events_of(reading, seqs)
    changes = [e for e in done if not (isinstance(e, _BOOKKEEPING) or is_bare_mention(e))]
    made = statements(changes)
    if made and all(e.id in made or isinstance(e, _ACCOMPANYING) for e in changes):
        return any(is_remembered(reading.state, id) for id in made)
    return bool(changes)
