"""Opening a Tantivy index may start a reload in a thread, which outlasts the call by a moment."""

import threading
import time
from contextlib import suppress
from pathlib import Path

WAIT_SECONDS_MAX = 5


def let_tantivy_rest():
    """Before a file is cut short in place: under that thread, it would raise SIGBUS."""
    tasks, deadline = Path("/proc/self/task"), time.monotonic() + WAIT_SECONDS_MAX
    if not tasks.exists():
        time.sleep(0.1)
    while any(map(_busy, tasks.glob("*"))) and time.monotonic() < deadline:
        time.sleep(0.002)


def _busy(task):
    with suppress(OSError):
        name, _, rest = (task / "stat").read_text().rpartition(") ")
        other = int(task.name) != threading.get_native_id()
        return other and (name.endswith("watch-callbacks") or rest[0] != "S")
    return False
