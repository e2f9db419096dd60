"""These file operations leave the old state or the new one, which only the owner can read."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

_BLOCK_BYTES = 1 << 20
_REMOVALS_MAX = 3
_NAME_CHARS_MAX = 60
"""So much of a name leaves room for the suffix of its part file, in any script."""


def make_private_folder(folder: Path) -> None:
    """Like `mkdir -p`, with mode 0700 on every folder that it makes."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def remove_folder(folder: Path, *, ignore_errors: bool = False) -> None:
    import shutil  # which loads three compression libraries, and every hook imports this module

    # A thread of Tantivy's may put its lock file back, just after an index has been opened.
    for _ in range(_REMOVALS_MAX):
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.lexists(folder):
            return
    shutil.rmtree(folder, ignore_errors=ignore_errors)


def sync(path: Path) -> None:
    """Flush a file, or the names in a folder, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def file_holds(path: Path, text: str) -> bool:
    """In any letter case, whatever else the file holds."""
    wanted, tail = text.casefold(), b""
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            if wanted in (tail + block).decode(errors="replace").casefold():
                return True
            tail = block[-4 * len(wanted) :]  # a character has four bytes at most
    return False


@contextmanager
def atomic_file(path: Path) -> Generator[IO[bytes]]:
    """The file takes the place of `path` once the block has ended and the bytes are on disk."""
    from boltons.fileutils import atomic_save  # pyright: ignore[reportUnknownVariableType]

    part = path.with_name(f".{path.name[:_NAME_CHARS_MAX]}.{os.urandom(4).hex()}")
    try:
        with atomic_save(str(path), part_file=part.name, file_perms=0o600) as file:
            yield cast("IO[bytes]", file)
    finally:
        part.unlink(missing_ok=True)  # boltons leaves it if the disk fills up at the last flush


def write_atomically(path: Path, content: bytes) -> None:
    make_private_folder(path.parent)
    with atomic_file(path) as file:
        file.write(content)
