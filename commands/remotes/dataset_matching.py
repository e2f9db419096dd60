"""This module finds the datasets here that stand for another machine's, whatever their names."""

from contextlib import suppress

from msgspec import structs

from ...ledger.errors import MnemologError, NotFound
from ..project.identity import record_in
from ..project.lineage import Lineage, is_same_project, lineage_at
from ..runtime.workspace import USER_DATASET, Dataset, Workspace
from .protocol import SoughtDataset


def sought(workspace: Workspace, name: str) -> SoughtDataset:
    dataset = workspace.dataset(name)
    project = _repository_of(dataset)
    if project is None and name == workspace.default_dataset:  # it has no memory here yet
        project = lineage_at(workspace.project_dir)
    if project and (commit := project.commit()):
        return SoughtDataset(name, _shared_ledger(dataset), project.sent(), commit)
    return SoughtDataset(name, _shared_ledger(dataset))


def counterparts(workspace: Workspace, wanted: list[SoughtDataset]) -> list[str]:
    """Replicas of the same stream and clones of the same repository; else the same name."""
    datasets, found = [workspace.dataset(name) for name in workspace.existing()], list[str]()
    for each in wanted:
        akin = [
            dataset.name
            for dataset in datasets
            if (each.ledger and each.ledger == _shared_ledger(dataset))
            or _is_clone(_repository_of(dataset), each)
        ]
        found += akin or [dataset.name for dataset in datasets if dataset.name == each.name]
    if not found:
        names = " or ".join(each.name for each in wanted) or USER_DATASET
        raise NotFound(f"no dataset there stands for {names}; name one of its own with -d")
    return found


def _is_clone(ours: Lineage | None, wanted: SoughtDataset) -> bool:
    if ours and wanted.project:
        return is_same_project(ours, wanted.project.received())
    return bool(ours and ours.first_commit == wanted.first_commit)


def _repository_of(dataset: Dataset) -> Lineage | None:
    record = record_in(dataset.store.folder)
    if record and record.first_commit:
        return structs.replace(lineage_at(record.path), first_commit=record.first_commit)
    return None


def _shared_ledger(dataset: Dataset) -> str | None:
    if dataset.store.share.exists() and dataset.store.exists():
        with suppress(MnemologError), dataset.store.read_log() as log:
            return log.head(1).hash.hex()
    return None
