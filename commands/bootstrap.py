"""Wires the packages together. Every surface gets its workspace from `open_workspace`.

Each service imports its package on first use, since most calls need none of them.
"""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from ..ledger.errors import Offline
from ..ledger.record import Stored
from .runtime.followed_checkout import FollowedCheckout
from .runtime.hook_workspace import HookWorkspace
from .runtime.workspace import Dataset, Workspace

T = TypeVar("T")


class _Services:
    def operation_named(self, tool: str, kind: type[T]) -> type[T]:
        from .execution.catalog import stored_operation

        return stored_operation(tool, kind)

    def finish_erasure(self, workspace: Workspace, dataset: Dataset, wait: float) -> None:
        from .erasure.purge import finish

        finish(workspace, dataset, wait)

    def refresh(self, workspace: Workspace, dataset: Dataset) -> Offline | None:
        from .sharing.sync import refresh

        return refresh(workspace, dataset)

    def follow_checkout(
        self, workspace: Workspace, dataset: Dataset, files_max: int | None
    ) -> FollowedCheckout:
        from .publishing.follow import follow

        return follow(workspace, dataset, files_max)

    def publish(
        self, workspace: Workspace, dataset: Dataset, commit: Sequence[Stored], races: int
    ) -> bool:
        from .sharing.sync import publish

        return publish(workspace, dataset, commit, races)


open_workspace = partial(Workspace, _Services())
open_hook_workspace = partial(HookWorkspace, _Services())
