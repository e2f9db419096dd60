"""Whether a question in another language finds English facts, through `recall` and as a prompt.

    python benchmarks/languages.py [tuning | held_out]

The questions are those of fact_quality.py, each in two of six languages. The translations are
model-written. Fit on `tuning` alone, so that `held_out` says whether a change is general.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from fact_quality import FOLDER, PROJECTS, read_project, read_rows
from hints import NOW, hints
from scratch import scratch_home

from mnemolog.commands import Memory
from mnemolog.commands.bootstrap import open_workspace

MODELS = {"default": None, "multilingual": "multilingual"}
CUTOFF = 5


@dataclass(frozen=True)
class Outcome:
    language: str
    kind: str
    evidence: frozenset[str]
    recalled: list[str]
    nearest: list[str]
    hinted: list[str]


def ask(name: str, model: str | None, data_dir: Path) -> list[Outcome]:
    project, memory = read_project(FOLDER / name), Memory(data_dir, model=model, clock=lambda: NOW)
    memory.declare_functional_relations(names=project.functional)
    stored = memory.remember(entities=project.entities, relations=list(project.facts.values()))
    labels = {row.id: label for row, label in zip(stored.relations, project.facts, strict=True)}
    memory.index()
    workspace = open_workspace(data_dir, clock=lambda: NOW, channel="cli")
    questions, outcomes = {each.text: each for each in project.questions}, list[Outcome]()
    for english, *others in read_rows(FOLDER / name / "translations.tsv"):
        question = questions.get(english)
        kind, evidence = (question.kind, question.evidence) if question else ("", frozenset())
        for language, text in [("en", english), *zip(others[::2], others[1::2], strict=True)]:
            result = memory.recall(text, limit=CUTOFF)
            found = (result.facts, result.nearest, hints(workspace, text))
            named = ([labels[row.id] for row in rows] for rows in found)
            outcomes.append(Outcome(language, kind, evidence, *named))
    return outcomes


def figures(outcomes: list[Outcome]) -> dict[str, float]:
    answerable = [each for each in outcomes if each.evidence]
    unrelated = [each for each in outcomes if not each.evidence]
    current = [each for each in answerable if each.kind != "dated"]  # hints give what holds now
    shown = [label in each.evidence for each in current + unrelated for label in each.hinted]

    def recall(*kinds: str, weak: bool = True) -> float:
        return mean(
            len(each.evidence.intersection((each.recalled + each.nearest * weak)[:CUTOFF]))
            / len(each.evidence)
            for each in answerable
            if not kinds or each.kind in kinds
        )

    return {
        f"evidence @{CUTOFF}": recall(weak=False),
        "  with nearest": recall(),
        **{f"    {kind}": recall(kind) for kind in ("paraphrased", "two-hop", "dated")},
        "unrelated: no facts": mean(not each.recalled for each in unrelated),
        "prompts with a right hint": mean(not e.evidence.isdisjoint(e.hinted) for e in current),
        "precision of hints": mean(shown or [0]),
        "unrelated: no hint": mean(not each.hinted for each in unrelated),
    }


def print_figures(title: str, outcomes: list[Outcome]) -> None:
    groups = {"en": [], "others": [each for each in outcomes if each.language != "en"]}
    for each in outcomes:
        groups.setdefault(each.language, []).append(each)
    columns = [figures(group) for group in groups.values()]
    print(f"\n{title:28}" + "".join(f"{name:>7}" for name in groups))
    for row in columns[0]:
        print(f"{row:28}" + "".join(f"{100 * column[row]:7.1f}" for column in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", nargs="?", choices=PROJECTS, default="tuning")
    name = parser.parse_args().project
    with scratch_home() as home:
        for label, model in MODELS.items():
            print_figures(f"{name}, {label}, %", ask(name, model, home / label))


if __name__ == "__main__":
    main()
