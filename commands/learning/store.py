"""The store holds an index for each of a project's checkouts, and the vectors of them all."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ...ledger.errors import InvalidInput
from ...ledger.files import remove_folder, write_atomically
from ...ledger.log import Head
from ...ledger.read_only import ReadOnly, raising_read_only
from ...projections.embedding.models import NO_MODEL
from ...projections.runner import REBUILD_WAIT_SECONDS_MAX, Progress, Unusable, no_progress
from ..project.git import GitFailed, run_git
from ..project.stamps import is_unchanged
from ..runtime.workspace import Dataset, Workspace
from .manifest import digest_of
from .passages import Passage
from .switch import folder_of, is_on, lock_of

if TYPE_CHECKING:
    from ...projections.fulltext.search import TextSearch
    from .index import PassageIndex
    from .vectors import PassageVectors

_ERASED = "learned-erased"
"""This file has the numbers of the passages that an erasure took. It outlives the index."""


class _Open:
    """A long-lived process keeps these between reads."""

    index: "PassageIndex | None" = None
    vectors: "PassageVectors | None" = None


@lru_cache(maxsize=8)
def _kept(folder: Path) -> _Open:
    return _Open()


class LearnedStore:
    """This store holds what was learned from one checkout of a project."""

    def __init__(self, dataset: Dataset, top: Path, progress: Progress = no_progress) -> None:
        self.dataset, self.top, self._progress = dataset, top, progress
        self._root = folder_of(dataset)
        self._folder = self._root / f"words-{blake2b(os.fsencode(top), digest_size=8).hexdigest()}"
        self._open = _kept(self._folder)

    @classmethod
    def of_project(cls, workspace: Workspace, name: str | None = None) -> "LearnedStore | None":
        """Returns `None` unless learning is on, and `name` is the project's own dataset."""
        dataset = workspace.dataset(name or workspace.project_dataset)
        if not is_on(dataset) or (name and name != workspace.project_dataset):
            return None
        return cls(dataset, workspace.working_tree, workspace.progress)

    def stored(self, wait: float = REBUILD_WAIT_SECONDS_MAX) -> "PassageIndex | None":
        """Returns the index as it lies on disk, which may be behind the checkout."""
        from .index import PassageIndex

        index = self._open.index
        if not (index and index.is_latest()):
            index = None
            with suppress(Unusable), lock_of(self.dataset, wait).shared():
                index = PassageIndex(self._folder)
            self._open.index = index
        return index

    def current(self) -> "PassageIndex | None":
        """Follows the checkout. Returns `None` if learning has just been switched off."""
        if (index := self.stored()) and index.manifest.is_current():
            return index
        from .update import update

        with raising_read_only(), lock_of(self.dataset).exclusive():
            if not is_on(self.dataset):
                return None
            if (index := self.stored()) is None:
                write_atomically(self._folder.with_suffix(".path"), os.fsencode(self.top))
                self._drop_orphans()
            old = index.manifest if index else None
            update(self._folder, self.top, old, erased_numbers(self.dataset), self._progress)
            return self.stored()

    def still_holds(self, index: "PassageIndex", passage: Passage) -> bool:
        """For a caller that could not bring the index up to date."""
        from .documents import read_document

        with suppress(InvalidInput, GitFailed):
            if passage.kind != "commit":
                source = index.manifest.documents[passage.source]
                return is_unchanged(self.top / passage.source, source.stamp) or (
                    digest_of(read_document(self.top, passage.source)) == source.digest
                )
            if not index.manifest.listing_holds:
                run_git(self.top, "merge-base", "--is-ancestor", passage.source, "HEAD", seconds=1)
            return True
        return False

    def vectors(self, index: "PassageIndex", *, insist: bool = False) -> "PassageVectors | None":
        """Returns `None` if the model is switched off. Raises `ModelUnavailable`."""
        if self.dataset.indexes.model() == NO_MODEL:
            return None
        embedder, vectors = self.dataset.indexes.embedder(insist=insist), self._open.vectors
        if not (vectors and vectors.index is index and vectors.embedder is embedder):
            from .vectors import PassageVectors

            vectors = self._open.vectors = PassageVectors(self._root, index, embedder)
        return vectors

    def ready_vectors(
        self, index: "PassageIndex", numbers: list[int], wait: float
    ) -> "PassageVectors | None":
        """For a caller that cannot wait for a model to be fetched or to start."""
        if not (embedder := self.dataset.indexes.ready_embedder()):
            return None
        from .vectors import PassageVectors

        return PassageVectors(self._root, index, embedder, numbers, wait)

    def embed(self, progress: Progress, *, insist: bool = False) -> int:
        """Follows the checkout, and embeds what is new. Returns how many passages that was."""
        index = self.current()
        vectors = index and self.vectors(index, insist=insist)
        return vectors.drain(progress) if vectors else 0

    def _drop_orphans(self) -> None:
        """Agents make many worktrees, and each leaves an index behind."""
        for note in self._root.glob("*.path"):
            if not os.path.isdir(note.read_bytes()):  # noqa: PTH112
                remove_folder(note.with_suffix(""), ignore_errors=True)
                note.unlink()


class Searched:
    """This shows a store to the hybrid search as a dataset's indexes would."""

    def __init__(self, store: LearnedStore, index: "PassageIndex") -> None:
        self._store, self._index, self.indexes = store, index, self

    def text(self, head: Head) -> "TextSearch":
        return self._index.text

    def vectors(self) -> "PassageVectors | None":
        return self._store.vectors(self._index)


def passages_holding(dataset: Dataset, is_in: Callable[[str], bool]) -> list[Passage]:
    """Looks in every checkout's index, once that is up to date."""
    from .index import PassageIndex

    for top in _checkouts(dataset):
        with suppress(GitFailed, ReadOnly):
            LearnedStore(dataset, top).current()
    found = dict[int, Passage]()
    for folder in folder_of(dataset).glob("words-*/"):
        with suppress(Unusable), lock_of(dataset).shared():
            for each in PassageIndex(folder).passages():
                if is_in("\n".join((each.wording, each.author, each.source, *each.files))):
                    found[each.number] = each
    return [*found.values()]


def purge(dataset: Dataset, erased: list[Passage]) -> None:
    """Drops every index and vector, which may hold older text too, and bars those passages."""
    with lock_of(dataset).exclusive():
        if erased:
            numbers = sorted(erased_numbers(dataset).union(each.number for each in erased))
            write_atomically(dataset.store.folder / _ERASED, msgspec.json.encode(numbers))
        root = folder_of(dataset)
        for folder in (*root.glob("words-*/"), *root.glob("embeddings")):
            remove_folder(folder)
    _kept.cache_clear()


def _checkouts(dataset: Dataset) -> list[Path]:
    tops = (Path(os.fsdecode(note.read_bytes())) for note in folder_of(dataset).glob("*.path"))
    return [top for top in tops if top.is_dir()]


def erased_numbers(dataset: Dataset) -> set[int]:
    with suppress(FileNotFoundError):
        return msgspec.json.decode((dataset.store.folder / _ERASED).read_bytes(), type=set[int])
    return set()
