"""An orphaned dataset may be this project's, though no folder finds it any more."""

import shlex
from collections.abc import Iterator
from contextlib import suppress

import lmdb

from ...ledger.errors import MnemologError, quoted
from ...ledger.events import DatasetForgotten
from ...projections.store import Store
from ..project.identity import left_behind
from ..runtime.health_findings import Finding
from ..runtime.workspace import Workspace


def left_behind_findings(workspace: Workspace) -> Iterator[Finding]:
    """One for each, until it is copied to the project or forgotten."""
    datasets, own = workspace.datasets_dir, workspace.project_dataset
    for name, record in left_behind(workspace.project, datasets, own).items():
        theirs, ours = _ledger(Store(datasets / name)), _ledger(Store(datasets / own))
        if theirs is None or theirs == ours:
            continue
        command = f"mnemolog -d {shlex.quote(name)}"
        if (datasets / own / "ledger").exists():
            remedy, fix = (
                "recall from that dataset by name, and forget it once it is done with",
                None,
            )
        else:
            remedy = "if this project takes its place, copy it before the first write"
            fix = f"{command} export | mnemolog import -"
        yield Finding(
            code="memory_left_behind",
            serious=False,
            message=f"the memory of {quoted(record.path, 200)} was left behind in the dataset "
            f"{name}; {remedy}",
            fix=fix or f"{command} export --format markdown",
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
