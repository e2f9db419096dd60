"""The one table of operations, from which every surface is made."""

from ..ledger.errors import InvalidInput, quoted
from .arguments import nearest
from .care import Index, Rebuild, Verify
from .continuing import ContinueResult
from .datasets import ListDatasets
from .diff import Diff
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

_DECLARED: tuple[type[Operation[Result]], ...] = (
    Recall,
    Remember,
    Supersede,
    MergeEntities,
    Forget,
    History,
    GetGraph,
    Replay,
    Diff,
    ReadLog,
    DescribeOntology,
    DeclareFunctionalRelations,
    ListDatasets,
    SessionAddTurn,
    ContinueResult,
    Index,
    Rebuild,
    Verify,
)

OPERATIONS = {operation.tool: operation for operation in _DECLARED}


def operation_named(name: str) -> type[Operation[Result]]:
    if name not in OPERATIONS:
        raise InvalidInput(
            f"there is no tool {quoted(name)}; {nearest(name, OPERATIONS)}"
            "`mnemolog tool --list` shows them all"
        )
    return OPERATIONS[name]
