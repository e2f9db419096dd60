"""`import`: restores an export of ours, and takes in any other file by its plan."""

from typing import Annotated

from msgspec import Meta

from ..backups.reading import is_export
from ..backups.restoring import restore
from ..call import Call
from ..operation import Operation
from .dates import Order
from .files import opened
from .result import Imported


class Import(Operation[Imported], frozen=True):
    """Restore a file that `export` wrote, or take in a store of memoose, server-memory, Memento
    or mnestic, or a CSV of facts. A bad file changes nothing. `dry_run` only checks and counts."""

    tool = "import"
    over_mcp = False

    path: str
    dry_run: bool = False
    dates: Annotated[Order, Meta(description="How to read 03/06/2025 in a CSV")] | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Imported:
        dataset = call.dataset(self.dataset)
        with opened(self.path) as source:
            if is_export(source):
                return restore(call.workspace, dataset, source, dry_run=self.dry_run)
            from .kinds import plan_for  # which loads pydantic
            from .running import run_plan

            plan = plan_for(source, call.now, self.dates)
        return run_plan(call, dataset, plan, dry_run=self.dry_run)
