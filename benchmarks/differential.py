"""Sends the same seeded calls to Mnemolog and to the servers that it stands in for.

    python benchmarks/differential.py

It compares the listings, every reply and the final state, but for ids, times and ranking. It fails
on a difference that no rule names, on a rule that docs/guides/migrating.md lacks or that nothing
matched, on a tool that was never called, and if a profile with a planted fault passes.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path

import anyio
from contenders import peers
from differences.comparison import Difference
from differences.pairing import Pair, Peer
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from scratch import scratch_home

PEERS = {"server-memory": "memory", "mnestic-mcp": "mnestic", "memoose": "memoose"}
SERVER_MEMORY = "@modelcontextprotocol/server-memory@2026.8.31"
MODEL_FILE = "onnx/model_quantized.onnx"
GUIDE = Path(__file__).parents[1] / "docs/guides/migrating.md"
OURS = [sys.executable, "-m", "mnemolog.cli"]
MUTANT = [sys.executable, str(Path(__file__).with_name("differences") / "mutant.py")]

Launch = tuple[list[str], dict[str, str]]
"""A command and its environment."""


@dataclass
class Tally:
    called: Counter[str] = field(default_factory=Counter)
    deliberate: Counter[str] = field(default_factory=Counter)
    unexplained: list[Difference] = field(default_factory=list)

    def add(self, peer: Peer, pair: Pair) -> None:
        self.called.update(pair.called)
        for difference in pair.differences:
            if rule := next((name for name, fits in peer.rules.items() if fits(difference)), None):
                self.deliberate[rule] += 1
            else:
                self.unexplained.append(difference)


def launch(name: str, environments: Path) -> Launch:
    if name != "server-memory":
        (found,) = (each for each in peers(environments, MODEL_FILE) if each.name == name)
        return found.server, found.environment
    program = environments / name / "node_modules" / ".bin" / "mcp-server-memory"
    if not program.exists():
        install = ["npm", "install", "--prefix", environments / name, "--ignore-scripts"]
        subprocess.run([*install, SERVER_MEMORY], check=True, stdout=sys.stderr)
    return [str(program)], dict(os.environ)


@asynccontextmanager
async def paired(peer: Peer, theirs: Launch, ours: list[str]) -> AsyncGenerator[Pair]:
    """Both servers, on empty stores."""
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=Path.home())))
        quiet = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
        stores = {
            "MNEMOLOG_DATA_DIR": str(folder / "mnemolog"),
            "MEMOOSE_DATA_DIR": str(folder / "memoose"),
            "MNESTIC_MCP_DB": str(folder / "mnestic.db"),
            "MEMORY_FILE_PATH": str(folder / "memory.jsonl"),
        }
        clients: list[Client] = []
        notices: list[Counter[str]] = []
        for (command, *arguments), environment in (
            ([*ours, "serve", "--profile", peer.profile], dict(os.environ)),
            theirs,
        ):
            server = StdioServerParameters(
                command=command, args=arguments, env=environment | stores
            )
            notices.append(Counter())
            handler = partial(_count, notices[-1])
            client = Client(stdio_client(server, quiet), mode="legacy", message_handler=handler)
            clients.append(await stack.enter_async_context(client))
        yield Pair(clients, notices, peer.noise)


async def _count(notices: Counter[str], message: object) -> None:
    notices[type(message).__name__] += 1


async def check(peer: Peer, theirs: Launch, seeds: range, steps: int) -> list[str]:
    """Prints the counts, and returns what is wrong."""
    tally, mutated = Tally(), Tally()
    async with paired(peer, theirs, OURS) as pair:
        tools = await pair.list_tools()
        for probe in peer.probes:
            await probe(pair)
        tally.add(peer, pair)
    runs = [*((seed, OURS, tally) for seed in seeds), (seeds[0], MUTANT, mutated)]
    for seed, ours, counts in runs:
        async with paired(peer, theirs, ours) as pair:
            await peer.script(pair, random.Random(seed), steps)
            counts.add(peer, pair)
    print(
        f"{peer.name}: {len(tools)} tools, {tally.called.total():,} calls, "
        f"{len(tally.unexplained):,} unexplained differences "
        f"({len(mutated.unexplained):,} with a planted fault)"
    )
    for rule in peer.rules:
        print(f"{tally.deliberate[rule]:8,}  {rule}")
    guide = GUIDE.read_text(encoding="utf-8")
    first_at = {each.path: each for each in reversed(tally.unexplained)}
    return [
        *(str(first_at[path]) for path in sorted(first_at)),
        *(f"{tool} was never called" for tool in tools if not tally.called[tool]),
        *(f"{GUIDE.name} lacks `{rule}`" for rule in peer.rules if f"`{rule}`" not in guide),
        *(f"nothing matched {rule}" for rule in peer.rules if not tally.deliberate[rule]),
        *([] if mutated.unexplained else ["the planted fault was not caught"]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", action="append", choices=PEERS, help="all, unless given")
    parser.add_argument("--seeds", type=int, default=5, help="sequences for each peer")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--steps", type=int, default=200, help="seeded steps in a sequence")
    parser.add_argument("--environments", type=Path, help="keep the peers here between runs")
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("--seeds must be 1 or more")
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    faults: list[str] = []
    with scratch_home() as home:
        for name in options.peer or PEERS:
            peer: Peer = import_module(f"differences.{PEERS[name]}").PEER
            theirs = launch(name, (options.environments or home / "peers").resolve())
            found = anyio.run(check, peer, theirs, seeds, options.steps)
            faults += [f"{name}: {fault}" for fault in found]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
