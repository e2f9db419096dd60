"""The Python API: one method for each operation, typed by its declaration."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ..ledger.clock import Clock, system_clock
from .bootstrap import open_workspace
from .execution.catalog import Operations, operation_named
from .execution.execute import execute
from .runtime.workspace import PathLike


class Memory(Operations):
    """A handle on a data folder. It holds no file open, and threads and processes may share one.

    What is left out comes from the `MNEMOLOG_` variable of that name, and then from the defaults.
    `clock` gives microseconds since 1970.
    """

    def __init__(
        self,
        data_dir: PathLike | None = None,
        *,
        project_dir: PathLike | None = None,
        model: str | None = None,
        half_life_days: float | None = None,
        confidence_floor: float | None = None,
        clock: Clock = system_clock,
    ) -> None:
        self._workspace = open_workspace(
            data_dir,
            project_dir,
            model,
            half_life_days=half_life_days,
            confidence_floor=confidence_floor,
            clock=clock,
        )

    def call(self, tool: str, arguments: Mapping[str, object] | None = None) -> dict[str, Any]:
        """Run any operation by name, with JSON values in and out, as an MCP client would."""
        result = execute(self._workspace, operation_named(tool), arguments or {})
        return msgspec.json.decode(msgspec.json.encode(result))
