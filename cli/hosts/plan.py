"""A plan gathers changes to files in memory, so that a refusal leaves every file as it was."""

import os
import stat
from collections.abc import Generator, Iterable
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from ...ledger.errors import Busy, InvalidInput, StorageFailed
from .config_files.document import Document, Malformed
from .config_files.json_document import JsonDocument

CONFIG_BYTES_MAX = 64 << 20

Action = Literal["created", "updated", "removed"]


def real(path: Path) -> Path:
    """Where a link leads, even if nothing is there yet."""
    return Path(os.path.realpath(path))


def absent_folders(paths: Iterable[Path]) -> set[Path]:
    return {folder for path in paths for folder in real(path).parents if not folder.exists()}


def remove_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


class InstallPlan:
    def __init__(self) -> None:
        self._before: dict[Path, bytes | None] = {}
        self._after: dict[Path, bytes | None] = {}
        self.spent_folders: set[Path] = set()
        """Removed at the end, if they are empty by then."""

    @property
    def has_changes(self) -> bool:
        return bool(self._after)

    def read(self, path: Path) -> bytes | None:
        """The file as the plan so far would leave it."""
        path = real(path)
        if path not in self._before:
            self._before[path] = _read(path)
        return self._after.get(path, self._before[path])

    def write(self, path: Path, content: bytes | None) -> Action | None:
        """None removes the file."""
        before = self.read(path)
        if content == before:
            return None
        self._after[real(path)] = content
        return "removed" if content is None else "created" if before is None else "updated"

    def text(self, path: Path) -> str:
        content = self.read(path) or b""
        try:
            return content.decode()
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise InvalidInput(f"{path}, line {line}: not UTF-8; save it as UTF-8") from None

    @contextmanager
    def document(self, path: Path) -> Generator[Document]:
        try:
            if path.suffix == ".toml":
                from .config_files.toml_document import TomlDocument

                yield TomlDocument(self.text(path))
            else:
                yield JsonDocument(self.text(path))
        except Malformed as cause:
            raise InvalidInput(f"{path}, {cause}; mend the file and try again") from None

    def check(self) -> None:
        for path in self._after:
            folder = next(each for each in path.parents if each.exists())
            for needed in (folder, path) if self._before[path] is not None else (folder,):
                if not os.access(needed, os.W_OK):
                    raise StorageFailed(f"{needed} is read-only; make it writable and try again")

    def carry_out(self) -> None:
        """Every new text is on disk before the first takes a file's place."""
        staged: dict[Path, Path] = {}
        made = absent_folders(self._after)
        path = None
        try:
            for path, content in self._after.items():
                if content is not None:
                    staged[path] = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
                    _stage(staged[path], path, content)
            for path in self._after:
                if _read(path) != self._before[path]:
                    raise Busy(f"another program has just changed {path}; try again")
            for path in self._after:
                staged[path].replace(path) if path in staged else path.unlink(missing_ok=True)
            made = self.spent_folders
        except OSError as cause:
            raise StorageFailed(f"cannot write {path} ({cause.strerror})") from cause
        finally:
            for partial in staged.values():
                with suppress(OSError):
                    partial.unlink()
            remove_empty(made)


def _read(path: Path) -> bytes | None:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InvalidInput(f"{path} is not a regular file; move it away")
        if status.st_size > CONFIG_BYTES_MAX:
            raise InvalidInput(f"{path} has over {CONFIG_BYTES_MAX >> 20} MiB; trim it")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as cause:
        raise StorageFailed(f"cannot read {path} ({cause.strerror})") from cause


def _stage(partial: Path, path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with os.fdopen(os.open(partial, flags, 0o600 if old else 0o666), "wb") as file:
        if old:
            with suppress(PermissionError):  # only root can give a file away
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
