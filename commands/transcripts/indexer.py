"""A second process indexes while a long sync reads on, since the two take about as long.

It only saves time. Whatever it has not done when the sync ends, the sync does itself.
"""

import os
import select
import subprocess
import sys
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...ledger.errors import MnemologError
from ...projections.store import Store

_PAUSE_SECONDS = 0.1
_FINISH = b"."
"""It has the words' stems at hand, so it does the rest sooner than the sync would."""


@contextmanager
def indexing_beside(store: Store) -> Generator[None]:
    if (os.cpu_count() or 1) < 2:
        yield
        return
    # -P keeps the working folder, which may be anybody's project, off the module path.
    command = [sys.executable, "-P", "-m", __name__, str(store.folder)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as indexer:
        yield  # leaving closes its stdin, and waits
        indexer.communicate(_FINISH)


def _follow(store: Store) -> None:
    """Until stdin closes, which it also does if the sync is killed."""
    from ...projections.fulltext.messages import Messages

    while not select.select([sys.stdin], [], [], _PAUSE_SECONDS)[0]:
        if store.exists():
            store.runner.catch_up(Messages(store))
    if sys.stdin.buffer.read() == _FINISH and store.exists():
        store.runner.catch_up(Messages(store))


if __name__ == "__main__":
    with suppress(MnemologError):
        _follow(Store(Path(sys.argv[1])))
    os._exit(0)  # all is on disk, and the sync is waiting
