"""An erasure cannot reach into git. It keeps what git holds from being given again."""

from collections.abc import Iterator

from ..learning import store
from ..learning.passages import Passage
from ..learning.switch import is_on, switch_off
from ..runtime.call import Call
from ..runtime.erasure_target import Target
from ..runtime.workspace import Dataset

_SOURCES_LISTED_MAX = 5


def erase_learned(call: Call, target: Target, dataset: str | None, *, yes: bool) -> Iterator[str]:
    """With no `dataset`, it looks in every project's. Yields the warnings."""
    workspace = call.workspace
    names = (
        [dataset] if dataset else [p.parent.name for p in workspace.datasets_dir.glob("*/learned")]
    )
    for each in filter(is_on, map(workspace.dataset, names)):
        if target.everything:
            yield f"learning {'has been' if yes else 'would be'} switched off in {each.name}"
            if yes:
                switch_off(each)
        elif target.phrases or target.names:
            found = store.passages_holding(each, target.is_in)
            if yes:
                store.purge(each, found)
            yield from [_warning(each, found)] if found else ()


def _warning(dataset: Dataset, found: list[Passage]) -> str:
    sources = sorted({passage.citation for passage in found})
    more = len(sources) - _SOURCES_LISTED_MAX
    listed = ", ".join(sources[:_SOURCES_LISTED_MAX]) + f" and {more} more" * (more > 0)
    return (
        f"the files or commits of {dataset.name} hold it too, and stay as they are: {listed}; "
        "after an erasure, recall leaves those passages out until they change"
    )
