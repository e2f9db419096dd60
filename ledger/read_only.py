"""This module tells a refusal to write from other failures, so that a read can go on.

Only trying shows it: a sandbox may refuse what `access` allows.
"""

import errno
import os
from collections.abc import Generator
from contextlib import contextmanager

import lmdb

from .errors import StorageFailed

_REFUSALS = (errno.EACCES, errno.EPERM, errno.EROFS)
_SANDBOXES = {
    "CODEX_SANDBOX": ("Codex", "codex"),
    "CODEX_SANDBOX_NETWORK_DISABLED": ("Codex", "codex"),
    "CURSOR_SANDBOX": ("Cursor", "cursor"),
    "SANDBOX_RUNTIME": ("Claude Code", "claude"),
    "CODEX_THREAD_ID": ("Codex", "codex"),
    "GEMINI_CLI": ("Gemini CLI", "gemini"),
    "COPILOT_CLI": ("Copilot CLI", "copilot"),
}
"""A host's name and its name in `install`, by a variable that its commands get, surest first."""


def sandbox_cure() -> str:
    for variable, (name, host) in _SANDBOXES.items():
        if os.environ.get(variable):
            return (
                f"to let {name}'s sandbox write it, run `mnemolog install {host} --permissions` "
                "outside the sandbox, and start a new session"
            )
    return "make it writable or, to let an agent's sandbox write it, run `mnemolog setup` outside"


class ReadOnly(StorageFailed):
    """The file system, a sandbox or the permissions allow no write."""

    retryable = False

    def __init__(self, cause: object) -> None:
        super().__init__(f"the data folder is read-only here ({cause}); {sandbox_cure()}")


def is_refusal(error: BaseException) -> bool:
    """LMDB and Tantivy give the cause only as text."""
    if isinstance(error, OSError):
        return error.errno in _REFUSALS
    return any(os.strerror(code) in str(error) for code in _REFUSALS)


@contextmanager
def raising_read_only() -> Generator[None]:
    try:
        yield
    except (OSError, lmdb.Error) as error:
        if is_refusal(error):
            raise ReadOnly(error) from error
        raise
