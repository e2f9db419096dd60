"""What an import reports, whatever the kind of file."""

from ..results import DatasetResult


class Imported(DatasetResult, kw_only=True):
    """After a dry run, the counts are what they would have been."""

    kind: str
    """What the file was taken for: `ledger` is an export of ours."""
    dry_run: bool
    added: dict[str, int]
    """By what was counted, such as `events`."""
    present: dict[str, int]
    """What the dataset had already."""
    head: str | None = None
    """For a ledger: the chain head that the file ends with."""
