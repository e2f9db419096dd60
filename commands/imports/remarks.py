"""Gathers what was changed or skipped by its reason, so that a report stays short."""

from .report import Remark

EXAMPLES_MAX = 5
REASONS_MAX = 50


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
