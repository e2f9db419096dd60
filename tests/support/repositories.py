"""Real git repositories, and what the memory of each holds."""

import shutil
import subprocess
from uuid import uuid4

from mnemolog.commands import Memory
from support.prerequisites import missing


def git(folder, *arguments):
    if not shutil.which("git"):
        missing("git is not installed")
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", "-C", folder, *author, *arguments], check=True, capture_output=True)


def repository(folder):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", uuid4().hex)
    return folder


def tell(folder, name):
    Memory(project_dir=folder).remember(entities=[{"name": name, "type": "Topic"}])


def known(folder):
    return [entity.name for entity in Memory(project_dir=folder).get_graph().entities]


def clone(source, folder):
    git(source, "clone", ".", folder)
    return folder


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, message, files=None):
    write_files(folder, files or {})
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--allow-empty", "-m", message)
