"""What 5,000 published memories cost a clone.

    python benchmarks/publishing.py

The baseline is the same call on the same ledger, with no look at the checkout. Times are processor
time, and each ratio is the median of its pairs. No model is used, which makes the baselines short.
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from unittest.mock import patch

from msgspec import structs
from repository_sets import git
from scale import report
from scratch import scratch_home

from mnemolog.commands import Memory
from mnemolog.commands.publishing.folder import listing_of, write_files
from mnemolog.commands.publishing.memory_file import MemoryFile

MEMORIES, PAIRS, SETTLING_SECONDS = 5_000, 9, 2.1
QUESTION = "which team owns service 17"
HOOK = """
import sys
from mnemolog.commands.runtime.call import Call
Call.narrows = sys.argv.pop() != "baseline"
from mnemolog.cli.entry import main
main()
"""


def seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(each.ru_utime + each.ru_stime for each in usages)

    start = used()
    work()
    return used() - start


def compare(label: str, run: Callable[[bool], object]) -> None:
    run(True)
    pairs = [(seconds(lambda: run(True)), seconds(lambda: run(False))) for _ in range(PAIRS)]
    more, base = median(a - b for a, b in pairs), median(b for _, b in pairs)
    detail = f"{more * 1e3:.1f} ms on {base * 1e3:.0f} ms"
    report(label, detail, median(a / b - 1 for a, b in pairs), 0.1)


def publish(home: Path) -> Path:
    (top := home / "origin").mkdir()
    git(top, "init", "-qb", "main")
    files = [MemoryFile(kind="relation", name="owned_by", one_per="source")]
    for n in range(MEMORIES // 2):
        service, team = f"service {n}:System", f"team {n % 50}:Organization"
        files += (
            MemoryFile(
                kind="fact", source=service, relation="owned_by", target=team, text="on call"
            ),
            MemoryFile(kind="observation", about=(service,), text=f"it retries {n % 9} times"),
        )
    dated = (structs.replace(f, id=f"{n:016x}", learned="2025-01-01") for n, f in enumerate(files))
    write_files(top, {file.new_path(): file.encode() for file in dated})
    git(top, "add", "--all")
    git(
        top, "-c", "user.name=Test", "-c", "user.email=t@example.invalid", "commit", "-m", "Publish"
    )
    git(top, "clone", "-q", ".", str(home / "clone"))
    return home / "clone"


def main() -> None:
    with scratch_home() as home:
        top = publish(home)
        os.environ.update(MNEMOLOG_PROJECT_DIR=str(top), MNEMOLOG_DATA_DIR=str(home / "data"))
        os.environ["MNEMOLOG_MODEL"] = "none"
        memory = Memory()
        report("first read, seconds", "", seconds(lambda: memory.log(limit=1)), 5)
        report("publish --check, seconds", "", seconds(memory.check_published), None)
        listing = listing_of(top)
        probe = seconds(lambda: [each.is_unchanged(top) for each in listing.folders])
        report("one lstat for each file, ms", "", probe * 1e3, None)
        memory.index()
        time.sleep(SETTLING_SECONDS)

        def recall(follows: bool) -> None:
            with patch("mnemolog.commands.runtime.call.Call.narrows", follows):
                assert memory.recall(QUESTION).facts

        def hook(event: str, follows: bool) -> None:
            sent = {"session_id": os.urandom(4).hex(), "cwd": str(top), "prompt": QUESTION}
            sent |= {"tool_name": "Bash", "tool_input": {"command": "make test"}}
            command = [sys.executable, "-c", HOOK, "hook", event, "" if follows else "baseline"]
            subprocess.run(
                command, input=json.dumps(sent).encode(), capture_output=True, check=True
            )

        compare("added to a warm recall", recall)
        for event in ("prompt", "tool"):
            compare(f"added to the {event} hook", lambda follows, e=event: hook(e, follows))


if __name__ == "__main__":
    main()
