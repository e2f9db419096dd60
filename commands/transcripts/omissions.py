"""This module counts what a read left out, by cause, and tells the caller how to get it."""

from collections.abc import Mapping

from ..runtime.results import DatasetResult

ELSEWHERE = "other_projects"
LIMIT = "limit"
FILTERS = "filters"

_CAUSES = {
    ELSEWHERE: "in other projects; --all-projects (all_projects) includes them",
    LIMIT: "beyond --limit",
    "since": "before --since",
    "until": "after `until`",
    "source": "of agents that --source does not name",
    "kinds": "of other kinds; see --kind (kinds)",
    "cwd": "outside --cwd",
    "file": "in conversations that did not touch --file",
    "injected": "in injected text; --include-injected includes them",
    "sessions": "in the current or an excluded session; see --include-current",
    FILTERS: "by several filters together",
    "earlier": "earlier in the conversation",
    "later": "later in the conversation",
    "raw": "in injected text; --raw shows them",
}


class Partial(DatasetResult, kw_only=True):
    left_out: dict[str, int] = {}  # noqa: RUF012 - a struct copies it
    """How many rows each filter or cap kept out. A filter is counted only if nothing was left."""
    notes: list[str] = []  # noqa: RUF012
    """The same in words."""

    def leave_out(self, counts: Mapping[str, int], noun: str, *, at_least: bool = False) -> None:
        self.left_out = {cause: n for cause in _CAUSES if (n := counts.get(cause, 0)) > 0}
        plural = f"{noun}es" if noun.endswith("ch") else f"{noun}s"
        self.notes = [
            f"Left out: {'at least ' * at_least}{count:,} {noun if count == 1 else plural} "
            f"{_CAUSES[cause]}."
            for cause, count in self.left_out.items()
        ]
