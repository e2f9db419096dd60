"""Evidence that checks itself: `repo://path#L1-L9` is kept with a digest of those lines."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Literal
from urllib.parse import unquote
from zlib import crc32

from ..projections.graph.rows import Fact

EvidenceStatus = Literal["intact", "moved", "changed", "missing"]

FILE_BYTES_MAX = 4 << 20
FILES_CACHED_MAX = 256
PLACES_TRIED_MAX = 1_000

_POINTER = r"repo://([^#\0]+)(?:#L([1-9][0-9]{0,8})(?:-L?([1-9][0-9]{0,8}))?)?"


class Unreadable(Exception):
    """Says why a pointer cannot be followed."""


class Missing(Unreadable):
    pass


class _File:
    def __init__(self, content: bytes) -> None:
        # Line endings, trailing blanks and a byte order mark are no change of code.
        self.lines = [line.rstrip() for line in content.removeprefix(b"\xef\xbb\xbf").splitlines()]

    def digest(self, span: range) -> str:
        """A checksum of the first line, by which to look for the lines, then a hash of them all."""
        lines = self.lines[span.start : span.stop]
        whole = blake2b(b"\n".join(lines), digest_size=12).hexdigest()
        return f"{crc32(lines[0]) if lines else 0:08x}{whole}"

    def holds_anywhere(self, digest: str, count: int) -> bool:
        starts = self._starts.get(int(digest[:8], 16), [])[:PLACES_TRIED_MAX]
        return any(self.digest(range(start, start + count)) == digest for start in starts)

    @cached_property
    def _starts(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for number, line in enumerate(self.lines):
            found.setdefault(crc32(line), []).append(number)
        return found


def latest_digest(fact: Fact) -> tuple[str, str]:
    """With the pointer that it is of. Both are empty if the fact has none."""
    digest, _, pointer = next(reversed(fact.page.items.digests), "").partition(" ")
    return digest, pointer


class Checkout:
    """The project's files, for one call. No path leads out of it, not even by a symlink."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._files: dict[str, _File] = {}

    def digests(self, evidence: Iterable[str]) -> tuple[dict[str, str], list[str]]:
        """The digest to store for each pointer, and a warning for each that has none."""
        found: dict[str, str] = {}
        warnings: list[str] = []
        for pointer in dict.fromkeys(each for each in evidence if each.startswith("repo://")):
            try:
                file, span = self._follow(pointer)
                if not span or span.stop > len(file.lines):
                    raise Unreadable(f"the file ends at line {len(file.lines)}")
                found[pointer] = f"{file.digest(span)} {pointer}"
            except Unreadable as error:
                warnings.append(f"{pointer} is kept, but cannot be checked later: {error}")
        return found, warnings

    def status(self, fact: Fact) -> EvidenceStatus | None:
        """Of the latest evidence that has a digest."""
        digest, pointer = latest_digest(fact)
        if not pointer:  # there is none, or it has been erased
            return None
        try:
            file, span = self._follow(pointer)
        except Unreadable as error:
            return "missing" if isinstance(error, Missing) else None
        if file.digest(span) == digest:
            return "intact"
        return "moved" if "#" in pointer and file.holds_anywhere(digest, len(span)) else "changed"

    def _follow(self, pointer: str) -> tuple[_File, range]:
        match = re.fullmatch(_POINTER, pointer)
        if match is None:
            raise Unreadable("write it as repo://path#L1-L9")
        path, first, last = match[1], match[2], match[3] or match[2]
        if first and int(last) < int(first):
            raise Unreadable("its last line comes before its first")
        if path not in self._files:
            if len(self._files) >= FILES_CACHED_MAX:
                self._files.clear()
            self._files[path] = _File(self._read(path))
        file = self._files[path]
        return file, range(int(first) - 1, int(last)) if first else range(len(file.lines))

    def _read(self, relative: str) -> bytes:
        with suppress(OSError, ValueError, RuntimeError):  # a NUL, a loop of links, no permission
            for name in (relative, unquote(relative)):
                if path := self._find(name):
                    if not path.is_file() or path.stat().st_size > FILE_BYTES_MAX:
                        raise Unreadable(f"it is not a file of {FILE_BYTES_MAX >> 20} MiB or less")
                    return path.read_bytes()
            raise Missing("the project has no such file")
        raise Unreadable("the file cannot be read")

    def _find(self, name: str) -> Path | None:
        try:
            # Strictly: a lenient look gives up at a loop of links, and follows none after it.
            path, exists = (self._root / name).resolve(strict=True), True
        except (FileNotFoundError, NotADirectoryError):
            path, exists = (self._root / name).resolve(), False
        if not path.is_relative_to(self._root):
            raise Unreadable("it leads out of the project")
        return path if exists else None
