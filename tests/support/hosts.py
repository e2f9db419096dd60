"""Looking at a scratch home before and after an install."""

import json
import sys
from pathlib import Path

from mnemolog.commands import Memory
from support.cli import mnemolog

PROGRAM = str(Path(sys.executable).parent / "mnemolog")
RULE = "Never push to main."
WARNING = "Take the lock before a resize."
ERROR = "Kill the old dev server."


def remember_for_hooks():
    """One memory for each hook that speaks."""
    write(Path("db/pool.py"), "size = 1\n")
    memory = Memory()
    memory.session_set_context(session_id="old", section="rules", content=RULE)
    mnemolog("remember 'billing service:System --owned_by--> Ines:Person'")
    memory.remember(source_text=WARNING, on_file=["/db/pool.py"])
    memory.remember(source_text=ERROR, on_error=["no port is free"])


def tree(folder):
    """Every name under the folder, with a file's bytes."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def read_json(path):
    return json.loads(path.read_text())


def status_of(host, options=""):
    return next(h for h in mnemolog(f"status --json {options}").json["hosts"] if h["host"] == host)


def started_as(monkeypatch, program, script=f'exec "{PROGRAM}" "$@"'):
    """From now on, installs name this program."""
    write(program, f"#!/bin/sh\n{script}\n").chmod(0o755)
    monkeypatch.setattr(sys, "argv", [str(program)])
    return program
