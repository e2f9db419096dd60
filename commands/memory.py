"""The Python API: one method for each operation, typed by its declaration."""

from collections.abc import Callable, Mapping
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import msgspec

from ..ledger.clock import Clock, system_clock
from .care import Index, Rebuild, Verify
from .catalog import operation_named
from .continuing import ContinueResult
from .datasets import ListDatasets
from .diff import Diff
from .execution import execute
from .forget import Forget
from .history import History, ReadLog
from .merge import MergeEntities
from .ontology import DeclareFunctionalRelations, DescribeOntology
from .operation import Operation
from .recall.operation import Recall
from .remember import Remember
from .results import Result
from .sessions import SessionAddTurn
from .supersede import Supersede
from .travel import GetGraph, Replay
from .workspace import PathLike, Workspace

P = ParamSpec("P")
R = TypeVar("R", bound=Result)


def _method(constructor: Callable[P, Operation[R]]) -> "Callable[Concatenate[Memory, P], R]":
    declared = cast("type[Operation[R]]", constructor)

    def method(self: "Memory", *args: P.args, **kwargs: P.kwargs) -> R:
        positional = [name for name in declared.__match_args__[: len(args)] if name not in kwargs]
        if len(positional) < len(args):
            names = ", ".join(declared.__struct_fields__)
            raise TypeError(f"{declared.tool}() takes these by name, once each: {names}")
        # Passed on as plain values: a constructor checks no types, and does not say what to mend.
        arguments = dict(zip(positional, args, strict=True)) | kwargs
        return execute(self._workspace, declared, arguments)  # pyright: ignore[reportPrivateUsage]

    method.__name__, method.__doc__ = declared.tool, declared.__doc__
    return method


class Memory:
    """A handle on a data folder. It holds no file open, and threads and processes may share one.

    What is left out comes from `MNEMOLOG_DATA_DIR`, `MNEMOLOG_PROJECT_DIR` and `MNEMOLOG_MODEL`,
    and then from the defaults. `clock` gives microseconds since 1970.
    """

    def __init__(
        self,
        data_dir: PathLike | None = None,
        *,
        project_dir: PathLike | None = None,
        model: str | None = None,
        clock: Clock = system_clock,
    ) -> None:
        self._workspace = Workspace(data_dir, project_dir, model, clock=clock)

    def call(self, tool: str, arguments: Mapping[str, object] | None = None) -> dict[str, Any]:
        """Run any operation by name, with JSON values in and out, as an MCP client would."""
        result = execute(self._workspace, operation_named(tool), arguments or {})
        return msgspec.json.decode(msgspec.json.encode(result))

    recall = _method(Recall)
    remember = _method(Remember)
    supersede = _method(Supersede)
    merge_entities = _method(MergeEntities)
    forget = _method(Forget)
    history = _method(History)
    get_graph = _method(GetGraph)
    replay = _method(Replay)
    diff = _method(Diff)
    log = _method(ReadLog)
    describe_ontology = _method(DescribeOntology)
    declare_functional_relations = _method(DeclareFunctionalRelations)
    list_datasets = _method(ListDatasets)
    session_add_turn = _method(SessionAddTurn)
    continue_result = _method(ContinueResult)
    index = _method(Index)
    rebuild = _method(Rebuild)
    verify = _method(Verify)
