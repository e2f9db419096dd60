"""The repositories in which conversations were held, looked up while their folders exist."""

import os
from contextlib import suppress
from pathlib import Path

from ..project import Project, first_commit_of, project_at


class Projects:
    """Looks each folder up once, and runs git only for a repository that it has not met."""

    def __init__(self, first_commits: dict[str, str]) -> None:
        self._first_commits = first_commits
        self._by_folder: dict[str, Project | None] = {}

    def holding(self, cwd: str | None) -> Project | None:
        if not cwd or not os.path.isabs(cwd):  # noqa: PTH117
            return None
        if cwd not in self._by_folder:
            self._by_folder[cwd] = None
            with suppress(OSError, ValueError):
                self._by_folder[cwd] = self._find(Path(os.path.realpath(cwd)))
        return self._by_folder[cwd]

    def _find(self, folder: Path) -> Project | None:
        project = project_at(folder)
        if project.repository is None:
            return None
        project.path.encode()  # a path that is not UTF-8 cannot be stored
        key = f"{project.repository} {project.path}"
        if first := self._first_commits.get(key) or first_commit_of(project):
            self._first_commits[key] = first
        return Project(project.path, project.repository, first)
