"""What an import reports, whatever the kind of file."""

from ..runtime.results import DatasetResult, Item


class Remark(Item, kw_only=True):
    """All the items that were changed, or skipped, for one reason."""

    reason: str
    count: int
    examples: list[str]
    """The first few, each with its place in the file."""


class Imported(DatasetResult, kw_only=True):
    """After a dry run, the counts are what they would have been."""

    kind: str
    """What the file was taken for: `ledger` is an export of ours."""
    dry_run: bool
    added: dict[str, int]
    """By what was counted, such as `events` or `facts`."""
    present: dict[str, int]
    """What the dataset had already, or had taken in before."""
    changed: list[Remark] = []  # noqa: RUF012
    """What is stored otherwise than the file has it."""
    skipped: list[Remark] = []  # noqa: RUF012
    items_skipped: int = 0
    """How many of those are rows or items, and not comments, titles or unknown columns."""
    head: str | None = None
    """For a ledger: the chain head that the file ends with."""
