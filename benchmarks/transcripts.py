"""Mnemolog's transcript search beside Mnemo's, as ratios from one run.

    python benchmarks/transcripts.py

Mnemo is installed into a throwaway environment. Both get the same generated logs and queries,
the same MCP client and a scratch home folder. Both search by words, so Mnemolog's model is off: it
would embed the archive in the background, on Mnemo's time.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

import agent_logs
import anyio
from contenders import Contender, floor, installed, mnemolog
from peers import ROUNDS, serving
from scratch import scratch_home

TARGETS = {
    "first sync, ms": 0.4,
    "disk, MB": 0.5,
    "idle sync, ms": 1.0,
    "cold search, ms": 0.6,
    "search over MCP, ms": 0.15,
}
MEMORY_MB_MAX = 500
COLD_CALLS = 7
PAUSE_SECONDS = 2.1
"""Mnemo's search skips its catching up within two seconds of the last one."""
OTHER_AGENTS = ("OPENCODE_", "PI_", "GEMINI_", "GROK_", "MNEMO_")
"""Variables that could lead either contender out of the scratch home folder."""
_WEIGH = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print("", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
"""A child's peak starts at its parent's, so the parent has to be a small one."""


class Ours(Contender):
    sync_verb = ("transcripts", "sync")
    search_verb = ("transcripts", "search")

    @property
    def folder(self) -> Path:
        return Path(self.environment["MNEMOLOG_DATA_DIR"])

    def run(self, *arguments: str, launcher: tuple[str, ...] = ()) -> str:
        command = [*launcher, *self.command, *arguments]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{self.name} failed at {' '.join(arguments)}: {done.stderr[-2000:]}")
        return done.stdout

    def sync_peak_megabytes(self) -> float:
        """The peak resident memory of a sync's largest process, mapped files included."""
        peak = self.run(*self.sync_verb, launcher=(sys.executable, "-S", "-c", _WEIGH)).split()[-1]
        return int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6

    def find_planted(self, phrase: str) -> None:
        """The last word is left out of the query, so that an echo of the query does not count."""
        query, last = phrase.rsplit(maxsplit=1)
        if last not in self.run(*self.search_verb, query):
            sys.exit(f"{self.name} did not find {phrase!r}")


class Mnemo(Ours):
    sync_verb = ("index",)
    search_verb = ("search",)

    @property
    def folder(self) -> Path:
        return Path(self.environment["HOME"], ".mnemo")

    @property
    def server(self) -> list[str]:
        return [*self.command, "mcp"]


class Floor(Ours):
    sync_verb = ("parse",)
    search_verb = ("look",)

    def find_planted(self, phrase: str) -> None:
        """It keeps nothing to find."""

    @property
    def folder(self) -> Path:
        return Path(self.environment["HOME"], "floor")


def report(work: str, figures: list[float]) -> None:
    line = f"{work:22}" + "".join(f"{each:12,.1f}" for each in figures)
    if len(figures) == 3:
        ratio, target = figures[1] / figures[2], TARGETS[work]
        line += f"{ratio:12.2f}{target:12.2f}{'' if ratio <= target else '  missed'}"
    print(line, flush=True)


def milliseconds(work: Callable[..., object], *arguments: str) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def first_sync(contenders: list[Ours]) -> None:
    """Until a search finds what was said last, so that no work can be put off."""
    first, *others = agent_logs.PLANTED.values()
    spent: list[float] = []
    peaks: list[float] = []
    for each in contenders:
        start = time.perf_counter()
        peaks.append(each.sync_peak_megabytes())
        each.find_planted(first)
        spent.append(1000 * (time.perf_counter() - start))
        for phrase in others:
            each.find_planted(phrase)
    report("first sync, ms", spent)
    line = f"{'peak memory, MB':22}" + "".join(f"{peak:12,.1f}" for peak in peaks)
    if not isinstance(contenders[1], Mnemo):
        line += f"{'':12}{MEMORY_MB_MAX:12}{'' if peaks[1] < MEMORY_MB_MAX else '  missed'}"
    print(line, flush=True)


def megabytes(folder: Path) -> float:
    """Blocks in use, since a database's file may be sparse."""
    return sum(path.lstat().st_blocks for path in folder.rglob("*")) * 512 / 1e6


def cold_calls(contenders: list[Ours], queries: list[str]) -> None:
    verbs = [Floor.search_verb, *(each.sync_verb for each in contenders[1:])]
    rounds = [
        [milliseconds(each.run, *verb) for each, verb in zip(contenders, verbs, strict=True)]
        for _ in range(COLD_CALLS)
    ]
    report("idle sync, ms", [median(column) for column in zip(*rounds, strict=True)])
    rounds.clear()
    for query in queries[:COLD_CALLS]:
        time.sleep(PAUSE_SECONDS)
        rounds.append([milliseconds(each.run, *each.search_verb, query) for each in contenders])
    report("cold search, ms", [median(column) for column in zip(*rounds, strict=True)])


async def warm_calls(contenders: list[Ours], queries: list[str]) -> None:
    spent: list[list[float]] = [[] for _ in contenders]
    async with AsyncExitStack() as servers:
        asks = [await servers.enter_async_context(serving(each)) for each in contenders]
        for turn in range(ROUNDS):
            for each, ask, times in zip(contenders, asks, spent, strict=True):
                for query in queries[turn::ROUNDS]:
                    start = time.perf_counter()
                    reply = await ask(("search_sessions", {"query": query}))
                    times.append(1000 * (time.perf_counter() - start))
                    if not reply["hits"]:
                        sys.exit(f"{each.name} found nothing for {query!r}")
    report("search over MCP, ms", [median(times) for times in spent])


def entered(only: str | None, home: Path, environments: Path) -> list[Ours]:
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(OTHER_AGENTS)
    } | {"MNEMOLOG_DATA_DIR": str(home / "mnemolog"), "MNEMOLOG_MODEL": "none"}
    contenders: list[Ours] = [Floor("floor", floor().command, environment)]
    if only != "mnemo":
        contenders.append(Ours("Mnemolog", mnemolog().command, environment))
    if only != "ours":
        python = Path(installed(environments / "mnemo-search", ["mnemo-search==0.7.0"]))
        contenders.append(Mnemo("Mnemo", [str(python.with_name("mnemo"))], environment))
    return contenders


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=250_000)
    parser.add_argument("--environments", type=Path, help="keep Mnemo here between runs")
    parser.add_argument("--corpus", type=Path, help="keep the logs here between runs")
    parser.add_argument("--only", choices=["ours", "mnemo"], help="measure one, without ratios")
    options = parser.parse_args()
    with scratch_home() as home:
        logs = (options.corpus or home / "logs").resolve()
        corpus = agent_logs.written(logs, options.messages)
        os.environ.update(CLAUDE_CONFIG_DIR=str(logs / "claude"), CODEX_HOME=str(logs / "codex"))
        contenders = entered(options.only, home, options.environments or home / "peers")
        size = f"{corpus.size / 1e6:,.0f} MB"
        print(f"{corpus.messages:,} messages in {corpus.sessions:,} logs of {size} in all")
        columns = [each.name for each in contenders] + ([] if options.only else ["ratio", "target"])
        print(f"{'':22}" + "".join(f"{name:>12}" for name in columns), flush=True)
        first_sync(contenders)
        report("disk, MB", [megabytes(each.folder) for each in contenders])
        cold_calls(contenders, corpus.queries)
        anyio.run(warm_calls, contenders, corpus.queries)


if __name__ == "__main__":
    main()
