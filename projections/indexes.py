"""One dataset's search indexes. A read brings them up to date; a write never waits for them."""

from typing import TYPE_CHECKING

from ..ledger.errors import Conflict
from ..ledger.files import write_atomically
from ..ledger.log import Head
from .runner import Checkpoint
from .store import Store
from .vectors.models import DEFAULT_MODEL, NO_MODEL, Models

if TYPE_CHECKING:
    from .fulltext.projector import FullText
    from .fulltext.search import TextSearch
    from .vectors.index import VectorIndex


class ModelMismatch(Conflict):
    code = "model_mismatch"


class Indexes:
    """Keeps each index open between reads, for as long as the ledger's head stays the same."""

    def __init__(self, store: Store, models: Models, model_setting: str | None) -> None:
        self._store = store
        self._models = models
        self._setting = model_setting
        self._pin = store.folder / "embeddings" / "model"
        self._text: TextSearch | None = None
        self._vectors: VectorIndex | None = None

    def fulltext(self) -> "FullText":
        from .fulltext.projector import FullText

        return FullText(self._store)

    def text(self, head: Head) -> "TextSearch":
        """The text index at `head` or later."""
        from .fulltext.search import TextSearch

        search = self._text
        if search is None or search.checkpoint != Checkpoint.at(head):
            projection, runner = self.fulltext(), self._store.runner
            runner.catch_up(projection)
            with projection.lock.shared():
                search = self._text = TextSearch(*projection.open(runner.folder(projection)))
        return search

    def model(self) -> str:
        """The model that is set, else the one that this dataset is pinned to, else the default."""
        return self._setting or self._pinned() or DEFAULT_MODEL

    def vectors(self, *, insist: bool = False) -> "VectorIndex | None":
        """`None` if the model is switched off. Raises `ModelUnavailable` if it cannot be had."""
        model, pinned = self.model(), self._pinned()
        if model == NO_MODEL:
            return None
        if pinned not in (None, model):
            raise ModelMismatch(
                f"dataset {self._store.folder.name} is indexed with {pinned}, not {model}; unset "
                f"MNEMOLOG_MODEL, or switch with `mnemolog -d {self._store.folder.name} rebuild "
                f"--model {model}`"
            )
        if self._vectors is None or self._vectors.embedder.name != model:
            from .vectors.index import VectorIndex

            self._vectors = VectorIndex(self._store, self._models.load(model, insist=insist))
        if pinned is None:  # only now, so that a mistyped name is never pinned
            write_atomically(self._pin, model.encode())
        return self._vectors

    def switch_model(self, model: str) -> None:
        self._models.load(model, insist=True)
        write_atomically(self._pin, model.encode())
        self._setting = self._setting and model

    def close(self) -> None:
        """Drop what is kept open, after a rebuild."""
        self._text = self._vectors = None

    def _pinned(self) -> str | None:
        try:
            return self._pin.read_text(errors="replace").strip("\0\n ") or None
        except FileNotFoundError:
            return None
