"""The `list_datasets` operation names the datasets in the data folder."""

from ...ledger.errors import MnemologError
from ...ledger.events import DatasetForgotten
from ..runtime.as_of import Clocks
from ..runtime.call import Call
from ..runtime.operation import Read
from ..runtime.results import Result
from ..runtime.workspace import USER_DATASET, Dataset


class Datasets(Result, kw_only=True):
    default: str
    user: str
    datasets: list[str]
    embedder: str
    data_dir: str


class ListDatasets(Read[Datasets], frozen=True, kw_only=True):
    """List the datasets. `default` is this project's; `user` is shared by all projects."""

    tool = "list_datasets"

    def run(self, call: Call) -> Datasets:
        workspace, default = call.workspace, call.dataset()
        return Datasets(
            seq=call.locate(default, Clocks())[1].seq,
            default=default.name,
            user=USER_DATASET,
            datasets=[n for n in workspace.existing() if not _forgotten(Dataset(workspace, n))],
            embedder=default.indexes.model(),
            data_dir=str(workspace.data_dir),
        )


def _forgotten(dataset: Dataset) -> bool:
    try:
        with dataset.store.read_log() as log:
            return isinstance(log.record(log.length).event, DatasetForgotten)
    except MnemologError:  # one damaged dataset must not hide the list; using it names the damage
        return False
