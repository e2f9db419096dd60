"""The projects in which conversations were held, looked up while their folders exist."""

import os

from msgspec import structs

from ..project.lineage import Lineage, lineage_at


class Projects:
    """Looks each folder up once, and runs git only for a repository that it has not met."""

    def __init__(self, first_commits: dict[str, str]) -> None:
        self._first_commits = first_commits
        self._by_folder: dict[str, Lineage] = {}

    def holding(self, cwd: str | None) -> Lineage | None:
        if not cwd or not os.path.isabs(cwd):  # noqa: PTH117
            return None
        if cwd not in self._by_folder:
            project = lineage_at(cwd)
            key = f"{project.birth} {project.path}"
            if first := self._first_commits.get(key) or project.commit():
                self._first_commits[key] = first
            self._by_folder[cwd] = structs.replace(project, first_commit=first)
        return self._by_folder[cwd]
