"""Runs commands in a process that file permissions bind, even if the tests run as root."""

import ctypes
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path

from .cli import SECONDS_MAX, Outcome, mnemolog

_DROP_CAPABILITY = 24
_OVERRIDES = (1, 3)
"""Linux's CAP_DAC_OVERRIDE and CAP_FOWNER."""


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def unprivileged(*lines):
    """The outcome of each line, all from one process."""
    done = subprocess.run(
        [sys.executable, "-m", __name__, *lines],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        capture_output=True,
        preexec_fn=_drop_overrides,
        timeout=SECONDS_MAX,
    )
    assert done.returncode == 0, done.stderr.decode()
    return [Outcome(*each) for each in json.loads(done.stdout)]


def _drop_overrides():
    for capability in _OVERRIDES if os.getuid() == 0 else ():
        assert ctypes.CDLL(None).prctl(_DROP_CAPABILITY, capability, 0, 0, 0) == 0


if __name__ == "__main__":
    print(json.dumps([astuple(mnemolog(line)) for line in sys.argv[1:]]))
