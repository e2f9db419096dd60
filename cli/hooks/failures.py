"""A hook cannot complain, so it notes its last failure here and `doctor` reports it."""

from contextlib import suppress
from pathlib import Path
from traceback import extract_tb

import msgspec
from msgspec import Struct

from ...commands.bootstrap import open_workspace
from ...ledger.clock import iso_of, system_clock
from ...ledger.disposable import Disposable
from ...ledger.errors import MnemologError
from ...ledger.files import write_atomically
from .request import EVENTS

CAUSE_CHARS_MAX = 500

FAILURE_FILE = Disposable.HOOK_FAILURE


class Failure(Struct, frozen=True):
    at: str
    event: str
    cause: str

    @property
    def hook(self) -> str:
        return f"the {self.event} hook" if self.event in EVENTS else "a host's call of a hook"


def last_failure(data_dir: Path) -> Failure | None:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode((data_dir / FAILURE_FILE).read_bytes(), type=Failure)
    return None


def clear_failure(data_dir: Path) -> None:
    (data_dir / FAILURE_FILE).unlink(missing_ok=True)


def note_failure(event: str, cause: str | BaseException) -> None:
    texts = (event, cause if isinstance(cause, str) else _told(cause))
    kept = (text[:CAUSE_CHARS_MAX].encode(errors="replace").decode() for text in texts)
    with suppress(OSError, MnemologError):
        # The other settings are given, since a bad one may be the very cause.
        workspace = open_workspace(
            project_dir="/", model="none", half_life_days=1, confidence_floor=0
        )
        failure = Failure(iso_of(system_clock()), *kept)
        write_atomically(workspace.data_dir / FAILURE_FILE, msgspec.json.encode(failure))


def _told(error: BaseException) -> str:
    """A bug's message might quote the prompt, so only its kind and place are kept."""
    if isinstance(error, MnemologError):
        return str(error)
    frames = extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    reason = f" ({error.strerror})" if isinstance(error, OSError) else ""
    return f"{type(error).__name__}{reason}{place}"
