"""This module lists, reads and writes the files in `.mnemolog/`. It follows no link."""

import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from ...ledger.errors import InvalidInput, StorageFailed
from ..project.stamps import is_settled
from ..runtime.followed_checkout import FOLDER

FILE_BYTES_MAX = 64 << 10
FOLDER_BYTES_MAX = 32 << 20
ENTRIES_MAX = 20_000
DEPTH_MAX = 8

_SUFFIXES = (".md", ".markdown", ".txt")
_ABOUT_THE_FOLDER = f"{FOLDER}/readme.md"


class Problem(Struct, frozen=True, order=True):
    path: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.cause}"


class Malformed(Exception):
    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line

    def at(self, path: str) -> Problem:
        return Problem(path, self.line, str(self))


class Listed(Struct, frozen=True, array_like=True):
    """This is one folder. Each write to a file moves its `ctime`, which no program can set."""

    path: str
    ctime: int
    names: list[bytes]
    ctimes: list[int]

    def is_unchanged(self, top: Path) -> bool:
        try:
            folder = os.open(top / self.path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except OSError:
            return False
        try:
            ctimes = [os.lstat(name, dir_fd=folder).st_ctime_ns for name in self.names]
            return ctimes == self.ctimes and os.fstat(folder).st_ctime_ns == self.ctime
        except OSError:
            return False
        finally:
            os.close(folder)


class Listing(Struct):
    seen_at: int = 0
    folders: list[Listed] = []
    problems: list[Problem] = []
    settled: bool = False

    def is_current(self, top: Path) -> bool:
        if not self.folders:
            return self.settled and not (self.problems or os.path.lexists(top / FOLDER))
        return self.settled and all(each.is_unchanged(top) for each in self.folders)

    def files(self) -> dict[str, int]:
        """Returns the `ctime` of each memory file, by its path from the top of the checkout."""
        refused = {each.path for each in self.problems}
        return {
            path: ctime
            for folder in self.folders
            for name, ctime in zip(folder.names, folder.ctimes, strict=True)
            if (path := f"{folder.path}/{name.decode()}") not in refused
        }


def listing_of(top: Path) -> Listing:
    listing = Listing(time.time_ns())
    if (top / FOLDER).is_symlink():
        listing.problems.append(Problem(FOLDER, 1, "it is a link, and links are not followed"))
    elif (top / FOLDER).is_dir():
        try:
            _Walk(top, listing).enter(FOLDER)
        except Malformed as error:  # a part of it would depend on the order of the names
            listing.folders, listing.problems = [], [error.at(FOLDER)]
    ctimes = (ctime for each in listing.folders for ctime in (each.ctime, *each.ctimes))
    listing.settled = all(is_settled(ctime, listing.seen_at) for ctime in ctimes)
    return listing


class _Walk:
    def __init__(self, top: Path, listing: Listing) -> None:
        self._top, self._listing = top, listing
        self._entries = self._bytes = 0

    def enter(self, path: str) -> None:
        try:
            listed = Listed(path, (self._top / path).lstat().st_ctime_ns, [], [])
            self._listing.folders.append(listed)
            entries = sorted(self._entries_of(path))
        except OSError as error:
            self._listing.problems.append(Problem(path, 1, f"it cannot be read: {error.strerror}"))
            return
        for name, status in entries:
            inner = f"{path}/{name}"
            if not name.isprintable():
                cause = "its name cannot be printed; rename it"
                self._listing.problems.append(Problem(ascii(inner)[1:-1], 1, cause))
            elif stat.S_ISDIR(status.st_mode) and inner.count("/") <= DEPTH_MAX:
                self.enter(inner)
            elif inner.casefold() != _ABOUT_THE_FOLDER:
                listed.names.append(name.encode())
                listed.ctimes.append(status.st_ctime_ns)
                if cause := _refusal(name, status):
                    self._listing.problems.append(Problem(inner, 1, cause))

    def _entries_of(self, path: str) -> Iterator[tuple[str, os.stat_result]]:
        with os.scandir(self._top / path) as entries:
            for entry in entries:
                self._entries += 1
                if not (entry.name.startswith((".", "#")) or entry.name.endswith("~")):
                    status = entry.stat(follow_symlinks=False)
                    self._bytes += status.st_size * (status.st_size <= FILE_BYTES_MAX)
                    yield entry.name, status
                if self._entries > ENTRIES_MAX or self._bytes > FOLDER_BYTES_MAX:
                    limit = f"{ENTRIES_MAX:,} files or {FOLDER_BYTES_MAX >> 20} MiB"
                    raise Malformed(f"it has over {limit}, so none is read; remove some")


def _refusal(name: str, status: os.stat_result) -> str | None:
    if stat.S_ISLNK(status.st_mode):
        return "it is a link, and links are not followed"
    if stat.S_ISDIR(status.st_mode):
        return f"it lies over {DEPTH_MAX} folders deep; move its files up"
    if not (stat.S_ISREG(status.st_mode) and name.casefold().endswith(_SUFFIXES)):
        return "it is no Markdown file; end its name with .md, or move it out"
    if status.st_size > FILE_BYTES_MAX:
        return f"it has over {FILE_BYTES_MAX >> 10} KiB; split it"
    return None


def read_file(top: Path, path: str) -> bytes:
    def opener(name: str, flags: int) -> int:
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)

    try:
        with open(f"{top}/{path}", "rb", opener=opener) as file:
            return file.read(FILE_BYTES_MAX)
    except OSError as error:
        raise Malformed(f"it cannot be read: {error.strerror}") from None


def write_files(top: Path, contents: dict[str, bytes | None]) -> None:
    """Writes each file whole, and removes those that have no content."""
    for folder in {parent for path in contents for parent in Path(path).parents[:-1]}:
        if (top / folder).is_symlink():
            raise InvalidInput(f"{folder} is a link, and links are not followed; make it a folder")
    for path, content in contents.items():
        file = top / path
        part = file.with_name(f".{os.urandom(8).hex()}")
        try:
            if content is None:
                file.unlink(missing_ok=True)
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                part.write_bytes(content)
                part.replace(file)
            finally:
                part.unlink(missing_ok=True)
        except OSError as error:
            raise StorageFailed(f"{path} cannot be written: {error.strerror}") from error
