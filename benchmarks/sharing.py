"""What sharing a dataset costs, beside one that is not shared, from one run.

    python benchmarks/sharing.py

It starts `nats-server` on loopback, alone and as a cluster of three, so the network costs nothing:
over a real one, add three round trips to a write and two to a read.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import corpus
from contenders import mnemolog
from scratch import CACHE, scratch_home

from mnemolog.commands import Memory, MnemologError

sys.path.append(str(CACHE.parent / "tests"))
from support import nats

COLD_CALLS = 9


def milliseconds(work: Callable[..., object], **arguments: object) -> float:
    start = time.perf_counter()
    if getattr(work(**arguments), "queued", False):
        sys.exit("a write was queued, so its time says nothing")
    return 1000 * (time.perf_counter() - start)


def share(memory: Memory, url: str) -> object:
    with suppress(MnemologError):  # until the servers have found each other
        return memory.share(url=url)
    return None


def measure(home: Path, urls: dict[str, str | None], count: int) -> None:
    memories = {name: Memory(home / name, model="none") for name in urls}
    for name, url in urls.items():
        if url:
            nats.until(partial(share, memories[name], url), "the stream")
    times = {name: {"write": [], "read": [], "cold write": []} for name in urls}
    known = {name: set[str]() for name in urls}
    for fact in corpus.facts(count):  # in turns, so that a slow spell falls on all alike
        for name, memory in memories.items():
            arguments = corpus.remember_arguments([fact], known[name])
            times[name]["write"].append(milliseconds(memory.remember, **arguments))
            times[name]["read"].append(milliseconds(memory.history, entity=fact.source))
    ours = mnemolog()
    for number in range(COLD_CALLS):
        for name in urls:
            command = [*ours.command, "remember", "--text", f"note {number}"]
            environment = ours.environment | {"MNEMOLOG_DATA_DIR": str(home / name)}
            run = partial(subprocess.run, command, env=environment, check=True, capture_output=True)
            times[name]["cold write"].append(milliseconds(run))
    print(f"{'ms':20}" + "".join(f"{name:>22}" for name in urls))
    for work in ("write", "read", "cold write"):
        medians = [median(times[name][work]) for name in urls]
        print(f"{work:20}" + "".join(f"{m:14.1f} ({m / medians[0]:4.1f}x)" for m in medians))
    slowest = (quantiles(times[name]["write"], n=100)[-1] for name in urls)
    print(f"{'write, 99th centile':20}" + "".join(f"{each:14.1f}{'':8}" for each in slowest))
    for name, url in urls.items():
        if url:
            spent = milliseconds(Memory(home / f"{name} again").join, url=url)
            print(f"joining {name}: {1000 * (count + COLD_CALLS) / spent:,.0f} commits a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=2_000)
    options = parser.parse_args()
    with scratch_home() as home, ExitStack() as running:
        single, *cluster = nats.Server(home / "single"), *nats.cluster(home)
        for server in (single, *cluster):
            running.callback(server.stop)
            server.start()
        urls = {
            "not shared": None,
            "one server": f"{single.url}/team",
            "three servers": f"{','.join(server.url for server in cluster)}/team",
        }
        measure(home, urls, options.commits)


if __name__ == "__main__":
    main()
