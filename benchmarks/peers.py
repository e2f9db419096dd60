"""Mnemolog's speed beside memoose's and mnestic-mcp's, as ratios from one run.

    python benchmarks/peers.py

The peers are installed into throwaway environments. All three get the same facts and questions,
the same embedding model, the same MCP client and a scratch home folder.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from statistics import median
from typing import Any

import anyio
import corpus
from contenders import Contender, ToolCall, mnemolog, peers
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from scratch import scratch_home

TARGETS = {
    "recall over MCP": 0.25,
    "remember over MCP": 0.25,
    "load, all embedded": 0.5,
    "cold recall": 0.4,
    "cold remember": 0.15,
}
LOAD_BATCH_FACTS = 500
WARM_CALLS = 200
COLD_CALLS = 25
ROUNDS = 4
"""Warm calls are made in turns, so that a slow spell of the machine falls on all three alike."""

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


async def load(contender: Contender, ask: Ask, facts: list[corpus.Fact]) -> None:
    for batch in corpus.batches(facts, LOAD_BATCH_FACTS):
        await ask(contender.store(batch))
    await settle(contender, ask)


async def cold(contender: Contender, command: list[str], call: ToolCall) -> float:
    start = time.perf_counter()
    if contender.has_cli:
        subprocess.run(command, env=contender.environment, check=True, capture_output=True)
        return time.perf_counter() - start
    async with serving(contender) as ask:
        await ask(call)
        return time.perf_counter() - start


async def measure(contenders: list[Contender], count: int) -> Seconds:
    facts, fresh = corpus.facts(count), iter(corpus.facts(count, seed=2))
    seconds: Seconds = {work: {each.name: [] for each in contenders} for work in TARGETS}
    async with AsyncExitStack() as servers:
        asks = [await servers.enter_async_context(serving(each)) for each in contenders]
        for each, ask in zip(contenders, asks, strict=True):
            print(f"Loading {count:,} facts into {each.name}", file=sys.stderr)
            await load(each, ask, facts[:1])  # the model is fetched and loaded off the clock
            seconds["load, all embedded"][each.name].append(await timed(load(each, ask, facts[1:])))
            await anyio.sleep(5)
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
    for asked in facts[:COLD_CALLS]:
        new = next(fresh)
        for each in contenders:  # each recall but the first also has one write to catch up with
            calls = each.search_command(asked.question), each.search(asked.question)
            seconds["cold recall"][each.name].append(await cold(each, *calls))
            calls = each.store_command(new), each.store([new])
            seconds["cold remember"][each.name].append(await cold(each, *calls))
    return seconds


def report(seconds: Seconds) -> dict[str, float]:
    ratios: dict[str, float] = {}
    names = list(next(iter(seconds.values())))
    print(f"{'Median, ms':20}" + "".join(f"{name:>13}" for name in [*names, "ratio", "target"]))
    for work, target in TARGETS.items():
        ours, *theirs = medians = [1000 * median(seconds[work][name]) for name in names]
        ratio = ratios[work] = ours / min(theirs, default=ours)
        figures = "".join(f"{each:13,.1f}" for each in medians)
        print(
            f"{work:20}{figures}{ratio:13.2f}{target:13.2f}{'' if ratio <= target else '  missed'}"
        )
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=10_000)
    parser.add_argument("--environments", type=Path, help="keep the peers here between runs")
    parser.add_argument(
        "--peer-weights",
        default="onnx/model.onnx",
        help="the peers' file of the model; Mnemolog's is onnx/model_quantized.onnx",
    )
    parser.add_argument("--plot", type=Path, help="draw the ratios into this file")
    options = parser.parse_args()
    with scratch_home() as home:
        others = peers(options.environments or home / "peers", options.peer_weights)
        ratios = report(anyio.run(measure, [mnemolog(), *others], options.facts))
        if options.plot:
            from plot import draw

            title = f"Time at {options.facts:,} facts, as a share of the faster peer's"
            draw(ratios, TARGETS, title, options.plot)


if __name__ == "__main__":
    main()
