"""Evidence recall on two invented projects' facts, through the public API with shipped defaults.

    python benchmarks/fact_quality.py tuning --show

Recall@k is the share of a question's evidence among the first k facts that one `recall` returns,
averaged over the questions; `hops=0` turns the graph leg off. The set is model-written and
model-labelled. Fit on `tuning` alone, so that `held_out` says whether a change is general.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from scratch import scratch_home

from mnemolog.commands import Memory
from mnemolog.commands.graph.remember import EntityInput, RelationInput

FOLDER = Path(__file__).resolve().parent / "project_facts"
PROJECTS = ("tuning", "held_out")
KINDS = ("paraphrased", "two-hop", "dated", "keyword")
UNANSWERABLE = "unanswerable"
CUTOFFS = (3, 5, 10)


@dataclass(frozen=True)
class Question:
    kind: str
    text: str
    evidence: frozenset[str]


@dataclass(frozen=True)
class Project:
    functional: list[str]
    entities: list[EntityInput]
    facts: dict[str, RelationInput]
    """By label."""
    questions: list[Question]


@dataclass(frozen=True)
class Reply:
    question: Question
    labels: list[str]
    """The facts returned, best first."""
    others: list[str]
    """The entities and chunks returned."""
    nearest: list[str]

    def recall_at(self, k: int, *, weak: bool = False) -> float:
        evidence, labels = self.question.evidence, self.labels + self.nearest * weak
        return len(evidence.intersection(labels[:k])) / len(evidence)

    @property
    def empty(self) -> bool:
        return not (self.labels or self.others)


def read_rows(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def read_project(folder: Path) -> Project:
    functional, entities, facts = list[str](), list[EntityInput](), dict[str, RelationInput]()
    for label, *cells in read_rows(folder / "facts.tsv"):
        if label == "functional":
            functional += cells
            continue
        if label in facts or not 3 <= len(cells) <= 6:
            sys.exit(f"{folder.name}: {label} must be one row, of four to seven columns")
        source, relation, target, description, start, end = [*cells, "", "", ""][:6]
        ends = [EntityInput(*typed.rsplit(":", 1)) for typed in (source, target)]
        entities += ends
        facts[label] = RelationInput(
            source=ends[0].name,
            name=relation,
            target=ends[1].name,
            description=description,
            valid_from=start or None,
            valid_to=end or None,
        )
    asked = folder / "questions.tsv"  # a project that is only put prompts has none
    rows = read_rows(asked) if asked.exists() else []
    questions = [Question(kind, text, frozenset(labels)) for kind, text, *labels in rows]
    for question in questions:
        where = f"{folder.name}: {question.text!r}"
        if question.kind not in (*KINDS, UNANSWERABLE):
            sys.exit(f"{where} is of an unknown kind, {question.kind}")
        if unknown := question.evidence.difference(facts):
            sys.exit(f"{where} has evidence that names no fact: {', '.join(sorted(unknown))}")
        if bool(question.evidence) == (question.kind == UNANSWERABLE):
            sys.exit(f"{where} must have evidence or be {UNANSWERABLE}, and not both")
    return Project(functional, list(dict.fromkeys(entities)), facts, questions)


def fill(project: Project, memory: Memory) -> dict[str, str]:
    """Stores the project's facts, and returns the label of each id."""
    labels = dict[str, str]()
    memory.declare_functional_relations(names=project.functional)
    for label, fact in project.facts.items():
        ends = [each for each in project.entities if each.name in (fact.source, fact.target)]
        labels[memory.remember(entities=ends, relations=[fact]).relations[0].id] = label
    memory.index()
    return labels


def measure(project: Project, data_dir: Path) -> tuple[list[Reply], list[Reply]]:
    """The replies to every question: by default, and without the graph leg."""
    labels = fill(project, memory := Memory(data_dir))

    def ask(question: Question, **options: int) -> Reply:
        result = memory.recall(question.text, limit=max(CUTOFFS), **options)
        if result.pending or result.embedder == "none":
            sys.exit(f"recall ran without its vectors: {result.warnings}")
        others = [row.name for row in result.entities] + [row.text for row in result.chunks]
        facts, nearest = ([labels[r.id] for r in rows] for rows in (result.facts, result.nearest))
        return Reply(question, facts, others, nearest)

    return (
        [ask(question) for question in project.questions],
        [ask(question, hops=0) for question in project.questions],
    )


def print_figures(name: str, default: list[Reply], no_graph: list[Reply]) -> None:
    print(f"\n{name:28}{'default':>21}{'hops=0':>21}")
    print(
        f"{'Evidence recall, %':18}{'questions':>10}"
        + 2 * "".join(f"{f'@{k}':>7}" for k in CUTOFFS)
    )
    for row, kinds in {**{kind: (kind,) for kind in KINDS}, "all": KINDS}.items():
        runs = [[r for r in run if r.question.kind in kinds] for run in (default, no_graph)]
        shares = (mean(reply.recall_at(k) for reply in run) for run in runs for k in CUTOFFS)
        print(f"{row:18}{len(runs[0]):10}" + "".join(f"{100 * share:7.1f}" for share in shares))
    for kind in KINDS:
        share = mean(r.recall_at(10, weak=True) for r in default if r.question.kind == kind)
        print(f"{f'{kind}, with nearest':42}{100 * share:7.1f}")
    empty = [[r.empty for r in run if not r.question.evidence] for run in (default, no_graph)]
    figures = "".join(f"{100 * mean(run):21.1f}" for run in empty)
    print(f"{'Rightly empty, %':18}{len(empty[0]):10}{figures}")


def print_misses(project: Project, replies: list[Reply]) -> None:
    def spelled(label: str) -> str:
        fact = project.facts[label]
        term = f" [{fact.valid_from}..{fact.valid_to or ''}]" if fact.valid_from else ""
        return f"{fact.source} {fact.name} {fact.target}{term}  {fact.description}".rstrip()

    for reply in replies:
        question = reply.question
        if reply.recall_at(min(CUTOFFS)) == 1 if question.evidence else reply.empty:
            continue
        print(f"\n{question.kind}: {question.text}")
        for label in sorted(question.evidence.difference(reply.labels)):
            print(f"  absent {spelled(label)}")
        for rank, label in enumerate(reply.labels, 1):
            print(f"  {'*' if label in question.evidence else ' '}{rank:5} {spelled(label)}")
        if reply.others:
            print(f"    also {', '.join(reply.others)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", nargs="?", choices=PROJECTS, help="both unless given")
    parser.add_argument("--show", action="store_true", help="list the default's misses at 3")
    arguments = parser.parse_args()
    with scratch_home() as home:
        for name in [arguments.project] if arguments.project else PROJECTS:
            project = read_project(FOLDER / name)
            default, no_graph = measure(project, home / name)
            if arguments.show:
                print_misses(project, default)
            print_figures(name, default, no_graph)


if __name__ == "__main__":
    main()
