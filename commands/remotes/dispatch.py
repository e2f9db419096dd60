"""This module runs an operation on the machines that it names, and merges their answers."""

from ..recall.recall import Recall
from ..runtime.call import Call
from ..runtime.operation import Operation
from ..runtime.results import Result
from ..transcripts.outline import OutlineSession
from ..transcripts.reads import ConversationPart, GetContext, GetSession, WholeConversation
from ..transcripts.search import SearchSessions
from .recall import recall
from .transcripts import read, search


def run_on_remotes(operation: Operation[Result], call: Call) -> Result:
    match operation:
        case Recall():
            return recall(operation, call)
        case SearchSessions():
            return search(operation, call)
        case GetContext():
            return read(operation, call, ConversationPart) or operation.run(call)
        case OutlineSession():
            # Each page gets a call of its own, or the second would count as a continuation.
            return operation.outline(
                lambda page: read(page, Call(call.workspace), WholeConversation) or page.run(call)
            )
        case _:
            assert isinstance(operation, GetSession)
            return read(operation, call, WholeConversation) or operation.run(call)
