"""A capture is a sentence that the user asked an agent to remember. It waits for `review`.

It is no part of the ledger. Each is one of a bounded number of files, and erasure deletes them.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b

import msgspec
from msgspec import Struct

from ...ledger.disposable import Disposable, make_room, newest_first
from ...ledger.errors import InvalidInput
from ...ledger.events import Micros
from ...ledger.files import write_atomically
from ...ledger.secrets import Masker
from ..project.identity import linked_dataset
from ..runtime.workspace import Workspace
from ..transcripts.exclusions import ExcludedFolders, exclusions
from .activity import watch

CAPTURES_MAX = 200


class Capture(Struct, frozen=True, kw_only=True):
    id: str
    at: Micros
    project: str
    host: str
    conversation: str | None
    text: str


def capture(
    workspace: Workspace, host: str, conversation: str | None, sentences: Sequence[str]
) -> None:
    """Keeps the sentences, masked, unless the user has excluded such conversations."""
    data_dir, project = workspace.data_dir, workspace.default_dataset
    with suppress(OSError, InvalidInput):
        if host in exclusions(data_dir) or ExcludedFolders(data_dir).holding(
            str(workspace.project_dir)
        ):
            return
        if conversation:
            watch(workspace, host, conversation)
        for text in map(Masker().text, sentences):
            # Saying it again replaces the capture.
            id = "c" + blake2b(repr((project, text)).encode(), digest_size=4).hexdigest()
            kept = Capture(
                id=id,
                at=workspace.clock(),
                project=project,
                host=host,
                conversation=conversation,
                text=text,
            )
            make_room(data_dir / Disposable.CAPTURES, "c[0-9a-f]{8}", CAPTURES_MAX)
            write_atomically(data_dir / Disposable.CAPTURES / id, msgspec.json.encode(kept))


def captures(workspace: Workspace, project: str) -> Iterator[Capture]:
    for path in reversed(newest_first(workspace.data_dir / Disposable.CAPTURES)):
        with suppress(OSError, msgspec.DecodeError, UnicodeError):
            found = msgspec.json.decode(path.read_bytes(), type=Capture)
            in_use = linked_dataset(workspace.datasets_dir, found.project)
            if project in (found.project, in_use) and found.id == path.name:
                yield found


def discard(workspace: Workspace, found: Capture) -> None:
    (workspace.data_dir / Disposable.CAPTURES / found.id).unlink(missing_ok=True)
