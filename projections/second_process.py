"""A second process builds some projections, while the caller gets on with other long work.

It only saves time. Whatever it fails to do, the caller does afterwards, and meets the same error.
"""

import gc
import os
import select
import subprocess
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from .registry import PROJECTIONS
from .store import Store

Task = Literal["follow", "rebuild"]
"""To follow is to keep catching up for as long as the caller writes."""

_PAUSE_SECONDS = 0.1
_FINISH = b"."
"""It has the words' stems at hand, so it does the rest sooner than the caller would."""


@contextmanager
def beside(store: Store, task: Task, names: Sequence[str]) -> Generator[Callable[[], bool]]:
    """Yields a function that waits for the process, and tells whether it has done its task."""
    if not names or (os.cpu_count() or 1) < 2:
        yield lambda: False
        return
    # -P keeps the working folder, which may be anybody's project, off the module path.
    command = [sys.executable, "-P", "-m", __name__, str(store.folder), task, *names]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as process:

        def finish() -> bool:
            process.communicate(_FINISH)
            return process.returncode == 0

        try:
            yield finish
        finally:
            process.kill()  # if the caller was interrupted; a kill loses nothing


def _work(folder: str, task: str, *names: str) -> None:
    store = Store(Path(folder))
    projections = [each.open(store) for each in PROJECTIONS if each.name in names]

    def catch_up() -> None:
        for projection in projections if store.exists() else ():
            store.runner.catch_up(projection)

    if task == "rebuild":
        for projection in projections:
            store.runner.rebuild(projection)
        return
    # Until stdin closes, which it also does if the caller is killed.
    while not select.select([sys.stdin], [], [], _PAUSE_SECONDS)[0]:
        catch_up()
    if sys.stdin.buffer.read() == _FINISH:
        catch_up()


if __name__ == "__main__":
    gc.set_threshold(100_000)  # as the command does
    _work(*sys.argv[1:])
    os._exit(0)  # all is on disk, and the caller is waiting
