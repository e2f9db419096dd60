"""Writes that wait for the stream. What is kept is the call, since it has yet to be decided."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ...ledger.errors import Conflict
from ...ledger.files import sync, write_atomically
from ...projections.store import Store
from ..call import Authorship

WAITING_MAX = 10_000


class Waiting(Struct, frozen=True, kw_only=True):
    tool: str
    arguments: dict[str, Any]
    authorship: Authorship
    after: int
    """The ledger's length when it was made. If its commit got through after all, it lies beyond."""
    refusal: str | None = None

    @property
    def id(self) -> str:
        return self.authorship.commit


class Outbox:
    def __init__(self, store: Store) -> None:
        self._folder = store.folder / "outbox"

    def add(self, waiting: Waiting) -> None:
        """On disk on return."""
        names = [path.name for path in self._paths()]
        if len(names) >= WAITING_MAX:
            raise Conflict(f"{WAITING_MAX:,} writes are waiting already; run `mnemolog sync`")
        number = int(names[-1].partition("-")[0]) + 1 if names else 1
        self._write(self._folder / f"{number:012}-{waiting.id}.json", waiting)
        sync(self._folder.parent)

    def all(self) -> list[Waiting]:
        """In the order of their making."""
        return [*filter(None, map(_read, self._paths()))]

    def unreadable(self) -> list[Path]:
        return [path for path in self._paths() if _read(path) is None and path.exists()]

    def update(self, waiting: Waiting) -> None:
        for path in self._paths(waiting.id):
            self._write(path, waiting)

    def remove(self, id: str) -> None:
        for path in self._paths(id):
            path.unlink(missing_ok=True)
            sync(self._folder)

    def erase(self, holds: Callable[[str], bool]) -> int:
        """Remove each file that holds the text, even one that a kill left half written."""
        files = [*self._folder.glob("*")]
        found = [path for path in files if holds(path.read_text(errors="replace"))]
        for path in found:
            path.unlink(missing_ok=True)
        return len(found)

    def _paths(self, id: str = "*") -> list[Path]:
        return sorted(self._folder.glob(f"{'[0-9]' * 12}-{id}.json"))

    def _write(self, path: Path, waiting: Waiting) -> None:
        write_atomically(path, msgspec.json.encode(waiting))
        sync(self._folder)


def _read(path: Path) -> Waiting | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Waiting)
    except (FileNotFoundError, ValueError, msgspec.DecodeError):
        return None
