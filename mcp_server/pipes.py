"""This module reads stdin and writes stdout on the event loop, for the SDK's transport.

The SDK's own wrappers go to a thread and back three times a call, which takes longer than a
`remember` does.
"""

import os
import stat
from collections.abc import AsyncIterator

import anyio

from .request_limits import RequestLine

_READ_BYTES = 1 << 16


def are_pipes() -> bool:
    """A file or a terminal cannot be waited on, or is not ours to make non-blocking."""
    modes = (os.fstat(descriptor).st_mode for descriptor in (0, 1))
    return all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes)


class Pipes:
    """The pipes take descriptors 0 and 1, so that what a native library prints misses them."""

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.dup(1)
        self._writing = anyio.Lock(fast_acquire=True)
        os.set_blocking(self._output, False)
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    async def __aiter__(self) -> AsyncIterator[str]:
        """Each line that the client sends. One that is over a limit is answered here."""
        async for line in self._lines():
            if refusal := line.refusal():
                await self.write(refusal + "\n")
            else:
                yield line.content.decode(errors="replace")

    async def _lines(self) -> AsyncIterator[RequestLine]:
        line = RequestLine()
        while True:
            await anyio.wait_readable(self._input)
            if not (block := os.read(self._input, _READ_BYTES)):
                break
            *ends, rest = block.split(b"\n")
            for end in ends:
                line.add(end)
                yield line
                line = RequestLine()
            line.add(rest)
        if line.content:
            yield line

    async def write(self, text: str) -> None:
        unsent = memoryview(text.encode())
        async with self._writing:  # a refusal must not land inside a reply that is half sent
            while unsent:
                try:
                    unsent = unsent[os.write(self._output, unsent) :]
                except BlockingIOError:
                    await anyio.wait_writable(self._output)

    async def flush(self) -> None:
        """Nothing is buffered."""
