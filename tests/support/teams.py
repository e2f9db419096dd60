"""Clones of one repository, each with a data folder of its own."""

import subprocess

from mnemolog.commands import Memory
from support.repositories import clone, commit, git, repository


class Clone:
    def __init__(self, top, data, **options):
        self.top, self.data = top, data
        self.memory = Memory(data, project_dir=top, **options)

    def git(self, *arguments):
        git(self.top, *arguments)

    def commit(self, files=None):
        commit(self.top, "change", files)

    def pull(self, other, branch="main"):
        self.git("pull", "--no-rebase", "--no-edit", other.top, branch)

    def status(self):
        command = ["git", "-C", self.top, "status", "--porcelain"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def files(self, pattern="*.md"):
        return sorted((self.top / ".mnemolog").rglob(pattern))

    def facts(self, **arguments):
        return sorted(row.fact for row in self.memory.get_graph(**arguments).facts)

    def notes(self, **arguments):
        return sorted(row.text for row in self.memory.replay(**arguments).notes)

    def seq(self):
        return self.memory.get_graph().seq


def team(folder, size=2, **options):
    first = repository(folder / "clone0")
    git(first, "branch", "-M", "main")
    commit(first, "code", {"app.py": "import os\nTIMEOUT = 30\nRETRIES = 3\n"})
    tops = [first, *(clone(first, folder / f"clone{n}") for n in range(1, size))]
    return [Clone(top, folder / f"data{n}", **options) for n, top in enumerate(tops)]
