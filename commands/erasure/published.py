"""An erasure cannot reach into git. It names the published files, and keeps them from returning.

A version whose path has been erased is never read again, until its file changes.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...ledger.events import ERASED
from ...projections.graph import rows
from ...projections.graph.rows import Entity, Evidence, FileVersion, StatedCue
from ...projections.state import State
from ..publishing.folder import Malformed, listing_of, read_file
from ..publishing.memory_file import text_of
from ..runtime.call import Call
from ..runtime.erasure_target import Target
from .fields import Field

_FILES_LISTED_MAX = 10


def versions_hit(state: State, target: Target, fields: Iterable[Field]) -> list[FileVersion]:
    """Finds the versions that lose a field. A path and a claim are made from the text."""
    graph, found = state.at(state.seq, below_floor=True).graph, dict[str, FileVersion]()
    if not any(graph.links(rows.ALL_FILES)):
        return []
    for id in {each.subject for each in fields}:
        if (entity := graph.row(id, Entity)) and not target.is_in(entity.name):
            continue
        attached = graph.row(id, Evidence) or graph.row(id, StatedCue)
        linked = graph.rows(FileVersion, rows.FILES_BY_SUBJECT, attached.memory if attached else id)
        found |= {each.id: each for each in (*linked, graph.row(id, FileVersion)) if each}
    return [*found.values()]


def files_holding(call: Call, target: Target) -> Iterator[str]:
    """Finds the text in the checkout, where it stays even after the ledger has lost it."""
    top = call.workspace.working_tree
    for path in listing_of(top).files():
        with suppress(Malformed):
            if target.everything or target.is_in(text_of(read_file(top, path))):
                yield path


def git_warnings(paths: Iterable[str]) -> Iterator[str]:
    if named := sorted(set(paths) - {ERASED}):
        more = len(named) - _FILES_LISTED_MAX
        listed = ", ".join(named[:_FILES_LISTED_MAX]) + f" and {more:,} more" * (more > 0)
        yield (
            f"it has been published, and git still holds the text: {listed}; "
            "`mnemolog publish --pending` takes it out of the working tree, but every commit and "
            "clone keeps it until you rewrite the history"
        )
