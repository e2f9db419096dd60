"""The one table of operations, from which every surface is made."""

import os
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar, cast

from ...ledger.errors import InvalidInput, quoted
from ..admin.datasets import ListDatasets
from ..admin.describe_ontology import DescribeOntology
from ..admin.health import Health
from ..admin.indexes import Index, Rebuild
from ..admin.overview import Overview
from ..admin.verify import Verify
from ..backups.export import Export
from ..backups.import_file import Import
from ..backups.link import Link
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
from ..hints.list_hints import ListHints
from ..hints.try_hints import TryHints
from ..history.commits import ListCommits, ListErasures
from ..history.diff import Diff, DiffCommit
from ..history.event_log import History, ReadLog
from ..history.graph_at import GetGraph, Replay
from ..history.take_back import UndoConversation
from ..history.undo import Undo
from ..learning.learn import Learn
from ..publishing.check import CheckPublished
from ..publishing.confirm import ConfirmPublished
from ..publishing.publish import ListPublishable, Publish
from ..recall.recall import Recall
from ..recall.show import ShowMemory
from ..remotes.listing import ListRemotes
from ..review.memories import ListMemories
from ..review.pending import Review
from ..review.steps import ReviewDrop, ReviewEdit, ReviewKeep, ReviewStore, ReviewUndo
from ..runtime.arguments import nearest
from ..runtime.operation import Operation
from ..runtime.results import Result
from ..runtime.workspace import Workspace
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
from .execute import execute

P = ParamSpec("P")
R = TypeVar("R", bound=Result)
T = TypeVar("T")

OPERATIONS: dict[str, type[Operation[Result]]] = {}
"""By tool name, in the order of the methods of `Operations`."""


def _method(constructor: Callable[P, Operation[R]]) -> "Callable[Concatenate[Operations, P], R]":
    declared = cast("type[Operation[R]]", constructor)
    OPERATIONS[declared.tool] = declared

    def method(self: "Operations", *args: P.args, **kwargs: P.kwargs) -> R:
        positional = [name for name in declared.__match_args__[: len(args)] if name not in kwargs]
        if len(positional) < len(args):
            names = ", ".join(declared.__struct_fields__)
            raise TypeError(f"{declared.tool}() takes these by name, once each: {names}")
        # Passed on as plain values: a constructor checks no types, and does not say what to mend.
        arguments = dict(zip(positional, args, strict=True)) | kwargs
        if isinstance(path := arguments.get("path"), os.PathLike):
            arguments["path"] = os.fspath(cast("os.PathLike[str]", path))
        return execute(self._workspace, declared, arguments)  # pyright: ignore[reportPrivateUsage]

    method.__name__, method.__doc__ = declared.tool, declared.__doc__
    return method


class Operations:
    """The one list of operations. Each is a method of `Memory`, an MCP tool and a CLI tool."""

    _workspace: Workspace

    recall = _method(Recall)
    remember = _method(Remember)
    supersede = _method(Supersede)
    merge_entities = _method(MergeEntities)
    forget = _method(Forget)
    undo = _method(Undo)
    undo_conversation = _method(UndoConversation)
    list_memories = _method(ListMemories)
    review = _method(Review)
    review_keep = _method(ReviewKeep)
    review_edit = _method(ReviewEdit)
    review_undo = _method(ReviewUndo)
    review_store = _method(ReviewStore)
    review_drop = _method(ReviewDrop)
    history = _method(History)
    get_graph = _method(GetGraph)
    replay = _method(Replay)
    explore = _method(Explore)
    diff = _method(Diff)
    diff_commit = _method(DiffCommit)
    log = _method(ReadLog)
    list_commits = _method(ListCommits)
    list_erasures = _method(ListErasures)
    describe_ontology = _method(DescribeOntology)
    add_entity_type = _method(AddEntityType)
    import_ontology = _method(ImportOntology)
    declare_functional_relations = _method(DeclareFunctionalRelations)
    list_datasets = _method(ListDatasets)
    maintain = _method(Maintain)
    memify_candidates = _method(MemifyCandidates)
    contradiction_candidates = _method(ContradictionCandidates)
    mark_contradiction = _method(MarkContradiction)
    cross_connect = _method(CrossConnect)
    global_context = _method(GlobalContext)
    set_bucket_summary = _method(SetBucketSummary)
    dismiss_candidate = _method(DismissCandidate)
    session_start = _method(SessionStart)
    session_add_turn = _method(SessionAddTurn)
    session_set_context = _method(SessionSetContext)
    session_get = _method(SessionGet)
    session_timeline = _method(SessionTimeline)
    publish_lessons = _method(PublishLessons)
    session_end = _method(SessionEnd)
    list_sessions = _method(ListSessions)
    guidance = _method(Guidance)
    list_procedures = _method(ListProcedures)
    search_sessions = _method(SearchSessions)
    get_context = _method(GetContext)
    get_session = _method(GetSession)
    list_recent_sessions = _method(ListRecentSessions)
    outline_session = _method(OutlineSession)
    mark_matches = _method(MarkMatches)
    reindex = _method(Reindex)
    forget_transcript = _method(ForgetTranscript)
    exclude_transcripts = _method(ExcludeTranscripts)
    continue_result = _method(ContinueResult)
    learn = _method(Learn)
    list_publishable = _method(ListPublishable)
    publish = _method(Publish)
    check_published = _method(CheckPublished)
    confirm_published = _method(ConfirmPublished)
    show_memory = _method(ShowMemory)
    overview = _method(Overview)
    index = _method(Index)
    rebuild = _method(Rebuild)
    verify = _method(Verify)
    erase = _method(Erase)
    export = _method(Export)
    import_ = _method(Import)
    link = _method(Link)
    health = _method(Health)
    list_hints = _method(ListHints)
    try_hints = _method(TryHints)
    list_remotes = _method(ListRemotes)
    share = _method(Share)
    join = _method(Join)
    sync = _method(SyncShared)
    unshare = _method(Unshare)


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
            SessionSetContext,
            GetContext,
            ContinueResult,
        )
    ),
}
"""What an MCP server offers. Every tool that is listed costs context in every conversation."""

PEER_PROFILES = ("memory", "memento", "mnestic")
"""Other servers' tools, each from the module of that name in `mcp_server/profiles/`."""

PROFILE_NAMES = (*PROFILES, *PEER_PROFILES)


def stored_operation(tool: str, kind: type[T]) -> type[T]:
    """Finds the operation of a call that has waited in an outbox, or is to be continued."""
    from ..compat.catalog import PROFILE_OPERATIONS  # which only a profile's calls need

    if not issubclass(operation := PROFILE_OPERATIONS.get(tool) or operation_named(tool), kind):
        raise InvalidInput(f"{tool} is not a {kind.__name__.lower()}")
    return operation


def operation_named(name: str) -> type[Operation[Result]]:
    if name not in OPERATIONS:
        raise InvalidInput(
            f"there is no tool {quoted(name)}; {nearest(name, OPERATIONS)}"
            "`mnemolog tool --list` shows them all"
        )
    return OPERATIONS[name]
