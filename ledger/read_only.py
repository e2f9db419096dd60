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


class ReadOnly(StorageFailed):
    """The file system, a sandbox or the permissions allow no write."""

    retryable = False

    def __init__(self, cause: object) -> None:
        super().__init__(
            f"the data folder is read-only here ({cause}); make it writable, or let the sandbox "
            "write to it"
        )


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
