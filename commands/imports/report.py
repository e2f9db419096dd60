"""An import gives the same report, whatever the kind of file."""

from ..runtime.results import DatasetResult, Item

EXAMPLES_MAX = 5
REASONS_MAX = 50


class Remark(Item, kw_only=True):
    """A remark covers all the items that were changed, or skipped, for one reason."""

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


class Remarks:
    def __init__(self) -> None:
        self._by_reason: dict[str, Remark] = {}

    def add(self, reason: str, where: str, detail: str = "") -> None:
        self._add(reason, 1, [f"{where}: {detail}" if detail else where])

    def extend(self, other: "Remarks") -> None:
        for remark in other.listed():
            self._add(remark.reason, remark.count, remark.examples)

    def listed(self) -> list[Remark]:
        return list(self._by_reason.values())

    def _add(self, reason: str, count: int, examples: list[str]) -> None:
        if reason not in self._by_reason and len(self._by_reason) >= REASONS_MAX:
            reason = "other reasons"
        remark = self._by_reason.setdefault(reason, Remark(reason=reason, count=0, examples=[]))
        remark.count += count
        remark.examples += examples[: EXAMPLES_MAX - len(remark.examples)]
