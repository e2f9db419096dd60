"""A lineage tells whether two folders are checkouts of one project, as worktrees or clones.

A first commit does not settle that, since every project made from one template has the same.
"""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath

from msgspec import Struct, structs

from .folders import Birth, birth_of
from .identity import Project, first_commit_of, git_folder, project_at, working_tree

LOCAL_CLONES_MAX = 8
"""How far a chain of clones on this machine is followed."""

_ORIGIN = re.compile(r'^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*"?(.+?)"?\s*$', re.MULTILINE)
_URL = re.compile(
    r"(?:[\w+]+://(?:.*@)?(?P<host>[^/]*?)(?::\d*)?/|(?:[^/]*@)?(?P<short>[^/:]+):)(?P<path>[^?#]*)"
)


class Lineage(Struct, frozen=True, omit_defaults=True):
    path: str
    """A repository's main working tree, or a plain folder."""
    births: tuple[str, ...] = ()
    """Of its `.git` folder, if it has one, and of the folder itself. A move keeps them."""
    origin: str | None = None
    """What it was cloned from: `host/path` with no login, or a folder."""
    first_commit: str | None = None
    is_repository: bool = False
    """It is a repository that is on this machine now, so git can be asked about it."""
    far: bool = False
    """It is on another machine."""
    in_home: str | None = None
    """Its path from `~` there."""

    @property
    def birth(self) -> str | None:
        return self.births[0] if self.births else None

    def commit(self) -> str | None:
        return self.first_commit or (_first_commit(self) if self.is_repository else None)

    def sent(self) -> "Lineage":
        """For another machine, which has a home folder of its own."""
        path, home = PurePath(self.path), Path.home().resolve()
        relative = str("~" / path.relative_to(home)) if path.is_relative_to(home) else None
        return structs.replace(self, first_commit=self.commit(), in_home=relative, births=())

    def received(self) -> "Lineage":
        return structs.replace(self, far=True, is_repository=False, births=())

    @property
    def places(self) -> set[str]:
        in_home = self.in_home and os.path.realpath(os.path.expanduser(self.in_home))  # noqa: PTH111
        return {*filter(None, (self.path, self.origin, in_home))}

    @property
    def url(self) -> str | None:
        return self.origin if self.origin and not self.origin.startswith("/") else None

    @property
    def name(self) -> str:
        return PurePath(self.origin or self.path).name.removesuffix(".git").casefold()


def lineage_at(folder: str | Path) -> Lineage:
    """A repository of the home folder's dotfiles does not make one project of all below it."""
    try:
        real = Path(os.path.realpath(folder))
        project = project_at(real)
    except (OSError, ValueError):
        return Lineage(_text(folder))
    if project.repository and Path.home().resolve().is_relative_to(project.path):
        project = Project(str(real), folder=birth_of(real))
    births = tuple(filter(None, map(_birth_text, (project.git, project.folder))))
    if project.repository is None:
        return Lineage(_text(project.path), births)
    return Lineage(_text(project.path), births, _origin(Path(project.path)), is_repository=True)


def _birth_text(birth: Birth | None) -> str | None:
    """An inode with no birth time may have been reused, and so identifies nothing."""
    return f"{birth.inode}:{birth.nanos}" if birth and birth.nanos else None


def is_same_project(other: Lineage, ours: Lineage, *, gone: bool = False) -> bool:
    """Where `other` is gone or `ours` is on another machine, folders cannot be compared. Unless
    both have a URL as their origin, the name and the first commit then decide."""
    if other.birth in ours.births:
        return True
    if other.url and ours.url:
        # An alias in the ssh config gives one host another name.
        same_path = other.url.partition("/")[2] == ours.url.partition("/")[2]
        return other.url == ours.url or (same_path and _same_commit(other, ours))
    if other.places & ours.places:
        return other.commit() in (None, ours.commit())
    return (gone or ours.far) and other.name == ours.name and _same_commit(other, ours)


def _same_commit(other: Lineage, ours: Lineage) -> bool:
    return other.commit() is not None and other.commit() == ours.commit()


def _first_commit(lineage: Lineage) -> str | None:
    """Git walks the whole history for it, so a server asks once. An empty one may yet get it."""
    with suppress(LookupError):
        return _known_commit(lineage)
    return None


@lru_cache(maxsize=1_000)
def _known_commit(lineage: Lineage) -> str:
    if commit := first_commit_of(project_at(Path(lineage.path))):
        return commit
    raise LookupError


def _origin(top: Path) -> str | None:
    """A clone of a clone on this machine has the origin of the first."""
    origin = None
    for _ in range(LOCAL_CLONES_MAX):
        try:
            config = ((git_folder(top) or top) / "config").read_text(errors="replace")
        except (OSError, ValueError):
            break
        if not (found := _ORIGIN.search(config)):
            break
        address = found[1].removeprefix("file://")
        if url := _URL.match(address):
            path = url["path"].strip("/").removesuffix(".git")
            return f"{url['host'] or url['short']}/{path}".casefold()
        top = Path(os.path.realpath(top / address))
        if (git := git_folder(top) or top).name == ".git":
            top = git.parent
        origin = _text(top)
    return origin


def _text(path: str | Path) -> str:
    """As an agent's log spells a path that is not UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def worktrees_of(folder: str) -> list[str]:
    """The same folder in each working tree of its repository. Git lists one that was deleted
    until it is pruned."""
    top, project = working_tree(Path(folder)), lineage_at(folder)
    if not (project.is_repository and (git := git_folder(top))):
        return []
    tops = [Path(project.path)]
    for link in git.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            tops.append((link.parent / os.fsdecode(link.read_bytes()).strip()).resolve().parent)
    return [_text(each / Path(folder).relative_to(top)) for each in tops]


def real_path(folder: str) -> str:
    """With links followed. A log may give any text as its folder."""
    with suppress(OSError, ValueError):
        return os.path.realpath(folder) if folder.startswith("/") else folder
    return folder
