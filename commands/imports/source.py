"""An import reads its file or pipe once, through a `Source`."""

import io
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from ...ledger.errors import InvalidInput, quoted
from ..runtime.decoding import encoding_of, undecodable

STDIN = "-"
START_BYTES = 4_096


class Source(io.RawIOBase):
    """A source is a file or a pipe whose start can be looked at before it is read."""

    def __init__(self, file: BinaryIO, name: str, path: Path | None = None) -> None:
        self.name = name
        self.path = path
        self._position = 0
        self._file = file
        self.start = file.read(START_BYTES)
        self._encoding = encoding_of(self.start)
        self.opening = self.start.decode(self._encoding, "replace").lstrip("\ufeff \t\r\n")
        """The start as text, by which to tell the kind of file."""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        at = self._position
        data = self.start[at : at + len(buffer)] or self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def whole(self, bytes_max: int) -> bytes:
        """A file that is too large is refused by its size, and a pipe once it has sent too much."""
        size, data = self.path.stat().st_size if self.path else 0, io.BytesIO()
        while size <= bytes_max and (chunk := self.read(1 << 20)):
            data.write(chunk)
            size = max(size, data.tell())
        if size > bytes_max:
            raise InvalidInput(f"{self.name} has over {bytes_max >> 20} MiB; split it")
        return data.getvalue()

    def lines(self, chars_max: int) -> Iterator[tuple[int, str]]:
        """Each line with its number, blank ones too. Every line ending has become a line feed."""
        # Bad bytes are let through the decoder, which reads ahead, so that the line can be named.
        errors = "surrogateescape" if self._encoding.startswith("utf-8") else "surrogatepass"
        with io.TextIOWrapper(io.BufferedReader(self), self._encoding, errors) as text:
            for number in count(1):
                try:
                    line = text.readline(chars_max + 1)
                    line.encode()
                except UnicodeError:
                    raise undecodable(self.name, number, self._encoding) from None
                if len(line) > chars_max:
                    raise InvalidInput(
                        f"line {number} of {self.name} has over {chars_max:,} characters; "
                        "check that it is the right file"
                    )
                if not line:
                    return
                yield number, line


@contextmanager
def opened(path: str) -> Generator[Source]:
    name = "stdin" if path == STDIN else quoted(path, 200)
    with ExitStack() as held:
        try:
            if path == STDIN:
                source = Source(sys.stdin.buffer, name)
            else:
                place = Path(path).expanduser()
                source = Source(held.enter_context(place.open("rb")), name, place)
        except (OSError, ValueError, RuntimeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InvalidInput(f"cannot read {name} ({cause}); check the path") from None
        yield source
