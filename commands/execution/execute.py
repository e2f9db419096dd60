"""Runs an operation for any surface: check it, run it, mend what is damaged, cut the result."""

from collections.abc import Callable, Sequence
from typing import TypeVar, cast

import lmdb

from ...ledger.errors import Damaged, NotFound, Offline, StorageFailed
from ...ledger.read_only import ReadOnly, is_refusal
from ...projections.runner import Unusable
from ..runtime import paging
from ..runtime.arguments import parse_arguments
from ..runtime.call import Call, Pins
from ..runtime.operation import Operation, WideRead, Write
from ..runtime.results import Result
from ..runtime.workspace import Workspace

R = TypeVar("R", bound=Result)
T = TypeVar("T")

REPAIRS_MAX = 5
"""One for each projection."""


def execute(
    workspace: Workspace,
    declared: type[Operation[R]],
    arguments: object,
    sessions: Sequence[str] = (),
    pins: Pins | None = None,
) -> R:
    call = Call(workspace, pins, sessions)
    mask = call.masker.text if issubclass(declared, Write) else str
    operation = parse_arguments(declared, declared.tool, arguments, mask)

    def run() -> R:
        try:
            result = operation.run(call)
        except NotFound as error:
            from .not_found import explained

            raise explained(call, operation, error) from None
        except Offline as cause:
            if not isinstance(operation, Write):
                raise
            from ..sharing.sync import queue

            return cast("R", queue(call, operation, cause))
        result.warnings += (
            f"{name} may be out of date: {cause}" for name, cause in call.offline.items()
        )
        if _may_miss_a_memory(call, declared.tool, result):
            from ..admin.orphaned_datasets import left_behind_warnings

            result.warnings = [*result.warnings, *left_behind_warnings(workspace)]
        if isinstance(operation, WideRead) and operation.max_bytes:
            return paging.first_page(call, declared.tool, operation, result, operation.max_bytes)
        return result

    return repairing(call, run)


def _may_miss_a_memory(call: Call, tool: str, result: Result) -> bool:
    """As a project begins its memory or a session, and when a recall finds nothing."""
    if not (name := call.pins.default_dataset):
        return False
    fruitless = tool == "recall" and not paging.item_lists(result)
    return fruitless or tool == "session_start" or call.workspace.is_new_to_project(name)


def repairing(call: Call, work: Callable[[], T]) -> T:
    """Damage that shows only in mid-read is met with a rebuild and another try.

    That is safe for a write too: nothing after its append can raise `Unusable`.
    """
    damage: Unusable | None = None
    for _ in range(REPAIRS_MAX + 1):
        try:
            if damage and call.last_used:
                call.last_used.repair(damage.name)
            return work()
        except Unusable as error:
            damage = error
        except (MemoryError, OSError, lmdb.Error) as error:
            if isinstance(error, MemoryError | lmdb.MemoryError) or "allocate memory" in str(error):
                raise StorageFailed("there is too little memory; raise `ulimit`") from error
            if is_refusal(error):
                raise ReadOnly(error) from error
            raise StorageFailed(
                f"cannot use the data folder {call.workspace.data_dir} ({error}); check its free "
                "space and permissions, or set MNEMOLOG_DATA_DIR"
            ) from error
    raise Damaged(f"{damage}, even after a rebuild; run `mnemolog verify`") from damage
