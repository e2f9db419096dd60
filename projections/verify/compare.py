"""Compares each projection that has been built, as far as it has got."""

from collections.abc import Callable
from functools import partial

from ...ledger.lock import Lock
from ..fulltext.messages import Messages
from ..fulltext.projector import FullText
from ..runner import REBUILD_WAIT_SECONDS_MAX, Progress, Projection, Unusable
from ..store import Store
from ..vectors.projector import VectorRows
from . import tables, text, vectors
from .replay import Replay


def verdicts(store: Store, progress: Progress) -> dict[str, str | None]:
    """What is wrong with each, if anything. No erasure may run meanwhile."""
    replay, locks = Replay(store, progress), store.folder / "locks"
    indexes = FullText(store, replay.state), Messages(store, replay.state)
    rows = VectorRows(Lock(locks / VectorRows.name))
    comparisons: list[tuple[Projection, Callable[[], None]]] = [
        *((each, partial(tables.compare, replay, each)) for each in store.projections),
        *((each, partial(text.compare, replay, each)) for each in indexes),
        (rows, partial(vectors.compare, replay, rows)),
    ]
    with Lock(locks / "replay", REBUILD_WAIT_SECONDS_MAX).exclusive():
        replay.clear()
        try:
            return {each.name: _verdict(run) for each, run in comparisons if _built(store, each)}
        finally:
            replay.clear()


def _built(store: Store, projection: Projection) -> bool:
    with projection.lock.shared():  # or it could be in the middle of being swapped
        return store.runner.folder(projection).exists()


def _verdict(compare: Callable[[], None]) -> str | None:
    try:
        compare()
    except Unusable as error:
        return error.cause
    return None
