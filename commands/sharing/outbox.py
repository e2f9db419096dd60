"""The outbox holds writes that wait for the stream. It keeps the calls, still undecided."""

from pathlib import Path
from typing import Any, cast

import msgspec
from msgspec import Struct, structs

from ...ledger.errors import Conflict
from ...ledger.events import Id, Micros
from ...ledger.files import sync, write_atomically
from ...ledger.record import random_id
from ...projections.store import Store
from ..runtime.call import Authorship
from ..runtime.operation import Write
from ..runtime.results import Result
from ..runtime.workspace import Workspace

WAITING_MAX = 10_000


class Waiting(Struct, frozen=True, kw_only=True):
    tool: str
    arguments: dict[str, Any]
    authorship: Authorship
    after: int
    """The ledger's length when it was made. If its commit got through after all, it lies beyond."""
    refusal: str | None = None
    overruled: bool = False
    """Its refusal is for the sake of a later write or erasure, so a retry counts as made anew."""
    omissions: tuple[str, ...] = ()
    """Why parts of it are left out. It is then kept as refused, though the rest has been stored."""
    heeded: tuple[Id, ...] = ()
    """The commits of the erasures for which it has been redacted."""

    @property
    def at(self) -> Micros:
        return self.authorship.at or 0

    @property
    def id(self) -> str:
        return self.authorship.commit

    def renewed(self, now: Micros, seq: int) -> "Waiting":
        """The same call as if it were made now, in the knowledge of the ledger up to `seq`."""
        authorship = structs.replace(self.authorship, commit=random_id(), at=now)
        return Waiting(tool=self.tool, arguments=self.arguments, authorship=authorship, after=seq)

    @property
    def names_an_event(self) -> bool:
        """By its number, which in another ledger is another event's."""
        return any(self.arguments.get(name) for name in ("seq", "retire_entry_id"))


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

    def due(self) -> list[Waiting]:
        return [each for each in self.all() if each.refusal is None]

    def unreadable(self) -> list[Path]:
        return [path for path in self._paths() if _read(path) is None and path.exists()]

    def update(self, waiting: Waiting) -> None:
        for path in self._paths(waiting.id):
            self._write(path, waiting)

    def remove(self, id: str) -> None:
        for path in self._paths(id):
            path.unlink(missing_ok=True)
            sync(self._folder)

    def move_to(self, other: "Outbox", refusal: str) -> int:
        """To that of another ledger, with `refusal` for a write that only this one can decide. One
        that a kill leaves in both is known by its id. Returns how many they were."""
        writes = sorted(self.all(), key=lambda each: each.after)  # those that were lost go first
        for each in writes:
            why = refusal if each.names_an_event else each.refusal
            other.remove(each.id)
            other.add(structs.replace(each, after=0, refusal=why))
            self.remove(each.id)
        return len(writes)

    def scraps(self) -> list[Path]:
        """The files that are damaged, or that a kill left half written."""
        return [*self.unreadable(), *self._folder.glob(".*")]

    def _paths(self, id: str = "*") -> list[Path]:
        return sorted(self._folder.glob(f"{'[0-9]' * 12}-{id}.json"))

    def _write(self, path: Path, waiting: Waiting) -> None:
        write_atomically(path, msgspec.json.encode(waiting))
        sync(self._folder)


def _read(path: Path) -> Waiting | None:
    try:
        waiting = msgspec.json.decode(path.read_bytes(), type=Waiting)
    except (FileNotFoundError, ValueError, msgspec.DecodeError):
        return None
    return waiting if waiting.id.isalnum() else None  # the id becomes part of a path


def write_named(workspace: Workspace, tool: str) -> type[Write[Result]]:
    return workspace.services.operation_named(tool, cast("type[Write[Result]]", Write))
