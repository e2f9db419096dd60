"""A read brings a dataset's search indexes up to date. A write never waits for them."""

import resource
from collections.abc import Generator
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

from ..ledger.database import growth_bytes
from ..ledger.errors import Conflict, MnemologError, ModelUnavailable, StorageFailed
from ..ledger.log import Head
from ..ledger.read_only import ReadOnly, raising_read_only
from . import headroom
from .embedding.model_name import is_endpoint
from .embedding.models import DEFAULT_MODEL, NO_MODEL, Models
from .file_checks import Watch
from .runner import Checkpoint, Unusable
from .store import Store
from .vectors.model_pin import Pin

if TYPE_CHECKING:
    from .embedding.embedder import Embedder
    from .fulltext.messages import MessageSearch
    from .fulltext.projector import FullText
    from .fulltext.search import TextSearch
    from .vectors.index import VectorIndex
    from .vectors.search import VectorSearch

_TEXT_WRITER_BYTES = 72 << 20
_CHOSEN = "\nchosen"
"""Ends a pin that lets an endpoint have the dataset's text, whatever the environment says."""


class ModelMismatch(Conflict):
    code = "model_mismatch"


class Indexes:
    """Each index stays open between reads, while the ledger's head and its files stay the same."""

    def __init__(self, store: Store, models: Models, model_setting: str | None) -> None:
        self._store = store
        self._models = models
        self._setting = model_setting
        self._pin = Pin(store.folder)
        self._text: TextSearch | None = None
        self._messages: MessageSearch | None = None
        self._text_files = self._messages_files = Watch(())
        self._vectors: VectorIndex | None = None

    def fulltext(self) -> "FullText":
        from .fulltext.projector import FullText

        return FullText(self._store)

    def text(self, head: Head) -> "TextSearch":
        """The text index at `head` or later."""
        from .fulltext.search import TextSearch

        search = self._text
        if search and search.checkpoint == Checkpoint.at(head) and self._text_files.unchanged():
            return search
        index = self.fulltext()
        search = TextSearch(*index.current())
        self._text, self._text_files = search, index.watch
        return search

    def messages(self, head: Head) -> "MessageSearch":
        """The index of transcripts at `head` or later."""
        from .fulltext.messages import Messages, MessageSearch

        search = self._messages
        if search and search.checkpoint == Checkpoint.at(head) and self._messages_files.unchanged():
            return search
        index = Messages(self._store)
        search = MessageSearch(*index.current())
        self._messages, self._messages_files = search, index.watch
        return search

    def ready_messages(self) -> "MessageSearch | None":
        """The index of transcripts as it lies on disk, for a caller that cannot wait."""
        from .fulltext.messages import Messages, MessageSearch

        index = Messages(self._store)
        with suppress(MnemologError, Unusable, OSError), index.lock.shared():
            return MessageSearch(*index.open(self._store.runner.folder(index)))
        return None

    def model(self) -> str:
        """The model that is set, else the one that this dataset is pinned to, else the default."""
        return self._setting or self._pinned() or DEFAULT_MODEL

    def embedder(self, *, insist: bool = False) -> "Embedder":
        """Raises `ModelUnavailable`. It neither pins the model nor needs the dataset to exist."""
        model = self.model()
        if not self._is_approved(model):
            what = (
                f"the endpoint {model}, which gets no text"
                if is_endpoint(model)
                else f"{model}, which is not loaded"
            )
            raise ModelUnavailable(
                f"dataset {self._store.folder.name} is indexed with {what} unless you say so; set "
                f"MNEMOLOG_MODEL to it, or run {self._switch_command(model)}"
            )
        with nullcontext() if self._vectors else self._leaving_room(model):
            return self._models.load(model, insist=insist)

    def _is_approved(self, model: str) -> bool:
        if model in (self._setting, DEFAULT_MODEL, NO_MODEL):
            return True
        return self._pin.approved() == (model + _CHOSEN if is_endpoint(model) else model)

    @contextmanager
    def _leaving_room(self, model: str) -> Generator[None]:
        """A model stays loaded, so it must leave room to map the dataset's files and to write."""
        if not headroom.is_limited():
            yield
            return
        try:
            with headroom.reserved(max(_TEXT_WRITER_BYTES, self._mapped_bytes())):
                yield
        except MemoryError:
            raise ModelUnavailable(
                f"the memory limit (`ulimit -v` or `-d`) leaves no room for the model {model}; "
                "raise it"
            ) from None

    def _mapped_bytes(self) -> int:
        """What the dataset's files and a write's three growing maps take of `ulimit -v`."""
        if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
            return 0
        size = 3 * growth_bytes()
        for pattern in ("*.mdb", "*.f32", "*.signs"):
            with suppress(FileNotFoundError):  # a rebuild has swapped a folder
                size += sum(path.stat().st_size for path in self._store.folder.rglob(pattern))
        return size

    def vectors(self, *, insist: bool = False) -> "VectorIndex | None":
        """`None` if the model is switched off. Raises `ModelUnavailable` if it cannot be had."""
        model, pinned = self.model(), self._pinned()
        if model == NO_MODEL:
            return None
        if pinned not in (None, model):
            raise ModelMismatch(
                f"dataset {self._store.folder.name} is indexed with {pinned}, not {model}; unset "
                f"MNEMOLOG_MODEL, or switch with {self._switch_command(model)}"
            )
        embedder, vectors = self.embedder(insist=insist), self._vectors
        if vectors is None or vectors.embedder is not embedder:
            from .vectors.index import VectorIndex

            vectors = self._vectors = VectorIndex(self._store, embedder)
            self._pin.mend()
        if pinned is None:  # only now, so that a mistyped name is never pinned
            with suppress(ReadOnly), raising_read_only():  # a search then says what it lacks
                self._pin.write(model)
            if model != DEFAULT_MODEL and not is_endpoint(model):
                with suppress(StorageFailed):  # in a sandbox, it serves only while it is set
                    self._pin.approve(model)
        return vectors

    def ready_vectors(self) -> "tuple[VectorSearch, Embedder] | None":
        """The vectors as they lie on disk, with their model, for a caller that cannot wait.

        Nothing is fetched, embedded or mended. Whatever stands in the way gives `None`.
        """
        with suppress(MnemologError, Unusable, OSError):
            if self.model() == self._pinned() and (embedder := self.ready_embedder()):
                from .vectors.index import stored_vectors

                return stored_vectors(self._store, embedder), embedder
        return None

    def ready_embedder(self) -> "Embedder | None":
        """The model, for queries alone, if it is on this machine and starts fast."""
        with suppress(MnemologError, OSError), self._leaving_room(model := self.model()):
            if model != NO_MODEL and self._is_approved(model):
                return self._models.ready(model)
        return None

    def can_embed_more(self) -> bool:
        """Whether texts may lack their vectors, and the model is on this machine."""
        model = self.model()
        is_usable = self._pinned() in (None, model) and self._is_approved(model)
        if not (is_usable and self._models.is_at_hand(model)):
            return False
        from .vectors.projector import VectorRows

        rows = VectorRows(self._store)
        folder = self._store.runner.folder(rows)
        with suppress(Unusable), rows.lock.shared():
            behind = rows.checkpoint(folder) != Checkpoint.at(self._store.head())
            return behind or rows.pending(folder) > 0
        return True

    def is_model_at_hand(self) -> bool:
        return self._models.is_at_hand(self.model())

    def has_vectors(self) -> bool:
        return self._pinned() is not None

    def switch_model(self, model: str) -> None:
        with self._leaving_room(model):
            self._models.load(model, insist=True)
        pin = model + _CHOSEN if is_endpoint(model) else model
        if model != DEFAULT_MODEL or self._pin.approved():
            self._pin.approve(pin)
        self._pin.write(pin)
        self._setting = self._setting and model

    def close(self) -> None:
        """Drop what is kept open, after a rebuild."""
        self._text = self._messages = self._vectors = None

    def _switch_command(self, model: str) -> str:
        from shlex import quote

        return f"`mnemolog -d {self._store.folder.name} rebuild --model {quote(model)}`"

    def _pinned(self) -> str | None:
        return self._pin.read().removesuffix(_CHOSEN) or None
