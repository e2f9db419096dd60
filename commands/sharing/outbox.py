"""Writes that wait for the stream. What is kept is the call, since it has yet to be decided."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import msgspec
from msgspec import Struct, structs

from ...ledger.errors import Conflict, MnemologError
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
        writes = self.all()
        for each in writes:
            why = refusal if each.names_an_event else each.refusal
            other.remove(each.id)
            other.add(structs.replace(each, after=0, refusal=why))
            self.remove(each.id)
        return len(writes)

    def holding(self, holds: Callable[[str], bool]) -> list[Path]:
        """The files of the writes that hold such a text, even one that a kill left half written."""
        return [path for path in self._folder.glob("*") if any(map(holds, _texts_of(path)))]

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


def _texts_of(path: Path) -> list[str]:
    """What its author wrote, and not the JSON around that, whose keys are everyday words."""
    from ..catalog import write_named  # which lists the operations of this package too

    if waiting := _read(path):
        with suppress(MnemologError, msgspec.ValidationError):  # a later release may have made it
            arguments = waiting.arguments | {"dataset": None}
            operation = msgspec.convert(arguments, write_named(waiting.tool))
            return [*_texts_in(operation), *_texts_in(waiting.refusal)]
    with suppress(FileNotFoundError):
        return [path.read_text(errors="replace")]
    return []


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):  # metadata, whose keys are the author's too
        yield msgspec.json.encode(value).decode()
    elif isinstance(value, Struct):
        yield from _texts_in(structs.astuple(value))
    elif isinstance(value, list | tuple):
        for each in cast("Sequence[object]", value):
            yield from _texts_in(each)
