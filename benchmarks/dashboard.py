"""How long each page of the dashboard takes to become usable, on a large store.

    python benchmarks/dashboard.py [--facts N] [--messages N] [--keep FOLDER]

A page is usable once it shows its first row. The time runs from the navigation, in a new tab of
headless Chromium, and is the median of three. The ratio is to a page with nothing on it, timed in
the same run. There is no embedding model.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import agent_logs
import corpus
from playwright.sync_api import Browser, sync_playwright
from scratch import scratch_home

from mnemolog.commands import Memory

RUNS = 3
BATCH_FACTS = 2_000
TARGET_SECONDS = 1.0
WAIT_MILLISECONDS = 120_000

Pages = dict[str, tuple[str, dict[str, str], str]]
"""By label: the page, its state, and the selector of what it must show."""


def stocked(folder: Path, facts: int, messages: int) -> Pages:
    logs = agent_logs.written(folder / "logs", messages)
    os.environ.update(
        MNEMOLOG_DATA_DIR=str(folder / "data"),
        MNEMOLOG_MODEL="none",
        CLAUDE_CONFIG_DIR=str(folder / "logs" / "claude"),
        CODEX_HOME=str(folder / "logs" / "codex"),
    )
    memory, every, known = Memory(), corpus.facts(facts), set[str]()
    if not memory.log(dataset="scale", limit=1).seq:
        for batch in corpus.batches(every, BATCH_FACTS):
            memory.remember(**corpus.remember_arguments(batch, known), dataset="scale")
    memory.index(dataset="scale")
    memory.reindex()
    everywhere, name = {"projects": "all"}, every[0].source
    hit = memory.search_sessions(logs.queries[0], all_projects=True).hits[0]
    return {
        "An empty page": ("memories", {"dataset": "empty"}, ".state strong"),
        "Graph": ("graph", {}, ".graph-list li"),
        "Graph, a search": ("graph", {"q": name[1:-1]}, "[aria-label^=E] .graph-pick"),
        "Memories": ("memories", {}, ".memory"),
        "Memories, a search": ("memories", {"q": name}, ".memory"),
        "Review": ("review", {}, ".state strong"),
        "Recall": ("recall", {"q": every[0].question}, ".hit"),
        "Hints": ("hints", {"prompt": every[0].question}, ".hints-trial :is(li, .state strong)"),
        "Ledger": ("ledger", {}, ".commit"),
        "Transcripts": ("transcripts", everywhere, ".talk-row"),
        "Transcripts, a search": ("transcripts", everywhere | {"q": logs.queries[0]}, ".talk-row"),
        "Transcripts, a thread": ("transcripts", {"open": hit.pointer}, ".talk-message"),
        "Upkeep, health": ("upkeep", {}, "[aria-label=Datasets]"),
        "Upkeep, the quick lists": ("upkeep", {}, ".upkeep-partial, [aria-label=Worklist] .card"),
        "Upkeep, all lists": ("upkeep", {}, "[aria-label=Worklist] > :not([aria-busy]) .card"),
    }


@contextmanager
def serving() -> Generator[str]:
    command = [sys.executable, "-m", "mnemolog.cli", "dashboard", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def seconds_until(browser: Browser, address: str, selector: str) -> float:
    with browser.new_context() as context:
        tab, start = context.new_page(), time.perf_counter()
        tab.goto(address, wait_until="commit")
        shown = "(selector) => document.querySelector(selector)"
        tab.wait_for_function(shown, arg=selector, timeout=WAIT_MILLISECONDS)
        spent = time.perf_counter() - start
        # Otherwise what is still loading would slow the next page.
        idle = "() => !document.querySelector('[aria-busy]')"
        tab.wait_for_function(idle, timeout=WAIT_MILLISECONDS)
        return spent


def report(browser: Browser, pages: Pages) -> None:
    print(f"{'Until usable':24}{'seconds':>8}{'ratio':>8}")
    floor = None
    with serving() as url:
        for label, (page, state, selector) in pages.items():
            address = f"{url}#/{page}?{urlencode({'dataset': 'scale'} | state)}"
            spent = median(seconds_until(browser, address, selector) for _ in range(RUNS))
            floor, missed = floor or spent, "  missed" * (spent > TARGET_SECONDS)
            print(f"{label:24}{spent:8.2f}{spent / floor:8.1f}{missed}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=100_000)
    parser.add_argument("--messages", type=int, default=250_000)
    parser.add_argument("--keep", type=Path, help="keep the store here between runs")
    options = parser.parse_args()
    with scratch_home() as home:
        folder = (options.keep or home).resolve() / f"{options.facts}-{options.messages}"
        pages = stocked(folder, options.facts, options.messages)
        print(f"{options.facts:,} facts and {options.messages:,} messages")
        with sync_playwright() as playwright:
            report(playwright.chromium.launch(executable_path=shutil.which("chromium")), pages)


if __name__ == "__main__":
    main()
