"""This module streams a Zstandard file. The library's reader takes a cut file for a whole one."""

import io
from typing import Any, BinaryIO

import zstandard

from .protocol import UnreadableLog

STEP_BYTES = 1024
"""Of packed input, which can unpack to 32,768 times its size."""


class ZstdStream(io.RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._decompressor = zstandard.ZstdDecompressor()
        self._frame = self._decompressor.decompressobj()
        self._ready = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        while not self._ready:
            ended = self._frame.eof
            packed = (ended and self._frame.unused_data) or self._file.read(STEP_BYTES)
            if not packed and ended:
                return 0
            if not packed:
                raise UnreadableLog("its Zstandard data is cut short")
            if ended:
                self._frame = self._decompressor.decompressobj()
            try:
                self._ready = memoryview(self._frame.decompress(packed))
            except zstandard.ZstdError as error:
                raise UnreadableLog(f"its Zstandard data is damaged: {error}") from error
        size = min(len(buffer), len(self._ready))
        buffer[:size], self._ready = self._ready[:size], self._ready[size:]
        return size

    def close(self) -> None:
        self._file.close()
        super().close()
