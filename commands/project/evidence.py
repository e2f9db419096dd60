"""Evidence that points at a file is kept with a digest of those lines, so it can be checked.

A stored digest has a line for each place: a hash, a space and a `repo://` pointer. If the evidence
was typed otherwise, it follows after a blank line, so that what erases the one erases the other.
A dash and a hash instead stand for an earlier digest that is no longer to be checked.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from itertools import islice, product
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote
from zlib import crc32

from ...projections.graph.reads import Graph
from ...projections.graph.rows import Fact, Statement
from .git import OutOfTime
from .identity import git_folder, working_tree
from .pointers import SCHEME, Pointer, readings
from .renames import Repository

EvidenceStatus = Literal["intact", "moved", "changed", "missing", "unchecked", "unmerged"]

FILE_BYTES_MAX = 4 << 20
FILES_CACHED_MAX = 256
PLACES_TRIED_MAX = 1_000
ADDED_FILES_TRIED_MAX = 50
POINTERS_CHECKED_MAX = 200
PAGES_READ_MAX = 1_000

_FORM = "write it as repo://path#L1-L9"
_NO_FILE = "the project has no such file"
_STORED = rf"(?m)^([0-9a-f]{{32}}) ({SCHEME}([^#\n]+)(?:#L([0-9]+)(?:-L?([0-9]+))?)?)$"


class Unreadable(Exception):
    """A pointer cannot be followed, and the message says why."""


class Missing(Unreadable):
    pass


class Digest(NamedTuple):
    hash: str
    pointer: Pointer
    evidence: str
    """As it was typed."""

    @property
    def retirement(self) -> str:
        """The text to store so that this digest is no longer checked."""
        return "-" + blake2b(f"{self.hash} {self.pointer}".encode(), digest_size=8).hexdigest()


class Check(NamedTuple):
    digest: Digest
    status: EvidenceStatus
    place: Pointer
    """Where the lines are now, or where they were looked for."""

    @property
    def broken(self) -> bool:
        return self.status in ("changed", "missing")


def digests_of(graph: Graph, memory: Statement) -> Iterator[Digest]:
    """The latest digest of each place that a memory points at, newest first."""
    places, retired = set[Pointer](), set[str]()
    if isinstance(memory, Fact):
        lists = (page.items.digests for page in islice(graph.pages(memory), PAGES_READ_MAX))
    else:
        lists = (each.digests for each in graph.evidence(memory.id))
    for text in (text for texts in lists for text in reversed(texts)):
        if text.startswith("-"):
            retired.add(text)
        for digest in _parsed(text):
            if digest.pointer not in places:
                places.add(digest.pointer)
                if not (retired and digest.retirement in retired):
                    yield digest


def _parsed(text: str) -> Iterator[Digest]:
    lines, _, evidence = text.partition("\n\n")
    for hash, pointer, path, first, last in re.findall(_STORED, lines):
        place = Pointer(os.path.normpath(unquote(path)), int(first or 0), int(last or first or 0))
        yield Digest(hash, place, evidence or pointer)


class _File:
    def __init__(self, content: bytes) -> None:
        # Line endings, trailing blanks and a byte order mark are no change of code.
        self.lines = [line.rstrip() for line in content.removeprefix(b"\xef\xbb\xbf").splitlines()]

    def digest(self, first: int, last: int) -> str:
        """A checksum of the first line, by which to look for the lines, then a hash of them all."""
        lines = self.lines[first - 1 : last] if first else self.lines
        whole = blake2b(b"\n".join(lines), digest_size=12).hexdigest()
        return f"{crc32(lines[0]) if lines else 0:08x}{whole}"

    def find(self, digest: Digest) -> tuple[int, int] | None:
        """The first and last of the lines that have the digest, wherever they are."""
        _, first, last = digest.pointer
        if self.digest(first, last) == digest.hash:
            return first, last
        starts = self._starts.get(int(digest.hash[:8], 16), []) if first else []
        spans = ((start, start + last - first) for start in starts[:PLACES_TRIED_MAX])
        return next((span for span in spans if self.digest(*span) == digest.hash), None)

    @cached_property
    def _starts(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for number, line in enumerate(self.lines, 1):
            found.setdefault(crc32(line), []).append(number)
        return found


class Checkout:
    """A checkout reads the project's files for one call. No path or symlink leads out of it."""

    def __init__(self, root: Path, folder: Path, git_seconds: float) -> None:
        """A path that was typed may start at `folder`, where the caller works."""
        self._root, self._folder = root.resolve(), folder.resolve()
        self._git_seconds = git_seconds
        self._repository = Repository(self._root, git_seconds)
        self._files: dict[str, _File] = {}

    def digests(self, evidence: Iterable[str]) -> tuple[dict[str, str], list[str]]:
        """The digest to store for each piece of evidence, and a warning for each bad pointer."""
        found: dict[str, str] = {}
        warnings: list[str] = []
        for text in dict.fromkeys(evidence):
            if lines := self._digest_lines(text, warnings):
                typed = "" if lines.partition(" ")[2] == text else f"\n\n{text}"
                found[text] = lines + typed
        return found, warnings

    def _digest_lines(self, evidence: str, warnings: list[str]) -> str:
        lines, causes = dict[Pointer, str](), dict[Pointer, Unreadable]()
        for number, pointers in enumerate(readings(evidence)):
            for pointer in (each for each in pointers if each not in causes):
                try:
                    place, hash = self._digest(pointer, from_top=evidence.startswith(SCHEME))
                    lines[place] = f"{hash} {place}"
                except OutOfTime:
                    causes[pointer] = Unreadable(
                        "git took too long to find the file; give its folder"
                    )
                except Unreadable as error:
                    causes[pointer] = error
            if lines and not number:  # the whole text is one pointer
                break
        meant = [cause for pointer, cause in causes.items() if _is_plainly_a_pointer(pointer)]
        if not lines and evidence.startswith(SCHEME):
            meant = [*causes.values()] or [Unreadable(_FORM)]
        if meant:
            part = "a part of it " if lines else ""
            warnings.append(f"{evidence} is kept, but {part}cannot be checked later: {meant[0]}")
        return "\n".join(lines.values())

    def _digest(self, pointer: Pointer, *, from_top: bool) -> tuple[Pointer, str]:
        if pointer.last < pointer.first:
            raise Unreadable("its last line comes before its first")
        place = pointer._replace(path=self._meant(pointer, from_top=from_top))
        file = self._file(place.path)
        if not file.lines or place.last > len(file.lines):
            raise Unreadable(f"the file ends at line {len(file.lines)}")
        return place, file.digest(place.first, place.last)

    def _meant(self, pointer: Pointer, *, from_top: bool) -> str:
        """The file's path from the top of the checkout."""
        folders = (self._root, self._folder) if from_top else (self._folder, self._root)
        names = (pointer.path, unquote(pointer.path), pointer.path.replace("\\", "/"))
        with suppress(OSError, ValueError, RuntimeError):
            for name, folder in product(dict.fromkeys(names), dict.fromkeys(folders)):
                given = os.path.join(folder, os.path.expanduser(name))  # noqa: PTH111, PTH118
                # Most evidence is no path at all, and is passed over with one look.
                if (from_top or os.path.lexists(given)) and self._find(path := Path(given)):
                    link = path.parent.resolve() / path.name  # a link is followed on each check
                    inside = link if link.is_relative_to(self._root) else path.resolve()
                    return os.path.relpath(inside, self._root)
            if not from_top and _is_plainly_a_pointer(pointer):
                alike = self._repository.ending_in(pointer.path)
                if len(alike) == 1:
                    return alike[0]
                if alike:
                    raise Unreadable(f"{len(alike)} files have that name; give its folder too")
            raise Unreadable(_FORM if "#" in pointer.path else _NO_FILE)
        raise Unreadable("the file cannot be read")

    def relative(self, path: str) -> str:
        """The path from the top of the checkout, or the whole path of a file outside it."""
        whole = os.path.normpath(self._folder / os.path.expanduser(path))  # noqa: PTH111
        with suppress(OSError, ValueError):
            for spelling in (whole, os.path.realpath(whole)):
                if spelling.startswith(top := os.path.join(self._root, "")):  # noqa: PTH118
                    return spelling.removeprefix(top)
        return whole

    def anchored(self, glob: str) -> str:
        """Ties a glob that starts at the working folder, or at the disk's root, to the top."""
        glob = re.sub(f"^{SCHEME}", "/", glob.strip())
        from_top = glob.startswith("/") and self.has_file(glob.lstrip("/"))
        if from_top or not glob.startswith(("/", "./", "../", "~/")):
            return glob
        return f"/{self.relative(glob).strip('/')}" + "/" * glob.endswith("/")

    def worktree_of(self, path: str) -> "Checkout":
        """The worktree of this repository that holds the file, or else this checkout."""
        with suppress(OSError, ValueError):
            top = working_tree((self._root / self.relative(path)).parent).resolve()
            if top != self._root and (git := git_folder(top)) and git == git_folder(self._root):
                return Checkout(top, self._folder, self._git_seconds)
        return self

    def has_folder(self, path: str) -> bool:
        return os.path.isdir(self._folder / path)  # noqa: PTH112 - it raises nothing

    def has_file(self, relative: str) -> bool:
        return os.path.isfile(self._root / relative)  # noqa: PTH113 - it raises nothing

    def files_meant(self, path: str) -> list[str]:
        """The files that a typed path may stand for, since people leave out its first folders."""
        for relative in (self.relative(path), os.path.normpath(path)):
            if os.path.lexists(self._root / relative):
                return [relative]
        return self._ending_in(path)

    def count_named(self, name: str) -> int:
        """How many tracked files in subfolders have this name."""
        return len(self._ending_in(name))

    def _ending_in(self, path: str) -> list[str]:
        with suppress(OutOfTime):
            return self._repository.ending_in(path)
        return []

    def checks(self, digests: Iterable[Digest]) -> list[Check]:
        """Of the first digests, as far as their files can be read."""
        found = list[Check]()
        for digest in islice(digests, POINTERS_CHECKED_MAX):
            with suppress(Unreadable):
                found.append(self._check(digest))
        return found

    def retirements(self, digests: Iterable[Digest], fresh: Sequence[str]) -> list[str]:
        """Fresh evidence settles the changes in its own files, and the loss of any file."""
        paths = {digest.pointer.path for text in fresh for digest in _parsed(text)}
        concerned = (
            each
            for each in islice(digests, POINTERS_CHECKED_MAX)
            if each.pointer.path in paths or not os.path.lexists(self._root / each.pointer.path)
        )
        return [
            each.digest.retirement
            for each in self.checks(concerned)
            if each.status == "missing" or (each.broken and each.place.path in paths)
        ]

    def _check(self, digest: Digest) -> Check:
        path, first, last = digest.pointer
        try:
            file = self._file(path)
        except Missing:
            try:
                path = self._moved_to(digest)
            except OutOfTime:
                return Check(digest, "unchecked", digest.pointer)
            if not path:
                return Check(digest, "missing", digest.pointer)
            file = self._file(path)
        if span := file.find(digest):
            place = Pointer(path, *span)
            return Check(digest, "intact" if place == digest.pointer else "moved", place)
        return Check(digest, "changed", Pointer(path, first, last))

    def _moved_to(self, digest: Digest) -> str | None:
        path, first, last = digest.pointer
        if renamed := self._repository.renamed(path):
            return renamed
        for added in self._repository.added()[:ADDED_FILES_TRIED_MAX]:
            with suppress(Unreadable):
                if self._file(added).digest(first, last) == digest.hash:
                    return added
        return None

    def _file(self, path: str) -> _File:
        if path not in self._files:
            if len(self._files) >= FILES_CACHED_MAX:
                self._files.clear()
            self._files[path] = _File(self._read(path))
        return self._files[path]

    def _read(self, relative: str) -> bytes:
        with suppress(OSError, ValueError, RuntimeError):  # a NUL, a loop of links, no permission
            for name in dict.fromkeys((relative, quote(relative))):  # a name may itself hold `%20`
                if path := self._find(self._root / name):
                    if not path.is_file() or path.stat().st_size > FILE_BYTES_MAX:
                        raise Unreadable(f"it is not a file of {FILE_BYTES_MAX >> 20} MiB or less")
                    return path.read_bytes()
            raise Missing(_NO_FILE)
        raise Unreadable("the file cannot be read")

    def _find(self, given: Path) -> Path | None:
        try:
            # Strictly: a lenient look gives up at a loop of links, and follows none after it.
            path, exists = given.resolve(strict=True), True
        except (FileNotFoundError, NotADirectoryError):
            path, exists = given.resolve(), False
        if not path.is_relative_to(self._root):
            raise Unreadable("it leads out of the project")
        return path if exists else None


def _is_plainly_a_pointer(pointer: Pointer) -> bool:
    """Other evidence may be any words, so it draws no warning when it names no file."""
    return bool(pointer.first and re.fullmatch(r"[^\s:]+\.[A-Za-z]\w{0,4}", pointer.path))
