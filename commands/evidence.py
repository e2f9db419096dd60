"""Evidence that checks itself: `repo://path#L1-L9` is kept with a digest of those lines."""

import re
from collections.abc import Iterable
from contextlib import suppress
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


class Checkout:
    """The project's files, for one call. No path leads out of it, not even by a symlink."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._files: dict[str, list[bytes]] = {}

    def digests(self, evidence: Iterable[str]) -> tuple[dict[str, str], list[str]]:
        """The digest to store for each pointer, and a warning for each that has none."""
        found: dict[str, str] = {}
        warnings: list[str] = []
        for pointer in dict.fromkeys(each for each in evidence if each.startswith("repo://")):
            try:
                lines, span = self._follow(pointer)
                if not span or span.stop > len(lines):
                    raise Unreadable(f"the file has {len(lines)} lines")
                found[pointer] = f"{_digest(lines[span.start : span.stop])} {pointer}"
            except Unreadable as error:
                warnings.append(f"{pointer} is kept, but cannot be checked later: {error}")
        return found, warnings

    def status(self, fact: Fact) -> EvidenceStatus | None:
        """Of the latest evidence that has a digest."""
        digest, _, pointer = fact.digests[-1].partition(" ") if fact.digests else ("", "", "")
        if pointer not in fact.evidence:  # there is none, or one of the two has been erased
            return None
        try:
            lines, span = self._follow(pointer)
        except Unreadable as error:
            return "missing" if isinstance(error, Missing) else None
        if _digest(lines[span.start : span.stop]) == digest:
            return "intact"
        return (
            "moved" if "#" in pointer and _found_elsewhere(lines, len(span), digest) else "changed"
        )

    def _follow(self, pointer: str) -> tuple[list[bytes], range]:
        match = re.fullmatch(_POINTER, pointer)
        if match is None:
            raise Unreadable("write it as repo://path#L1-L9")
        if match[1] not in self._files:
            if len(self._files) >= FILES_CACHED_MAX:
                self._files.clear()
            self._files[match[1]] = self._read(match[1])
        lines = self._files[match[1]]
        if match[2] is None:
            return lines, range(len(lines))
        return lines, range(int(match[2]) - 1, int(match[3] or match[2]))

    def _read(self, relative: str) -> list[bytes]:
        with suppress(OSError, ValueError, RuntimeError):  # a NUL, a loop of links, no permission
            for path in ((self._root / name).resolve() for name in (relative, unquote(relative))):
                if not path.is_relative_to(self._root):
                    raise Unreadable("it leads out of the project")
                if path.is_file() and path.stat().st_size <= FILE_BYTES_MAX:
                    # Line endings, trailing blanks and a byte order mark are no change of code.
                    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
                    return [line.rstrip() for line in content.splitlines()]
                if path.exists():
                    raise Unreadable(f"it is not a file of {FILE_BYTES_MAX >> 20} MiB or less")
            raise Missing("the project has no such file")
        raise Unreadable("the file cannot be read")


def _digest(lines: list[bytes]) -> str:
    """A checksum of the first line, by which to look for the lines, then a hash of them all."""
    whole = blake2b(b"\n".join(lines), digest_size=12).hexdigest()
    return f"{crc32(lines[0]) if lines else 0:08x}{whole}"


def _found_elsewhere(lines: list[bytes], count: int, digest: str) -> bool:
    first = int(digest[:8], 16)
    starts = [n for n, line in enumerate(lines) if crc32(line) == first][:PLACES_TRIED_MAX]
    return any(_digest(lines[start : start + count]) == digest for start in starts)
