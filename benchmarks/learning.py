"""Whether `learn` lets `recall` answer questions about a repository, and what that costs.

    python benchmarks/learning.py quality [NAME ...] [--show] [--words]
    python benchmarks/learning.py speed
    python benchmarks/learning.py labels [NAME ...]

`labels` checks that each answer stands in its repository. repositories/README.md says how the sets
were made. Never fit on a held-out set, or read its mistakes.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import corpus
import msgspec
import repository_sets
import task_sets
from repository_sets import HELD_OUT, SETS, git
from scale import report
from scratch import scratch_home

from mnemolog.commands import Memory

COMMITS, DOCUMENTS, CALLS, WARM_UPS = 3_000, 100, 60, 3
DOCUMENT_SUFFIXES = (".md", ".rst", ".adoc", ".txt")
# A child's peak memory starts at its parent's, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def plain(text: str) -> str:
    """The text's letters and digits, without link targets and reST roles."""
    return re.sub(r"\]\([^)\s]*\)|:[a-z:]+:(?=`)|[\W_]", "", text.casefold())


def labels(name: str, home: Path) -> int:
    """Prints the answers that no document or commit message holds, and returns their number."""
    repository_sets.check_out(name, project := home / name)
    paths = [project / path for path in git(project, "ls-files", "-z").split("\0")]
    texts = [path.read_text(errors="replace") for path in paths if path.suffix in DOCUMENT_SUFFIXES]
    written = "\n".join(map(plain, [*texts, *git(project, "log", "-z", "--format=%B").split("\0")]))
    answers = [each for row in repository_sets.questions(name) for each in row.get("answers", ())]
    missing = [answer for answer in answers if plain(answer) not in written]
    print(
        f"{name}: {len(answers) - len(missing)} of {len(answers)} answers found",
        *missing,
        sep="\n  ",
    )
    return len(missing)


def quality(name: str, home: Path, *, show: bool) -> None:
    repository_sets.check_out(name, project := home / name)
    os.environ["MNEMOLOG_PROJECT_DIR"] = str(project)
    Memory().learn(wait=True)
    outcomes, sizes = defaultdict[str, list[bool]](list), list[int]()
    for row in repository_sets.questions(name):
        reply = Memory().recall(row["question"])
        if answers := row.get("answers"):
            given = "\n".join(plain(t) for each in reply.learned for t in (each.title, each.text))
            right = any(plain(answer) in given for answer in answers)
            outcomes["answered"].append(right)
            outcomes[f"answered, {row['kind']}"].append(right)
            sizes.append(len(msgspec.json.encode(reply)))
        else:
            outcomes[f"no rows, {row['kind']}"].append(right := not reply.learned)
        if show and not right and name not in HELD_OUT:
            sources = [each.source for each in reply.learned]
            print(
                f"{'MISSED' if answers else 'NOISE'} {row['question']!r} {answers or ''} {sources}"
            )
    for label, results in outcomes.items():
        right, whole = sum(results), len(results)
        report(
            f"{name}: {label}",
            f"{right} of {whole}",
            right / whole,
            0.8 if label == "answered" else None,
            at_least=True,
        )
    report(f"{name}: median bytes of a reply, if answerable", "", median(sizes), None)


def first_learn(project: Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of `mnemolog learn`, without the model."""
    command = [sys.executable, "-c", LAUNCHER, Path(sys.executable).with_name("mnemolog"), "learn"]
    settings = {
        "MNEMOLOG_MODEL": "none",
        "MNEMOLOG_PROJECT_DIR": str(project),
        "MNEMOLOG_DATA_DIR": f"{project}.data",
    }
    seconds, peak = subprocess.check_output(command, cwd=project, env=os.environ | settings).split()
    return float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def warm_recall(project: Path) -> None:
    """Two stores hold the same memories, and take turns. Only the second has learned."""
    (empty := project.with_name("empty")).mkdir()
    stores = [Memory(f"{folder}.memories", project_dir=folder) for folder in (empty, project)]
    for memory in stores:
        task_sets.fill("tuning", memory)
    stores[1].learn(wait=True)
    asked = {
        "memories": [task["prompt"] for task in task_sets.read_lines("tuning", "tasks.jsonl")],
        "the repository": [fact.question for fact in corpus.facts(CALLS)],
    }
    if not stores[1].recall(git(project, "log", "-1", "--format=%s").strip()).learned:
        sys.exit("recall found nothing that was learned")
    for topic, questions in asked.items():
        times: list[list[float]] = [[], []]
        sizes: list[list[int]] = [[], []]
        for number, question in enumerate(questions):
            # The second to be asked may find the question's vector cached.
            for side in (0, 1) if number % 2 else (1, 0):
                start = time.perf_counter()
                reply = stores[side].recall(question)
                times[side].append(1000 * (time.perf_counter() - start))
                sizes[side].append(len(msgspec.json.encode(reply)))
        for label, unit, figures, target in (
            ("recall", "ms", times, 1.5),
            ("reply", "B", sizes, 1),
        ):
            before, after = (median(each[WARM_UPS:]) for each in figures)
            detail = f"{before:.1f} {unit}, {after:.1f} {unit}"
            report(f"{label} about {topic}, before and after", detail, after / before, target)


def speed(home: Path) -> None:
    seconds: list[float] = []
    for factor in (1, 10):
        commits, documents = factor * COMMITS, factor * DOCUMENTS
        repository_sets.build(project := home / f"times-{factor}", commits, documents)
        took, peak = first_learn(project)
        seconds.append(took)
        label = f"learn, {commits:,} commits and {documents:,} documents"
        report(label, "seconds", took, 5 if factor == 1 else None)
        report(label, "peak MB", peak, 500)
    report("learn, ten times as much", "times as long", seconds[1] / seconds[0], 10)
    warm_recall(home / "times-1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("quality", "speed", "labels"))
    parser.add_argument("sets", nargs="*", help=f"of {', '.join(SETS)}; all by default")
    parser.add_argument("--show", action="store_true", help="list a tuning set's misses and noise")
    parser.add_argument("--words", action="store_true", help="go without the embedding model")
    arguments = parser.parse_intermixed_args()
    names = arguments.sets or SETS
    if unknown := set(names).difference(SETS):
        parser.error(f"no set is named {', '.join(sorted(unknown))}")
    with scratch_home() as home:
        if arguments.words:
            os.environ["MNEMOLOG_MODEL"] = "none"
        if arguments.measure == "speed":
            speed(home)
        elif arguments.measure == "labels":
            sys.exit(sum(labels(name, home) for name in names) > 0)
        else:
            for name in names:
                quality(name, home, show=arguments.show)


if __name__ == "__main__":
    main()
