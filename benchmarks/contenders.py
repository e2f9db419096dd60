"""How to install each memory server, start it, and ask it the same things."""

import compileall
import os
import subprocess
import sys
import venv
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpus import Fact, remember_arguments
from scratch import CACHE

ToolCall = tuple[str, dict[str, Any]]

_LAUNCHER = str(Path(__file__).with_name("peer_launcher.py"))
_REQUIREMENTS = {
    "memoose": ["memoose==0.6.0", "mcp>=2", "fastembed", "tokenizers<1"],
    "mnestic-mcp": ["mnestic-mcp==0.2.0", "tokenizers<1"],
}


@dataclass
class Contender:
    """Mnemolog, or memoose, whose tools and verbs are the same."""

    name: str
    command: list[str]
    environment: dict[str, str]
    known: set[str] = field(default_factory=set)
    has_cli = True
    embeds_later: bool = False

    @property
    def server(self) -> list[str]:
        return [*self.command, "serve"]

    def store(self, batch: list[Fact]) -> ToolCall:
        return "remember", remember_arguments(batch, self.known)

    def search(self, question: str) -> ToolCall:
        return "recall", {"query": question, "mode": "hybrid", "limit": 10}

    def found(self, reply: dict[str, Any]) -> list[str]:
        if "minilm" not in reply["embedder"].lower() and reply["embedder"] != "fastembed":
            sys.exit(f"{self.name} searched with {reply['embedder']}, not with the model")
        return [row["description"] for row in reply["facts"]]

    def store_command(self, fact: Fact) -> list[str]:
        triple = f"{fact.source} --{fact.relation}--> {fact.target}"
        return [*self.command, "remember", triple, "--desc", fact.description]

    def search_command(self, question: str) -> list[str]:
        return [*self.command, "recall", question, "-m", "hybrid"]


class Mnestic(Contender):
    """It has no CLI, so a cold call is a server that is started for one call."""

    has_cli = False

    @property
    def server(self) -> list[str]:
        return self.command

    def store(self, batch: list[Fact]) -> ToolCall:
        if len(batch) == 1:
            return "store_memory", {"text": batch[0].sentence}
        return "store_batch", {"items": [{"text": fact.sentence} for fact in batch]}

    def search(self, question: str) -> ToolCall:
        return "search", {"query": question, "mode": "hybrid", "k": 10}

    def found(self, reply: dict[str, Any]) -> list[str]:
        return [row["text"] for row in reply["results"]]


def mnemolog() -> Contender:
    # pip compiled the peers when it installed them. An editable install has to be told.
    for package in ("ledger", "projections", "commands", "mcp_server", "cli"):
        compileall.compile_dir(CACHE.parent / package, quiet=1)
    command = [sys.executable, "-m", "mnemolog.cli"]
    return Contender("Mnemolog", command, dict(os.environ), embeds_later=True)


def floor() -> Contender:
    script = str(Path(__file__).with_name("floor.py"))
    return Contender("floor", [sys.executable, script], dict(os.environ))


def peers(environments: Path, model_file: str) -> list[Contender]:
    """Each gets an environment of its own, since they need different releases of the MCP SDK."""
    models = str(CACHE / "fastembed")
    environment = os.environ | {
        "PEER_MODEL_FILE": model_file,
        "FASTEMBED_CACHE_PATH": f"{models}-{Path(model_file).stem}",
        "MNESTIC_MCP_CACHE": f"{models}-{Path(model_file).stem}",
        "ORT_DISABLE_TELEMETRY": "1",
        "MEMOOSE_EMBEDDER": "fastembed",
        "MEMOOSE_DECIDER": "off",
        "MEMOOSE_PROJECT_DIR": os.environ["HOME"],
    }
    return [
        kind(
            name,
            [installed(environments / name, _REQUIREMENTS[name]), _LAUNCHER, name],
            environment,
        )
        for name, kind in (("memoose", Contender), ("mnestic-mcp", Mnestic))
    ]


def installed(folder: Path, requirements: list[str]) -> str:
    """The Python of an environment that has these."""
    python, done = folder / "bin" / "python", folder / "installed"
    if not done.exists():
        print(f"Installing {requirements[0]}", file=sys.stderr)
        venv.create(folder, with_pip=True, clear=True)
        install = [python, "-m", "pip", "install", "--quiet", *requirements]
        if (run := subprocess.run(install, capture_output=True, text=True)).returncode:
            sys.exit(run.stderr)
        done.touch()
    return str(python)
