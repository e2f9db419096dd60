"""Whether `hook prompt` shows the right things, and what the prompt and tool hooks cost.

    python benchmarks/hints.py [PROJECT ...] [speed] [--show] [--quick] [--keep DIR]

Precision is the share of the hints shown that are labelled relevant. Recall is the share of the
labelled items that are shown, counting at most four for a prompt. Stores, prompts and labels are
model-written. Never fit on `held_out` or read its mistakes, so that it says whether a change is
general.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import contenders
import corpus
import synthetic
from fact_quality import FOLDER as FACTS
from fact_quality import read_project, read_rows
from scratch import scratch_home

from mnemolog.commands import LessonInput, Memory
from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.hints.hint import Hint
from mnemolog.commands.hints.hint_log import HINTS_MAX
from mnemolog.commands.hints.prompt_hints import prompt_hints
from mnemolog.commands.runtime.call import Call
from mnemolog.commands.runtime.workspace import Workspace

FOLDER = Path(__file__).resolve().parent / "prompts"
PROJECTS = {
    "payments": FACTS / "tuning",
    "toolchain": FACTS / "held_out",
    **{name: FOLDER / name for name in ("bare", "sailing", "clinic", "forecast", "held_out")},
}
"""Where the facts of each lie."""
NOW = 1_790_000_000_000_000
"""September 2026, after the last change of owner in any project."""
PADDING_PROMPTS = 6

BASELINE = [sys.executable, "-c", "import click, lmdb, msgspec, tantivy"]
RATIOS_MAX = {"tool": 1.2, "prompt": 2.5}
CITED_FILE, OTHER_FILE = "schema.py", "main.py"
ROUNDS = 21
BATCH_FACTS = 2_000


@dataclass(frozen=True)
class Reply:
    prompt: str
    relevant: frozenset[str]
    shown: dict[str, Hint]
    """By label."""

    @property
    def right(self) -> int:
        return len(self.relevant.intersection(self.shown))


def hints(workspace: Workspace, prompt: str) -> list[Hint]:
    return prompt_hints(Call(workspace), prompt, [workspace.default_dataset, "user"]).hints[
        :HINTS_MAX
    ]


def fill(name: str, data_dir: Path) -> dict[str, str]:
    """Store the project's facts, rules and lessons. Gives the label of each id and rule."""
    memory, project = (
        Memory(data_dir, clock=lambda: NOW),
        read_project(PROJECTS[name]),
    )
    memory.declare_functional_relations(names=project.functional)
    stored = memory.remember(entities=project.entities, relations=list(project.facts.values()))
    labels = {row.id: label for row, label in zip(stored.relations, project.facts, strict=True)}
    for label, where, *cells in read_rows(FOLDER / name / "guidance.tsv"):
        if where == "lesson":
            lesson = LessonInput(cells[0], cells[1], applies_to=cells[2:])
            labels[memory.publish_lessons(lessons=[lesson]).published[0].id] = label
        else:
            entry = {"session_id": "earlier", "section": cells[0], "content": cells[1]}
            memory.call("session_set_context", entry | ({"dataset": where} if where else {}))
            labels[cells[1]] = label
    for dataset in (None, "user"):
        memory.index(dataset=dataset)
    return labels


def ask(name: str, data_dir: Path, labels: dict[str, str], padding: int = 0) -> list[Reply]:
    """With `padding`, each prompt stands in the middle of that many of the unrelated ones."""
    rows, replies = read_rows(FOLDER / name / "prompts.tsv"), list[Reply]()
    unrelated, chance = [row[0] for row in rows if len(row) == 1], random.Random(0)
    workspace = open_workspace(data_dir, clock=lambda: NOW)
    for written, *relevant in rows:
        if unknown := set(relevant).difference(labels.values()):
            sys.exit(f"{name}: {written!r} has labels that name nothing: {sorted(unknown)}")
        around = chance.sample(unrelated, padding)
        around.insert(padding // 2, written)
        prompt = "\n".join(around).replace("\\n", "\n")
        found = hints(workspace, prompt)
        shown = {labels[hint.text if hint.kind == "rule" else hint.id]: hint for hint in found}
        replies.append(Reply(prompt, frozenset(relevant), shown))
    return replies


def print_quality(name: str, replies: list[Reply]) -> None:
    related = [reply for reply in replies if reply.relevant]
    unrelated = [reply for reply in replies if not reply.relevant]
    right = sum(reply.right for reply in replies)
    shares = {
        "precision": (right, sum(len(reply.shown) for reply in replies)),
        "recall of labelled items": (right, sum(min(HINTS_MAX, len(r.relevant)) for r in related)),
        "related prompts with a relevant hint": (sum(r.right > 0 for r in related), len(related)),
        "unrelated prompts left silent": (sum(not r.shown for r in unrelated), len(unrelated)),
    }
    for label, (part, whole) in shares.items():
        print_share(f"{name}: {label}", part, whole)


def print_share(label: str, part: int, whole: int) -> None:
    print(f"{label:58}{f'{part} of {whole}':>20}{part / (whole or 1):8.2f}")


def print_mistakes(replies: list[Reply]) -> None:
    for reply in replies:
        if reply.relevant != set(reply.shown):
            print(f"\n{reply.prompt!r}")
            for label, hint in reply.shown.items():
                print(f"  {'right' if label in reply.relevant else 'WRONG'} {label} {hint.text}")
            if missed := reply.relevant.difference(reply.shown):
                print(f"  MISSED {' '.join(sorted(missed))}")


def large_store(folder: Path, facts: list[corpus.Fact]) -> Memory:
    """Made unless `folder` holds it from an earlier run."""
    project, done = folder / "project", folder / "loaded"
    project.mkdir(parents=True, exist_ok=True)
    os.environ.update(MNEMOLOG_DATA_DIR=str(folder / "data"), MNEMOLOG_PROJECT_DIR=str(project))
    memory, known = Memory(model="none"), set[str]()
    if not done.exists():
        print(f"Loading {len(facts):,} facts", file=sys.stderr)
        for batch in corpus.batches(facts, BATCH_FACTS):
            memory.call("remember", corpus.remember_arguments(batch, known))
        rule = {"session_id": "earlier", "section": "rules", "content": "Deploy before noon."}
        memory.call("session_set_context", rule | {"dataset": "user"})
        for path in (CITED_FILE, OTHER_FILE):
            (project / path).write_text("pass\n")
        for reason in ("is generated", "must stay importable", "runs in one transaction"):
            memory.remember(source_text=f"{CITED_FILE} {reason}.")
        done.touch()
    memory.recall("deploy")  # brings the text indexes up to date
    workspace = open_workspace()
    for name in (workspace.default_dataset, "user"):
        synthetic.embed_as_default(workspace.data_dir, name)
    return memory


def timed(command: list[str], stdin: str = "") -> tuple[float, float, str]:
    """The seconds on the clock, those of processor time, and the output."""
    start, used = time.perf_counter(), _children_seconds()
    run = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, _children_seconds() - used, run.stdout


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(label: str, event: str, case: Callable[[int], tuple[dict[str, object], str]]) -> None:
    """`case` gives a round's input, and what the hook must then show."""
    hook, rounds = [*contenders.mnemolog().command, "hook", event], list[tuple[float, ...]]()
    for number in range(ROUNDS):
        sent, expected = case(number)
        sent |= {"session_id": f"c{time.time_ns()}", "cwd": os.environ["MNEMOLOG_PROJECT_DIR"]}
        (*base, _), (*took, shown) = timed(BASELINE), timed(hook, json.dumps(sent))
        if expected not in shown:
            sys.exit(f"the hook did not show {expected!r} for {str(sent)[:200]}, but {shown!r}")
        rounds.append((took[0] / base[0], took[1] / base[1], 1000 * took[1]))
    clock, processor, milliseconds = map(median, zip(*rounds, strict=True))
    verdict = f"<= {RATIOS_MAX[event]}" + "  missed" * (processor > RATIOS_MAX[event])
    print(f"{f'{event}: {label}':54}{clock:8.2f}{processor:8.2f}{milliseconds:8.0f}  {verdict}")


def print_silence() -> None:
    """Of the large store, which must be the current project."""
    rows = [row for name in PROJECTS for row in read_rows(FOLDER / name / "prompts.tsv")]
    unrelated = [row[0].replace("\\n", "\n") for row in rows if len(row) == 1]
    workspace = open_workspace()
    silent = sum(not hints(workspace, each) for each in unrelated)
    print_share("unrelated prompts of every project left silent", silent, len(unrelated))


def print_speed(folder: Path, count: int) -> None:
    memory = large_store(folder / str(count), corpus.facts(count))
    # A synthetic vector lies further from a question than a real one, so these get real ones.
    facts = corpus.facts(count, seed=2)[:ROUNDS]
    memory.call("remember", corpus.remember_arguments(facts, set()))
    Memory().recall("deploy")
    chatter = [row[0] for row in read_rows(FOLDER / "payments" / "prompts.tsv")]

    def about(fact: corpus.Fact, after: str = "") -> tuple[dict[str, object], str]:
        thing = fact.description.split()[1]
        asked = f"The {thing} look wrong since Friday. Can you see what {fact.source} does to them?"
        return {"prompt": asked + after}, fact.source

    def after_a_write(number: int) -> tuple[dict[str, object], str]:
        fact = replace(facts[number], source=f"probe{time.time_ns()}")
        memory.call("remember", corpus.remember_arguments([fact], {fact.target}))
        return about(fact)

    def reading(path: str) -> dict[str, object]:
        return {"tool_name": "Read", "tool_input": {"file_path": path}, "tool_response": {}}

    talk = "\n".join(chatter * 20).replace("```", "")
    paste = f"\n```\n{talk[:100_000]}\n```"
    print(f"{f'At {count:,} facts, against importing the libraries':54}   clock     CPU  CPU ms")
    compare("a file with no hints", "tool", lambda n: (reading(OTHER_FILE), ""))
    compare("a file with three", "tool", lambda n: (reading(CITED_FILE), "is generated"))
    compare("about a stored entity", "prompt", lambda n: about(facts[n]))
    compare("those of `payments`", "prompt", lambda n: ({"prompt": chatter[n * 4]}, ""))
    compare("with 100 KB pasted in", "prompt", lambda n: about(facts[n], paste))
    compare("of 3,000 typed characters", "prompt", lambda n: ({"prompt": talk[:3_000]}, ""))
    compare("one write is waiting to be indexed", "prompt", after_a_write)
    print_silence()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="a project or speed; all unless given")
    parser.add_argument("--show", action="store_true", help="list wrong and missed hints")
    parser.add_argument("--quick", action="store_true", help="time 10,000 facts, not 100,000")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the large store here")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts).difference((*PROJECTS, "speed")):
        parser.error(f"there is no part called {min(unknown)}")
    with scratch_home() as home:
        for part in arguments.parts or (*PROJECTS, "speed"):
            if part == "speed":
                folder = (arguments.keep or home).resolve()
                print_speed(folder, 10_000 if arguments.quick else 100_000)
                continue
            labels = fill(part, home / part)
            replies = ask(part, home / part, labels)
            if arguments.show:
                print_mistakes(replies)
            print_quality(part, replies)
            print_quality(f"{part}, padded", ask(part, home / part, labels, PADDING_PROMPTS))


if __name__ == "__main__":
    main()
