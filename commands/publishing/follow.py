"""Before a call reads or writes the project's dataset, this looks whether the checkout has changed.

Every hook imports it, so all that a change needs is in `update.py`.
"""

from ...projections.tables.holdings import Epoch
from ..project.git_head import git_head
from ..runtime.followed_checkout import FOLDER, FollowedCheckout
from ..runtime.workspace import Dataset, Workspace
from .manifest import load, manifest_path

SHARED = f"a dataset that is shared through NATS neither reads nor writes {FOLDER}/"


def follow(workspace: Workspace, dataset: Dataset, files_max: int | None) -> FollowedCheckout:
    top = workspace.working_tree
    if dataset.store.share.exists():  # its stream would get what any branch holds
        return FollowedCheckout(problems=[SHARED] * (top / FOLDER).exists())
    path = manifest_path(workspace, dataset, top)
    known, head = load(path), git_head(top)[1]
    is_current = known.head == head and known.checkout.holdings.epoch == _epoch(dataset)
    if is_current and known.listing.is_current(top):
        return known.checkout
    from .update import Update

    return Update(workspace, dataset, top, known, files_max).run(path, head)


def _epoch(dataset: Dataset) -> Epoch:
    if not dataset.store.exists():
        return ()
    with dataset.store.reading() as snapshot:
        return snapshot.state.graph.epoch()
