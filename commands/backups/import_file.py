"""The `import` operation restores an export of ours, and takes in any other file by its plan."""

from typing import Annotated

from msgspec import Meta

from ..imports.csv.dates import Order
from ..imports.report import Imported
from ..imports.source import opened
from ..runtime.call import Call
from ..runtime.operation import Operation
from .read_export import is_export
from .restore import restore


class Import(Operation[Imported], frozen=True):
    """Restore a file that `export` wrote, or take in a store of memoose, server-memory, Memento
    or mnestic, or a CSV of facts. A bad file changes nothing. `dry_run` only checks and counts."""

    tool = "import"
    over_mcp = False

    path: str
    dry_run: bool = False
    dates: Annotated[Order, Meta(description="How to read 03/06/2025 in a CSV")] | None = None
    dataset: str | None = None
    unrelated: Annotated[bool, Meta(description="None of it was imported before")] = False

    def run(self, call: Call) -> Imported:
        dataset = call.dataset(self.dataset)
        with opened(self.path) as source:
            if is_export(source):
                return restore(call.workspace, dataset, source, dry_run=self.dry_run)
            from ..imports.detect import plan_for  # which loads pydantic
            from ..imports.execute import run_plan

            plan = plan_for(source, call.now, self.dates)
        return run_plan(call, dataset, plan, dry_run=self.dry_run, unrelated=self.unrelated)
