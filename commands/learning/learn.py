"""The `learn` operation switches learning on for a project, or off."""

from pathlib import Path

from ...ledger.errors import InvalidInput, ModelUnavailable, StorageFailed
from ...projections.embedding.models import NO_MODEL
from ..project.git import GitFailed
from ..project.identity import record_project
from ..runtime.call import Call
from ..runtime.operation import Operation
from ..runtime.results import DatasetResult
from .store import LearnedStore
from .switch import switch_off, switch_on


class Learned(DatasetResult, kw_only=True):
    on: bool
    documents: int = 0
    commits: int = 0
    passages: int = 0
    pending: int = 0
    """So many passages can be found by their words, and not yet by their meaning."""
    skipped: list[str] = []  # noqa: RUF012
    """Each names a file, and says why it could not be read."""


class Learn(Operation[Learned], frozen=True, kw_only=True):
    """Make the project's documents and commit messages searchable through recall. `wait` also
    embeds them, which takes far longer. `off` stops it and drops the index."""

    tool = "learn"
    over_mcp = False

    wait: bool = False
    off: bool = False

    def run(self, call: Call) -> Learned:
        workspace, top = call.workspace, call.workspace.working_tree
        dataset = call.dataset(workspace.project_dataset)
        seq = dataset.store.head().seq if dataset.store.exists() else 0
        result = Learned(dataset=dataset.name, seq=seq, on=not self.off)
        if self.off:
            switch_off(dataset)
            record_project(workspace.project, dataset.store.folder)
            return result
        if Path.home().resolve().is_relative_to(top):
            raise InvalidInput(f"{top} holds all your files; run this in a project's folder")
        store = LearnedStore(dataset, top, workspace.progress)
        switch_on(dataset)
        record_project(workspace.project, dataset.store.folder)
        try:
            index = store.current()
        except GitFailed as error:
            raise StorageFailed(f"git cannot read this repository: {error}") from error
        if index is None:
            return Learned(dataset=dataset.name, seq=seq, on=False)
        manifest, result.passages = index.manifest, len({*index.numbers()})
        problems = [each.problem for each in manifest.documents.values() if each.problem]
        result.documents, result.commits = len(manifest.documents) - len(problems), manifest.commits
        result.skipped = problems + manifest.problems
        model = dataset.indexes.model()
        result.pending = 0 if model == NO_MODEL else result.passages
        try:
            if self.wait:
                store.embed(workspace.progress, insist=True)
            if self.wait or dataset.indexes.is_model_at_hand():  # words do not wait for a download
                vectors = store.vectors(index)
                result.pending = vectors.pending() if vectors else 0
        except ModelUnavailable as error:
            result.warnings.append(f"passages can be found by words only: {error}")
        return result
