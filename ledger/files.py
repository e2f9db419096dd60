"""File operations that leave either the old state or the new one, and only the owner's to read."""

import os
from pathlib import Path

_BLOCK_BYTES = 1 << 20


def make_private_folder(folder: Path) -> None:
    """Like `mkdir -p`, with mode 0700 on every folder that it makes."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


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


def write_atomically(path: Path, content: bytes) -> None:
    make_private_folder(path.parent)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
