"""How large the default reply of `recall` is, and what it leaves out for that.

    python benchmarks/reply_size.py

Each task set's prompts are put to its 86 memories, and each project's questions to its facts.
"""

from collections.abc import Iterable
from statistics import median

import fact_quality
import msgspec
import task_sets
from scratch import scratch_home

from mnemolog.commands import Memory


def measure(name: str, memory: Memory, questions: Iterable[tuple[str, set[str]]]) -> None:
    """Each question comes with the ids of the memories that it needs."""
    asked = [*questions]
    for label, limit in (("default", None), ("limit 10", 10)):
        replies = [msgspec.json.encode(memory.recall(text, limit=limit)) for text, _ in asked]
        found = [
            f'"{id}"'.encode() in reply or f'"id":{id},'.encode() in reply
            for reply, (_, needed) in zip(replies, asked, strict=True)
            for id in needed
        ]
        sizes = [*map(len, replies)]
        print(
            f"{name}, {label}: median {median(sizes):,.0f} B, largest {max(sizes):,} B, "
            f"{sum(found)} of {len(found)} needed memories"
        )


def main() -> None:
    with scratch_home() as home:
        for name in task_sets.SETS:
            task_sets.check_out(name, home / name)
            memory = Memory(project_dir=home / name)
            ids = {label: id for id, label in task_sets.fill(name, memory).items()}
            tasks = task_sets.read_lines(name, "tasks.jsonl")
            measure(
                name, memory, ((t["prompt"], {*map(ids.__getitem__, t["needed"])}) for t in tasks)
            )
        for name in fact_quality.PROJECTS:
            project = fact_quality.read_project(fact_quality.FOLDER / name)
            memory = Memory(home / f"facts-{name}")
            ids = {label: id for id, label in fact_quality.fill(project, memory).items()}
            asked = ((q.text, {*map(ids.__getitem__, q.evidence)}) for q in project.questions)
            measure(f"facts, {name}", memory, asked)


if __name__ == "__main__":
    main()
