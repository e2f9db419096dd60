"""Which datasets here stand for one of another machine, where a project has another name."""

from contextlib import suppress

from ...ledger.errors import MnemologError, NotFound
from ..project import (
    first_commit_of,
    record_in,
)
from ..workspace import USER_DATASET, Dataset, Workspace
from .protocol import Sought


def sought(workspace: Workspace, name: str) -> Sought:
    dataset = workspace.dataset(name)
    first_commit = _recorded_commit(dataset)
    if first_commit is None and name == workspace.default_dataset:  # it has no memory here yet
        first_commit = first_commit_of(workspace.project)
    return Sought(name, _shared_ledger(dataset), first_commit)


def counterparts(workspace: Workspace, wanted: list[Sought]) -> list[str]:
    """Replicas of the same stream and clones of the same repository; else the same name."""
    datasets, found = [workspace.dataset(name) for name in workspace.existing()], list[str]()
    for each in wanted:
        akin = [
            dataset.name
            for dataset in datasets
            if (each.ledger and each.ledger == _shared_ledger(dataset))
            or (each.first_commit and each.first_commit == _recorded_commit(dataset))
        ]
        found += akin or [dataset.name for dataset in datasets if dataset.name == each.name]
    if not found:
        names = " or ".join(each.name for each in wanted) or USER_DATASET
        raise NotFound(f"no dataset there stands for {names}; name one of its own with -d")
    return found


def _recorded_commit(dataset: Dataset) -> str | None:
    record = record_in(dataset.store.folder)
    return record.first_commit if record else None


def _shared_ledger(dataset: Dataset) -> str | None:
    if dataset.store.share.exists() and dataset.store.exists():
        with suppress(MnemologError), dataset.store.read_log() as log:
            return log.head(1).hash.hex()
    return None
