"""The supervisor runs a hook in a child process, so that it always ends in time and with 0.

Within one process, nothing could interrupt a native call or outlive a crash in a damaged file.
Killing the child loses nothing, since every write is all or nothing.
"""

import os
import select
import signal
import time
from contextlib import suppress
from typing import NoReturn

from .request import EVENTS, Request

DEADLINE_SECONDS = dict.fromkeys(EVENTS, 2.0) | {
    "session-start": 5.0,
    "subagent-start": 5.0,
    "stop": 8.0,
}
SWITCH = "MNEMOLOG_HOOKS"

_CHUNK_BYTES = 1 << 16
_LAST_WORDS_SECONDS = 1
_REFUSAL_SECONDS = 5


def all_off() -> bool:
    return os.environ.get(SWITCH, "").strip().lower() in ("off", "0", "false", "no")


def supervise(request: Request) -> NoReturn:
    try:
        if request.event not in EVENTS:
            _refuse(request)
        elif not all_off():
            _supervise(request, DEADLINE_SECONDS[request.event])
    finally:
        os._exit(0)


def _refuse(request: Request) -> None:
    cause = f"there is no hook {request.event[:80]!r}" if request.event else "no hook is named"
    mistake = f"{cause}; choose from {', '.join(EVENTS)}"
    _give_up_after(_REFUSAL_SECONDS)
    with suppress(OSError):
        os.write(2, f"error: {mistake}, or see `mnemolog hook --help`\n".encode())
    if _is_from_a_host():  # a person's slip is no finding for `doctor`
        _note(request, mistake)


def _is_from_a_host() -> bool:
    """Every host names its conversation on stdin."""
    from ...ledger.errors import InvalidInput
    from .formats import occasion_of, read_stdin

    with suppress(InvalidInput):
        return not os.isatty(2) and occasion_of(read_stdin(), None).conversation is not None
    return False


def _supervise(request: Request, seconds: float) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # a host that ignores it passes that on
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(reading)
        _work(request, writing, seconds)
    os.close(writing)
    try:
        output, finished = _collect(reading, time.monotonic() + seconds)
    finally:
        for kill in (os.kill, os.killpg):  # it may be waiting for git
            with suppress(OSError):
                kill(child, signal.SIGKILL)
        _, status = os.waitpid(child, 0)
    _give_up_after(_LAST_WORDS_SECONDS)
    if not finished:
        _note(request, f"it was stopped after {seconds:g} s; the store was locked or slow")
    elif os.WIFSIGNALED(status) and os.WTERMSIG(status) != signal.SIGKILL:
        cause = signal.strsignal(os.WTERMSIG(status))
        _note(request, f"it crashed ({cause}); run `mnemolog verify`, then `mnemolog rebuild`")
    answers = output.split(b"\n")[:-1]  # each is whole, and replaces the one before
    if answers and answers[-1]:
        with open(1, "wb", closefd=False) as stdout:
            stdout.write(answers[-1] + b"\n")


def _work(request: Request, pipe: int, seconds: float) -> NoReturn:
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(int(seconds) + _LAST_WORDS_SECONDS)  # in case the host kills our parent
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for stream in (1, 2):  # a host would show, or obey, what a library prints
            os.dup2(nowhere, stream)
        from .formats import read_stdin
        from .handlers import answers

        for answer in answers(request, read_stdin(skip_oversized=request.event == "tool")):
            os.write(pipe, answer + b"\n")
    except BaseException as error:  # a panic in Rust is no `Exception`
        _note(request, error)
    finally:
        os._exit(0)


def _collect(pipe: int, deadline: float) -> tuple[bytes, bool]:
    """What came, and whether that was all."""
    output = b""
    while select.select([pipe], [], [], max(0.0, deadline - time.monotonic()))[0]:
        if not (chunk := os.read(pipe, _CHUNK_BYTES)):
            return output, True
        output += chunk
    return output, False


def _give_up_after(seconds: int) -> None:
    """The disk may hang, or the host may not be reading."""
    signal.signal(signal.SIGALRM, lambda number, frame: os._exit(0))
    signal.alarm(seconds)


def _note(request: Request, cause: str | BaseException) -> None:
    from .failures import note_failure

    note_failure(request.event, cause)
