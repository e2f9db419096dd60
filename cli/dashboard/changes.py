"""A stamp differs whenever what it stands for has changed. The pages poll for them."""

from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import lmdb

from ...commands.review.marks import MARK_FILE
from ...commands.runtime.followed_checkout import FOLDER
from ...commands.runtime.workspace import TRANSCRIPTS_DATASET, USER_DATASET, Workspace
from ...ledger.disposable import Disposable
from ...ledger.errors import MnemologError


def stamps(workspace: Workspace, dataset: str) -> dict[str, str]:
    """Gives a stamp for each topic. It reads only the heads of ledgers and the times of files."""
    workspace.begin_call()
    own, data_dir = [*filter(None, (dataset, USER_DATASET))], workspace.data_dir
    marks = [workspace.dataset(name).store.folder / MARK_FILE for name in own]
    # Git replaces a file rather than rewriting it, and that changes its folder.
    published = (workspace.working_tree / FOLDER).glob("**/")
    topics: dict[str, object] = {
        "memory": ([_ledger(workspace, name) for name in own], sorted(map(_file, published))),
        "review": [*map(_file, [*marks, data_dir / Disposable.CAPTURES])],
        "hints": sorted(map(_file, (data_dir / Disposable.HINT_LOG).glob("*"))),
        "transcripts": _ledger(workspace, TRANSCRIPTS_DATASET),
        "datasets": workspace.existing(),
    }
    return {
        topic: blake2b(repr(state).encode(), digest_size=8).hexdigest()
        for topic, state in topics.items()
    }


def _ledger(workspace: Workspace, name: str) -> object:
    """The file is looked at too, since erasure and damage change a ledger behind its head."""
    store, head = workspace.dataset(name).store, None
    with suppress(MnemologError, OSError, lmdb.Error):  # which the page's own reads report
        head = store.head() if store.exists() else None
    return head, _file(store.ledger / "data.mdb")


def _file(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        found = path.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns
    return ()
