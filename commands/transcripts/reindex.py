"""`reindex` takes in what is new in the logs, and `forget_transcript` hides a conversation."""

from ...ledger.errors import InvalidInput, NotFound, quoted
from ...ledger.events import TranscriptForgotten
from ...projections.transcripts import Transcripts
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.operation import Operation
from ..runtime.results import DatasetResult
from ..runtime.workspace import TRANSCRIPTS_DATASET
from .readers.catalog import AGENTS
from .reads import Where
from .rows import choices, transcripts_named
from .scope import logs_selected
from .search import Sources
from .sync import Coverage, Sync


class Synced(DatasetResult, kw_only=True):
    files_new: int
    files_updated: int
    files_removed: int
    """Deleted or moved by their agent since the last sync. Their messages stay."""
    files_archived: int
    messages: int
    embedded: int | None = None
    coverage: list[Coverage]


class Reindex(Operation[Synced], frozen=True, kw_only=True):
    """Take in all that is new in the agents' logs. A search does so too, for a few seconds."""

    tool = "reindex"

    source: Sources | None = None
    semantic: bool = False
    all_projects: bool = False

    def run(self, call: Call) -> Synced:
        sync = Sync(call, choices(self.source, AGENTS, "source"))
        dataset = call.dataset(TRANSCRIPTS_DATASET)
        sync.run()
        coverage = sync.coverage(logs_selected(call, all_projects=self.all_projects))
        seq, embedded, refused = 0, None, list[str]()
        if dataset.store.exists():
            head = dataset.store.head()
            seq = dataset.indexes.messages(head).checkpoint.seq
            if self.semantic:
                if (vectors := dataset.indexes.vectors(insist=True)) is None:
                    raise InvalidInput("semantic needs a model; unset MNEMOLOG_MODEL=none")
                embedded, _ = vectors.drain(call.workspace.progress)
                refused = vectors.warnings()
        return Synced(
            dataset=dataset.name,
            seq=seq,
            files_new=sync.new,
            files_updated=sync.updated,
            files_removed=sync.vanished,
            files_archived=sync.new + sync.updated,
            messages=sync.messages,
            embedded=embedded,
            coverage=[coverage],
            warnings=sync.alarms(coverage) + refused,
        )


class TranscriptsForgotten(DatasetResult, kw_only=True):
    forgotten: int


class ForgetTranscript(Operation[TranscriptsForgotten], frozen=True):
    """Hide a past conversation and its subagents, given its path, pointer or session id. No
    more of it is synced."""

    tool = "forget_transcript"
    destructive = True

    path: Where

    def run(self, call: Call) -> TranscriptsForgotten:
        return call.write(TRANSCRIPTS_DATASET, self._decide)

    def _decide(self, draft: Draft) -> TranscriptsForgotten:
        transcripts = Transcripts(draft.sessions)
        found, _ = transcripts_named(transcripts, self.path)
        if not found:
            raise NotFound(
                f"there is no transcript {quoted(self.path, 200)}; give a hit's path or pointer"
            )
        for transcript in transcripts.with_subagents(found):
            if not transcript.forgotten:
                draft.emit(TranscriptForgotten(id=transcript.id))
        return TranscriptsForgotten(
            dataset=draft.dataset, seq=draft.seq, forgotten=len(draft.entries)
        )
