"""Settings that name a host, a command or a model are kept apart from the data folder.

An agent's sandbox may write the data folder, so nothing in it may steer a process outside. Format 1
kept these settings there. They count where they lie until the folder's migration, and only if they
are older than the first sandbox: no process can set a file's `ctime`.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from .errors import StorageFailed
from .files import make_private_folder, remove_folder, sync, write_atomically

REMOTES_FILE = "remotes.json"
LINKS_FILE = "links.json"

_FORMER_FILES = (REMOTES_FILE, "datasets/*/share.json", "datasets/*/embeddings/model*")


def config_dir() -> Path:
    """It is the same on macOS, where the platform's own would be the data folder itself."""
    if given := os.environ.get("MNEMOLOG_CONFIG_DIR"):
        return Path(given).expanduser().absolute()
    base = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".config") / "mnemolog"


def state_dir() -> Path:
    """No variable moves it, since a host may start us with other variables than the shell has."""
    return Path.home() / ".local/state/mnemolog"


def sandbox_mark() -> Path:
    """This empty folder's time says since when a sandbox may have written a data folder."""
    return state_dir() / "sandboxed"


def sandboxed_since() -> int | None:
    try:
        return sandbox_mark().stat().st_mtime_ns
    except (OSError, RuntimeError):  # the second if there is no home folder
        return None


class Settings:
    """These are the settings of one data folder. Each is named by its former path in there."""

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir

    @property
    def folder(self) -> Path:
        key = sha256(os.fsencode(self.data_dir)).hexdigest()[:12]
        return config_dir() / f"{self.data_dir.name[:40]}-{key}"

    @property
    def remotes(self) -> Path:
        return self.file(self.data_dir / REMOTES_FILE)

    def file(self, former: Path) -> Path:
        """Returns the file to read, which may not exist."""
        is_migrated = os.path.lexists(self.folder)
        return self._moved(former) if is_migrated or not self.predates_sandboxes(former) else former

    def write(self, former: Path, content: bytes | None) -> None:
        """`None` removes the setting."""
        path = self._moved(former)
        try:
            self.migrate()
            if content is None:
                path.unlink(missing_ok=True)
            else:
                write_atomically(path, content)
                sync(path.parent)
        except OSError as error:
            raise StorageFailed(
                f"cannot write the settings in {self.folder} ({error.strerror}); run this outside "
                "any sandbox, or make that folder writable"
            ) from error

    def _moved(self, former: Path) -> Path:
        return self.folder / former.relative_to(self.data_dir)

    def predates_sandboxes(self, path: Path) -> bool:
        """Whether it exists, and neither it nor a link on the way can be a sandbox's work."""
        if not os.path.lexists(path):
            return False
        if (since := sandboxed_since()) is None:
            return True
        inner = (each for each in path.parents if self.data_dir in each.parents)
        way = (path, *filter(Path.is_symlink, inner))
        return all(each.lstat().st_ctime_ns < since for each in way)

    def admit_sandboxes(self) -> None:
        """Call this before a sandbox can write the data folder."""
        self.migrate()
        make_private_folder(sandbox_mark())

    def migrate(self) -> None:
        """The settings' folder appears whole or not at all, and marks that this has been done."""
        if (folder := self.folder).exists():
            return
        partial = folder.with_name(f".{folder.name}.{os.urandom(4).hex()}")
        try:
            make_private_folder(partial)
            for name, content in self._former():
                write_atomically(partial / name, content)
            partial.rename(folder)
        except OSError:
            if not folder.exists():  # or another process was first
                raise
        finally:
            remove_folder(partial, ignore_errors=True)
        sync(folder.parent)
        if (folder / REMOTES_FILE).exists():  # the others still say what a dataset is
            with suppress(OSError):
                (self.data_dir / REMOTES_FILE).unlink()

    def _former(self) -> Iterator[tuple[Path | str, bytes]]:
        found = (path for pattern in _FORMER_FILES for path in self.data_dir.glob(pattern))
        for path in filter(self.predates_sandboxes, found):
            yield path.relative_to(self.data_dir), path.read_bytes()
        places = (None, *(each.name for each in self.data_dir.glob("datasets/*")))
        links = filter(self.predates_sandboxes, (x for each in places for x in self._links(each)))
        if known := {str(x.relative_to(self.data_dir)): str(x.readlink()) for x in links}:
            yield LINKS_FILE, json.dumps(known, indent=2).encode()

    def refuse_links(self, dataset: str | None) -> None:
        """Looks in a dataset, or in what datasets share. A write would follow a link outside."""
        for link in self._links(dataset) if sandboxed_since() is not None else ():
            if not self._is_known(link):
                raise StorageFailed(
                    f"{link} is a link, which a sandboxed command may have made; delete it or, if "
                    f"it is yours, list it in {self.folder / LINKS_FILE}"
                )

    def _is_known(self, link: Path) -> bool:
        if not self.folder.exists():
            return self.predates_sandboxes(link)
        with suppress(OSError, ValueError, LookupError, TypeError):
            known = json.loads((self.folder / LINKS_FILE).read_bytes())
            return known[str(link.relative_to(self.data_dir))] == str(link.readlink())
        return False

    def _links(self, dataset: str | None) -> Iterator[Path]:
        """The files in the other shared folders are only ever replaced, never opened to write."""
        if dataset:
            return _links_in(f"{self.data_dir}/datasets/{dataset}", deep=True)
        tops = (f"{self.data_dir}/{name}" for name in ("", "datasets", "locks"))
        return (link for top in tops for link in _links_in(top, deep=False))


def _links_in(folder: str, *, deep: bool) -> Iterator[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                yield Path(entry.path)
            elif deep and entry.is_dir():
                yield from _links_in(entry.path, deep=True)
