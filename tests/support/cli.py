"""Runs the command: in this process for speed, or in one of its own where that is the point."""

import io
import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from unittest.mock import patch

from mnemolog.cli.main import run

COMMAND = [sys.executable, "-m", "mnemolog.cli"]
SECONDS_MAX = 120


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def mnemolog(line, *more, stdin=b""):
    """`line` is split as a shell would split it; `more` are passed as they are."""
    given = stdin.encode() if isinstance(stdin, str) else stdin
    streams = [io.TextIOWrapper(io.BytesIO(each), "utf-8") for each in (given, b"", b"")]
    with patch.multiple(sys, stdin=streams[0], stdout=streams[1], stderr=streams[2]):
        code = run([*shlex.split(line), *more])
    for stream in streams[1:]:
        stream.flush()
    return Outcome(code, *(stream.buffer.getvalue().decode() for stream in streams[1:]))


def output_of(line, *more, stdin=b""):
    """What a call that must succeed prints."""
    outcome = mnemolog(line, *more, stdin=stdin)
    assert outcome.code == 0, outcome.err
    return outcome.out


def spawned(line, *, stdin=b"", **environment):
    done = subprocess.run(
        [*COMMAND, *shlex.split(line)],
        input=stdin,
        capture_output=True,
        env=os.environ | environment,
        timeout=SECONDS_MAX,
    )
    return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())


def imported(stderr):
    """The top-level packages that a process run with PYTHONPROFILEIMPORTTIME=1 reported."""
    lines = (line for line in stderr.splitlines() if line.startswith("import time:"))
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
