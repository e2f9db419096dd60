"""A later page reads like the first, whichever verb began it."""

from collections.abc import Iterable

import msgspec

from ...commands.history.diff import Differences
from ...commands.history.event_log import Events
from ...commands.history.graph_at import GraphRows
from ...commands.recall.render import Recalled
from ...commands.runtime.results import Result
from ...commands.sessions.procedures import Guided
from ...commands.sessions.reads import SessionContents, SessionList, Timeline
from ...commands.transcripts.reads import Around, Recent
from ...commands.transcripts.search import Hits
from ...commands.upkeep.contradictions import ContradictionWork
from ...commands.upkeep.summaries import Buckets
from ...commands.upkeep.worklist import Candidates, Worklist
from . import memory, sessions, transcripts, travel, upkeep


def page(result: Result) -> Iterable[str]:
    match result:
        case Recalled():
            return memory.recalled(result)
        case GraphRows():
            return travel.graph_rows(result)
        case Events():
            return travel.timeline(result)
        case Differences():
            return travel.differences(result)
        case SessionContents():
            return sessions.contents(result)
        case Timeline():
            return sessions.timeline(result)
        case SessionList():
            return sessions.listed(result)
        case Guided():
            return sessions.guided(result)
        case Worklist():
            return upkeep.worklist(result)
        case Candidates():
            return upkeep.candidates(result)
        case ContradictionWork():
            return upkeep.contradictions(result)
        case Buckets():
            return upkeep.buckets(result)
        case Hits():
            return transcripts.hits(result)
        case Around():
            return transcripts.conversation(result)
        case Recent():
            return transcripts.recent(result)
        case _:
            return [msgspec.json.encode(result).decode()]
