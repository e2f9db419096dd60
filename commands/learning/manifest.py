"""A manifest says what an index was made from, so that a few `stat` calls show any change."""

import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct

from ..project.git_head import own_git_folder
from ..project.identity import git_folder
from ..project.stamps import Stamp, is_unchanged

VERSION = 2
"""Raise it when passages are cut or indexed otherwise."""


class Source(Struct, frozen=True, array_like=True):
    stamp: Stamp
    digest: bytes
    imports: list[str] = []
    problem: str | None = None
    """This says why the document was skipped."""


class Manifest(Struct, frozen=True):
    version: int = VERSION
    top: bytes = b""
    documents: dict[str, Source] = {}
    """A host's memory file has its whole path, and any other the path from `top`."""
    watched: dict[bytes, Stamp] = {}
    """While these files stay as they are, no document comes or goes, and no commit either."""
    head: str = ""
    boundary: bytes = b""
    """This is a digest of where a shallow clone's history ends."""
    commits: int = 0
    problems: list[str] = []

    @property
    def listing_holds(self) -> bool:
        return bool(self.top) and all(map(is_unchanged, self.watched, self.watched.values()))

    def is_current(self) -> bool:
        top, sources = os.fsdecode(self.top), self.documents.items()
        paths = ((os.path.join(top, name), each.stamp) for name, each in sources)  # noqa: PTH118
        return self.listing_holds and all(is_unchanged(*each) for each in paths)


def digest_of(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=12).digest()


def git_files(top: Path) -> Iterator[Path]:
    """Git changes one of these whenever it tracks other files, or HEAD has another history."""
    yield from (top / name for name in (".gitignore", ".gitattributes"))
    if shared := git_folder(top):
        own = own_git_folder(top)
        with suppress(OSError, ValueError):
            yield shared / (own / "HEAD").read_text().removeprefix("ref:").strip()
        yield from (own / name for name in ("HEAD", "index", "reftable/tables.list"))
        yield from (shared / name for name in ("packed-refs", "shallow", "reftable/tables.list"))
        yield from (shared / "info" / name for name in ("exclude", "attributes"))
    else:
        yield top / ".git"
