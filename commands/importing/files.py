"""Opens a file as people really save it: with a BOM or none, in UTF-16, with any line ending."""

import codecs
import io
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from ...ledger.errors import InvalidInput, quoted

STDIN = "-"
START_BYTES = 4_096


class Source(io.RawIOBase):
    """A file whose start can be looked at before it is read, once. It may be a pipe."""

    def __init__(self, file: BinaryIO, name: str, path: Path | None = None) -> None:
        self.name = name
        self.path = path
        self._position = 0
        self._file = file
        self.start = file.read(START_BYTES)
        self.encoding = _encoding_of(self.start)
        self.opening = self.start.decode(self.encoding, "replace").lstrip("\ufeff \t\r\n")
        """The start as text, by which to tell the kind of file."""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        at = self._position
        data = self.start[at : at + len(buffer)] or self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def lines(self, chars_max: int) -> Iterator[tuple[int, str]]:
        """Each line with its number, blank ones too. Every line ending has become a line feed."""
        # Bad bytes are let through the decoder, which reads ahead, so that the line can be named.
        errors = "surrogateescape" if self.encoding == "UTF-8" else "surrogatepass"
        with io.TextIOWrapper(io.BufferedReader(self), self.encoding, errors) as text:
            for number in count(1):
                try:
                    line = text.readline(chars_max + 1)
                    line.encode()
                except UnicodeError:
                    raise InvalidInput(
                        f"line {number} of {self.name} is not valid {self.encoding}; the file is "
                        "cut off or in another encoding, so save it as UTF-8"
                    ) from None
                if len(line) > chars_max:
                    raise InvalidInput(
                        f"line {number} of {self.name} has over {chars_max:,} characters; "
                        "check that it is the right file"
                    )
                if not line:
                    return
                yield number, line.lstrip("\ufeff") if number == 1 else line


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


def _encoding_of(start: bytes) -> str:
    if start.startswith(codecs.BOM_UTF32_LE):
        return "UTF-32LE"
    # With no mark, UTF-16 shows in the zero beside a first character that is ASCII.
    if start.startswith(codecs.BOM_UTF16_LE) or start[1:2] == b"\0":
        return "UTF-16LE"
    if start.startswith((codecs.BOM_UTF16_BE, b"\0")):
        return "UTF-16BE"
    return "UTF-8"
