"""Mnemolog's speed beside memoose's and mnestic-mcp's, as ratios from one run.

    python benchmarks/peers.py

The peers are installed into throwaway environments. All three get the same facts and questions,
the same embedding model, the same MCP client and a scratch home folder. So does floor.py.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from math import isnan, nan
from pathlib import Path
from statistics import median
from typing import Any

import anyio
import corpus
from contenders import Contender, ToolCall, floor, mnemolog, peers
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from scratch import scratch_home

TARGETS = {
    "recall over MCP": 0.15,
    "remember over MCP": 0.15,
    "load, all embedded": 0.25,
    "cold recall": 0.25,
    "cold remember": 0.1,
}
LOAD_BATCH_FACTS = 500
WARM_CALLS = 60
COLD_CALLS = 7
ROUNDS = 4
"""Loads and warm calls go in turns, so that a slow spell of the machine falls on all alike."""

Ask = Callable[[ToolCall], Awaitable[dict[str, Any]]]
Seconds = dict[str, dict[str, list[float]]]
"""By work, then by contender."""


@asynccontextmanager
async def serving(contender: Contender) -> AsyncGenerator[Ask]:
    command, *arguments = contender.server
    server = StdioServerParameters(command=command, args=arguments, env=contender.environment)
    with Path(os.devnull).open("w") as quiet:
        async with Client(stdio_client(server, errlog=quiet)) as client:

            async def ask(call: ToolCall) -> dict[str, Any]:
                result = await client.call_tool(*call)
                text = getattr(result.content[0], "text", "")
                if result.is_error or "error" in (reply := json.loads(text)):
                    sys.exit(f"{contender.name} refused {call[0]}: {text[:300]}")
                return reply

            yield ask


async def timed(work: Awaitable[object]) -> float:
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


async def search(contender: Contender, ask: Ask, question: str) -> None:
    if not contender.found(await ask(contender.search(question))):
        sys.exit(f"{contender.name} found nothing for {question!r}")


async def settle(contender: Contender, ask: Ask) -> None:
    """Mnemolog embeds after it has answered, so wait until it says that nothing is pending."""
    while (await ask(contender.search("anything"))).get("pending"):
        await anyio.sleep(0.5)


async def run(contender: Contender, command: list[str]) -> None:
    """In a session of its own, as a server is: on a busy machine, Linux shares time by session."""
    await anyio.run_process(command, env=contender.environment, start_new_session=True)


async def load(contender: Contender, ask: Ask, facts: list[corpus.Fact]) -> None:
    for batch in corpus.batches(facts, LOAD_BATCH_FACTS):
        await ask(contender.store(batch))
    if contender.embeds_later:
        await run(contender, [*contender.command, "index"])
    await settle(contender, ask)


async def cold(contender: Contender, command: list[str], call: ToolCall) -> float:
    start = time.perf_counter()
    if contender.has_cli:
        await run(contender, command)
        return time.perf_counter() - start
    async with serving(contender) as ask:
        await ask(call)
        return time.perf_counter() - start


async def preload(contenders: list[Contender], count: int) -> None:
    for each in contenders:
        summing = replace(each, environment=each.environment | {"PEER_SUMS_WORDS": "1"})
        async with serving(summing) as ask:
            await load(each, ask, corpus.facts(count))


async def time_load(contenders: list[Contender], count: int, seconds: Seconds) -> None:
    first, *facts = corpus.facts(count)
    spent = {each.name: 0.0 for each in contenders}
    async with AsyncExitStack() as servers:
        asks = [await servers.enter_async_context(serving(each)) for each in contenders]
        for each, ask in zip(contenders, asks, strict=True):
            await load(each, ask, [first])  # the model is fetched and loaded off the clock
        for share in corpus.batches(facts, -(-count // ROUNDS)):
            for each, ask in zip(contenders, asks, strict=True):
                print(f"Loading {len(share):,} facts into {each.name}", file=sys.stderr)
                spent[each.name] += await timed(load(each, ask, share))
                await anyio.sleep(1)
    seconds["load, all embedded"] |= {name: [total] for name, total in spent.items()}


async def time_warm_calls(contenders: list[Contender], count: int, seconds: Seconds) -> None:
    facts, fresh = corpus.facts(count), iter(corpus.facts(count, seed=2))
    async with AsyncExitStack() as servers:
        asks = [await servers.enter_async_context(serving(each)) for each in contenders]
        for each, ask in zip(contenders, asks, strict=True):
            await settle(each, ask)
        for asked in corpus.batches(facts[:WARM_CALLS], WARM_CALLS // ROUNDS):
            stored = [next(fresh) for _ in asked]
            for each, ask in zip(contenders, asks, strict=True):
                for fact in asked:
                    spent = await timed(search(each, ask, fact.question))
                    seconds["recall over MCP"][each.name].append(spent)
                for fact in stored:
                    spent = await timed(ask(each.store([fact])))
                    seconds["remember over MCP"][each.name].append(spent)
                await settle(each, ask)
                await anyio.sleep(1)
        print_memory()


async def time_cold_calls(contenders: list[Contender], count: int, seconds: Seconds) -> None:
    for asked, new in zip(
        corpus.facts(count)[:COLD_CALLS], corpus.facts(count, seed=3), strict=False
    ):
        for each in contenders:  # each recall but the first also has one write to catch up with
            calls = each.search_command(asked.question), each.search(asked.question)
            seconds["cold recall"][each.name].append(await cold(each, *calls))
            calls = each.store_command(new), each.store([new])
            seconds["cold remember"][each.name].append(await cold(each, *calls))


def print_memory() -> None:
    """Print the resident memory of each idle server."""
    listing = subprocess.check_output(["ps", "-Awwo", "ppid=,rss=,args="], text=True)
    for parent, kilobytes, *command in map(str.split, listing.splitlines()):
        if int(parent) == os.getpid() and command[0] != "ps":
            print(f"{int(kilobytes) * 1024 / 1e6:,.0f} MB idle: {' '.join(command[-2:])}")


def report(seconds: Seconds) -> dict[str, float]:
    ratios: dict[str, float] = {}
    names = list(next(iter(seconds.values())))
    print(f"{'Median, ms':20}" + "".join(f"{name:>13}" for name in [*names, "ratio", "target"]))
    for work, target in TARGETS.items():
        _, ours, *theirs = medians = [1000 * median(seconds[work][n] or [nan]) for n in names]
        ratio = ratios[work] = ours / min(theirs, default=ours)
        figures = "".join(f"{each:13,.1f}" for each in medians)
        print(f"{work:20}{figures}{ratio:13.2f}{target:13.2f}{'  missed' * (ratio > target)}")
    return {work: ratio for work, ratio in ratios.items() if not isnan(ratio)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=10_000)
    parser.add_argument("--environments", type=Path, help="keep the peers here between runs")
    parser.add_argument(
        "--peer-weights",
        default="onnx/model.onnx",
        help="the peers' file of the model; Mnemolog's is onnx/model_quantized.onnx",
    )
    parser.add_argument(
        "--synthetic", action="store_true", help="load the peers untimed, with synthetic vectors"
    )
    parser.add_argument("--plot", type=Path, help="draw the ratios into this file")
    options = parser.parse_args()
    with scratch_home() as home:
        others = peers(options.environments or home / "peers", options.peer_weights)
        contenders = [floor(), mnemolog(), *others]
        seconds: Seconds = {work: {each.name: [] for each in contenders} for work in TARGETS}
        if options.synthetic:
            anyio.run(preload, others, options.facts)
        anyio.run(time_load, contenders[: 2 if options.synthetic else None], options.facts, seconds)
        for measure in (time_warm_calls, time_cold_calls):
            anyio.run(measure, contenders, options.facts, seconds)
        ratios = report(seconds)
        if options.plot:
            from plot import draw

            title = f"Time at {options.facts:,} facts, as a share of the faster peer's"
            draw(ratios, title, options.plot)


if __name__ == "__main__":
    main()
