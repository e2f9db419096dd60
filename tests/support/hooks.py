"""Runs a hook as a host does: a process of its own, with JSON on stdin."""

import json
import os
from pathlib import Path

from mnemolog.cli.hooks.failures import last_failure

from .cli import spawned

PROMPT = "who is the billing service owned by?"
FACT = "billing service:System --owned_by--> Ines:Person"


def sent(**fields):
    """Claude Code's stdin."""
    usual = {"session_id": "c1", "cwd": str(Path.cwd()), "prompt": PROMPT}
    return json.dumps(usual | fields).encode()


def answer(line, stdin=None, **environment):
    """The one JSON object that it prints, or `None`."""
    outcome = spawned(line, stdin=sent() if stdin is None else stdin, **environment)
    assert (outcome.code, outcome.err) == (0, "")
    assert len(outcome.out.encode("utf-16-le")) // 2 < 8_000
    return json.loads(outcome.out) if outcome.out else None


def context(event, **fields):
    given = answer(f"hook {event}", sent(**fields))
    return given["hookSpecificOutput"]["additionalContext"] if given else ""


def items(text):
    return [line[2:] for line in text.split("\n") if line.startswith("- ")]


def failure():
    found = last_failure(Path(os.environ["MNEMOLOG_DATA_DIR"]))
    return found and found.cause
