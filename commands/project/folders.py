"""This module tells a folder from every other, and follows its renames without writing into it."""

import fcntl
import os
import struct
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct

_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX = struct.Struct("=I76xqI164x")  # the mask of fields given, and the birth time


class Birth(Struct, frozen=True, array_like=True):
    """A birth identifies a folder: a move keeps it, and a copy or a reused inode does not."""

    inode: int
    nanos: int
    """0 where the file system keeps no birth time."""


def birth_of(folder: Path) -> Birth | None:
    try:
        status = folder.stat()
    except (OSError, ValueError):
        return None
    seconds: float = getattr(status, "st_birthtime", 0)
    return Birth(status.st_ino, int(seconds * 1e9) or _statx_birth(folder))


def _statx_birth(folder: Path) -> int:
    """Python's `stat` has no birth time on Linux."""
    import ctypes

    found, statx = ctypes.create_string_buffer(_STATX.size), _statx()
    if statx is None or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, found):
        return 0
    given, seconds, nanos = _STATX.unpack(found.raw)
    return seconds * 10**9 + nanos if given & _STATX_BTIME else 0


@cache
def _statx() -> Callable[..., int] | None:
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)


def is_nearby(birth: Birth, old: Path) -> bool:
    """Whether the folder that was at `old` lives on close by: it or a folder above it has been
    renamed, or it has moved into a neighbour of one of those."""
    for parent in old.parents:
        below = old.relative_to(parent).parts[1:]
        with suppress(OSError), os.scandir(parent) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    places = {Path(entry, *rest) for rest in ((), below, (old.name,))}
                    if any(birth_of(place) == birth for place in places):
                        return True
    return False


class FollowedFolder:
    """A followed folder is held open, so that the kernel can say where it is now."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._handle: _Handle | None = None
        self.path()

    def path(self) -> Path:
        """Once the folder is deleted, the place where it was last, and then whatever is there."""
        handle = self._handle
        with suppress(OSError):
            if handle and os.path.samestat(os.fstat(handle.descriptor), self._path.stat()):
                return self._path
        with suppress(OSError):
            if handle and (moved := handle.path()):
                self._path = moved
                return moved
        with suppress(OSError, ValueError):
            self._handle = _Handle(self._path)
        return self._path


class _Handle:
    def __init__(self, folder: Path) -> None:
        self.descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        weakref.finalize(self, os.close, self.descriptor)

    def path(self) -> Path | None:
        if sys.platform == "darwin":
            found = fcntl.fcntl(self.descriptor, fcntl.F_GETPATH, bytes(1024))
            path = Path(os.fsdecode(found.rstrip(b"\0")))
        else:
            path = Path(f"/proc/self/fd/{self.descriptor}").readlink()
        return path if os.path.samestat(os.fstat(self.descriptor), path.stat()) else None
