"""A permission lets a host's sandbox write the data folder, or lets it run our everyday verbs."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from msgspec import Struct, structs

from ...ledger.settings import config_dir, state_dir
from .config_files.document import Document, Keys, expect, items_of, lookup

EVERYDAY_VERBS = (
    *("recall", "remember", "supersede", "merge", "forget", "undo", "continue"),
    *("why", "fix", "list", "show", "learn"),
    *("history", "graph", "diff", "log", "ontology", "datasets", "session", "guidance"),
    *("maintain", "candidates", "contradictions", "contest", "dismiss", "context", "summarize"),
    *(f"transcripts {verb}" for verb in ("search", "context", "show", "recent", "sync")),
)
"""None destroys anything, writes outside the data folder or changes a setting. `tool` could."""


class Permission(Struct, frozen=True):
    """These are items in a list of a host's settings."""

    path: Path
    keys: tuple[str, ...]
    items: tuple[str, ...] = ()
    strict: bool | None = None
    hides: Path | None = None
    """The user's own file, if a list in this one would replace the list there."""
    required: ClassVar[Mapping[str, object]] = {}

    @property
    def name(self) -> str:
        return ".".join(self.keys)

    def of(self, *items: str) -> "Permission":
        return structs.replace(self, items=items)

    def containers(self, document: Document) -> list[Keys]:
        ways: list[Keys] = [self.keys[:depth] for depth in range(1, len(self.keys) + 1)]
        for keys in ways:
            expect(document, keys, list if keys == self.keys else dict)
        return ways

    def listed(self, document: Document) -> list[object]:
        return items_of(lookup(document.value, self.keys))

    def places(self, document: Document) -> list[Keys]:
        listed = enumerate(self.listed(document))
        return [(*self.keys, index) for index, item in listed if item in self.items]

    def absent(self, document: Document) -> list[str]:
        return [item for item in self.items if item not in self.listed(document)]

    def add(self, document: Document, launch: object) -> Iterator[str]:
        for item in self.absent(document):
            document.put((*self.keys, len(self.listed(document))), item)
        return iter(())

    def remove(self, document: Document) -> None:
        for keys in reversed(self.places(document)):
            document.remove(keys)


def unsafe_to_open(data_dir: Path, *programs: Path) -> str | None:
    """Says why no sandbox may write this data folder, if none may."""
    if (venv := data_dir / "venv").exists():
        return (
            f"the data folder holds the program that other machines run here, {venv}; run "
            "`mnemolog remote add NAME --install` on each of them again, and delete that folder"
        )
    for path in (Path.home(), config_dir(), state_dir(), Path(sys.prefix), *programs):
        if path.resolve().is_relative_to(data_dir):
            return f"the data folder holds {path}; give Mnemolog a folder of its own"
    return None
