"""This module keeps, between calls, which conversations `recall` may draw on.

A server answers many recalls. Looking at every log, and asking git about every folder, would take
longer than any of them.
"""

from weakref import WeakKeyDictionary

from msgspec import Struct

from ...ledger.clock import SECOND
from ...ledger.events import Id, Micros
from ...projections.transcripts import Transcripts
from ..project.lineage import lineage_at
from ..runtime.call import Call, Reading
from ..runtime.workspace import Workspace

SYNC_SECONDS = 1.0
SYNC_AGE_MAX = 30 * SECOND
UNSYNCED = "not all conversations have been synced yet; `mnemolog transcripts sync` finishes"


class _Known(Struct):
    synced_at: Micros = 0
    key: object = None
    """This is all that `ids` were worked out from, apart from the project's folders."""
    ids: frozenset[Id] = frozenset()


_known = WeakKeyDictionary[Workspace, _Known]()


def sync_if_due(call: Call, *, always: bool = False) -> list[str]:
    """Take in new logs for a moment, unless this process has just done so. Return any warning."""
    known = _known.setdefault(call.workspace, _Known())
    if not always and 0 <= call.now - known.synced_at < SYNC_AGE_MAX:
        return []
    from .sync import Sync

    sync = Sync(call, seconds=SYNC_SECONDS)
    sync.run()
    if sync.state == "partial":
        return [UNSYNCED]
    known.synced_at, known.key = call.now, None
    return []


def project_conversations(call: Call, reading: Reading) -> frozenset[Id]:
    """Return the ids of this project's conversations, less those that an exclusion covers.

    Unlike a search, this never widens to all projects, since nobody has asked for their talk.
    """
    from .exclusions import ExcludedFolders, exclusions
    from .scope import held_in

    workspace = call.workspace
    known, excluded = _known.setdefault(workspace, _Known()), exclusions(workspace.data_dir)
    key = reading.log.head(reading.seq), workspace.project_dir, excluded
    if known.key != key:
        transcripts = Transcripts(reading.sessions)
        ours = held_in(lineage_at(workspace.project_dir), transcripts)
        ids = {row.id for row in ours}
        if excluded:
            folders = ExcludedFolders(workspace.data_dir)
            cwds = {row.cwd or str(workspace.project_dir) for row in ours}
            barred = {*excluded, *filter(folders.holding, cwds)}
            hidden = [r for r in ours if {r.agent, r.cwd or str(workspace.project_dir)} & barred]
            ids -= {row.id for row in transcripts.with_subagents(hidden)}
        known.key, known.ids = key, frozenset(ids)
    return known.ids


def with_subagents(reading: Reading, sessions: list[str]) -> set[Id]:
    """Return the ids of the conversations that have these session ids, and of their subagents."""
    transcripts = Transcripts(reading.sessions)
    named = [row for session in sessions for row in transcripts.named(session)]
    return {row.id for row in transcripts.with_subagents(named)}
