"""How costs grow with the store, as ratios from one run.

    python benchmarks/scale.py [--quick] [PART...]

Documents get synthetic vectors (see synthetic.py); queries go through the real model. Two things
that are compared are timed in turns, so that a slow spell of the machine falls on both alike.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import corpus
from corpus import Fact
from scratch import scratch_home
from synthetic import Run, opened

from mnemolog.cli.terminal import ProgressDisplay
from mnemolog.projections.vectors import search

CALLS = 100
BATCH_FACTS = 2_000
EVENTS_PER_FACT = 1 + 1 / corpus.FACTS_PER_ENTITY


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


def store(run: Run, facts: list[Fact], known: set[str]) -> None:
    for batch in corpus.batches(facts, BATCH_FACTS):
        run("remember", **corpus.remember_arguments(batch, known))


def names_in(facts: list[Fact]) -> set[str]:
    return {name for fact in facts for name in (fact.source, fact.target)}


def compare(label: str, target: float | None, *works: Callable[[int], object]) -> None:
    """The second's median time as a multiple of the first's."""
    seconds: list[list[float]] = [[], []]
    for number in range(-3, CALLS):  # the first few load what a server would have loaded
        for times, work in zip(seconds, works, strict=True):
            start = time.perf_counter()
            work(number % CALLS if number >= 0 else CALLS - number)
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


def growth(stores: Stores) -> None:
    sizes = stores.small, 10 * stores.small
    small, large = ((stores.holding(size), stores.facts(size)) for size in sizes)
    label = f"{sizes[0]:,} and {sizes[1]:,} facts"
    compare(f"recall, {label}", 2, recaller(*small), recaller(*large))
    midway = f"@{large[0]('log', limit=1).seq // 2}"
    compare("recall, now and as of halfway", 1.5, recaller(*large), recaller(*large, as_of=midway))
    compare(f"remember, {label}", 1.5, writer(*small, "audits"), writer(*large, "audits"))
    start = time.perf_counter()
    large[0]("maintain")
    report(f"maintain, {sizes[1]:,} facts, in seconds", "", time.perf_counter() - start, None)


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
    per_event: list[float] = []
    for events in (10 * stores.small, 100 * stores.small):
        data_dir = (stores.kept or stores.home) / f"rebuild-{events}"
        # Each step in a process of its own, so that the peak memory is the rebuild's.
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            pool.apply(_load, (data_dir, events))
            seq, embedded, seconds, megabytes = pool.apply(_rebuild, (data_dir,))
        per_event.append(seconds / seq)
        report(f"rebuild of {seq:,} events, peak MB", f"{seconds:.0f} s", megabytes, 500)
        report("  texts embedded again", "", embedded, 0)
    detail = ", ".join(f"{1e6 * each:.0f} µs" for each in per_event)
    report("rebuild, time an event, smaller and larger", detail, per_event[1] / per_event[0], 1.5)


def _load(data_dir: Path, events: int) -> None:
    run, _ = opened(data_dir)
    if run("log", limit=1).seq < 0.99 * events:
        print(f"Loading {events:,} events", file=sys.stderr)
        store(run, corpus.facts(round(events / EVENTS_PER_FACT)), set())
    run("index")


def _rebuild(data_dir: Path) -> tuple[int, int, float, float]:
    with closing(ProgressDisplay()) as progress:
        run, start = opened(data_dir, progress)[0], time.perf_counter()
        result = run("rebuild")
    return result.seq, result.embedded, time.perf_counter() - start, _peak_bytes() / 1e6


def _peak_bytes() -> int:
    """Resident, mapped files included. On Linux, getrusage would count the parent's too."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


PARTS = {part.__name__: part for part in (growth, long_session, hub, churn, rebuild)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--quick", action="store_true", help="with stores a tenth of the size")
    parser.add_argument("--keep", type=Path, help="keep the stores to rebuild here, for next time")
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
