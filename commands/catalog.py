"""The one table of operations, from which every surface is made."""

from ..ledger.errors import InvalidInput, quoted
from .arguments import nearest
from .backups.exporting import Export
from .care import Index, Rebuild, Verify
from .commits import ListCommits, ListErasures
from .continuing import ContinueResult
from .datasets import ListDatasets
from .diff import Diff
from .erasure.operation import Erase
from .exploring import Explore
from .forget import Forget
from .health import Health
from .history import History, ReadLog
from .importing.operation import Import
from .merge import MergeEntities
from .ontology.describe import DescribeOntology
from .ontology.functional import DeclareFunctionalRelations
from .ontology.importing import ImportOntology
from .ontology.types import AddEntityType
from .operation import Operation, Write
from .procedures import Guidance, ListProcedures
from .recall.operation import Recall
from .remember import CrossConnect, Remember
from .remotes.listing import ListRemotes
from .results import Result
from .sessions.context import SessionSetContext
from .sessions.lessons import PublishLessons
from .sessions.reads import ListSessions, SessionGet, SessionTimeline
from .sessions.turns import SessionAddTurn, SessionEnd, SessionStart
from .sharing.operations import Join, Share, SyncShared, Unshare
from .supersede import Supersede
from .transcripts.exclusions import ExcludeTranscripts
from .transcripts.keeping import ForgetTranscript, Reindex
from .transcripts.outline import MarkMatches, OutlineSession
from .transcripts.reads import GetContext, GetSession, ListRecentSessions
from .transcripts.search import SearchSessions
from .travel import GetGraph, Replay
from .undo import Undo
from .upkeep.buckets import GlobalContext, SetBucketSummary
from .upkeep.contradictions import ContradictionCandidates, MarkContradiction
from .upkeep.dismissals import DismissCandidate
from .upkeep.worklist import Maintain, MemifyCandidates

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
    from .verbatim.table import VERBATIM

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
