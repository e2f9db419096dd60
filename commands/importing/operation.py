"""`import`: tells what kind of file it is by its content, and hands it on."""

from ...ledger.errors import InvalidInput
from ..backups.reading import is_export
from ..backups.restoring import restore
from ..call import Call
from ..operation import Operation
from .files import opened
from .result import Imported


class Import(Operation[Imported], frozen=True):
    """Restore a file that `export` wrote, into a new dataset or one that it continues. Any other
    is refused, and nothing changes. `dry_run` only checks."""

    tool = "import"
    over_mcp = False

    path: str
    dry_run: bool = False
    dataset: str | None = None

    def run(self, call: Call) -> Imported:
        dataset = call.dataset(self.dataset)
        with opened(self.path) as source:
            if is_export(source):
                return restore(call.workspace, dataset, source, dry_run=self.dry_run)
            cause = "is no kind of file that can be imported" if source.start else "is empty"
            raise InvalidInput(
                f"{source.name} {cause}; give the JSON Lines of `mnemolog export`, uncompressed"
            )
