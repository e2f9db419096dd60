"""The Python API: one method for each operation, typed by its declaration."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import msgspec

from ..ledger.clock import Clock, system_clock
from .admin.datasets import ListDatasets
from .admin.describe_ontology import DescribeOntology
from .admin.health import Health
from .admin.import_file import Import
from .admin.indexes import Index, Rebuild, Verify
from .backups.export import Export
from .erasure.erase import Erase
from .execution.catalog import operation_named
from .execution.continuation import ContinueResult
from .execution.execute import execute
from .graph.dismissals import DismissCandidate
from .graph.explore import Explore
from .graph.forget import Forget
from .graph.merge import MergeEntities
from .graph.ontology.functional import DeclareFunctionalRelations
from .graph.ontology.rdf_import import ImportOntology
from .graph.ontology.types import AddEntityType
from .graph.remember import CrossConnect, Remember
from .graph.supersede import Supersede
from .history.commits import ListCommits, ListErasures
from .history.diff import Diff
from .history.event_log import History, ReadLog
from .history.graph_at import GetGraph, Replay
from .history.undo import Undo
from .recall.recall import Recall
from .remotes.listing import ListRemotes
from .runtime.operation import Operation
from .runtime.results import Result
from .runtime.workspace import PathLike, Workspace
from .sessions.context import SessionSetContext
from .sessions.lessons import PublishLessons
from .sessions.procedures import Guidance, ListProcedures
from .sessions.reads import ListSessions, SessionGet, SessionTimeline
from .sessions.turns import SessionAddTurn, SessionEnd, SessionStart
from .sharing.operations import Join, Share, SyncShared, Unshare
from .transcripts.exclusions import ExcludeTranscripts
from .transcripts.outline import MarkMatches, OutlineSession
from .transcripts.reads import GetContext, GetSession, ListRecentSessions
from .transcripts.reindex import ForgetTranscript, Reindex
from .transcripts.search import SearchSessions
from .upkeep.contradictions import ContradictionCandidates, MarkContradiction
from .upkeep.summaries import GlobalContext, SetBucketSummary
from .upkeep.worklist import Maintain, MemifyCandidates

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
        if isinstance(path := arguments.get("path"), os.PathLike):
            arguments["path"] = os.fspath(cast("os.PathLike[str]", path))
        return execute(self._workspace, declared, arguments)  # pyright: ignore[reportPrivateUsage]

    method.__name__, method.__doc__ = declared.tool, declared.__doc__
    return method


class Memory:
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
        self._workspace = Workspace(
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

    recall = _method(Recall)
    remember = _method(Remember)
    supersede = _method(Supersede)
    merge_entities = _method(MergeEntities)
    forget = _method(Forget)
    undo = _method(Undo)
    history = _method(History)
    get_graph = _method(GetGraph)
    replay = _method(Replay)
    explore = _method(Explore)
    diff = _method(Diff)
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
    index = _method(Index)
    rebuild = _method(Rebuild)
    verify = _method(Verify)
    erase = _method(Erase)
    export = _method(Export)
    import_ = _method(Import)
    health = _method(Health)
    list_remotes = _method(ListRemotes)
    share = _method(Share)
    join = _method(Join)
    sync = _method(SyncShared)
    unshare = _method(Unshare)
