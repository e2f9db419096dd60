"""This module runs one command on another machine, within limits on time and output."""

import math
import os
import selectors
import shlex
import signal
import subprocess
import time
from contextlib import suppress
from threading import Event

from msgspec import Struct

from .protocol import REPLY_BYTES_MAX, MachineReport, failure

CONNECT_SECONDS_MAX = 5
SSH_FAILED = 255

_POLL_SECONDS = 0.05
_BLOCK_BYTES = 1 << 16

# Nothing here touches host keys, identities or proxies: those are for the user's config to say.
_OPTIONS = (
    "BatchMode=yes",
    "ClearAllForwardings=yes",
    "ForwardX11=no",
    "RemoteCommand=none",
    "ServerAliveInterval=15",
)


class NoAnswer(Exception):
    def __init__(self, status: str, problem: str) -> None:
        self.report: MachineReport = failure(status, problem)


class FinishedCommand(Struct, frozen=True):
    code: int
    output: bytes
    errors: str

    @property
    def last_words(self) -> str:
        lines = [line for line in self.errors.splitlines() if line.strip()]
        return lines[-1] if lines else f"it ended with code {self.code} and said nothing"


def run(
    destination: str, command: str, given: bytes, seconds: float, stop: Event
) -> FinishedCommand:
    connect = f"ConnectTimeout={min(CONNECT_SECONDS_MAX, max(1, math.ceil(seconds)))}"
    options = (word for option in (*_OPTIONS, connect) for word in ("-o", option))
    pipe = subprocess.PIPE
    try:
        program = shlex.split(os.environ.get("MNEMOLOG_SSH", "")) or ["ssh"]
        # In a session of its own it has no terminal to prompt on, and its proxies end with it.
        process = subprocess.Popen(
            [*program, "-T", *options, "--", destination, command],
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            bufsize=0,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise NoAnswer(
            "unreachable", f"cannot run ssh ({error}); install it, or mend MNEMOLOG_SSH"
        ) from None
    with process:
        try:
            output, errors = _converse(process, given, seconds, stop)
        except BaseException:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise
    finished = FinishedCommand(process.returncode, output, errors.decode(errors="replace"))
    if finished.code == SSH_FAILED:
        raise NoAnswer("unreachable", finished.last_words)
    return finished


def _converse(
    process: "subprocess.Popen[bytes]", given: bytes, seconds: float, stop: Event
) -> tuple[bytes, bytes]:
    """Unlike `communicate`, this bounds what it reads, and does not wait for a ControlMaster
    that has inherited a pipe."""
    assert process.stdin and process.stdout and process.stderr
    deadline, unsent = time.monotonic() + seconds, memoryview(given)
    output, errors = bytearray(), bytearray()
    os.set_blocking(process.stdin.fileno(), False)
    with selectors.DefaultSelector() as pipes:
        pipes.register(process.stdin, selectors.EVENT_WRITE)
        pipes.register(process.stdout, selectors.EVENT_READ, output)
        pipes.register(process.stderr, selectors.EVENT_READ, errors)
        while not stop.is_set() and time.monotonic() < deadline:
            ended = process.poll() is not None
            ready = pipes.select(0 if ended else _POLL_SECONDS if pipes.get_map() else 0.001)
            if ended and not ready:
                return bytes(output), bytes(errors)
            for key, _ in ready:
                if key.data is None:
                    if not (unsent := _send(key.fd, unsent)):
                        pipes.unregister(key.fileobj)
                        process.stdin.close()
                elif block := os.read(key.fd, _BLOCK_BYTES):
                    key.data.extend(block)
                else:
                    pipes.unregister(key.fileobj)
            if len(output) + len(errors) > REPLY_BYTES_MAX:
                raise NoAnswer(
                    "failed", f"its reply has over {REPLY_BYTES_MAX >> 20} MiB; ask for less"
                )
    raise NoAnswer("timeout", f"no answer within {seconds:.1f} seconds")


def _send(descriptor: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(descriptor, unsent[:_BLOCK_BYTES]) :]
    except BlockingIOError:
        return unsent
    except BrokenPipeError:  # its exit code will say why
        return unsent[:0]
