"""This module writes to the terminal, where stored text cannot move the cursor or fake a line."""

import re
import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec

from ..ledger.errors import StorageFailed

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

PROGRESS_AFTER_SECONDS = 0.5
_PLAIN_PROGRESS_EVERY_SECONDS = 5.0

# Controls, line separators, what reverses the direction of text, and bytes that were not text.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def inert(line: str) -> str:
    return line if line.isprintable() else re.sub(_UNSAFE, lambda m: repr(m[0])[1:-1], line)


def print_lines(lines: Iterable[str], *, error: bool = False) -> None:
    _write("".join(f"{inert(line)}\n" for line in lines), error)


def print_json(value: object, *, error: bool = False) -> None:
    """Always UTF-8, whatever the locale."""
    text = msgspec.json.encode(value).decode()
    if not text.isprintable():  # JSON itself escapes only the first 32 controls
        text = re.sub(_UNSAFE, lambda match: f"\\u{ord(match[0]):04x}", text)
    _write(f"{text}\n", error, "utf-8")


def _write(text: str, error: bool, encoding: str | None = None) -> None:
    stream = sys.stderr if error else sys.stdout
    try:
        stream.flush()
        stream.buffer.write(text.encode(encoding or stream.encoding or "utf-8", "backslashreplace"))
        stream.buffer.flush()
    except BrokenPipeError:
        raise  # as under `| head`, which click ends quietly
    except OSError as cause:
        if not error:  # a failure of stderr can be told nowhere
            raise StorageFailed(
                f"the call ran, but its result cannot be written ({cause.strerror}); "
                "send the output elsewhere"
            ) from cause


class ProgressDisplay:
    """The display shows progress on stderr, once work has gone on long enough to be noticed."""

    def __init__(self) -> None:
        self._next = time.monotonic() + PROGRESS_AFTER_SECONDS
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def __call__(self, label: str, done: int, total: int) -> None:
        if label not in self._tasks and (done >= total or time.monotonic() < self._next):
            return
        if not sys.stderr.isatty():
            self._next = time.monotonic() + _PLAIN_PROGRESS_EVERY_SECONDS
            print_lines([f"{label}: {done:,} of {total:,}"], error=True)
            return
        bars = self._bars or self._start()
        if label not in self._tasks:
            self._tasks[label] = bars.add_task(label)
        bars.update(self._tasks[label], completed=done, total=total)

    def close(self) -> None:
        if self._bars:
            self._bars.stop()

    def _start(self) -> "Progress":
        from rich.console import Console
        from rich.progress import Progress

        self._bars = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._bars.start()
        return self._bars
