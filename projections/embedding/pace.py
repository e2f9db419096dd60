"""Embedding that nobody waits for leaves half of the cores free, and yields to any other."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar

from ..runner import REBUILD_WAIT_SECONDS_MAX

_THREADS_MAX = 8

_in_background = ContextVar("in_background", default=False)


@contextmanager
def in_background() -> Generator[None]:
    token = _in_background.set(True)
    try:
        yield
    finally:
        _in_background.reset(token)


def threads() -> int:
    cores = (os.cpu_count() or 1) // (2 if _in_background.get() else 1)
    return max(1, min(_THREADS_MAX, cores))


def turn_wait_seconds() -> float:
    """Return how long to wait for another process's batch, before raising `Busy`."""
    return 0 if _in_background.get() else REBUILD_WAIT_SECONDS_MAX
