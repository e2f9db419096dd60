"""A dataset may be this project's too: another clone's, or one that no folder finds any more."""

import shlex
from collections.abc import Iterator
from contextlib import suppress

import lmdb

from ...ledger.errors import MnemologError, quoted
from ...ledger.events import DatasetForgotten
from ...projections.store import Store
from ..project.clones import of_other_clones
from ..project.identity import Project, left_behind
from ..runtime.health_findings import Finding
from ..runtime.workspace import Workspace


def memories_nearby(workspace: Workspace) -> Iterator[tuple[str, Project, bool]]:
    """Yields each dataset with its project, and whether that has left it behind."""
    datasets, own, project = workspace.datasets_dir, workspace.project_dataset, workspace.project
    orphans = left_behind(project, datasets, own)
    for name, record in (of_other_clones(project, datasets, own) | orphans).items():
        if _ledger(Store(datasets / name)) not in (None, _ledger(Store(datasets / own))):
            yield name, record, name in orphans


def left_behind_findings(workspace: Workspace) -> Iterator[Finding]:
    """One for each, until it is linked or forgotten."""
    for name, record, is_orphan in memories_nearby(workspace):
        folder = quoted(record.path, 200)
        yield Finding(
            code="memory_left_behind" if is_orphan else "memory_in_another_clone",
            serious=False,
            message=f"the memory of {folder} was left behind in the dataset {name}; if this "
            "project takes its place, link them"
            if is_orphan
            else f"the clone at {folder} has a memory; to use one in both clones, link them",
            fix=f"mnemolog link {shlex.quote(name)}",
        )


def left_behind_warnings(workspace: Workspace) -> list[str]:
    with suppress(OSError):
        return [f"{each.message}: `{each.fix}`" for each in left_behind_findings(workspace)]
    return []


def _ledger(store: Store) -> bytes | None:
    """The first hash, which a copy shares. `None` if the dataset has nothing to offer."""
    if store.exists():
        with suppress(MnemologError, OSError, lmdb.Error), store.read_log() as log:
            if not isinstance(log.record(log.length).event, DatasetForgotten):
                return log.head(1).hash
    return None
