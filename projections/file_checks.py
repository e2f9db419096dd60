"""One `stat` shows that nothing has written to a mapped file since its checksum was checked.

A checked file is sealed: it gets one fixed modification time, which any write or truncation
replaces. A broken seal alone is no damage, since copying breaks it too. It calls for the checksum.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from zlib import crc32

_SEALED_SECONDS = 1_000_000_000
_BLOCK_BYTES = 1 << 20


def seal(path: Path | str) -> None:
    with suppress(OSError):  # then it is checked again next time
        os.utime(path, (_SEALED_SECONDS, _SEALED_SECONDS))


def is_sealed(status: os.stat_result) -> bool:
    return status.st_mtime == _SEALED_SECONDS


def checksum(path: Path | str, size: int) -> int:
    """Of the first `size` bytes. They are read, as a mapping of a short file raises SIGBUS."""
    found = 0
    with Path(path).open("rb") as file:
        while block := file.read(min(size, _BLOCK_BYTES)):
            found, size = crc32(block, found), size - len(block)
    return found


class Watch:
    """A watch remembers mapped files as they were when they were found sound."""

    def __init__(self, files: Iterable[tuple[str, os.stat_result]]) -> None:
        self._files = [(path, _identity(status)) for path, status in files]

    def unchanged(self) -> bool:
        """Ask before each reuse of the mappings."""
        try:
            return all(_identity(os.stat(path)) == was for path, was in self._files)  # noqa: PTH116
        except OSError:
            return False


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns
