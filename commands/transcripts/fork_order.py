"""This module orders logs so that an original is read before its forks.

A message belongs to the first log that it is read from, and not every fork says that it is one.
"""

import os
import struct
import sys
from collections.abc import Callable, Iterator
from functools import cache

from ...ledger.events import Micros
from .readers.protocol import Source

# From Linux's `statx`, whose layout is the same on every processor.
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_MASK_AND_BIRTH = struct.Struct("=I76xqI")


def begun_at(source: Source) -> tuple[Micros, Micros]:
    """A restored file is born anew, but may have kept the time at which it was written."""
    return min(birth_of(source.path) or source.modified, source.modified), source.modified


def birth_of(path: str) -> Micros | None:
    """None where the system keeps no such time, and for what is not a file."""
    if sys.platform != "linux":
        try:
            return round(getattr(os.stat(path), "st_birthtime", 0) * 1e6) or None  # noqa: PTH116
        except OSError:
            return None
    mask, seconds, nanoseconds = _MASK_AND_BIRTH.unpack_from(_statx()(os.fsencode(path)))
    return seconds * 1_000_000 + nanoseconds // 1000 if mask & _STATX_BTIME else None


@cache
def _statx() -> Callable[[bytes], bytes]:
    """Python's `stat` has no time of birth on Linux. A failure gives zeros."""
    try:
        import ctypes

        statx = ctypes.CDLL(None).statx
    except (ImportError, OSError, AttributeError):
        return lambda path: bytes(_STATX_BYTES)

    def status_of(path: bytes) -> bytes:
        status = ctypes.create_string_buffer(_STATX_BYTES)
        statx(_AT_FDCWD, path, 0, _STATX_BTIME, status)
        return status.raw

    return status_of


class ForkOrigins:
    """The origins of a log that is read out of turn are those that it may have been copied from."""

    def __init__(self, oldest_first: list[Source]) -> None:
        self._folders: dict[str, list[Source]] = {}
        self._families: dict[str, list[Source]] = {}
        for source in oldest_first:
            if source.agent == "claude":  # the others mark their forks
                self._folders.setdefault(source.path.rpartition("/")[0], []).append(source)

    def of(self, source: Source) -> Iterator[Source]:
        """The older logs of its folder that open with the same message."""
        if len(folder := self._folders.pop(source.path.rpartition("/")[0], [])) > 1:
            from .readers.claude import opening

            by_opening: dict[str, list[Source]] = {}
            for each in folder:
                family = by_opening.setdefault(opening(each) or each.path, [])
                family.append(each)
                self._families[each.path] = family
        for each in self._families.get(source.path, ()):
            if each is source:
                return
            yield each
