"""A readers-writer lock spans processes and threads, and the OS releases it if a holder dies."""

import fcntl
import os
import threading
import time
from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path

from .errors import Busy
from .read_only import is_refusal

WAIT_SECONDS_MAX = 30.0
_POLL_SECONDS_MIN = 0.0002
_POLL_SECONDS_MAX = 0.004


_impatient = ContextVar("impatient", default=False)


class WouldWait(Exception):
    """A lock raises this within `impatiently`, rather than wait. Nothing has been written yet."""


@contextmanager
def impatiently() -> Generator[None]:
    """For an event loop, which would rather hand the work to a thread than stand still."""
    token = _impatient.set(True)
    try:
        yield
    finally:
        _impatient.reset(token)


def is_impatient() -> bool:
    return _impatient.get()


def about_to_wait() -> None:
    if is_impatient():
        raise WouldWait


class _Holder:
    """A holder is this process's hold on a lock. LMDB opens a file once, so threads queue."""

    def __init__(self) -> None:
        self.mutex = threading.Lock()
        self.thread: int | None = None
        self.mode = 0


_holders: dict[str, _Holder] = {}
os.register_at_fork(after_in_child=_holders.clear)


class Lock:
    """A lock is an `flock` on one file, behind a turnstile on a second.

    Everybody passes the turnstile alone, and stays in it until the lock is theirs. So a waiting
    writer keeps new readers out, and a stream of readers cannot starve it.
    """

    def __init__(self, path: Path, wait_seconds: float = WAIT_SECONDS_MAX) -> None:
        self._path = str(path)
        self._wait_seconds = wait_seconds

    def shared(self) -> AbstractContextManager[None]:
        return self._hold(fcntl.LOCK_SH)

    def exclusive(self) -> AbstractContextManager[None]:
        return self._hold(fcntl.LOCK_EX)

    @contextmanager
    def _hold(self, mode: int) -> Generator[None]:
        holder = _holders.get(self._path) or _holders.setdefault(self._path, _Holder())
        if holder.thread == threading.get_ident():
            assert holder.mode in (mode, fcntl.LOCK_EX), "a shared lock cannot be upgraded"
            yield
            return
        descriptor = self._acquire(holder, mode)
        holder.thread, holder.mode = threading.get_ident(), mode
        try:
            yield
        finally:
            holder.thread = None
            _release(descriptor)
            holder.mutex.release()

    def _acquire(self, holder: _Holder, mode: int) -> int | None:
        deadline, reads = time.monotonic() + self._wait_seconds, mode == fcntl.LOCK_SH
        turnstile = self._flock(self._path + ".turnstile", fcntl.LOCK_EX, deadline, reads)
        try:
            if holder.mutex.locked():
                about_to_wait()
            if not holder.mutex.acquire(timeout=max(0.0, deadline - time.monotonic())):
                raise self._busy()
            try:
                return self._flock(self._path, mode, deadline, reads)
            except BaseException:
                holder.mutex.release()
                raise
        finally:
            _release(turnstile)

    def _flock(self, path: str, mode: int, deadline: float, reads: bool) -> int | None:
        try:
            descriptor = _open(path)
        except OSError as error:
            if reads and is_refusal(error) and not os.path.exists(path):  # noqa: PTH110
                return None  # in a read-only folder: nobody holds a lock that was never made
            raise
        pause = _POLL_SECONDS_MIN
        try:
            while True:  # flock has no time-out of its own
                try:
                    fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
                    return descriptor
                except BlockingIOError:
                    about_to_wait()
                    if time.monotonic() >= deadline:
                        raise self._busy() from None
                time.sleep(pause)
                pause = min(pause * 1.5, _POLL_SECONDS_MAX)
        except BaseException:
            os.close(descriptor)
            raise

    def _busy(self) -> Busy:
        return Busy(
            f"another process has held {self._path} for {self._wait_seconds:g} s; try again"
        )


def _open(path: str) -> int:
    try:
        return os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    except FileNotFoundError:
        Path(path).parent.mkdir(mode=0o700, exist_ok=True)
        return os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def _release(descriptor: int | None) -> None:
    if descriptor is None:
        return
    # Closing alone would leave the lock with a child that was forked meanwhile.
    fcntl.flock(descriptor, fcntl.LOCK_UN)
    os.close(descriptor)
