"""This module brings an index level with its checkout, reading only what has changed."""

import os
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from ...ledger.errors import InvalidInput
from ...projections.runner import Progress
from ..project.git import GitFailed
from ..project.identity import git_folder, project_at
from ..project.stamps import Stamp, is_unchanged, stamp_of
from ..runtime.decoding import unicode_fault
from .commits import COMMITS_MAX, commit_passages, head_commit, reachable
from .documents import (
    DOCUMENTS_MAX,
    FOLDERS_WALKED_MAX,
    documents_without_git,
    passages_of,
    read_document,
    tracked_documents,
)
from .host_files import imports_in, memory_folders
from .index import Changes, start_index, write_manifest
from .manifest import Manifest, Source, digest_of, git_files

COMMITS_PER_BATCH = 2_000


def update(
    folder: Path, top: Path, old: Manifest | None, erased: Collection[int], progress: Progress
) -> None:
    """The caller holds the lock. With no `old`, the index is made anew."""
    listing = _Listing(top, old)
    try:
        gone = reachable(top, old.head, listing.head) if old and old.head != listing.head else []
    except GitFailed:  # the old head has been pruned
        gone, old = [], None
    if old is None or old.boundary != listing.boundary or len(gone) == COMMITS_MAX:
        start_index(folder)
        gone, old = [], Manifest()
    with ExitStack() as held:
        changes, documents = Changes(folder, erased, held), dict[str, Source]()
        changes.remove([*gone, *old.documents.keys() - listing.names])
        for done, name in enumerate(listing.names, 1):
            documents[name] = _follow(changes, top, name, old.documents.get(name))
            if name not in old.documents:
                progress("Reading documents", done, len(listing.names))
        fresh = reachable(top, listing.head, old.head) if old.head != listing.head else []
        for done in range(0, len(fresh), COMMITS_PER_BATCH):
            changes.add(commit_passages(top, batch := fresh[done : done + COMMITS_PER_BATCH]))
            progress("Reading commits", done + len(batch), len(fresh))
    manifest = Manifest(
        top=os.fsencode(top),
        documents=documents,
        watched=listing.watched,
        head=listing.head,
        boundary=listing.boundary,
        commits=old.commits - len(gone) + len(fresh),
        problems=listing.problems,
    )
    if manifest != old:
        write_manifest(folder, manifest)


def _follow(changes: Changes, top: Path, name: str, old: Source | None) -> Source:
    if old and is_unchanged(top / name, old.stamp):
        return old
    stamp, text, problem = stamp_of(top / name), "", None
    try:
        text = read_document(top, name)
    except InvalidInput as error:
        problem = str(error)
    source = Source(stamp, digest_of(text), imports_in(name, text), problem)
    if old is None or old.digest != source.digest:
        changes.remove([name] if old else [])
        changes.add(passages_of(name, text))
    return source


class _Listing:
    """A listing has the checkout's documents and head. Each stamp is taken before the look."""

    def __init__(self, top: Path, old: Manifest | None) -> None:
        if old and old.listing_holds:
            self.names, self.watched, self.problems = [*old.documents], old.watched, old.problems
            self.head, self.boundary = old.head, old.boundary
            return
        self.watched, self.problems = dict[bytes, Stamp](), list[str]()
        self.head, self.boundary = "", b""
        self._watch(*git_files(top))
        names = self._in_git(top, git) if (git := git_folder(top)) else self._in_folder(top)
        for folder in memory_folders(Path(project_at(top).path)):
            self._watch(folder)
            names += sorted(map(str, folder.glob("*.md")))
        self.problems += (
            f"{name!a} is not named in UTF-8" for name in names if unicode_fault(name)
        )
        names = sorted((n for n in names if not unicode_fault(n)), key=lambda n: n.count("/"))
        if len(names) > DOCUMENTS_MAX:
            self.problems.append(f"only the {DOCUMENTS_MAX:,} documents nearest the top were read")
        self.names = [*dict.fromkeys(names[:DOCUMENTS_MAX])]

    def _watch(self, *paths: Path | str) -> None:
        self.watched |= {os.fsencode(path): stamp_of(path) for path in paths}

    def _in_git(self, top: Path, git: Path) -> list[str]:
        self.head = head_commit(top)
        with suppress(FileNotFoundError):
            self.boundary = digest_of((git / "shallow").read_text())
        return tracked_documents(top, self._watch)

    def _in_folder(self, top: Path) -> list[str]:
        names, folders = documents_without_git(top)
        self._watch(*folders)
        if len(folders) == FOLDERS_WALKED_MAX:
            self.problems.append(f"only the first {FOLDERS_WALKED_MAX:,} folders were looked in")
        return names
