"""Runs an operation for any surface: check it, run it, mend what is damaged, cut the result."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar, cast

from msgspec import Struct, structs

from ...ledger.errors import MnemologError, NotFound, Offline, quoted
from ...ledger.record import Author
from ...projections.runner import Unusable
from ..runtime import paging
from ..runtime.arguments import parse_arguments
from ..runtime.call import Call
from ..runtime.operation import Operation, WideRead, Write
from ..runtime.repair import repairing
from ..runtime.results import Result
from ..runtime.workspace import USER_DATASET, Workspace

if TYPE_CHECKING:
    from ..runtime.draft import Draft

R = TypeVar("R", bound=Result)

_NO_MEMORIES = ("learned", "conversations")


def execute(
    workspace: Workspace,
    declared: type[Operation[R]],
    arguments: object,
    sessions: Sequence[str] = (),
    caller: Author | None = None,
    precondition: Callable[["Draft"], None] | None = None,
) -> R:
    workspace.begin_call()
    call = Call(workspace, sessions=sessions, caller=caller, precondition=precondition)
    mask = call.masker.text if issubclass(declared, Write) else str
    operation = parse_arguments(declared, declared.tool, arguments, mask)
    operation = operation.anchored(call) if isinstance(operation, Write) else operation

    def run() -> R:
        try:
            result = run_anywhere(operation, call)
        except NotFound as error:
            raise _with_user_hint(call, operation, error) from None
        except Offline as cause:
            if precondition or not isinstance(operation, Write):  # a queue would not check it
                raise
            from ..sharing.sync import queue

            return cast("R", queue(call, operation, cause))
        if call.published and isinstance(operation, Write):
            from ..sharing.sync import note_sent

            note_sent(call, operation)
        result.warnings += call.offline_warnings() + call.file_warnings()
        if _may_miss_a_memory(call, declared.tool, result):
            from ..admin.orphaned_datasets import left_behind_warnings

            result.warnings = [*result.warnings, *left_behind_warnings(workspace)]
        if isinstance(operation, WideRead) and operation.max_bytes:
            return paging.first_page(call, declared.tool, operation, result, operation.max_bytes)
        return result

    return repairing(call, run)


def run_anywhere(operation: Operation[R], call: Call) -> R:
    if not operation.asks_remotes(call):
        return operation.run(call)
    from ..remotes.dispatch import run_on_remotes

    return cast("R", run_on_remotes(operation, call))


def _may_miss_a_memory(call: Call, tool: str, result: Result) -> bool:
    """As a project begins its memory or a session, and when a recall finds nothing."""
    if not (name := call.pins.default_dataset):
        return False
    fruitless = tool == "recall" and paging.item_lists(result).keys() <= {*_NO_MEMORIES}
    return fruitless or tool == "session_start" or call.workspace.is_new_to_project(name)


def _with_user_hint(call: Call, operation: Struct, error: NotFound) -> NotFound:
    """Recall shows the rows of `user` too, so an id that is not found here may be from there."""
    arguments: dict[str, str | list[object] | None] = structs.asdict(operation)
    if arguments.get("dataset", "") is not None:
        return error
    values = (v if isinstance(v, list | tuple) else [v] for v in arguments.values())
    texts = (each for value in values for each in value if isinstance(each, str))
    missing = [each for each in texts if quoted(each) in str(error)]
    try:
        with call.reading(USER_DATASET) as user:
            graph, sessions = user.graph, user.sessions
            found = any(
                user.state.row(each)
                or graph.spellings(each)
                or graph.note_keyed(each)
                or sessions.session_keyed(each)
                for each in missing
            )
    except (MnemologError, Unusable):
        return error
    if not found:
        return error
    cause = str(error).partition("; ")[0]
    return NotFound(f"{cause} in {call.dataset().name}; it is in `user`, so name that dataset (-d)")
