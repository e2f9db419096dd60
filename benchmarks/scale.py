"""How costs grow with the store, as ratios from one run.

    python benchmarks/scale.py [--quick] [PART...]

Documents get synthetic vectors (see synthetic.py); queries go through the real model. Two things
that are compared are timed in turns, so that a slow spell of the machine falls on both alike.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import contenders
import corpus
from corpus import Fact
from scratch import scratch_home
from synthetic import Run, embed_as_default, opened

from mnemolog.cli.hooks.failures import last_failure
from mnemolog.projections.embedding.models import DEFAULT_MODEL
from mnemolog.projections.vectors import hnsw, search

CALLS = 100
COLD_CALLS = 9
BATCH_FACTS = 2_000


class Stores:
    """`small` is 10,000 facts, or 1,000 in a quick run."""

    def __init__(self, home: Path, small: int, kept: Path | None) -> None:
        self.kept = kept
        self.home, self.small = home, small
        self.facts = cache(corpus.facts)
        self.holding = cache(self._holding)

    def _holding(self, count: int, name: str = "facts") -> Run:
        print(f"Loading {count:,} facts", file=sys.stderr)
        run, _ = opened(self.home / f"{name}-{count}")
        store(run, self.facts(count), set())
        run("index")
        return run

    def for_any_process(self, count: int) -> Path:
        """A data folder whose vectors pass for the default model's. A million take half an hour."""
        data_dir = (self.kept or self.home) / f"facts-{count}"
        run = opened(data_dir, model=DEFAULT_MODEL)[0]
        if run("log", limit=1).seq < count:
            print(f"Loading {count:,} facts", file=sys.stderr)
            store(run, self.facts(count), set())
            embed_as_default(data_dir, "scale")
        run("index")
        return data_dir


def store(run: Run, facts: list[Fact], known: set[str]) -> None:
    for batch in corpus.batches(facts, BATCH_FACTS):
        run("remember", **corpus.remember_arguments(batch, known))


def names_in(facts: list[Fact]) -> set[str]:
    return {name for fact in facts for name in (fact.source, fact.target)}


def compare(
    label: str, target: float | None, *works: Callable[[int], object], calls: int = CALLS
) -> None:
    """The second's median time as a multiple of the first's."""
    seconds: list[list[float]] = [[], []]
    for number in range(-3, calls):  # the first few load what a server would have loaded
        for times, work in zip(seconds, works, strict=True):
            start = time.perf_counter()
            work(number if number >= 0 else CALLS - number)
            times.append(time.perf_counter() - start)
    base, other = (1000 * median(times[3:]) for times in seconds)
    report(label, f"{base:.2f} ms, {other:.2f} ms", other / base, target)


def report(
    label: str, detail: str, figure: float, target: float | None, *, at_least: bool = False
) -> None:
    missed = target is not None and (figure < target if at_least else figure > target)
    goal = "" if target is None else f"{'>=' if at_least else '<='} {target:g}"
    print(f"{label:54}{detail:>26}{figure:9.3f}  {goal}{'  missed' * missed}", flush=True)


def recaller(run: Run, facts: list[Fact], **options: object) -> Callable[[int], object]:
    def recall(number: int) -> None:
        if not run("recall", query=facts[number].question, **options).facts:
            sys.exit(f"recall found nothing for {facts[number].question!r}")

    return recall


def writer(run: Run, facts: list[Fact], relation: str) -> Callable[[int], object]:
    known = names_in(facts)
    return lambda number: store(run, [replace(facts[number], relation=relation)], known)


def started(data_dir: Path, facts: list[Fact], verb: str) -> Callable[[int], object]:
    """A new process for each call. `verb` is `recall`, or the name of a hook."""
    command = [*contenders.mnemolog().command, "-d", "scale"]
    environment = os.environ | {"MNEMOLOG_DATA_DIR": str(data_dir)}

    def start(number: int) -> None:
        fact = facts[number]
        sent = {"session_id": f"c{time.time_ns()}", "prompt": fact.question, "tool_name": "Read"}
        sent |= {"tool_input": {"file_path": "billing.py"}, "cwd": os.environ["HOME"]}
        words = [verb, fact.question] if verb == "recall" else ["hook", verb]
        shown = subprocess.run(
            [*command, *words],
            input=json.dumps(sent).encode(),
            env=environment,
            capture_output=True,
        )
        if shown.returncode or (verb in ("recall", "session-start") and not shown.stdout):
            sys.exit(f"{verb} failed: {shown.stderr}")
        if failure := last_failure(data_dir):
            sys.exit(f"{failure.hook} failed: {failure.cause}")

    return start


def growth(stores: Stores) -> None:
    sizes = stores.small, 100 * stores.small
    folders = [(stores.for_any_process(size), stores.facts(size)) for size in sizes]
    label = f"{sizes[0]:,} and {sizes[1]:,} facts"
    for verb in ("tool", "prompt", "session-start", "recall"):
        name = "cold recall" if verb == "recall" else f"{verb} hook"
        compare(
            f"{name}, {label}", 2, *(started(*each, verb) for each in folders), calls=COLD_CALLS
        )
    small, large = ((opened(each, model=DEFAULT_MODEL)[0], facts) for each, facts in folders)
    compare(f"recall, {label}", 2, recaller(*small), recaller(*large))
    midway = f"@{large[0]('log', limit=1).seq // 2}"
    compare("recall, now and as of halfway", 1.5, recaller(*large), recaller(*large, as_of=midway))
    relation = f"audits_{os.urandom(2).hex()}"  # a kept store has the last run's
    compare(f"remember, {label}", 2, writer(*small, relation), writer(*large, relation))


def long_session(stores: Stores) -> None:
    run, _ = opened(stores.home / "sessions")

    def adder(session: str) -> Callable[[int], object]:
        return lambda n: run("session_add_turn", session_id=session, role="user", text=f"turn {n}")

    for number in range(stores.small):
        adder("long")(number)
    compare(f"a turn, new session and one of {stores.small:,}", 1.5, adder("short"), adder("long"))


def hub(stores: Stores) -> None:
    """Two stores of one size. In the second, most facts start at one entity."""
    facts, spokes = stores.facts(stores.small), 5 * stores.small
    ends = [f"host-{number}" for number in range(spokes + 1)]
    stores_of: list[Run] = []
    for name, sources in (("chain", ends[1:]), ("hub", ["fleet"] * spokes)):
        run = stores.holding(stores.small, name)
        store(run, [Fact(s, "manages", t, "") for s, t in zip(sources, ends, strict=False)], set())
        run("index")
        stores_of.append(run)
    chain, star = stores_of
    label = f"without and with a hub of {spokes:,}"
    compare(f"recall, {label}", 1.5, recaller(chain, facts), recaller(star, facts))
    compare(
        "recall, about another entity and about the hub",
        None,
        lambda n: star("recall", query=f"what does {facts[n].source} manage"),
        lambda n: star("recall", query="what does fleet manage"),
    )
    compare(
        f"remember, {label}", 1.5, writer(chain, facts, "audits"), writer(star, facts, "audits")
    )
    from_hub = [replace(fact, source="fleet", target=ends[n]) for n, fact in enumerate(facts)]
    compare(
        "remember, elsewhere and on the hub",
        None,
        writer(star, facts, "tests"),
        writer(star, from_hub, "tests"),
    )


@patch.object(hnsw, "SLOTS_MIN", 0)  # or a quick run would get no graph
def churn(stores: Stores) -> None:
    """HNSW against the exact scan, before and after every fact is reworded three times."""
    facts, data_dir = stores.facts(2 * stores.small), stores.home / "churn"
    run, _ = opened(data_dir)
    for rewordings, label in ((range(1), "fresh"), (range(1, 4), "after churn")):
        for number in rewordings:
            others = corpus.facts(len(facts), seed=10 + number)
            reworded = [
                replace(f, description=o.description) for f, o in zip(facts, others, strict=True)
            ]
            store(run, reworded, names_in(facts) if number else set())
            run("index")
        shares = list(_agreement(data_dir, facts))
        report(
            f"HNSW recall@10, {len(facts):,} facts, {label}", "", mean(shares), 0.98, at_least=True
        )


def _agreement(data_dir: Path, facts: list[Fact]) -> Iterator[float]:
    workspace = opened(data_dir)[1]
    dataset = workspace.dataset(workspace.default_dataset)
    head, index = dataset.store.head(), dataset.indexes.vectors()
    assert index is not None
    exact, quick = (index.search(head).shelves["fact"] for _ in range(2))
    assert exact.graph is None and quick.graph is not None
    for fact in facts[: 2 * CALLS]:
        query, seqs = index.embedder.embed_query(fact.question).vector, range(head.seq + 1)
        tenth = min(exact.nearest(query, seqs, 10).values())
        with patch.object(search, "GRAPH_COST", 0):  # or a small store would be scanned too
            found = quick.nearest(query, seqs, 10)
        yield sum(cosine >= tenth - 1e-6 for cosine in found.values()) / 10


def rebuild(stores: Stores) -> None:
    data_dir = stores.for_any_process(100 * stores.small)
    environment = os.environ | {"MNEMOLOG_DATA_DIR": str(data_dir)}
    command = [*contenders.mnemolog().command, "-d", "scale", "rebuild", "--json"]
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, _resident_bytes(process.pid))
            time.sleep(0.2)
        seconds, result = time.perf_counter() - start, json.loads(process.communicate()[0])
    detail = f"{result['seq']:,} in {seconds:.0f} s"
    report("rebuild, seconds for a million events", detail, seconds / result["seq"] * 1e6, 120)
    report("  peak MB of both processes together", "", peak / 1e6, 500)
    report("  texts embedded again", "", result["embedded"], 0)


def _resident_bytes(pid: int) -> int:
    """Of a process and its children, mapped files included."""
    listing = subprocess.check_output(["ps", "-Ao", "pid=,ppid=,rss="], text=True)
    rows = ([*map(int, line.split())] for line in listing.splitlines())
    return 1024 * sum(kilobytes for *ids, kilobytes in rows if pid in ids)


PARTS = {part.__name__: part for part in (growth, long_session, hub, churn, rebuild)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--quick", action="store_true", help="with stores a tenth of the size")
    parser.add_argument("--keep", type=Path, help="keep the largest stores here, for next time")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}; choose from {', '.join(PARTS)}")
    print("Documents have synthetic vectors; queries go through the real model.")
    with scratch_home() as home:
        stores = Stores(home, 1_000 if options.quick else 10_000, options.keep)
        for name in options.parts or PARTS:
            PARTS[name](stores)


if __name__ == "__main__":
    main()
