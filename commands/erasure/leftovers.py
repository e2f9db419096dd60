"""These warnings name what an erasure leaves, where its user might think that it does not."""

from collections.abc import Iterator
from contextlib import suppress

from ...ledger.errors import InvalidInput, quoted
from ..runtime.call import Call
from ..runtime.erasure_target import Target
from ..runtime.workspace import TRANSCRIPTS_DATASET, Workspace
from ..transcripts.sync import Sync

_NAMES_LISTED_MAX = 10


def namesakes(target: Target) -> Iterator[str]:
    if staying := sorted(target.other_names | target.vocabulary):
        listed = ", ".join(map(quoted, staying[:_NAMES_LISTED_MAX]))
        more = len(staying) - _NAMES_LISTED_MAX
        yield (
            f"these names are other things', and stay: {listed}{f' and {more} more' * (more > 0)}; "
            "`erase --text` takes them too"
        )


def unsearched(workspace: Workspace, searched: list[str]) -> Iterator[str]:
    if others := [name for name in workspace.existing() if name not in searched]:
        yield (
            f"these datasets were not searched: {', '.join(others)}; `erase --text` with no -d "
            "looks in all"
        )
    if aside := sorted(map(str, workspace.data_dir.glob("*.damaged-*"))):
        yield f"damaged datasets cannot be searched; delete them yourself: {', '.join(aside)}"


def unsynced(call: Call) -> Iterator[str]:
    """Erasing must not start an archive that nobody has asked for, so it can only warn."""
    if TRANSCRIPTS_DATASET in call.workspace.existing():
        return
    with suppress(InvalidInput):  # while the exclusions cannot be read, nothing is synced
        if Sync(call).finds_logs():
            yield (
                "no conversation has been synced yet, and a transcript search or the stop hook "
                "would copy in every log that is not excluded; if one holds this, run "
                "`mnemolog transcripts sync` and erase again"
            )


def permanent(workspace: Workspace, searched: list[str], text: str) -> Iterator[str]:
    target = Target(phrases=frozenset([text]))
    for name in searched:
        store = workspace.dataset(name).store
        with store.read_log() as log:
            staying = [name, log.envelope(log.length).actor]
        with suppress(OSError):
            staying.append((store.folder / "project.json").read_text(errors="replace"))
        if any(map(target.is_in, staying)):
            yield f"the text is in the name, project path or login name of {name}, which stay"
