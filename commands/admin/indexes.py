"""The operations `index` and `rebuild` bring the projections up to date, or make them anew."""

from collections.abc import Sequence
from typing import get_args

from ...ledger.errors import InvalidInput, ModelUnavailable
from ...ledger.log import Head
from ...projections.embedding.models import NO_MODEL, model_name
from ...projections.registry import ProjectionName
from ...projections.runner import Projection
from ...projections.store import Store
from ..learning.store import LearnedStore
from ..runtime.call import Call, existing_dataset
from ..runtime.operation import Name, Operation
from ..runtime.results import DatasetResult
from ..runtime.workspace import TRANSCRIPTS_DATASET

LONG_REBUILD_EVENTS_MIN = 20_000


class Indexed(DatasetResult, kw_only=True):
    embedder: str
    embedded: int
    pending: int
    model_ready: bool = False


class Index(Operation[Indexed], frozen=True, kw_only=True):
    """Bring the search indexes up to date, embedding all that is pending. `download` fetches
    the embedding model even if there is nothing to index yet."""

    tool = "index"
    over_mcp = False

    download: bool = False
    dataset: str | None = None

    def run(self, call: Call) -> Indexed:
        dataset = call.dataset(self.dataset)
        head, embedded, pending, warnings = Head(), 0, 0, list[str]()
        if self.download:
            if dataset.indexes.model() == NO_MODEL:
                raise InvalidInput("there is no model to download; unset MNEMOLOG_MODEL=none")
            dataset.indexes.embedder(insist=True)
        if dataset.store.exists():
            head = dataset.store.head()
            dataset.catch_up("index")
            if vectors := dataset.wants_vectors() and dataset.indexes.vectors(insist=True):
                embedded, pending = vectors.drain(call.workspace.progress)
                warnings = vectors.warnings()
        if not self.download and (learned := LearnedStore.of_project(call.workspace, dataset.name)):
            embedded += learned.embed(call.workspace.progress, insist=True)
        # Recall covers the conversations too. Whoever only fetches the model need not wait.
        if self.dataset is None and not self.download:
            archive = Index(dataset=TRANSCRIPTS_DATASET).run(call)
            embedded, pending = embedded + archive.embedded, pending + archive.pending
            warnings += archive.warnings
        return Indexed(
            dataset=dataset.name,
            seq=head.seq,
            embedder=dataset.indexes.model(),
            embedded=embedded,
            pending=pending,
            model_ready=self.download,
            warnings=warnings,
        )


class Rebuilt(DatasetResult, kw_only=True):
    rebuilt: list[str]
    embedded: int


class Rebuild(Operation[Rebuilt], frozen=True, kw_only=True):
    """Build projections again from the ledger: all, or those named. `model` switches the
    dataset to another embedding model."""

    tool = "rebuild"
    over_mcp = False

    names: Sequence[ProjectionName] = ()
    model: Name | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Rebuilt:
        dataset = existing_dataset(call, self.dataset)
        store, indexes = dataset.store, dataset.indexes
        result = Rebuilt(dataset=dataset.name, seq=store.head().seq, rebuilt=[], embedded=0)
        if self.model:
            if model_name(self.model) == NO_MODEL:
                raise InvalidInput("to go without a model, set MNEMOLOG_MODEL=none instead")
            indexes.switch_model(model_name(self.model))
        indexes.close()
        vectors = None
        if self.model or "vectors" in self.names or (not self.names and dataset.wants_vectors()):
            try:
                # A plain rebuild does not wait for a model that is away, only for one that is slow.
                if self.names or self.model or indexes.vectors():
                    vectors = indexes.vectors(insist=True)
            except ModelUnavailable as error:
                if self.names:
                    raise
                result.warnings.append(f"vectors were left as they are: {error}")
        if vectors is None and "vectors" in self.names:
            result.warnings.append("vectors were left as they are: MNEMOLOG_MODEL is none")
        chosen = self.names or get_args(ProjectionName)
        tables = [each for each in dataset.projections("table") if each.name in chosen]
        texts = [each for each in dataset.projections("index") if each.name in chosen]
        embeddings = [vectors.projection] if vectors else []
        _rebuild_together(store, tables)
        _rebuild_together(store, [*embeddings, *texts])  # a second process has no model
        result.rebuilt = [each.name for each in (*tables, *texts, *embeddings)]
        if vectors:
            result.embedded, _ = vectors.drain(call.workspace.progress)
            result.warnings += vectors.warnings()
        return result


def _rebuild_together(store: Store, projections: Sequence[Projection]) -> None:
    """None of them may be read off another. For a long ledger, two processes share the work."""
    from ...projections.second_process import beside

    is_long = store.head().seq >= LONG_REBUILD_EVENTS_MIN
    with beside(store, "rebuild", [each.name for each in projections[1:] if is_long]) as finish:
        for first in projections[:1]:
            store.runner.rebuild(first)
        for other in () if finish() else projections[1:]:
            store.runner.rebuild(other)
