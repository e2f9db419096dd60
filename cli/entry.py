"""The command starts here. A hook avoids click, which is slow to import and exits with 2."""

import gc
import os
import sys
from typing import NoReturn

from .hooks.request import request_in

YOUNG_OBJECTS_MAX = 100_000
"""We make few cycles. At Python's default, the collector takes a tenth of a short run."""


def main() -> NoReturn:
    _open_closed_streams()
    # Our products of a matrix and a vector wait for memory, and a pool of threads is slow to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if request := request_in(sys.argv[1:]):
        gc.disable()  # the process is too brief to need it
        from .hooks.supervisor import supervise

        supervise(request)
    gc.set_threshold(YOUNG_OBJECTS_MAX)
    from .main import main as run_verb

    run_verb()


def _open_closed_streams() -> None:
    """A daemon may start us with one closed, and its number must not go to a file of the store."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, encoding="utf-8"))
