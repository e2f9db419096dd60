"""This module mends the damage that a call meets, and explains the failures of the disk."""

from collections.abc import Callable
from typing import TypeVar

import lmdb

from ...ledger.errors import Damaged, StorageFailed
from ...ledger.read_only import ReadOnly, is_refusal
from ...projections.registry import PROJECTIONS
from ...projections.runner import Unusable
from .call import Call

T = TypeVar("T")

REPAIRS_MAX = len(PROJECTIONS)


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
                "space and permissions"
            ) from error
    raise Damaged(f"{damage}, even after a rebuild; run `mnemolog verify`") from damage
