"""These checks keep the process within `ulimit -v` and `ulimit -d`.

Native libraries abort when an allocation fails, so their room is tried before they are called.
"""

import mmap
import os
import resource
from collections.abc import Generator
from contextlib import contextmanager, suppress

_M_ARENA_MAX = -8


def is_limited() -> bool:
    limits = (resource.RLIMIT_AS, resource.RLIMIT_DATA)
    return any(resource.getrlimit(each)[0] != resource.RLIM_INFINITY for each in limits)


def economize() -> None:
    """Under a limit, stop glibc from setting 64 MiB aside for each thread, and OpenBLAS 40 MiB
    for each core."""
    if is_limited():
        import ctypes

        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


@contextmanager
def reserved(size: int) -> Generator[None]:
    """Keep `size` bytes from whatever runs meanwhile. Raises `MemoryError`."""
    try:
        room = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    except OSError:
        raise MemoryError from None
    with room:
        yield


def require(size: int) -> None:
    """Raises `MemoryError` if a limit leaves less than `size` bytes."""
    if is_limited():
        with reserved(size):
            pass
