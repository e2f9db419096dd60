"""The one table of operations, from which every surface is made."""

from ...ledger.errors import InvalidInput, quoted
from ..admin.datasets import ListDatasets
from ..admin.describe_ontology import DescribeOntology
from ..admin.health import Health
from ..admin.import_file import Import
from ..admin.indexes import Index, Rebuild, Verify
from ..backups.export import Export
from ..erasure.erase import Erase
from ..graph.dismissals import DismissCandidate
from ..graph.explore import Explore
from ..graph.forget import Forget
from ..graph.merge import MergeEntities
from ..graph.ontology.functional import DeclareFunctionalRelations
from ..graph.ontology.rdf_import import ImportOntology
from ..graph.ontology.types import AddEntityType
from ..graph.remember import CrossConnect, Remember
from ..graph.supersede import Supersede
from ..history.commits import ListCommits, ListErasures
from ..history.diff import Diff
from ..history.event_log import History, ReadLog
from ..history.graph_at import GetGraph, Replay
from ..history.undo import Undo
from ..recall.recall import Recall
from ..remotes.listing import ListRemotes
from ..runtime.arguments import nearest
from ..runtime.operation import Operation, Write
from ..runtime.results import Result
from ..sessions.context import SessionSetContext
from ..sessions.lessons import PublishLessons
from ..sessions.procedures import Guidance, ListProcedures
from ..sessions.reads import ListSessions, SessionGet, SessionTimeline
from ..sessions.turns import SessionAddTurn, SessionEnd, SessionStart
from ..sharing.operations import Join, Share, SyncShared, Unshare
from ..transcripts.exclusions import ExcludeTranscripts
from ..transcripts.outline import MarkMatches, OutlineSession
from ..transcripts.reads import GetContext, GetSession, ListRecentSessions
from ..transcripts.reindex import ForgetTranscript, Reindex
from ..transcripts.search import SearchSessions
from ..upkeep.contradictions import ContradictionCandidates, MarkContradiction
from ..upkeep.summaries import GlobalContext, SetBucketSummary
from ..upkeep.worklist import Maintain, MemifyCandidates
from .continuation import ContinueResult

_DECLARED: tuple[type[Operation[Result]], ...] = (
    Recall,
    Remember,
    Supersede,
    MergeEntities,
    Forget,
    Undo,
    History,
    GetGraph,
    Replay,
    Explore,
    Diff,
    ReadLog,
    ListCommits,
    ListErasures,
    DescribeOntology,
    AddEntityType,
    ImportOntology,
    DeclareFunctionalRelations,
    ListDatasets,
    Maintain,
    MemifyCandidates,
    ContradictionCandidates,
    MarkContradiction,
    CrossConnect,
    GlobalContext,
    SetBucketSummary,
    DismissCandidate,
    SessionStart,
    SessionAddTurn,
    SessionSetContext,
    SessionGet,
    SessionTimeline,
    PublishLessons,
    SessionEnd,
    ListSessions,
    Guidance,
    ListProcedures,
    SearchSessions,
    GetContext,
    GetSession,
    ListRecentSessions,
    OutlineSession,
    MarkMatches,
    Reindex,
    ForgetTranscript,
    ExcludeTranscripts,
    ContinueResult,
    Index,
    Rebuild,
    Verify,
    Erase,
    Export,
    Import,
    Health,
    ListRemotes,
    Share,
    Join,
    SyncShared,
    Unshare,
)

OPERATIONS = {operation.tool: operation for operation in _DECLARED}

PROFILES: dict[str, frozenset[str]] = {
    "full": frozenset(name for name, operation in OPERATIONS.items() if operation.over_mcp),
    "core": frozenset(
        operation.tool
        for operation in (
            Recall,
            Remember,
            Supersede,
            Forget,
            Undo,
            History,
            SessionStart,
            ContinueResult,
        )
    ),
}
"""What an MCP server offers. Every tool that is listed costs context in every conversation."""

PEER_PROFILES = ("memory", "memento", "mnestic")
"""Other servers' tools, each from the module of that name in `mcp_server/profiles/`."""

PROFILE_NAMES = (*PROFILES, *PEER_PROFILES)


def write_named(name: str) -> type[Write[Result]]:
    """For a call that has waited in an outbox."""
    from ..compat.table import VERBATIM

    if not issubclass(operation := VERBATIM.get(name) or operation_named(name), Write):
        raise InvalidInput(f"{name} is not a write")
    return operation


def operation_named(name: str) -> type[Operation[Result]]:
    if name not in OPERATIONS:
        raise InvalidInput(
            f"there is no tool {quoted(name)}; {nearest(name, OPERATIONS)}"
            "`mnemolog tool --list` shows them all"
        )
    return OPERATIONS[name]
