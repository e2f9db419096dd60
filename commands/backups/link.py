"""The `link` operation gives two clones on one machine one memory."""

from pathlib import Path

from ...ledger.errors import Conflict, InvalidInput, quoted
from ..admin.orphaned_datasets import memories_nearby
from ..learning.switch import is_declined, is_on, switch_on
from ..project.identity import link_dataset
from ..runtime.call import Call
from ..runtime.operation import Name, Operation
from ..runtime.results import DatasetResult


class Linked(DatasetResult, kw_only=True):
    copied: int
    """How many commits came from this clone's own memory."""
    former: str | None
    """This is the dataset that they came from, which stays as it was."""


class Link(Operation[Linked], frozen=True, kw_only=True):
    """Use the memory of another clone on this machine, named by its folder or its dataset. What
    this clone has remembered is copied into it."""

    tool = "link"
    over_mcp = False

    other: Name | None = None

    def run(self, call: Call) -> Linked:
        from ..imports.other_dataset import copy_commits

        workspace = call.workspace
        own = call.dataset(workspace.project_dataset)
        other = call.dataset(self._chosen(call))
        if own.store.share.exists():
            raise Conflict(f"{own.name} is shared; run `mnemolog link` in the other clone instead")
        copied = copy_commits(call, own.name, other.name)
        link_dataset(workspace.dataset_owner, own.store.folder, other.store.folder)
        if is_on(own) and not is_declined(other):
            switch_on(other)
        copied += copy_commits(call, own.name, other.name)  # what was written meanwhile
        other.catch_up("index")
        former = own.name if own.store.exists() else None
        return Linked(dataset=other.name, seq=other.store.head().seq, copied=copied, former=former)

    def _chosen(self, call: Call) -> str:
        nearby = {name: record.path for name, record, _ in memories_nearby(call.workspace)}
        if not nearby:
            raise InvalidInput("no other clone of this project has a memory of its own here")
        folder = self.other and str((call.workspace.working_dir / Path(self.other)).resolve())
        meant = [name for name, at in nearby.items() if self.other in (None, name) or folder == at]
        if len(meant) != 1:
            listed = ", ".join(f"{name} (of {quoted(at, 200)})" for name, at in nearby.items())
            raise InvalidInput(f"say which memory to use; give one of these: {listed}")
        return meant[0]
