"""Recall shows the rows of `user` beside the project's, and other calls look in one dataset."""

from msgspec import Struct, structs

from ...ledger.errors import MnemologError, NotFound, quoted
from ...projections.runner import Unusable
from ..runtime.call import Call
from ..runtime.workspace import USER_DATASET


def explained(call: Call, operation: Struct, error: NotFound) -> NotFound:
    """The error, and the fix if what was not found is in `user`."""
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
